// Faults in integer arithmetic, dot products, integer conversions and bit operations.
#include <algorithm>
#include <limits>
#include <ptxact/detail/integer.hpp>

#include "library.hpp"

namespace ptxact::golden {
namespace {

Type with_other_signedness(Type type) {
  switch (type) {
    case Type::u8: return Type::s8;
    case Type::s8: return Type::u8;
    case Type::u16: return Type::s16;
    case Type::s16: return Type::u16;
    case Type::u32: return Type::s32;
    case Type::s32: return Type::u32;
    case Type::u64: return Type::s64;
    case Type::s64: return Type::u64;
    default: return type;
  }
}

Bits with_wrong_signedness(const Form& form, const Operands& inputs) {
  Form changed = form;
  for (Shape* shape : {&changed.source[0], &changed.source[1], &changed.result}) {
    shape->type = with_other_signedness(shape->type);
  }
  return right_lane(changed, inputs);
}

bool has_mixed_signedness(const Form& form) {
  return is_signed_integer(form.source[0].type) != is_signed_integer(form.source[1].type);
}

Bits with_one_signedness(const Form& form, const Operands& inputs) {
  Form changed = form;
  if (has_mixed_signedness(form)) changed.source[1].type = with_other_signedness(form.source[1].type);
  return right_lane(changed, inputs);
}

/// A sign-and-magnitude datapath that is one bit too narrow.
Bits losing_most_negative(const Form& form, const Operands& inputs) {
  Operands changed = inputs;
  for (int source = 0; source < std::min(form.source_count, 2); ++source) {
    const Shape shape = form.source[source];
    for (int lane = 0; lane < shape.lanes && is_signed_integer(shape.type); ++lane) {
      const bool is_most_negative = shape.lane(inputs[source], lane) == Bits{1} << (lane_bits(shape.type) - 1);
      if (is_most_negative) changed[source] = shape.with_lane(changed[source], lane, 0);
    }
  }
  return right_lane(form, changed);
}

Bits with_other_half(const Form& form, const Operands& inputs) {
  return form.mode == Mode::lo ? as_if<&Form::mode, Mode::hi>(form, inputs)
                               : as_if<&Form::mode, Mode::lo>(form, inputs);
}

/// Their sum always fits 27 bits.
std::int64_t products(const Form& form, const Operands& inputs) {
  return integer_value(Type::s32, right_lane(form, {inputs.a, inputs.b, 0}));
}

Bits saturating(const Form& form, const Operands& inputs) {
  const std::int64_t lowest = form.result.type == Type::s32 ? std::numeric_limits<std::int32_t>::min() : 0;
  const std::int64_t sum = integer_value(form.result.type, inputs.c) + products(form, inputs);
  return static_cast<Bits>(std::clamp<std::int64_t>(sum, lowest, lowest + 0xffffffff));
}

/// The adder tree is no wider than one product.
Bits with_narrow_tree(const Form& form, const Operands& inputs) {
  const int width = lane_bits(form.source[0].type) + 8;
  const Bits sign = form.result.type == Type::s32 ? Bits{1} << (width - 1) : 0;
  return inputs.c + ((static_cast<Bits>(products(form, inputs)) & ones(width)) ^ sign) - sign;
}

Bits with_split_accumulator(const Form& form, const Operands& inputs) {
  const auto sum = static_cast<Bits>(products(form, inputs));
  return ((sum + inputs.c) & 0xffff) | (((sum >> 16) + (inputs.c >> 16)) << 16);
}

Bits wrapping(const Form& form, const Value& value) {
  const Value integer = ptxact::detail::round_to_integer(value, form.rounding);
  const Bits magnitude = integer.significand << std::min(integer.exponent, 64);
  return integer.negative ? 0 - magnitude : magnitude;
}

template <auto Code>
Bits converting_nan_to(const Form& form, const Operands& inputs) {
  return source_format(form).is_nan(inputs.a) ? Code(form.result.type) : right_lane(form, inputs);
}

Bits top_bit(Type type) { return Bits{1} << (lane_bits(type) - 1); }
Bits zero(Type /*type*/) { return 0; }

Bits with_split_adder(const Form& form, const Operands& inputs) {
  const Bits low = ones(lane_bits(form.result.type) / 2);
  return (right_lane(form, inputs) & low) | (right_lane(form, {inputs.a & ~low, inputs.b & ~low}) & ~low);
}

Bits flooring(const Form& form, const Operands& inputs) {
  const bool is_negative = ptxact::detail::is_less(form.result.type, inputs.a ^ inputs.b, 0);
  const bool is_inexact = inputs.b != 0 && as_if<&Form::op, Op::rem>(form, inputs) != 0;
  if (!is_negative || !is_inexact) return right_lane(form, inputs);
  return right_lane(form, inputs) + (form.op == Op::rem ? inputs.b : ~Bits{0});
}

Bits dividend_over_zero(const Form& form, const Operands& inputs) {
  return inputs.b == 0 ? inputs.a : right_lane(form, inputs);
}

Bits wrapping_count(const Form& form, const Operands& inputs) {
  return right_lane(form, {inputs.a, inputs.b % lane_bits(form.result.type)});
}

Bits with_half_of_a(const Form& form, const Operands& inputs) {
  Operands changed = inputs;
  changed.a &= ones(lane_input_bits(form, 0) / 2);
  return right_lane(form, changed);
}

Bits counting_from_one(const Form& form, const Operands& inputs) { return right_lane(form, inputs) + 1; }

Bits swapping_position_and_length(const Form& form, const Operands& inputs) {
  Operands changed = inputs;
  std::swap(changed[form.source_count - 2], changed[form.source_count - 1]);
  return right_lane(form, changed);
}

Bits swapping_sources(const Form& form, const Operands& inputs) {
  return right_lane(form, {inputs.b, inputs.a, inputs.c, inputs.d});
}

Bits reversing_sources(const Form& form, const Operands& inputs) {
  return right_lane(form, {inputs.c, inputs.b, inputs.a});
}

template <Bits Mask>
Bits masking_control(const Form& form, const Operands& inputs) {
  return right_lane(form, {inputs.a, inputs.b, inputs.c & Mask});
}

/// Built of two shifts, of which the one by 32 does nothing.
Bits merging_at_count_zero(const Form& form, const Operands& inputs) {
  return (form.clamp ? inputs.c : inputs.c % 32) == 0 ? inputs.a | inputs.b : right_lane(form, inputs);
}

bool is_dot(const Form& form) { return form.family == Family::dot; }
bool converts_to_integer(const Form& form) { return form.op == Op::cvt && reads_floats(form) && !gives_floats(form); }
bool has_signedness(const Form& form) { return is_integer(form.source[0].type) || converts_to_integer(form); }
bool has_like_sources(const Form& form) {
  return form.source[0] == form.source[1] && form.feed == Feed::lane_by_lane && !is_float_arithmetic(form);
}
bool is_wrapping_sum(const Form& form) {
  return (form.op == Op::add || form.op == Op::sub) && !reads_floats(form) && !form.sat;
}

bool could_saturate(const Form& form) {
  const bool is_integer_cvt = form.op == Op::cvt && !reads_floats(form) && !gives_floats(form);
  return (is_wrapping_sum(form) || is_integer_cvt) && lane_bits(form.result.type) < 64;
}

template <Op... Ops>
bool is_any_of(const Form& form) {
  return !reads_floats(form) && ((form.op == Ops) || ...);
}

bool is_shift(const Form& form) { return form.op == Op::shf; }

}  // namespace

std::vector<Fault> integer_faults() {
  return {
      {"wrong signedness", has_signedness, with_wrong_signedness},
      {"gives b the signedness of a", [](const Form& form) { return is_dot(form) || form.family == Family::video; },
       with_one_signedness},
      {"takes the most negative integer for zero", has_signedness, losing_most_negative},
      {"swaps .lo and .hi", [](const Form& form) { return form.mode == Mode::lo || form.mode == Mode::hi; },
       with_other_half},
      {"saturates the accumulator", is_dot, saturating},
      {"sums the products in too few bits", is_dot, with_narrow_tree},
      {"loses the carry between the accumulator's halves", is_dot, with_split_accumulator},
      {"loses the carry into the upper half", is_wrapping_sum, with_split_adder},
      {"saturates in place of wrapping", could_saturate, as_if<&Form::sat, true>},
      {"rounds a quotient down", is_any_of<Op::div, Op::rem>, flooring},
      {"gives the dividend as the remainder by zero", is_any_of<Op::rem>, dividend_over_zero, remarks::riscv},
      {"wraps an integer that is out of range", converts_to_integer, finishing<wrapping>},
      {"converts NaN to 0x80000000", converts_to_integer, converting_nan_to<top_bit>, remarks::x86},
      {"converts NaN to the largest integer", converts_to_integer, converting_nan_to<highest_integer>, remarks::riscv},
      {"converts NaN to zero", converts_to_integer, converting_nan_to<zero>, remarks::arm},
      {"swaps a and b", has_like_sources, swapping_sources},
      {"reads only the low half of a",
       [](const Form& form) { return !reads_floats(form) && form.source[0].type != Type::pred; }, with_half_of_a},
      {"counts from one", is_any_of<Op::popc, Op::clz, Op::bfind, Op::fns>, counting_from_one},
      {"swaps a field's position and length", is_any_of<Op::bfe, Op::bfi, Op::bmsk>, swapping_position_and_length},
      {"indexes the table with a as the lowest bit", is_any_of<Op::lop3>, reversing_sources},
      {"ignores the selectors' sign bits", is_any_of<Op::prmt>, masking_control<0x7777>},
      {"swaps .wrap and .clamp", is_any_of<Op::shf, Op::szext, Op::bmsk>, with_opposite<&Form::clamp>},
      {"wraps the count of a shift", is_any_of<Op::shl, Op::shr>, wrapping_count, remarks::cpu},
      {"reads only the count's low byte", is_shift, masking_control<0xff>},
      {"merges both sources on a count of zero", is_shift, merging_at_count_zero},
  };
}

}  // namespace ptxact::golden
