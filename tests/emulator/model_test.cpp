#include <gtest/gtest.h>
#include <ptxact/ptxact.h>

#include <array>
#include <cfenv>
#include <ptxact/catalogue.hpp>
#include <ptxact/detail/sweep_inputs.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>

#include "fast_math_model.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace ptxact {
namespace {

struct Measured {
  const char* form;
  Operands operands;
  std::uint64_t result;
};

void expect_results(std::initializer_list<Measured> cases) {
  for (const auto& [name, operands, result] : cases) {
    EXPECT_EQ(evaluate(parse_form(name), operands), result) << name << std::hex << ' ' << operands.a;
    std::uint64_t from_kernels = 0;
    const void* const sources[] = {&operands.a, &operands.b, &operands.c, &operands.d, &operands.e};
    ASSERT_EQ(ptxact_eval_arrays(ptxact_find(name), sources, max_sources, &from_kernels, 1), 0);
    EXPECT_EQ(from_kernels, result) << name << std::hex << ' ' << operands.a;
  }
}

static_assert(evaluate(form_with_id(find_form_id("fma.rn.f16", 10)), {0x520b, 0x00e9, 0x2ff6}) == 0x3001);

TEST(Model, FmaRoundsOnce) {
  expect_results({{"fma.rn.f16", {0x520b, 0x00e9, 0x2ff6}, 0x3001},
                  {"fma.rn.f16", {0x5d00, 0x5802, 0x0001}, 0x7903},
                  {"fma.rn.f16x2", {0x5d00520b, 0x580200e9, 0x00012ff6}, 0x79033001},
                  {"fma.rn.bf16", {0x3fc0, 0x3f83, 0x0001}, 0x3fc5},
                  {"fma.rn.f32", {0x3f800001, 0x3f800001, 0xbf800002}, 0x28800000}});
}

TEST(Model, FlushesAfterRoundingWithAnUnboundedExponent) {
  expect_results({{"mul.rn.ftz.f16", {0x35ff, 0x0956}, 0x0400},
                  {"mul.rn.ftz.f16", {0xb601, 0x8954}, 0x0000},
                  {"mul.rn.ftz.f32", {0x80400000, 0x3f000000}, 0x80000000}});
}

TEST(Model, ClampsTurnNegativeZeroPositive) {
  expect_results({{"add.rn.sat.f16", {0x3c00, 0x3c00}, 0x3c00},
                  {"add.rn.sat.f16", {0x8000, 0x8000}, 0},
                  {"add.rn.sat.f16", {0x7e00, 0x3c00}, 0},
                  {"fma.rn.relu.f16", {0x8000, 0x3c00, 0x8000}, 0},
                  {"fma.rn.relu.f16", {0xfe00, 0x3c00, 0}, 0x7fff}});
}

TEST(Model, NanResultsAreCanonicalUnlessTheFormIsAMove) {
  expect_results({{"neg.f16", {0x7c01}, 0x7fff},
                  {"cvt.rz.bf16.f32", {0x7f800001}, 0x7fff},
                  {"cvt.f32.f16", {0xfc01}, 0x7fffffff},
                  {"cvt.f32.bf16", {0xff81}, 0xff810000},
                  {"cvt.f32.f32", {0xff800001}, 0xff800001}});
}

TEST(Model, DotProductsFollowSignednessAndWrap) {
  expect_results({{"dp4a.s32.s32", {0xff, 0xff, 0}, 1},
                  {"dp4a.u32.u32", {0xff, 0xff, 0}, 0xfe01},
                  {"dp4a.s32.s32", {1, 1, 0x7fffffff}, 0x80000000}});
}

TEST(Model, NarrowsStraightFromF32) {
  expect_results({{"cvt.rn.satfinite.e4m3x2.f32", {0x3f880001, 0x43800000}, 0x3978},
                  {"cvt.rn.satfinite.e4m3x2.f32", {0x43fa0000, 0x80000000}, 0x7e80},
                  {"cvt.rn.satfinite.e2m1x2.f32", {0x0040f4b1, 0xc12f8f54}, 0x0f},
                  {"cvt.rp.ue8m0x2.f32", {0x000012f1, 0xb3c3acb6}, 0x0068}});
}

TEST(Model, FollowsTheHardwareAgainstTheIsa) {
  expect_results({{"cvt.rp.ftz.f16.f32", {1}, 1},
                  {"cvt.rna.tf32.f32", {0xff800001}, 0xff800000},
                  {"tanh.approx.bf16", {0x3f3f}, 0x3f21}});
}

TEST(Model, FillsTheIsasGapsAsTheHardwareDoes) {
  constexpr std::uint64_t one = 0x7ff0000000000001;
  constexpr std::uint64_t two = 0xfff8000000000002;
  expect_results({{"div.s16", {7, 0}, 0xffff},
                  {"rem.u64", {7, 0}, ~std::uint64_t{0}},
                  {"div.s64", {std::uint64_t{1} << 63, ~std::uint64_t{0}}, std::uint64_t{1} << 63},
                  {"cvt.rzi.s32.f64", {two}, 0x80000000},
                  {"cvt.rzi.u64.f32", {0x7f800001}, std::uint64_t{1} << 63},
                  {"sub.f64", {one, two}, two},
                  {"div.rn.f64", {one, two}, 0x7ff8000000000001},
                  {"fma.rn.f64", {one, 0, two}, two},
                  {"sqrt.rn.f64", {0xbff0000000000000}, 0xfff8000000000000},
                  {"cvt.rz.f32.f64", {0xfff000ff80000000}, 0xffc007fc},
                  {"fma.rn.oob.f16x2", {0x3c00fff7, 0x3c003c00, 0x7ff73c00}, 0x7fff0000}});
}

void flush_subnormals() {
#if defined(__x86_64__)
  _mm_setcsr(_mm_getcsr() | 0x8040);
#elif defined(__aarch64__)
  __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | (1U << 24));
#endif
}

TEST(Model, IgnoresFastMathRoundingModeAndFlushing) {
  std::fenv_t clean{};
  std::fegetenv(&clean);
  for (const Form& form : all_forms()) {
    for (std::uint64_t i = 0; i < 30; ++i) {
      // Clearing high exponent bits makes subnormals common.
      const std::uint64_t mask = i % 2 == 0 ? ~std::uint64_t{0} : 0x80ff83ff80ff83ff;
      const Operands operands{detail::mix(3 * i) & mask, detail::mix((3 * i) + 1), detail::mix((3 * i) + 2) & mask};
      const std::uint64_t expected = evaluate(form, operands);
      std::fesetround(std::array{FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[i % 3]);
      flush_subnormals();
      const std::uint64_t hostile = evaluate_with_fast_math(form, operands);
      std::fesetenv(&clean);
      ASSERT_EQ(hostile, expected) << form.name << " case " << i;
    }
  }
}

}  // namespace
}  // namespace ptxact
