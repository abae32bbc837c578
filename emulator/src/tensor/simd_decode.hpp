// From element bits to the significands and exponents that the steps work on.
#pragma once

#include <limits>

#include "../simd/vectors.hpp"
#include "kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE::tile {

/// The exponent of a zero: so low that no sum with another brings it back into range.
inline constexpr int absent = -4096;

/// For exponents from -126 to 127.
HWY_INLINE F32 power_of_two(S32 exponent) { return BitCast(f32, ShiftLeft<23>(exponent + Set(s32, 127))); }

/// -127 for a zero or a subnormal.
HWY_INLINE S32 exponent_of(F32 value) { return ShiftRight<23>(BitCast(s32, Abs(value))) - Set(s32, 127); }

/// `value * 2^exponent`, for exponents from -252 to 254. The value in between lies between the two.
HWY_INLINE F32 scale_by(F32 value, S32 exponent) {
  const S32 half = ShiftRight<1>(exponent);
  return value * power_of_two(half) * power_of_two(exponent - half);
}

/// Toward zero, for values that fit. On x86, `ConvertTo` spends three more instructions on those that do not.
HWY_INLINE S32 cut_to_integer(F32 value) {
#if HWY_TARGET == HWY_AVX3
  return S32{_mm512_maskz_cvttps_epi32(0xffff, value.raw)};
#elif HWY_TARGET == HWY_AVX2
  return S32{_mm256_cvttps_epi32(value.raw)};
#else
  return ConvertTo(s32, value);
#endif
}

/// Infinity and NaN stand in the significand.
struct Factor {
  F32 significand;
  S32 exponent;
};

class FactorDecoder {
 public:
  explicit FactorDecoder(Type type) : format_(format_of(type)) {}

  HWY_INLINE Factor operator()(S32 bits) const {
    const S32 magnitude = And(bits, splat(s32, format_.canonical_nan()));
    const S32 field = ShiftRightSame(magnitude, format_.fraction_bits);
    const S32 normal_field = format_.is_scale ? field : Max(field, Set(s32, 1));
    const S32 whole = magnitude - ShiftLeftSame(normal_field - Set(s32, 1), format_.fraction_bits);
    F32 significand = ConvertTo(f32, whole) * power_of_two(Set(s32, -format_.fraction_bits));

    const bool has_infinity = format_.specials == Specials::infinity_and_nan;
    const S32 last_number = splat(s32, has_infinity ? format_.infinity() : format_.max_finite());
    if (has_infinity) significand = IfThenElse(RebindMask(f32, magnitude == last_number), Inf(f32), significand);
    significand = IfThenElse(RebindMask(f32, magnitude > last_number), NaN(f32), significand);
    const auto positive = RebindMask(f32, And(bits, splat(s32, format_.sign_bit())) == Zero(s32));
    return {IfThenElse(positive, significand, Neg(significand)),
            IfThenElse(whole == Zero(s32), Set(s32, absent), normal_field - Set(s32, format_.bias()))};
  }

 private:
  Format format_;
};

/// For a type whose values are all normal in f32.
HWY_INLINE F32 value_of(const Factor& factor) {
  return factor.significand * power_of_two(Max(factor.exponent, Set(s32, -126)));
}

/// Whether f32 holds every product with room to spare, so that a panel may hold values in place of significands.
inline bool has_narrow_range(const TensorForm& form) {
  return form.scale_count == 0 && format_of(form.a).exponent_bits <= 5;
}

/// Returns whether any element is infinite or NaN.
HWY_NOINLINE inline bool decode_floats(const tensor::Issue& issue, Type type, tensor::Panel panel) {
  const FactorDecoder decode(type);
  const FactorDecoder decode_scale(issue.form.scale);
  const bool in_runs = issue.unit.run > 1;
  const bool as_values = in_runs || has_narrow_range(issue.form);
  const bool widened = issue.unit.summation == Summation::widened;
  const bool scaled = issue.form.scale_count != 0;
  F32 zero_if_finite = Zero(f32);
  for (std::size_t i = 0; i < panel.count; i += Lanes(s32)) {
    Factor factor = decode(load(s32, panel.values, i));
    const auto is_zero = factor.exponent == Set(s32, absent);
    if (as_values) factor.significand = value_of(factor);
    if (widened)
      factor.exponent = IfThenElse(is_zero, factor.exponent, Max(exponent_of(factor.significand), Set(s32, -14)));
    if (in_runs) factor.exponent = IfThenElseZero(is_zero, factor.exponent);
    if (scaled) {
      const Factor scale = decode_scale(load(s32, panel.exponents, i));
      factor = {factor.significand * scale.significand, factor.exponent + scale.exponent};
    }
    zero_if_finite = Or(zero_if_finite, factor.significand * Zero(f32));
    store(factor.significand, panel.values, i);
    store(factor.exponent, panel.exponents, i);
  }
  return !AllTrue(f32, zero_if_finite == Zero(f32));
}

/// The exponents of products that f32 holds with room to spare. Those of a narrow range lie within them.
inline constexpr int least_ordinary = -100;
inline constexpr int most_ordinary = 56;

/// Turns both panels' significands into values, if the exponent of every element and product is ordinary.
HWY_NOINLINE inline bool turn_ordinary_to_values(const tensor::Issue& issue) {
  int least_product = 0;
  int most_product = 0;
  for (const tensor::Panel& panel : {issue.a, issue.b}) {
    S32 least = Zero(s32);
    S32 most = Zero(s32);
    for (std::size_t i = 0; i < panel.count; i += Lanes(s32)) {
      const S32 exponent = load(s32, panel.exponents, i);
      least = Min(least, IfThenZeroElse(exponent < Set(s32, absent / 2), exponent));
      most = Max(most, exponent);
    }
    least_product += GetLane(MinOfLanes(s32, least));
    most_product += GetLane(MaxOfLanes(s32, most));
  }
  if (least_product < least_ordinary || most_product > most_ordinary) return false;
  for (const tensor::Panel& panel : {issue.a, issue.b}) {
    for (std::size_t i = 0; i < panel.count; i += Lanes(s32))
      store(value_of({load(f32, panel.values, i), load(s32, panel.exponents, i)}), panel.values, i);
  }
  return true;
}

inline void decode_integers(Type type, tensor::Panel panel) {
  const S32 mask = splat(s32, low_bits(lane_bits(type)));
  const S32 sign = Set(s32, is_signed_integer(type) ? 1 << (lane_bits(type) - 1) : 0);
  for (std::size_t i = 0; i < panel.count; i += Lanes(s32)) {
    store(ConvertTo(f32, Xor(And(load(s32, panel.values, i), mask), sign) - sign), panel.values, i);
  }
}

}  // namespace ptxact::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();
