// Floating-point forms on vectors, for a form that is known at compile time. They are the array kernels' own steps,
// but for comparisons, minima and maxima: in the default state, the CPU's order is IEEE 754's.
#pragma once

#include "../simd/conversion.hpp"
#include "../simd/f32_arithmetic.hpp"
#include "../simd/f64_arithmetic.hpp"
#include "integers.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

/// Integers too. The comparison is a set of outcomes, and one with `nan` in it holds where its complement does not.
template <Comparison Test, class Values>
HWY_INLINE auto holds(Values x, Values y) {
  using enum Comparison;
  constexpr bool are_floats = std::is_floating_point_v<TFromV<Values>>;
  if constexpr (are_floats ? holds_for(Test, nan) : Test == ne || Test == le || Test == ge) {
    return Not(holds<Comparison(~static_cast<int>(Test) & static_cast<int>(num))>(x, y));
  } else {
    if constexpr (Test == eq) return x == y;
    if constexpr (Test == lt) return x < y;
    if constexpr (Test == gt) return x > y;
    if constexpr (Test == le) return x <= y;
    if constexpr (Test == ge) return x >= y;
    if constexpr (Test == ne) return Or(x < y, y < x);
    if constexpr (Test == num) return Not(Or(IsNaN(x), IsNaN(y)));
  }
}

/// A NaN gives way to a number, and of two zeros the negative one is the less.
template <Op Operation, class Floats>
HWY_INLINE Floats extreme_of(Floats x, Floats y) {
  const auto takes_second = Or(Operation == Op::min ? y < x : y > x, IsNaN(x));
  return IfThenElse(x == y, Operation == Op::min ? Or(x, y) : And(x, y), IfThenElse(takes_second, y, x));
}

/// Whether a product may be subnormal, or the addend is. A wrong answer costs only time.
HWY_INLINE bool may_stall(F32 x, F32 y, F32 z) {
  const auto rank = [](F32 value) HWY_ATTR { return BitCast(u32, Abs(value)) - Set(u32, 1); };
  return !AllFalse(u32, Min(Min(rank(x), rank(y)), rank(z)) < splat(u32, f32_format.one() / 2));
}

#if HWY_TARGET == HWY_AVX3
/// An instruction can bring its own rounding, which `expf` needs for each value.
constexpr bool needs_own_state(const Form& form) { return form.ftz; }
#else
constexpr bool needs_own_state(const Form& form) {
  return form.ftz || (form.rounding != Rounding::rn && !form.integral);
}
#endif

/// Before its NaNs are made the GPU's.
template <const Form& F, bool AvoidsStalls, class Floats>
HWY_INLINE Floats f32_result(Floats x, Floats y, Floats z) {
  if constexpr (F.op == Op::neg) return Neg(x);
  if constexpr (F.op == Op::abs) return Abs(x);
  if constexpr (F.op == Op::min || F.op == Op::max) return extreme_of<F.op>(x, y);
#if HWY_TARGET == HWY_AVX3
  if constexpr (F.op == Op::fma && F.rounding == Rounding::rm)
    return F32{_mm512_fmadd_round_ps(x.raw, y.raw, z.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
#endif
  if constexpr (F.ftz && !FloatState::flushes_like_gpu) return operate_with_flush<F.op>(x, y, z);
  if constexpr (AvoidsStalls) {
    if (may_stall(x, y, z)) return operate_in_f64<F.op>(x, y, z, true);
  }
  return operate<F.op>(x, y, z);
}

template <const Form& F, bool AvoidsStalls, class Floats>
HWY_INLINE Floats float_result(Floats x, Floats y, Floats z) {
  if constexpr (F.result.type == Type::f64) {
    return operate_on_f64<F.op>(x, y, z);
  } else {
    const Floats result = f32_result<F, AvoidsStalls>(x, y, z);
    return IfThenElse(IsNaN(result), splat(DFromV<Floats>(), ptxact::detail::nan_result(F)), result);
  }
}

/// To or from f32.
template <const Form& F>
HWY_INLINE U32 converted(const void* a, const void* b, std::size_t lane) {
  constexpr Type from = F.source[0].type;
  constexpr Type to = F.result.type;
  const auto code_of = [lane](const void* source) HWY_ATTR {
    F32 x;
    if constexpr (is_float(from)) x = wide_float_decoder<from>(F)(source, lane);
    if constexpr (!is_float(from)) x = integer_decoder(F)(source, lane);
    if constexpr (to == Type::f32) return f32_encoder(F)(x);
    if constexpr (to == Type::f16) return f16_encoder(F)(x);
    if constexpr (to == Type::bf16) return bf16_encoder(F)(x);
    if constexpr (!is_float(to)) return integer_encoder(F)(x);
  };
  return packs_two_sources(F) ? Or(ShiftLeft<16>(code_of(a)), code_of(b)) : code_of(a);
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
