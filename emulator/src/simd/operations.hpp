// The CPU's floating-point operations, which round in its current mode, and fmas rounded to odd made from them.
// A value rounded to odd, with two bits to spare, rounds again as the exact value would.
#pragma once

#include "vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

template <Op Operation>
inline constexpr bool multiplies = Operation == Op::mul || Operation == Op::fma;

template <Op Operation, class Floats>
HWY_INLINE Floats operate(Floats x, Floats y, Floats z) {
  if constexpr (Operation == Op::add) return x + y;
  if constexpr (Operation == Op::sub) return x - y;
  if constexpr (Operation == Op::mul) return x * y;
  if constexpr (Operation == Op::div) return x / y;
  if constexpr (Operation == Op::rcp) return Set(DFromV<Floats>(), 1) / x;
  if constexpr (Operation == Op::sqrt) return Sqrt(x);
  return MulAdd(x, y, z);
}

/// Needs the CPU to round to nearest, and an exact product. One of the two differences is the sum's
/// exact error, and rounding cannot give the other the opposite sign. Infinities give a NaN, so no error.
template <class Floats>
HWY_INLINE Floats odd_fma_from_error(Floats x, Floats y, Floats z) {
  const DFromV<Floats> floats;
  const RebindToSigned<DFromV<Floats>> codes;
  const Floats product = x * y;
  const Floats sum = product + z;
  const Floats error = (product - (sum - z)) + (z - (sum - product));
  const auto truncated = BitCast(codes, sum) + BroadcastSignBit(BitCast(codes, Xor(error, sum)));
  return IfThenElse(Abs(error) > Zero(floats), BitCast(floats, Or(truncated, Set(codes, 1))), sum);
}

/// The same result as `operate`, by way of f64, where no product of f32 values is subnormal. That product is
/// exact, and two roundings in one direction equal one; only an fma to nearest must go through odd.
template <Op Operation>
HWY_INLINE F32 operate_in_f64(F32 x, F32 y, F32 z, bool to_nearest) {
  const Half<ScalableTag<float>> half;
  const auto on_half = [&](auto take) HWY_ATTR {
    const auto wide = [&](F32 value) HWY_ATTR { return PromoteTo(ScalableTag<double>(), take(value)); };
    return DemoteTo(half, Operation == Op::fma && to_nearest ? odd_fma_from_error(wide(x), wide(y), wide(z))
                                                             : operate<Operation>(wide(x), wide(y), wide(z)));
  };
  return Combine(f32, on_half([half](F32 value) HWY_ATTR { return UpperHalf(half, value); }),
                 on_half([](F32 value) HWY_ATTR { return LowerHalf(value); }));
}

/// Needs the CPU to round down. Negation then gives the result rounded up, and an inexact one has
/// exactly one odd neighbour. An exact zero takes its sign from rounding up, as `.rn` does.
template <bool InF64>
HWY_INLINE F32 odd_fma_from_bounds(F32 x, F32 y, F32 z) {
  const auto fma = [y](F32 factor, F32 addend) HWY_ATTR {
    return InF64 ? operate_in_f64<Op::fma>(factor, y, addend, false) : MulAdd(factor, y, addend);
  };
  const F32 below = fma(x, z);
  // On Arm, Highway's NegMulSub negates after rounding.
  const F32 above = Neg(HWY_ARCH_X86 && !InF64 ? NegMulSub(x, y, z) : fma(Neg(x), Neg(z)));
  return IfNegativeThenElse(BitCast(f32, ShiftLeft<31>(BitCast(u32, below))), below, above);
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
