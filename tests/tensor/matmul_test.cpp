#include <gmock/gmock.h>
#include <ptxact/ptxact.h>

#include <cfenv>
#include <cstring>
#include <ptxact/detail/kernels.hpp>
#include <ptxact/tensor/matmul.hpp>
#include <random>

namespace ptxact {
namespace {

using Bytes = std::vector<std::uint8_t>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* f16_form = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32";
constexpr const char* sparse_form = "mma.sp.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32";

/// Numbers near 1, which keep sums alive over many instructions, and now and then any bits.
Bytes random_elements(Type type, std::size_t count, std::mt19937_64& engine) {
  Bytes bytes(count * element_bytes(type));
  for (std::size_t i = 0; i < count; ++i) {
    std::uint64_t bits = engine();
    if (is_float(type) && engine() % 512 != 0) {
      const Format format = format_of(type);
      bits = (bits & format.sign_bit()) |
             (format.one() - (bits % (std::min(format.one(), std::uint64_t{8} << format.fraction_bits) + 1)));
    }
    std::memcpy(&bytes[i * element_bytes(type)], &bits, element_bytes(type));
  }
  return bytes;
}

/// B and its scales are column-major, and D has gaps between its rows.
struct Product {
  Product(const TensorForm& of, std::size_t m, std::size_t n, std::size_t k) : form(of) {
    std::mt19937_64 engine(m + n + k);
    const auto view = [&](Bytes& bytes, Type type, std::size_t lines, std::size_t length) {
      bytes = random_elements(type, lines * length, engine);
      return MatrixView{bytes.data(), static_cast<std::ptrdiff_t>(length)};
    };
    const auto transposed = [](MatrixView rows) { return MatrixView{rows.data, 1, rows.row_stride}; };
    const std::size_t blocks = (k / form.scale_block()) + 1;
    matrices = {m,
                n,
                k,
                view(a, form.a, m, k + 8),
                transposed(view(b, form.b, n, k)),
                view(c, form.accumulator, m, n),
                nullptr,
                static_cast<std::ptrdiff_t>(n + 3)};
    if (form.scale_count != 0) {
      matrices.scale_a = view(scale_a, form.scale, m, blocks);
      matrices.scale_b = transposed(view(scale_b, form.scale, n, blocks));
    }
    if (!form.sparse) return;
    matrices.metadata = view(metadata, Type::u8, m, k);
    for (std::uint8_t& chunk : metadata) {
      while (!is_valid_chunk(form, chunk)) chunk = engine() % 16;
    }
  }

  template <class Multiply>
  [[nodiscard]] Bytes result(const Multiply& multiply) const {
    Bytes d(matrices.m * matrices.d_row_stride * element_bytes(form.accumulator), 0xa5);
    Matrices into = matrices;
    into.d = d.data();
    multiply(into);
    return d;
  }

  [[nodiscard]] Bytes on_kernels(std::size_t index, const TensorUnit& unit) const {
    return result([&](const Matrices& into) { detail::multiply_tile_with(index, form, unit, into); });
  }

