// The forms, their layouts, and results worked out by hand from the rules in docs/tensor-cores.md.
#include <gmock/gmock.h>

#include <ptxact/tensor/layout.hpp>
#include <ptxact/tensor/matmul.hpp>
#include <ptxact/tensor/model.hpp>
#include <ptxact/tensor/spelling.hpp>
#include <set>
#include <tuple>

namespace ptxact {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* f16_form = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32";
constexpr const char* bf16_form = "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32";
constexpr const char* nvfp4_form = "tcgen05.mma.kind::mxf4nvf4.block_scale.block16.f32.e2m1.e2m1.ue4m3";

struct Product {
  int k;
  std::uint64_t a;
  std::uint64_t b;
};

std::uint64_t result(const char* name, int sm, const std::vector<Product>& products, DotOperands operands = {}) {
  const TensorForm form = parse_tensor_form(name);
  for (const auto& [k, a, b] : products) {
    operands.a.set(form.a, k, a);
    operands.b.set(form.b, k, b);
  }
  return dot(form, tensor_unit(form, Chip{sm}), operands);
}

TEST(TensorForms, EachIsFoundByItsOwnNameAndHasAChip) {
  std::set<std::string> names;
  for (const TensorForm& form : all_tensor_forms()) {
    EXPECT_TRUE(names.insert(form.name).second) << form.name;
    EXPECT_STREQ(parse_tensor_form(form.name).name, form.name);
    EXPECT_EQ(refusal_on(form, default_chip_of(form)), std::nullopt);
  }
}

TEST(TensorForms, TakeOtherSpellings) {
  const std::pair<const char*, const char*> spellings[] = {
      {"mma.sync.aligned.row.col.m16n8k16.f32.f16.f16.f32", f16_form},
      {"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64.rn", "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64"},
      {"wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.u8.satfinite",
       "wgmma.mma_async.sync.aligned.m64n256k32.satfinite.s32.s8.u8"},
      {"tcgen05.mma.cta_group::1.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.ue4m3", nvfp4_form},
      {"mma.sync.aligned.kind::mxf4.block_scale.m16n8k64.row.col.f32.e2m1.e2m1.f32.ue8m0",
       "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0"}};
  for (const auto& [typed, name] : spellings) EXPECT_STREQ(parse_tensor_form(typed).name, name);
}

TEST(TensorForms, RefuseWhatPtxDoesNotHave) {
  for (const char* typed :
       {"", "mma", "mma.", "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16",
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.bf16.f32", "mma.sync.aligned.m16n8k24.row.col.f32.f16.f16.f32",
        "mma.sync.aligned.m16n8k16.col.col.f32.f16.f16.f32", "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32.rz",
        "mma.sync.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
        "mma.sync.aligned.m16n8k99999999999.row.col.f32.f16.f16.f32",
        "wgmma.mma_async.sync.aligned.m64n40k32.s32.s8.s8", "wgmma.mma_async.sync.aligned.m64n264k16.f32.f16.f16",
        "tcgen05.mma.kind::mxf4nvf4.block_scale.f32.e2m1.e2m1.ue8m0",
        "tcgen05.mma.kind::mxf4.block_scale.block16.f32.e2m1.e2m1.ue4m3",
        "tcgen05.mma.kind::f16.f32.f16.f16.f32.f32.f32"}) {
    EXPECT_FALSE(find_tensor_form(typed)) << typed;
  }
  EXPECT_THAT([] { parse_tensor_form("mma.sync.m16n8k16.row.col.f32.f16.f16.f32"); },
              ThrowsMessage<InputError>(HasSubstr(f16_form)));
}

TEST(TensorForms, SayWhyAChipIsRefused) {
  const TensorForm form = parse_tensor_form(f16_form);
  EXPECT_THAT(refusal_on(form, {75}).value_or(""), HasSubstr("sm_75 does not have"));
  EXPECT_THAT(refusal_on(form, {87}).value_or(""), HasSubstr("nobody has published"));
  EXPECT_TRUE(refusal_on(parse_tensor_form("mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"), {80}));
  EXPECT_EQ(default_chip_of(parse_tensor_form(nvfp4_form)), Chip{100});
}

void expect_full_cover(const TensorForm& form, Fragment fragment) {
  std::set<std::tuple<int, int, int>> places;
  const int columns = columns_of(form, fragment);
  const int count = rows_of(form, fragment) * columns;
  for (int i = 0; i < copies_of(form) * count; ++i) {
    const Place place = place_of(form, fragment, i % count / columns, i % columns, i / count);
    ASSERT_TRUE(place.thread < threads_of(form) && place.reg < registers_of(form, fragment)) << form.name;
    places.emplace(place.thread, place.reg, place.bit / container_bits(form, fragment));
  }
  EXPECT_EQ(std::ssize(places) * container_bits(form, fragment),
            threads_of(form) * registers_of(form, fragment) * register_bits(form))
      << form.name;
}

TEST(TensorLayouts, FillEveryRegisterOnce) {
  for (const TensorForm& form : all_tensor_forms()) {
    if (form.op == TensorOp::tcgen05 || form.a != form.b) continue;
    expect_full_cover(form, Fragment::a);
    expect_full_cover(form, Fragment::accumulator);
    if (form.op == TensorOp::mma) expect_full_cover(form, Fragment::b);
  }
}

TEST(TensorLayouts, FollowTheIsa) {
  const TensorForm form = parse_tensor_form(f16_form);
  EXPECT_EQ(place_of(form, Fragment::a, 9, 11), (Place{5, 3, 16}));
  EXPECT_EQ(place_of(form, Fragment::b, 10, 7), (Place{29, 1, 0}));
  EXPECT_EQ(place_of(form, Fragment::accumulator, 8, 3), (Place{1, 3, 0}));
  const TensorForm fp4 = parse_tensor_form("mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32");
  EXPECT_EQ(place_of(fp4, Fragment::a, 0, 1), (Place{0, 0, 10}));
}

TEST(TensorModel, ChipsCutAtTheirOwnPlace) {
  // 1 - 1 + 2^-24 + 2^-25: F is 24 on sm_80 and 25 on sm_90.
  const std::vector<Product> products = {
      {0, 0x3c00, 0x3c00}, {1, 0xbc00, 0x3c00}, {2, 0x0c00, 0x0c00}, {3, 0x0c00, 0x0800}};
  EXPECT_EQ(result(f16_form, 80, products), 0x33800000U);
  EXPECT_EQ(result(f16_form, 90, products), 0x33c00000U);
  EXPECT_EQ(result("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32", 70, products), 0U);
}

TEST(TensorModel, AStepsResultIsTheNextOnesC) {
  // 1 - 1 leaves sm_80's second step nothing large, so 2^-28 survives there.
  const std::vector<Product> products = {{0, 0x3c00, 0x3c00}, {1, 0xbc00, 0x3c00}, {8, 0x0400, 0x0400}};
  EXPECT_EQ(result(f16_form, 80, products), 0x31800000U);
  EXPECT_EQ(result(f16_form, 90, products), 0U);
}

TEST(TensorModel, ProductsMayExceedF32) {
  const Product huge{0, 0x7f00, 0x7f00};
  EXPECT_EQ(result(bf16_form, 90, {huge}), 0x7f800000U);
  EXPECT_EQ(result(bf16_form, 90, {huge, {1, 0xff00, 0x7f00}}), 0U);
  // 2^103 on top of the largest f32 is cut, where an ordinary add would overflow.
  EXPECT_EQ(result(bf16_form, 90, {{0, 0x7300, 0x3f80}}, {.c = 0x7f7fffff}), 0x7f7fffffU);
}

TEST(TensorModel, Specials) {
  EXPECT_EQ(result(f16_form, 90, {{0, 0x8000, 0x3c00}}, {.c = 0x80000000}), 0U);
  EXPECT_EQ(result(f16_form, 90, {{0, 0x7c00, 0}}), 0x7fffffffU);
  EXPECT_EQ(result(f16_form, 90, {{0, 0x7c00, 0x3c00}}, {.c = 0xff800000}), 0x7fffffffU);
  EXPECT_EQ(result("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", 90, {{0, 0x7f801fff, 0x3f800000}}),
            0x7f800000U);
}

TEST(TensorModel, ARunThatCancelsStillSetsTheExponent) {
  // The run's exponent is 16, so c, 2^-20, lies under the cut at 2^-19.
  const DotOperands scaled{.c = 0x35800000, .scale_a = 0x78, .scale_b = 0x78};
  EXPECT_EQ(result(nvfp4_form, 100, {{0, 2, 2}, {1, 10, 2}}, scaled), 0U);
  EXPECT_EQ(result(nvfp4_form, 100, {{0, 2, 0}}, scaled), 0x35800000U);
}

TEST(TensorModel, IntegersClampOnceAnInstruction) {
  const std::vector<Product> products = {{0, 127, 127}, {31, 0x81, 127}};
  EXPECT_EQ(result("mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.s8.s32", 90, products, {.c = 0x7fffffff}),
            0x7fffffffU);
  EXPECT_EQ(result("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", 90, {{0, 1, 1}}, {.c = 0x7fffffff}), 0x80000000U);
}

TEST(TensorModel, Sm86AndSm89ClampBytesAfterEachHalf) {
  const std::vector<Product> products = {{15, 127, 127}, {16, 0x81, 127}};
  const char* const form = "mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.s8.s32";
  for (const int sm : {86, 89}) EXPECT_EQ(result(form, sm, products, {.c = 0x7fffffff}), 0x7fffffffU - (127 * 127));
  EXPECT_EQ(result(form, 120, products, {.c = 0x7fffffff}), 0x7fffffffU);
}

constexpr TensorForm constant_form = detail::read_tensor_form(f16_form).value_or(TensorForm{});
static_assert(evaluate(constant_form, find_tensor_unit(constant_form, {80}).value_or(TensorUnit{}),
                       {{{0x4000}}, {{0x4200}}, 0x3f800000}) == 0x40e00000);

}  // namespace
}  // namespace ptxact
