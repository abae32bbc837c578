// The approximate forms: <ptxact/detail/approximation.hpp> on vectors, with the CPU's own multiplier.
#pragma once

#include <ptxact/detail/approximation.hpp>

#include "f32_arithmetic.hpp"
#include "special_units.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {
namespace special {

inline void in_16_bits(const Form& form, const Arrays& arrays) {
  const void* const results = all_results(form);
  map_lanes<1>(u32, form, arrays, [=](U32 pairs) HWY_ATTR {
    const auto gather = [&](U32 inputs) HWY_ATTR {
      return GatherOffset(u32, static_cast<const std::uint32_t*>(results), BitCast(s32, inputs + inputs));
    };
    const U32 low = Set(u32, 0xffff);
    return OrAnd(ShiftLeft<16>(gather(ShiftRight<16>(pairs))), gather(And(pairs, low)), low);
  });
}

HWY_INLINE U32 with_gpu_nan(F32 x) { return replace(is_above(only(~sign, as_bits(x)), infinity), nan, as_bits(x)); }

/// The other lanes are kept from the multiplier, which would change a NaN and be slow on a subnormal.
HWY_INLINE U32 scale_where(Words where, U32 x, U32 factor) {
  return IfThenElse(where, as_bits(as_float(IfThenElseZero(where, x)) * as_float(factor)), x);
}

HWY_INLINE U32 scale_where(Words where, U32 x, int exponent) { return scale_where(where, x, all(two_to(exponent))); }

/// The lanes that are scaled up. With `.ftz` the limit is zero, so that one loop serves both forms.
HWY_INLINE Words is_tiny(U32 x, std::uint32_t limit) { return is_below(only(~sign, x), limit); }

HWY_INLINE Words is_between(U32 x, std::uint32_t under_lowest, std::uint32_t highest) {
  return AndNot(is_above(x, highest), is_above(x, under_lowest));
}

/// The lanes that are scaled down. Infinities and NaNs need not be.
HWY_INLINE Words is_huge(U32 x, std::uint32_t limit) { return is_between(only(~sign, x), limit, infinity - 1); }

/// Adds -24 with rounding to nearest while the CPU rounds toward zero. The sum loses one bit at most, so it is exact or
/// a tie.
HWY_INLINE U32 less_24(U32 x) {
  const F32 addend = as_float(all(minus_24));
  const F32 sum = as_float(x) + addend;
  const Words is_tie = RebindMask(u32, as_float(x) < sum - addend);
  return as_bits(sum) + IfThenElseZero(is_tie, only(1, as_bits(sum)));
}

template <class Compute>
HWY_INLINE void map_words(Rounding rounding, const Form& form, const Arrays& arrays, const Compute& compute) {
  const FloatState state(rounding);
  map_lanes<1>(u32, form, arrays, compute);
}

/// Each operation has a loop for the bare unit, and one with the scaling around it.
template <class Unit, class Sequence>
HWY_INLINE void map_unit(Rounding rounding, const Form& form, const Arrays& arrays, Unit unit, Sequence sequence) {
  if (form.ftz) return map_words(rounding, form, arrays, unit);
  map_words(rounding, form, arrays, [=](U32 x) HWY_ATTR { return sequence(x, unit); });
}

/// For the roots, whose result is scaled by `2^exponent` where the argument was by 2^24.
HWY_INLINE auto root_sequence(int exponent) {
  return [exponent](U32 x, auto unit) HWY_ATTR {
    const Words tiny = is_tiny(x, hidden);
    return with_gpu_nan(as_float(scale_where(tiny, unit(scale_where(tiny, x, 24)), exponent)));
  };
}

template <bool Flush>
void divide(const Form& form, const Arrays& arrays) {
  const FloatState state(Rounding::rn, Flush && FloatState::flushes_like_gpu);
  const std::uint32_t huge_limit = form.accuracy == Accuracy::full ? two_to(126) : infinity;
  map_lanes<2>(u32, form, arrays, [=](U32 a, U32 b) HWY_ATTR {
    const Words tiny = is_tiny(b, Flush ? 0 : hidden);
    const Words scaled = Or(tiny, is_huge(b, huge_limit));
    const U32 scale = replace(tiny, two_to(24), all(two_to(-2)));
    // A dividend that .ftz would flush before or after its scaling gives a quotient of zero either way.
    const F32 x = as_float(scale_where(scaled, a, scale));
    const F32 y = as_float(rcp_unit(scale_where(scaled, b, scale)));
    if constexpr (!Flush) return with_gpu_nan(operate_in_f64<Op::mul>(x, y, x, true));
    return with_gpu_nan(FloatState::flushes_like_gpu ? x * y : operate_with_flush<Op::mul>(x, y, Zero(f32)));
  });
}

inline void in_f32(const Form& form, const Arrays& arrays) {
  const auto ex2_sequence = [](U32 x, auto unit) HWY_ATTR {
    const Words is_small = is_between(Xor(x, all(sign)), minus_126 ^ sign, infinity);
    const U32 root = unit(scale_where(is_small, x, -1));
    return scale_where(is_small, root, root);
  };
  const auto lg2_sequence = [](U32 x, auto unit) HWY_ATTR {
    const U32 logarithm = unit(scale_where(is_tiny(x, hidden), x, 24));
    return IfThenElse(is_between(x, 0, fraction), less_24(logarithm), logarithm);
  };
  const auto rcp_sequence = [](U32 x, auto unit) HWY_ATTR {
    const Words scaled = Or(is_tiny(x, hidden), is_huge(x, two_to(126)));
    const U32 scale = replace(is_tiny(x, hidden), two_to(24), all(two_to(-2)));
    return scale_where(scaled, unit(scale_where(scaled, x, scale)), scale);
  };
#define PTXACT_UNIT(name) [](U32 x) HWY_ATTR { return name##_unit(x); }
  switch (form.op) {
    case Op::ex2: return map_unit(Rounding::rn, form, arrays, PTXACT_UNIT(ex2), ex2_sequence);
    case Op::lg2: return map_unit(Rounding::rz, form, arrays, PTXACT_UNIT(lg2), lg2_sequence);
    case Op::rcp: return map_unit(Rounding::rn, form, arrays, PTXACT_UNIT(rcp), rcp_sequence);
    case Op::rsqrt: return map_unit(Rounding::rn, form, arrays, PTXACT_UNIT(rsqrt), root_sequence(12));
    case Op::sqrt: return map_unit(Rounding::rn, form, arrays, PTXACT_UNIT(sqrt), root_sequence(-12));
    case Op::sin: return map_words(Rounding::rz, form, arrays, PTXACT_UNIT(sin));
    case Op::cos: return map_words(Rounding::rz, form, arrays, PTXACT_UNIT(cos));
    case Op::tanh: return map_words(Rounding::rz, form, arrays, PTXACT_UNIT(tanh));
    default: return form.ftz ? divide<true>(form, arrays) : divide<false>(form, arrays);
  }
#undef PTXACT_UNIT
}

// The seeds take every word for a high one, and the low words are cleared afterwards.

HWY_INLINE U32 as_high_word(U32 x) { return ShiftRight<3>(x) + all(high_one - (one >> 3)); }
HWY_INLINE U32 high_words(U32 x) { return OddEven(x, Zero(u32)); }

HWY_INLINE U32 rcp_seed(U32 high) {
  const U32 magnitude = only(~sign, high);
  const U32 reduced = rcp_unit(Or(all(one), only(fraction, ShiftLeft<3>(high))));
  U32 result = as_high_word(reduced) + all(high_one) - only(high_infinity, high);
  result = IfThenZeroElse(is_above(magnitude, high_one + (1022 * high_hidden)), result);
  result = Or(only(sign, high), replace(is_below(magnitude, high_hidden), high_infinity, result));
  return high_words(replace(is_above(magnitude, high_infinity), nan, result));
}

HWY_INLINE U32 rsqrt_seed(U32 high) {
  const U32 above_one = high - all(high_one);
  const U32 reduced = rsqrt_unit(all(one) + ShiftLeft<3>(only((2 * high_hidden) - 1, above_one)));
  const U32 result = as_high_word(reduced) - only(~(high_hidden - 1), shift_signed<1>(above_one));
  const U32 otherwise = IfThenElse(is_tiny(high, high_hidden), Or(only(sign, high), all(high_infinity)),
                                   replace(high == all(high_infinity), 0, all(nan)));
  return high_words(IfThenElse(is_between(high, high_hidden - 1, high_infinity - 1), result, otherwise));
}

HWY_INLINE U32 refined_rsqrt(U32 words) {
  const ScalableTag<double> f64;
  const auto constant = [&](std::uint64_t bits)
                            HWY_ATTR { return BitCast(f64, Set(ScalableTag<std::uint64_t>(), bits)); };
  const auto given = BitCast(f64, words);
  const auto is_scaled = Abs(given) < Set(f64, 0x1p-1022);
  const auto a = given * IfThenElse(is_scaled, Set(f64, 0x1p54), Set(f64, 1));
  const auto y = BitCast(f64, rsqrt_seed(BitCast(u32, a)));
  const auto e = NegMulAdd(a, y * y, Set(f64, 1));
  auto result = MulAdd(MulAdd(e, Set(f64, 0.375), Set(f64, 0.5)), y * e, y);
  result = result * IfThenElse(is_scaled, Set(f64, 0x1p27), Set(f64, 1));
  result = IfThenElse(given < Zero(f64), constant(0xfff8000000000000), result);
  result = IfThenElse(Or(given == Zero(f64), given == constant(format_of(Type::f64).infinity())), y, result);
  return BitCast(u32, IfThenElse(IsNaN(given), Or(given, constant(std::uint64_t{1} << 51)), result));
}

inline void in_f64(const Form& form, const Arrays& arrays) {
  if (form.op == Op::rcp) return map_words(Rounding::rn, form, arrays, [](U32 x) HWY_ATTR { return rcp_seed(x); });
  if (form.ftz) return map_words(Rounding::rn, form, arrays, [](U32 x) HWY_ATTR { return rsqrt_seed(x); });
  map_words(Rounding::rn, form, arrays, [](U32 x) HWY_ATTR { return refined_rsqrt(x); });
}

}  // namespace special

inline void approximate(const Form& form, const Arrays& arrays) {
  if (form.result.type == Type::f32) return special::in_f32(form, arrays);
  if (form.result.type == Type::f64) return special::in_f64(form, arrays);
  special::in_16_bits(form, arrays);
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
