// `ptx<>` on the host, for every form. `verify` holds `evaluate` to the oracle and the GPU.
#include <gtest/gtest.h>

#include <array>
#include <ptxact/golden/operands.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/ptx.hpp>
#include <utility>

namespace ptxact {
namespace {

template <int Index>
std::uint64_t call(const Operands& in) {
  return detail::execute<(Index << 8) | detail::listed_lop3_table>(in.a, in.b, in.c, in.d, in.e);
}

template <int... Index>
constexpr auto all_calls(std::integer_sequence<int, Index...> /*catalogue*/) {
  return std::array<std::uint64_t (*)(const Operands&), form_count>{&call<Index>...};
}

TEST(HostPtx, EveryFormGivesWhatEvaluateGives) {
  static constexpr auto calls = all_calls(std::make_integer_sequence<int, form_count>{});
  for (const Form& form : all_forms()) {
    const golden::OperandGenerator generator(form, 1);
    for (const std::uint64_t first : {0, 1 << 20}) {
      for (std::uint64_t i = first; i < first + 40; ++i) {
        const Operands operands = generator.at(i);
        ASSERT_EQ(calls[form.index](operands), evaluate(form, operands)) << form.name << " case " << i;
      }
    }
  }
}

static_assert(ptx<"div.rn.f32">(6.0F, 2.0F) == 3.0F);
static_assert(ptx<"fma.rn.f64">(0x1.0000000000001p0, 0x1.0000000000001p0, -0x1.0000000000002p0) == 0x1p-104);
static_assert(ptx<"mad.rn.f32">(2.0F, 3.0F, 1.0F) == 7.0F);
static_assert(ptx<"sqrt.rn.f64">(2.25) == 1.5);
static_assert(ptx<"cvt.rzi.s64.f32", std::int64_t>(-3e9F) == -3000000000);
static_assert(ptx<"bfi.b32">(0xf, 0, 4, 8) == 0xf0);
static_assert(ptx<"setp.lt.s32", bool>(-1, 0));
static_assert(ptx<"selp.b32">(1, 2, false) == 2);
static_assert(ptx<"min3.abs.f32">(-3.0F, 2.0F, -1.0F) == 1.0F);
static_assert(ptx<"cvt.rs.satfinite.e2m1x4.f32">(6.0F, 1.0F, -0.5F, 0.0F, 0) == 0x7290);

}  // namespace
}  // namespace ptxact
