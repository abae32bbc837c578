// cvt on one lane.
#pragma once

#include <cstdint>
#include <ptxact/detail/integer.hpp>
#include <ptxact/detail/modifiers.hpp>
#include <ptxact/detail/rounding.hpp>
#include <ptxact/lanes.hpp>

namespace ptxact::detail {

PTXACT_INLINE constexpr std::uint64_t integer_to_integer(const Form& form, std::uint64_t bits) {
  const Type from = form.source[0].type;
  const Type to = form.result.type;
  if (!form.sat) return extended(from, bits);
  if (is_less(from, bits, 0)) return larger(integer_value(from, bits), lowest_integer(to));
  return smaller(bits, highest_integer(to));
}

/// An integer lane, exact but for a sticky bit in the largest.
PTXACT_INLINE constexpr Unpacked<std::uint64_t> unpack_integer(Type type, std::uint64_t bits) {
  const bool negative = is_less(type, bits, 0);
  const std::uint64_t magnitude = negative ? 0 - extended(type, bits) : bits;
  const int excess = lane_bits(type) == 64 ? static_cast<int>(magnitude >> 63) : 0;
  return {negative, excess, shift_right_sticky(magnitude, excess)};
}

/// `scale_bits` counts only with `.scaled`.
PTXACT_INLINE constexpr std::uint64_t integer_to_float(const Form& form, std::uint64_t bits, std::uint64_t scale_bits) {
  const Format scale = format_of(Type::ue8m0);
  if (form.scaled && scale.is_nan(scale_bits)) return nan_result(form);
  auto value = unpack_integer(form.source[0].type, bits);
  value.exponent +=
      (form.scaled ? static_cast<int>(scale_bits) - scale.bias() : 0) - fixed_point_bits(form.source[0].type);
  return clamp_result(form, round_to(format_of(form.result.type), value, form.rounding, false));
}

/// Always saturates. A NaN gives the top bit where either side has 64 bits, and otherwise 0.
PTXACT_INLINE constexpr std::uint64_t float_to_integer(const Form& form, std::uint64_t bits) {
  const Format from = format_of(form.source[0].type);
  const Type to = form.result.type;
  if (from.is_nan(bits)) {
    return form.source[0].type == Type::f64 || lane_bits(to) == 64 ? std::uint64_t{1} << (lane_bits(to) - 1) : 0;
  }
  const auto value = round_to_integer(unpack<std::uint64_t>(from, bits), form.rounding);
  const bool is_huge = from.is_infinite(bits) || value.exponent > leading_zeros<std::uint64_t>(value.significand | 1);
  const std::uint64_t magnitude = is_huge ? ~std::uint64_t{0} : value.significand << value.exponent;
  if (!value.negative) return smaller(magnitude, highest_integer(to));
  return 0 - smaller(magnitude, 0 - static_cast<std::uint64_t>(lowest_integer(to)));
}

/// The same NaN in another format, as far as its payload fits.
PTXACT_INLINE constexpr std::uint64_t carried_nan(Format from, Format to, std::uint64_t bits) {
  const std::uint64_t payload = (bits << (64 - from.fraction_bits)) >> (64 - to.fraction_bits);
  return (from.is_negative(bits) ? to.sign_bit() : 0) | to.infinity() | payload;
}

PTXACT_INLINE constexpr std::uint64_t converted_nan(const Form& form, std::uint64_t bits) {
  const Format from = format_of(form.source[0].type);
  const Format to = format_of(form.result.type);
  if (form.quirk == Quirk::keeps_nan_bits) return carried_nan(from, to, bits);
  if (form.quirk == Quirk::masks_nan) {
    // `.satfinite` steps every code with a full exponent down by one, not just infinity.
    return ((bits >> to.unused_bits) - (form.satfinite ? 1 : 0)) << to.unused_bits;
  }
  if (form.sat || (form.source[0].type != Type::f64 && form.result.type != Type::f64)) return nan_result(form);
  // ptxas flushes an f32 source with a multiplication, which makes its NaN canonical.
  return quieted(to, carried_nan(from, to, form.ftz && form.source[0].type == Type::f32 ? from.canonical_nan() : bits));
}

/// `second` is the random bits of `.rs`, or the scale of `.scaled`.
PTXACT_INLINE constexpr std::uint64_t float_to_float(const Form& form, std::uint64_t bits, std::uint64_t second) {
  const Format scale = format_of(Type::ue8m0);
  const Format from = format_of(form.source[0].type);
  const Format to = format_of(form.result.type);
  if (from.is_nan(bits) || (form.scaled && scale.is_nan(second))) return converted_nan(form, bits);
  if (from.is_infinite(bits)) {
    return clamp_result(form, (from.is_negative(bits) ? to.sign_bit() : 0) | to.overflow_code());
  }
  auto value = unpack<std::uint64_t>(from, bits);
  if (to.is_scale) value.negative = false;
  if (form.scaled) value.exponent += static_cast<int>(second) - scale.bias();
  if (form.integral) value = round_to_integer(value, form.rounding);
  const auto addend = static_cast<std::uint32_t>(second << (random_fraction_bits - random_bit_count(form)));
  return clamp_result(form, round_to(to, value, form.rounding, form.ftz && form.result.type == Type::f32, addend));
}

PTXACT_INLINE constexpr std::uint64_t conversion_lane(const Form& form, const Operands& inputs) {
  const Type from = form.source[0].type;
  const bool to_float = is_float(form.result.type);
  if (!is_float(from))
    return to_float ? integer_to_float(form, inputs.a, inputs.b) : integer_to_integer(form, inputs.a);
  // `.ftz` acts on the f32 side alone.
  const std::uint64_t bits =
      flush_if(form.ftz && from == Type::f32 && form.quirk != Quirk::ignores_ftz, format_of(from), inputs.a);
  return to_float ? float_to_float(form, bits, inputs.b) : float_to_integer(form, bits);
}

/// `a` and `b`, saturated, become the two lowest fields, and `c` moves up above them.
PTXACT_INLINE constexpr std::uint64_t pack_integers(const Form& form, const Operands& inputs) {
  const int width = lane_bits(form.named_type);
  const std::uint64_t a = saturated(form.named_type, integer_value(Type::s32, inputs.a)) & low_bits(width);
  const std::uint64_t b = saturated(form.named_type, integer_value(Type::s32, inputs.b)) & low_bits(width);
  return (inputs.c << (2 * width)) | (a << width) | b;
}

}  // namespace ptxact::detail
