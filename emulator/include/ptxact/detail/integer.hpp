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

/// The half of a product that the form's mode names, extended by its sign.
PTXACT_INLINE constexpr std::uint64_t product_part(const Form& form, std::uint64_t a, std::uint64_t b) {
  const Type type = form.source[0].type;
  const bool is_signed = is_signed_integer(type);
  const bool is_short = form.op == Op::mul24 || form.op == Op::mad24;
  const std::uint64_t sign_24 = is_signed ? 0x800000 : 0;
  const std::uint64_t x = is_short ? ((a & 0xffffff) ^ sign_24) - sign_24 : extended(type, a);
  const std::uint64_t y = is_short ? ((b & 0xffffff) ^ sign_24) - sign_24 : extended(type, b);
  if (form.mode != Mode::hi) return x * y;
  if (lane_bits(type) == 64) {
    const auto high = static_cast<std::uint64_t>((uint128{x} * y) >> 64);
    return is_signed ? high - (x >> 63 != 0 ? y : 0) - (y >> 63 != 0 ? x : 0) : high;
  }
  const int dropped = is_short ? 16 : lane_bits(type);
  if (!is_signed) return (x * y) >> dropped;
  // A signed multiplication. With an unsigned one of the extended values, g++ 12 vectorises `mul.hi.s16` as `.u16`.
  return (static_cast<std::int64_t>(x) * static_cast<std::int64_t>(y)) >> dropped;
}

/// mul, mad and their 24-bit kin. Without an addend, `c` is zero.
PTXACT_INLINE constexpr std::uint64_t integer_product(const Form& form, const Operands& inputs) {
  return finish_sum(form, product_part(form, inputs.a, inputs.b) + extended(form.result.type, inputs.c));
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
