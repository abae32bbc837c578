// Integer arithmetic on one lane. The caller cuts each result to its width, so sums and products wrap.
#pragma once

#include <cstdint>
#include <ptxact/detail/rounding.hpp>
#include <ptxact/lanes.hpp>

namespace ptxact::detail {

/// The lane extended to 64 bits by its type's sign.
PTXACT_INLINE constexpr std::uint64_t extended(Type type, std::uint64_t bits) {
  return static_cast<std::uint64_t>(integer_value(type, bits));
}

PTXACT_INLINE constexpr bool is_less(Type type, std::uint64_t x, std::uint64_t y) {
  return is_signed_integer(type) ? integer_value(type, x) < integer_value(type, y) : x < y;
}

/// The nearest value of a type of up to 32 bits.
PTXACT_INLINE constexpr std::uint64_t saturated(Type type, std::int64_t value) {
  return smaller(larger(value, lowest_integer(type)), static_cast<std::int64_t>(highest_integer(type)));
}

PTXACT_INLINE constexpr std::uint64_t finish_sum(const Form& form, std::uint64_t sum) {
  return form.sat ? saturated(form.result.type, static_cast<std::int64_t>(sum)) : sum;
}

PTXACT_INLINE constexpr std::uint64_t integer_sum(const Form& form, const Operands& inputs) {
  const std::uint64_t x = extended(form.result.type, inputs.a);
  const std::uint64_t y = extended(form.result.type, inputs.b);
  return finish_sum(form, form.op == Op::sub ? x - y : x + y);
}

/// The upper half of the unsigned product, corrected for each negative factor. A shift of the signed product would
/// do, but g++ 12 vectorises that wrongly for 16 bits: `mul.hi.s16 24ef bfff` is `f6c4`, and not `1bb3`.
PTXACT_INLINE constexpr std::uint64_t upper_product(Type type, std::uint64_t a, std::uint64_t b) {
  const int width = lane_bits(type);
  std::uint64_t upper = width == 64 ? static_cast<std::uint64_t>((uint128{a} * b) >> 64) : (a * b) >> width;
  upper -= (b & mask_if<std::uint64_t>(is_less(type, a, 0))) + (a & mask_if<std::uint64_t>(is_less(type, b, 0)));
  return extended(type, upper);
}

/// The part of a product that the form's mode names, extended by its sign.
PTXACT_INLINE constexpr std::uint64_t product_part(const Form& form, std::uint64_t a, std::uint64_t b) {
  const Type type = form.source[0].type;
  if (form.op == Op::mul24 || form.op == Op::mad24) {
    const std::uint64_t sign = is_signed_integer(type) ? 0x800000 : 0;
    const auto product = static_cast<std::int64_t>((((a & 0xffffff) ^ sign) - sign) * (((b & 0xffffff) ^ sign) - sign));
    return form.mode == Mode::hi ? product >> 16 : product;
  }
  return form.mode == Mode::hi ? upper_product(type, a, b) : extended(type, a) * extended(type, b);
}

/// mul, mad and their 24-bit kin. Without an addend, `c` is zero.
PTXACT_INLINE constexpr std::uint64_t integer_product(const Form& form, const Operands& inputs) {
  return finish_sum(form, product_part(form, inputs.a, inputs.b) + extended(form.result.type, inputs.c));
}

/// A product of polynomials over GF(2), in which every addition is an exclusive or.
PTXACT_INLINE constexpr std::uint64_t carryless_product(const Form& form, const Operands& inputs) {
  uint128 product = 0;
  for (int i = 0; i < 64; ++i) product ^= uint128{inputs.b & mask_if<std::uint64_t>(((inputs.a >> i) & 1) != 0)} << i;
  return static_cast<std::uint64_t>(form.mode == Mode::hi ? product >> 64 : product) ^ inputs.c;
}

/// The ISA leaves division by zero open, and the hardware gives all ones.
PTXACT_INLINE constexpr std::uint64_t integer_quotient(const Form& form, const Operands& inputs) {
  const Type type = form.result.type;
  if (inputs.b == 0) return ~std::uint64_t{0};
  if (!is_signed_integer(type)) return form.op == Op::div ? inputs.a / inputs.b : inputs.a % inputs.b;
  const std::int64_t x = integer_value(type, inputs.a);
  const std::int64_t y = integer_value(type, inputs.b);
  if (y == -1) return form.op == Op::div ? 0 - inputs.a : 0;  // The least s64 would overflow.
  return form.op == Op::div ? x / y : x % y;
}

PTXACT_INLINE constexpr std::uint64_t integer_sign(const Form& form, const Operands& inputs) {
  return form.op == Op::neg || is_less(form.result.type, inputs.a, 0) ? 0 - inputs.a : inputs.a;
}

PTXACT_INLINE constexpr std::uint64_t integer_extremum(const Form& form, const Operands& inputs) {
  const Type type = form.result.type;
  const std::uint64_t winner = is_less(type, inputs.a, inputs.b) == (form.op == Op::min) ? inputs.a : inputs.b;
  return form.relu && is_less(type, winner, 0) ? 0 : winner;
}

PTXACT_INLINE constexpr std::uint64_t sum_of_difference(const Form& form, const Operands& inputs) {
  return inputs.c + (is_less(form.result.type, inputs.a, inputs.b) ? inputs.b - inputs.a : inputs.a - inputs.b);
}

PTXACT_INLINE constexpr std::uint64_t dot_product(const Form& form, const Operands& inputs) {
  const Shape a = form.source[0];
  const Shape b = form.source[1];
  const int first_byte = form.mode == Mode::hi ? 2 : 0;
  auto sum = static_cast<std::int64_t>(inputs.c);
  for (int i = 0; i < a.lanes; ++i) {
    sum += integer_value(a.type, a.lane(inputs.a, i)) * integer_value(b.type, b.lane(inputs.b, first_byte + i));
  }
  return static_cast<std::uint32_t>(sum);
}

}  // namespace ptxact::detail
