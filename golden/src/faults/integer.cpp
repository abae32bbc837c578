// Faults in dot products, integer conversions and bit operations.
#include <algorithm>
#include <limits>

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
      const bool is_most_negative = shape.lane(inputs[source], lane) == 1U << (lane_bits(shape.type) - 1);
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
  const std::int64_t sum =
      integer_value(form.result.type, static_cast<std::uint32_t>(inputs.c)) + products(form, inputs);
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
  const Bits magnitude = integer.significand << std::min(integer.exponent, 32);
  return integer.negative ? 0 - magnitude : magnitude;
}

Bits nan_as_top_bit(const Form& form, const Operands& inputs) {
  return source_format(form).is_nan(static_cast<std::uint32_t>(inputs.a)) ? 0x80000000 : right_lane(form, inputs);
}

Bits swapping_sources(const Form& form, const Operands& inputs) {
  return right_lane(form, {inputs.b, inputs.a, inputs.c});
}

Bits reversing_sources(const Form& form, const Operands& inputs) {
  return right_lane(form, {inputs.c, inputs.b, inputs.a});
}

/// Whether a table of `lop3` differs between the rows in `rows` and those `distance` above them.
bool rows_differ(const Form& form, int rows, int distance) {
  return ((form.table ^ (form.table >> distance)) & rows) != 0;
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
bool has_signedness(const Form& form) {
  return is_dot(form) || (form.op == Op::cvt && !(reads_floats(form) && gives_floats(form)));
}
bool converts_to_integer(const Form& form) { return form.op == Op::cvt && reads_floats(form) && !gives_floats(form); }
bool is_shift(const Form& form) { return form.op == Op::shf; }

bool reads_signed_integers(const Form& form) {
  return is_signed_integer(form.source[0].type) || is_signed_integer(form.source[1].type);
}

}  // namespace

std::vector<Fault> integer_faults() {
  return {
      {"wrong signedness", has_signedness, always, with_wrong_signedness},
      {"gives b the signedness of a", is_dot, has_mixed_signedness, with_one_signedness},
      {"takes the most negative integer for zero", has_signedness, reads_signed_integers, losing_most_negative},
      {"swaps .lo and .hi", [](const Form& form) { return form.op == Op::dp2a; }, always, with_other_half},
      {"saturates the accumulator", is_dot, always, saturating},
      {"sums the products in too few bits", is_dot, always, with_narrow_tree},
      {"loses the carry between the accumulator's halves", is_dot, always, with_split_accumulator},
      {"wraps an integer that is out of range", converts_to_integer,
       [](const Form& form) { return form.result.type == Type::u32 || form.source[0].type != Type::f16; },
       finishing<wrapping>},
      {"converts NaN to 0x80000000", converts_to_integer, always, nan_as_top_bit},
      {"swaps a and b", [](const Form& form) { return form.family == Family::bits; },
       [](const Form& form) { return form.op != Op::lop3 || rows_differ(form, 0b1100, 2); }, swapping_sources},
      {"indexes the table with a as the lowest bit", [](const Form& form) { return form.op == Op::lop3; },
       [](const Form& form) { return rows_differ(form, 0b1010, 3); }, reversing_sources},
      {"ignores the selectors' sign bits", [](const Form& form) { return form.op == Op::prmt; },
       [](const Form& form) { return form.mode == Mode::none; }, masking_control<0x7777>},
      {"swaps .wrap and .clamp", is_shift, always, with_opposite<&Form::clamp>},
      {"reads only the count's low byte", is_shift, [](const Form& form) { return form.clamp; }, masking_control<0xff>},
      {"merges both sources on a count of zero", is_shift, always, merging_at_count_zero},
  };
}

}  // namespace ptxact::golden