  TensorForm form;
  Bytes a, b, c, scale_a, scale_b, metadata;
  Matrices matrices;
};

const std::size_t by_model = detail::runnable_kernels().size() - 1;

TEST(Matmul, EveryInstructionSetEqualsTheModelOnRaggedShapes) {
  for (const TensorForm& form : all_tensor_forms()) {
    const Product product(form, 2, 19, (2 * form.k) + 3);
    for (const ChipGroup& group : chip_groups_of(form)) {
      const Bytes expected = product.on_kernels(by_model, group.unit);
      for (std::size_t index = 0; index < by_model; ++index) {
        ASSERT_EQ(product.on_kernels(index, group.unit), expected)
            << form.name << " on " << names_of(group.chips) << " with " << detail::runnable_kernels()[index].name;
      }
    }
  }
}

/// Narrow products are computed transposed, and one instruction on whole vectors works in D itself.
TEST(Matmul, EveryInstructionSetEqualsTheModelOnTheShapesOfInstructions) {
  for (const TensorForm& form : all_tensor_forms()) {
    const Product narrow(form, 16 + (form.k % 3), form.k % 32 == 0 ? 1 : 4, form.k);
    const Product wide(form, 2, 16, form.k);
    const TensorUnit unit = chip_groups_of(form).front().unit;
    const auto in_place = [&](std::size_t index, bool has_c) {
      Bytes d = wide.c;
      Matrices into = wide.matrices;
      into.d = d.data();
      into.d_row_stride = 16;
      into.c.data = has_c ? d.data() : nullptr;
      detail::multiply_tile_with(index, form, unit, into);
      return d;
    };
    const auto results = [&](std::size_t index) {
      return std::array{narrow.on_kernels(index, unit), in_place(index, true), in_place(index, false)};
    };
    const std::array expected = results(by_model);
    for (std::size_t index = 0; index < by_model; ++index)
      ASSERT_EQ(results(index), expected) << form.name << ", set " << index;
  }
}

/// Bits with a chosen exponent, or zero. The fraction is random, or all ones, and so is the sign, or positive.
std::uint64_t number_near(Type type, int exponent, bool is_largest, std::mt19937_64& engine) {
  const Format format = format_of(type);
  if (!is_largest && engine() % 8 == 0) return engine() & format.sign_bit();
  const std::uint64_t fraction = low_bits(format.fraction_bits);
  const std::uint64_t field = std::max(exponent + format.bias() - (is_largest ? 0 : static_cast<int>(engine() % 3)), 0);
  return std::min((field << format.fraction_bits) | (is_largest ? fraction : engine() & fraction),
                  format.max_finite()) |
         (is_largest ? 0 : engine() & format.sign_bit());
}

/// Products of ordinary size take a short cut. These lie on both sides of each of its limits.
TEST(Matmul, EveryInstructionSetEqualsTheModelAtTheEdgesOfOrdinarySizes) {
  std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): the test must be the same in every run.
  const std::array exponents{-127, -101, -98, -52, -50, -48, -14, 0, 0, 0, 15, 28, 29, 56, 57};
  const auto any_exponent = [&] { return exponents.at(engine() % exponents.size()); };
  const auto fill = [&](Bytes& bytes, Type type, int exponent, bool is_largest) {
    for (std::size_t at = 0; at < bytes.size(); at += element_bytes(type)) {
      const std::uint64_t bits = number_near(type, exponent, is_largest, engine);
      std::memcpy(&bytes[at], &bits, element_bytes(type));
    }
  };
  for (const TensorForm& form : all_tensor_forms()) {
    if (form.accumulator != Type::f32 || form.a != form.b) continue;
    for (const ChipGroup& group : chip_groups_of(form)) {
      for (int trial = 0; trial < 60; ++trial) {
        Product product(form, 1, 3, form.k);
        const int of_a = any_exponent();
        const int of_b = any_exponent();
        const std::array of_c{of_a + of_b, of_a + of_b + 4, any_exponent(), -127, 127, 128};
        fill(product.a, form.a, of_a, trial % 4 == 0);
        fill(product.b, form.b, of_b, trial % 4 == 0);
        fill(product.c, Type::f32, of_c.at(engine() % of_c.size()), trial % 4 == 0);
        if (trial % 10 == 9) std::ranges::fill(product.a, 0);
        const Bytes expected = product.on_kernels(by_model, group.unit);
        for (std::size_t index = 0; index < by_model; ++index)
          ASSERT_EQ(product.on_kernels(index, group.unit), expected) << form.name << ", " << trial << ", set " << index;
      }
    }
  }
}

TEST(Matmul, OneInstructionInPlaceLeavesTheGapsOfD) {
  for (const char* name : {"tcgen05.mma.kind::f16.f32.f16.f16", "tcgen05.mma.sp.kind::f16.f32.f16.f16",
                           "tcgen05.mma.kind::mxf4nvf4.block_scale.block16.f32.e2m1.e2m1.ue4m3"}) {
    const TensorForm form = parse_tensor_form(name);
    const Product product(form, form.k, 32, form.k);
    for (const bool has_c : {false, true}) {
      const auto result = [&](std::size_t index) {
        Bytes d = product.c;
        Matrices into = product.matrices;
        into.n = 16;
        into.d = d.data();
        into.d_row_stride = 32;
        into.c.data = has_c ? d.data() : nullptr;
        detail::multiply_tile_with(index, form, tensor_unit(form, Chip{100}), into);
        return d;
      };
      for (std::size_t index = 0; index < by_model; ++index) EXPECT_EQ(result(index), result(by_model)) << name;
    }
  }
}

TEST(Matmul, BlocksThreadsAndTheCallersRoundingChangeNothing) {
  const Product product(parse_tensor_form(f16_form), 259, 261, 17);
  const Bytes expected = product.on_kernels(by_model, tensor_unit(product.form));
  for (const int threads : {1, 0, 3}) {
    std::fesetround(FE_UPWARD);
    const Bytes found = product.result([&](const Matrices& into) { matmul(product.form, into, {.threads = threads}); });
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    std::fesetround(FE_TONEAREST);
    EXPECT_TRUE(found == expected) << threads;
  }
}

TEST(Matmul, WorksInPlaceAndWithNoProducts) {
  const std::uint16_t a[] = {0x3c00, 0x4000};
  const std::uint16_t b[] = {0x4200, 0x4400};
  std::uint32_t sum = 0x3f800000;
  ASSERT_EQ(ptxact_matmul(f16_form, "sm_80", 1, 1, 2, a, b, &sum, nullptr, nullptr, &sum, 1), 0);
  EXPECT_EQ(sum, 0x41400000U);
  const std::uint32_t nan = 0xffc00001;
  ASSERT_EQ(ptxact_matmul(f16_form, nullptr, 1, 1, 0, nullptr, nullptr, &nan, nullptr, nullptr, &sum, 0), 0);
  EXPECT_EQ(sum, nan) << "no instruction is issued";
}

TEST(Matmul, CompressesASparseAOrSaysWhereItCannot) {
  std::int8_t a[] = {0, 2, 0, 3, 0, 5, /**/ 7, 0, 0, 0, -1, 1};
  const std::int8_t b[] = {1, 10, 20, 100, 4, 3};
  std::int32_t d[2] = {};
  ASSERT_EQ(ptxact_matmul(sparse_form, "", 2, 1, 6, a, b, nullptr, nullptr, nullptr, d, 1), 0);
  EXPECT_THAT(d, ElementsAre(335, 6));
  a[2] = 1;
  EXPECT_EQ(ptxact_matmul(sparse_form, "", 2, 1, 6, a, b, nullptr, nullptr, nullptr, d, 1), -1);
  EXPECT_THAT(ptxact_tensor_error(), HasSubstr("a[0, 0] to a[0, 3] are not sparse"));
  EXPECT_THAT(d, ElementsAre(335, 6));
}

TEST(Matmul, RefusesWhatItCannotComputeExactly) {
  const auto message = [](const char* form, const char* chip, const void* scales) {
    std::uint64_t data = 0;
    const int status = ptxact_matmul(form, chip, 1, 1, 1, &data, &data, nullptr, scales, scales, &data, 1);
    return std::string(status == 0 ? "no error" : ptxact_tensor_error());
  };
  EXPECT_THAT(message(nullptr, nullptr, nullptr), HasSubstr("null"));
  EXPECT_THAT(message("add.f32", nullptr, nullptr), HasSubstr("not a tensor form"));
  EXPECT_THAT(message(f16_form, "sm_70", nullptr), HasSubstr("sm_70 does not have"));
  EXPECT_THAT(message(f16_form, "hopper", nullptr), HasSubstr("not a chip"));
  EXPECT_THAT(message(f16_form, nullptr, "x"), HasSubstr("takes no scale_a"));
  EXPECT_THAT(message("tcgen05.mma.kind::mxf4.block_scale.f32.e2m1.e2m1.ue8m0", nullptr, nullptr),
              HasSubstr("needs scale_a"));

  Product sparse(parse_tensor_form(sparse_form), 2, 2, 32);
  sparse.metadata[33] = 0b0101;
  EXPECT_THAT([&] { (void)sparse.result([&](const Matrices& into) { matmul(sparse.form, into); }); },
              ThrowsMessage<InputError>(HasSubstr("metadata[1, 1]")));
}

TEST(Matmul, DotTakesTheWordsOfARow) {
  const std::uint8_t a[16] = {2, 3};
  const std::uint8_t b[32] = {1, 10, 20, 100};
  std::uint64_t d = 0;
  ASSERT_EQ(ptxact_dot(sparse_form, nullptr, a, b, 5, 0x4444444d, 0, 0, &d), 0);
  EXPECT_EQ(d, 325U);
  EXPECT_EQ(ptxact_dot(sparse_form, nullptr, a, b, 5, 0x44444404, 0, 0, &d), -1);
  EXPECT_THAT(ptxact_tensor_error(), HasSubstr("chunk 1 of the metadata is 0b0000"));
}

}  // namespace
}  // namespace ptxact
