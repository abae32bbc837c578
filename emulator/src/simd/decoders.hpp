// The first half of a conversion. A decoder is a function that reads a vector of source lanes as f32 values.
#pragma once

#include "modifiers.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

/// The f32 code of a normal magnitude in another format.
constexpr std::uint32_t as_f32_code(Format format, std::uint32_t code) {
  return (code << (f32_format.fraction_bits - format.fraction_bits)) +
         ((f32_format.bias() - format.bias()) << f32_format.fraction_bits);
}

template <class Floats>
HWY_INLINE Floats round_to_integral(Floats x, Rounding rounding) {
  if (rounding == Rounding::rn) return Round(x);
  if (rounding == Rounding::rz) return Trunc(x);
  return rounding == Rounding::rm ? Floor(x) : Ceil(x);
}

/// f32, f16 and bf16, with `.ftz` and rounding to an integral value. `.ftz` acts on whichever side is f32,
/// and so on the decoded value. The branches go the same way for a whole array.
template <Type From>
HWY_INLINE auto wide_float_decoder(const Form& form) {
  const bool flush = form.ftz && form.quirk != Quirk::ignores_ftz;
  const bool integral = form.integral;
  const Rounding rounding = form.rounding;
  return [=](const void* array, std::size_t lane) HWY_ATTR {
    F32 x = load_as_f32<From>(array, lane);
    if (flush) x = BitCast(f32, flush_below(splat(s32, f32_format.min_normal()), BitCast(s32, x)));
    return integral ? round_to_integral(x, rounding) : x;
  };
}

/// A code in the low bits of each 32-bit lane; other bits may be set above it.
template <int LaneBits>
HWY_INLINE S32 load_small_codes(const void* array, std::size_t lane) {
  if constexpr (LaneBits == 8) {
    return PromoteTo(s32, load(narrow<std::uint8_t>, array, lane));
  } else {
    const Half<ScalableTag<std::uint32_t>> words;
    const auto bytes = load(Rebind<std::uint8_t, decltype(words)>(), array, lane / 2);
    const auto pairs = PromoteTo(ScalableTag<std::uint64_t>(), PromoteTo(words, bytes));
    return BitCast(s32, Or(pairs, ShiftLeft<28>(pairs)));
  }
}

/// FP8, FP6 and FP4. A normal code moves into f32's fields, and a subnormal one counts units of the smallest.
template <int LaneBits>
HWY_INLINE auto small_float_decoder(Format format) {
  const int shift = f32_format.fraction_bits - format.fraction_bits;
  const int sign_shift = 31 - format.exponent_bits - format.fraction_bits;
  const S32 magnitude_mask = splat(s32, format.magnitude_mask());
  const S32 min_normal = splat(s32, format.min_normal());
  const S32 max_finite = splat(s32, format.max_finite());
  const S32 rebias = splat(s32, as_f32_code(format, 0));
  const F32 unit =
      splat(f32, (f32_format.bias() + 1 - format.bias() - format.fraction_bits) << f32_format.fraction_bits);
  return [=](const void* array, std::size_t lane) HWY_ATTR {
    const S32 codes = load_small_codes<LaneBits>(array, lane);
    const S32 size = And(codes, magnitude_mask);
    const S32 finite =
        IfThenElse(size < min_normal, BitCast(s32, ConvertTo(f32, size) * unit), ShiftLeftSame(size, shift) + rebias);
    const S32 full_exponent = IfThenElseZero(size > max_finite, splat(s32, f32_format.infinity()));
    return BitCast(f32, OrAnd(Or(finite, full_exponent), ShiftLeftSame(codes, sign_shift), SignBit(s32)));
  };
}

/// ue8m0 is f32's exponent field, except that its lowest code is 2^-127 and its highest is NaN.
HWY_INLINE auto scale_decoder() {
  return [](const void* array, std::size_t lane) HWY_ATTR {
    const S32 codes = load_small_codes<8>(array, lane);
    const auto is_extreme = Or(codes == Zero(s32), codes == Set(s32, 0xff));
    return BitCast(f32, Or(ShiftLeft<23>(codes), IfThenElseZero(is_extreme, splat(s32, f32_format.min_normal() / 2))));
  };
}

/// Rounds in the CPU's mode, which is the whole conversion to f32. For a narrower result, an integer
/// too long for f32 is first rounded to odd at bit 8, far under that result's last place, and then fits.
HWY_INLINE auto integer_decoder(const Form& form) {
  const bool is_signed = form.source[0].type == Type::s32;
  const bool rounds_again = form.result.type != Type::f32;
  return [=](const void* array, std::size_t lane) HWY_ATTR {
    const auto convert = [&](U32 x)
                             HWY_ATTR { return is_signed ? ConvertTo(f32, BitCast(s32, x)) : ConvertTo(f32, x); };
    const U32 bits = load(u32, array, lane);
    const F32 value = convert(bits);
    if (!rounds_again) return value;
    const U32 low = Set(u32, 0xff);
    return IfThenElse(Abs(value) < Set(f32, 0x1p24F), value, convert(AndNot(low, Or(bits, And(bits, low) + low))));
  };
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
