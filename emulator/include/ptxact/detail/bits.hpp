// Logic, shifts and bit fields on one lane. The caller cuts each result to its width.
#pragma once

#include <cstdint>
#include <ptxact/detail/rounding.hpp>
#include <ptxact/lanes.hpp>

namespace ptxact::detail {

PTXACT_INLINE constexpr std::uint64_t logic_lane(const Form& form, const Operands& inputs) {
  const std::uint64_t counted = form.result.type == Type::pred ? 1 : ~std::uint64_t{0};
  switch (form.op) {
    case Op::bit_and: return inputs.a & inputs.b & counted;
    case Op::bit_or: return (inputs.a | inputs.b) & counted;
    case Op::bit_xor: return (inputs.a ^ inputs.b) & counted;
    case Op::cnot: return inputs.a == 0 ? 1 : 0;
    default: return ~inputs.a & counted;
  }
}

/// A count from the width up shifts everything out.
template <class Word>
PTXACT_INLINE constexpr Word shifted(const Form& form, const Operands& inputs) {
  const auto count = static_cast<std::uint32_t>(inputs.b);
  const std::uint32_t most = lane_bits(form.result.type) - 1;
  const auto value = static_cast<Word>(integer_value(form.result.type, inputs.a));
  if (is_signed_integer(form.result.type)) return static_cast<SignedOf<Word>>(value) >> smaller(count, most);
  return (form.op == Op::shl ? value << (count & most) : value >> (count & most)) & mask_if<Word>(count <= most);
}

PTXACT_INLINE constexpr std::uint64_t shift_lane(const Form& form, const Operands& inputs) {
  return form.result.bits() == 64 ? shifted<std::uint64_t>(form, inputs) : shifted<std::uint32_t>(form, inputs);
}

/// A mask of the `count` low bits, for any count.
PTXACT_INLINE constexpr std::uint64_t bits_below(std::uint64_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

PTXACT_INLINE constexpr int significant_bits(std::uint64_t value) { return value == 0 ? 0 : 64 - leading_zeros(value); }

PTXACT_INLINE constexpr std::uint64_t population_count(const Form& /*form*/, const Operands& inputs) {
  std::uint64_t sums = inputs.a - ((inputs.a >> 1) & 0x5555555555555555);
  sums = (sums & 0x3333333333333333) + ((sums >> 2) & 0x3333333333333333);
  return (((sums + (sums >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101) >> 56;
}

PTXACT_INLINE constexpr std::uint64_t count_leading_zeros(const Form& form, const Operands& inputs) {
  return form.source[0].bits() - significant_bits(inputs.a);
}

PTXACT_INLINE constexpr std::uint64_t reverse_bits(const Form& form, const Operands& inputs) {
  return reversed(inputs.a) >> (64 - form.result.bits());
}

/// The highest bit that differs from the sign, or all ones if there is none.
PTXACT_INLINE constexpr std::uint64_t find_bit(const Form& form, const Operands& inputs) {
  const Type type = form.source[0].type;
  const std::int64_t value = integer_value(type, inputs.a);
  const int length = significant_bits(is_signed_integer(type) && value < 0 ? ~value : value);
  return length != 0 && form.mode == Mode::shiftamt ? lane_bits(type) - length : length - 1;
}

/// The ISA takes 8 bits of a field's position and length. ptxas's code for 64 bits takes all 32.
PTXACT_INLINE constexpr std::uint64_t field_operand(const Form& form, std::uint64_t operand) {
  return form.result.bits() == 64 ? operand : operand & 0xff;
}

PTXACT_INLINE constexpr std::uint64_t extract_field(const Form& form, const Operands& inputs) {
  const std::uint64_t top = form.result.bits() - 1;
  const std::uint64_t position = field_operand(form, inputs.b);
  const std::uint64_t length = field_operand(form, inputs.c);
  if (length == 0) return 0;
  const std::uint64_t taken = bits_below(position > top ? 0 : smaller(length, top + 1 - position));
  const bool negative =
      is_signed_integer(form.result.type) && ((inputs.a >> smaller(position + length - 1, top)) & 1) != 0;
  return ((inputs.a >> smaller(position, top)) & taken) | (mask_if<std::uint64_t>(negative) & ~taken);
}

PTXACT_INLINE constexpr std::uint64_t insert_field(const Form& form, const Operands& inputs) {
  const std::uint64_t position = field_operand(form, inputs.c);
  if (position >= 64) return inputs.b;
  const std::uint64_t field = bits_below(field_operand(form, inputs.d)) << position;
  return (inputs.b & ~field) | ((inputs.a << position) & field);
}

PTXACT_INLINE constexpr std::uint64_t bit_count_operand(const Form& form, std::uint64_t operand) {
  return form.clamp ? smaller<std::uint64_t>(operand, 32) : operand & 31;
}

PTXACT_INLINE constexpr std::uint64_t extend_field(const Form& form, const Operands& inputs) {
  const std::uint64_t field = bits_below(bit_count_operand(form, inputs.b));
  const std::uint64_t sign = is_signed_integer(form.result.type) ? (field + 1) >> 1 : 0;
  return ((inputs.a & field) ^ sign) - sign;
}

PTXACT_INLINE constexpr std::uint64_t field_mask(const Form& form, const Operands& inputs) {
  return bits_below(bit_count_operand(form, inputs.b)) << bit_count_operand(form, inputs.a);
}

/// The `c`th set bit of `a`, counting from bit `b` up, or down if `c` is negative. With 0, bit `b` itself.
PTXACT_INLINE constexpr std::uint64_t find_nth_set(const Form& /*form*/, const Operands& inputs) {
  constexpr std::uint64_t none = 0xffffffff;
  const std::int64_t offset = integer_value(Type::s32, inputs.c);
  if (offset == lowest_integer(Type::s32)) return 0;  // ptxas's code negates it, which overflows.
  std::int64_t wanted = larger(offset, -offset);
  for (std::uint64_t place = inputs.b; place < 32; place += offset < 0 ? ~std::uint64_t{0} : 1) {
    const bool is_set = ((inputs.a >> place) & 1) != 0;
    if (is_set && --wanted <= 0) return place;
    if (offset == 0) break;
  }
  return none;
}

/// The nibble that makes plain `prmt` fill byte `i` as the mode does.
PTXACT_INLINE constexpr std::uint32_t byte_selector(Mode mode, std::uint32_t control, std::uint32_t i) {
  const std::uint32_t k = control & 3;
  switch (mode) {
    case Mode::f4e: return k + i;
    case Mode::b4e: return (k - i) & 7;
    case Mode::rc8: return k;
    case Mode::ecl: return larger(i, k);
    case Mode::ecr: return smaller(i, k);
    case Mode::rc16: return (2 * (k & 1)) + (i & 1);
    default: return (control >> (4 * i)) & 15;
  }
}

PTXACT_INLINE constexpr std::uint64_t permute_bytes(const Form& form, const Operands& inputs) {
  const std::uint64_t bytes = (inputs.b << 32) | inputs.a;
  std::uint32_t result = 0;
  for (std::uint32_t i = 0; i < 4; ++i) {
    const std::uint32_t selector = byte_selector(form.mode, static_cast<std::uint32_t>(inputs.c), i);
    const auto byte = static_cast<std::uint32_t>(bytes >> (8 * (selector & 7))) & 0xff;
    result |= (selector >= 8 ? (byte >> 7) * 0xff : byte) << (8 * i);
  }
  return result;
}

/// Bit `4a + 2b + c` of the table is the result for those input bits.
PTXACT_INLINE constexpr std::uint64_t three_input_logic(const Form& form, const Operands& inputs) {
  std::uint64_t result = 0;
  for (int row = 0; row < 8; ++row) {
    const std::uint64_t where = ((row & 4) != 0 ? inputs.a : ~inputs.a) & ((row & 2) != 0 ? inputs.b : ~inputs.b) &
                                ((row & 1) != 0 ? inputs.c : ~inputs.c);
    if (((form.table >> row) & 1) != 0) result |= where;
  }
  return static_cast<std::uint32_t>(result);
}

PTXACT_INLINE constexpr std::uint64_t funnel_shift(const Form& form, const Operands& inputs) {
  const std::uint64_t count = bit_count_operand(form, inputs.c);
  return static_cast<std::uint32_t>(((inputs.b << 32) | inputs.a) >> (form.mode == Mode::left ? 32 - count : count));
}

}  // namespace ptxact::detail
