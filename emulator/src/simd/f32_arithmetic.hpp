// Arithmetic, division and roots with f32 results. These are IEEE 754's operations, so the CPU's own
// are exact in the form's rounding mode; the 16-bit sources of mixed precision widen exactly.
#pragma once

#include "float_state.hpp"
#include "modifiers.hpp"
#include "operations.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

/// `.ftz` where the CPU has no flush of the right kind. Sums this small are exact. A product or quotient
/// that reached the smallest normal may owe that to the subnormals' coarser grid, and the same
/// one doubled is rounded at full precision, which tells. If doubling overflows,
/// the comparison fails, so the result is kept.
template <Op Operation>
HWY_INLINE F32 operate_with_flush(F32 x, F32 y, F32 z) {
  const S32 min_normal = splat(s32, f32_format.min_normal());
  const auto flushed = [=](F32 value) HWY_ATTR { return BitCast(f32, flush_below(min_normal, BitCast(s32, value))); };
  if constexpr (Operation == Op::rcp) return operate_with_flush<Op::div>(Set(f32, 1), x, z);
  x = flushed(x);
  y = flushed(y);
  z = flushed(z);
  const F32 result = flushed(operate<Operation>(x, y, z));
  if constexpr (!multiplies<Operation> && Operation != Op::div) return result;
  const F32 smallest = BitCast(f32, min_normal);
  const auto tiny = And(Abs(result) == smallest, Abs(operate<Operation>(x + x, y, z + z)) < smallest + smallest);
  return IfThenElse(tiny, And(result, SignBit(f32)), result);
}

/// `compute(x, y, z)` takes the sources as f32 values.
template <Op Operation, Type Factor, class Compute>
HWY_INLINE void f32_arithmetic_loop(const Form& form, const Arrays& arrays, const Compute& compute) {
  const auto clamp = result_clamp(s32, form);
  for_each_vector(form, arrays, [=](const void* a, const void* b, const void* c, std::size_t lane) HWY_ATTR {
    const F32 x = load_as_f32<Factor>(a, lane);
    if constexpr (Operation == Op::rcp || Operation == Op::sqrt) return clamp(BitCast(s32, compute(x, x, x)));
    const F32 y = Operation == Op::fma ? load_as_f32<Factor>(b, lane) : load(f32, b, lane);
    const F32 z = Operation == Op::fma ? load(f32, c, lane) : Zero(f32);
    return clamp(BitCast(s32, compute(x, y, z)));
  });
}

template <Op Operation, bool InF64>
void f32_arithmetic(const Form& form, const Arrays& arrays) {
  const FloatState state(form.rounding, form.ftz && FloatState::flushes_like_gpu);
  const auto compute = [to_nearest = form.rounding == Rounding::rn](F32 x, F32 y, F32 z) HWY_ATTR {
    return InF64 ? operate_in_f64<Operation>(x, y, z, to_nearest) : operate<Operation>(x, y, z);
  };
  if constexpr (Operation == Op::add || Operation == Op::sub || Operation == Op::fma) {
    if (form.source[0].type == Type::f16) return f32_arithmetic_loop<Operation, Type::f16>(form, arrays, compute);
    if (form.source[0].type == Type::bf16) return f32_arithmetic_loop<Operation, Type::bf16>(form, arrays, compute);
  }
  if constexpr (!FloatState::flushes_like_gpu) {
    const auto flushing = [](F32 x, F32 y, F32 z) HWY_ATTR { return operate_with_flush<Operation>(x, y, z); };
    if (form.ftz) return f32_arithmetic_loop<Operation, Type::f32>(form, arrays, flushing);
  }
  f32_arithmetic_loop<Operation, Type::f32>(form, arrays, compute);
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
