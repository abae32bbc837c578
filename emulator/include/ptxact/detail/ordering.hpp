// Signs, extrema, comparisons and selection on one lane: the operations that never round.
#pragma once

#include <cstdint>
#include <ptxact/detail/integer.hpp>
#include <ptxact/detail/modifiers.hpp>
#include <ptxact/lanes.hpp>

namespace ptxact::detail {

/// The hardware does these in its adder, so a NaN comes out as it would from a sum.
PTXACT_INLINE constexpr std::uint64_t sign_lane(const Form& form, const Operands& inputs) {
  const Format format = format_of(form.result.type);
  const std::uint64_t x = flush_if(form.ftz, format, inputs.a);
  if (format.is_nan(x)) return nan_result(form, x);
  return form.op == Op::neg ? x ^ format.sign_bit() : format.magnitude(x);
}

/// The sign of `a` on `b`. It only moves bits, a NaN's too.
PTXACT_INLINE constexpr std::uint64_t copy_sign(const Form& form, const Operands& inputs) {
  const Format format = format_of(form.result.type);
  return (inputs.a & format.sign_bit()) | format.magnitude(inputs.b);
}

/// Integers in the order of the values, with -0 just below +0.
PTXACT_INLINE constexpr std::int64_t rank(Format format, std::uint64_t bits) {
  return static_cast<std::int64_t>(format.magnitude(bits) ^ mask_if<std::uint64_t>(format.is_negative(bits)));
}

PTXACT_INLINE constexpr std::uint64_t extremum_of(const Form& form, std::uint64_t a, std::uint64_t b) {
  const Format format = format_of(form.result.type);
  const std::uint64_t x = flush_if(form.ftz, format, form.magnitudes ? format.magnitude(a) : a);
  const std::uint64_t y = flush_if(form.ftz, format, form.magnitudes ? format.magnitude(b) : b);
  const bool x_is_nan = format.is_nan(x);
  const bool y_is_nan = format.is_nan(y);
  if (form.propagate_nan ? x_is_nan || y_is_nan : x_is_nan && y_is_nan) return nan_result(form, y);
  const bool x_wins = y_is_nan || (!x_is_nan && (rank(format, x) < rank(format, y)) == (form.op == Op::min));
  return (form.xorsign_abs ? (a ^ b) & format.sign_bit() : 0) | (x_wins ? x : y);
}

PTXACT_INLINE constexpr std::uint64_t extremum_lane(const Form& form, const Operands& inputs) {
  const std::uint64_t of_two = extremum_of(form, inputs.a, inputs.b);
  return form.source_count == 3 ? extremum_of(form, of_two, inputs.c) : of_two;
}

/// `lt`, `eq`, `gt` or `nan`.
PTXACT_INLINE constexpr Comparison order_of(Type type, bool flush, std::uint64_t a, std::uint64_t b) {
  if (!is_float(type)) return a == b ? Comparison::eq : (is_less(type, a, b) ? Comparison::lt : Comparison::gt);
  const Format format = format_of(type);
  const std::uint64_t x = flush_if(flush, format, a);
  const std::uint64_t y = flush_if(flush, format, b);
  if (format.is_nan(x) || format.is_nan(y)) return Comparison::nan;
  if (x == y || format.is_zero(x | y)) return Comparison::eq;
  return rank(format, x) < rank(format, y) ? Comparison::lt : Comparison::gt;
}

/// What a comparison that holds gives in this type.
PTXACT_INLINE constexpr std::uint64_t truth_in(Type type) {
  if (type == Type::pred) return 1;
  return is_float(type) ? format_of(type).one() : low_bits(lane_bits(type));
}

PTXACT_INLINE constexpr std::uint64_t comparison_lane(const Form& form, const Operands& inputs) {
  const Comparison outcome = order_of(form.source[0].type, form.ftz, inputs.a, inputs.b);
  return mask_if<std::uint64_t>(holds_for(form.comparison, outcome)) & truth_in(form.result.type);
}

/// `selp` goes by a predicate, and `slct` by whether `c` is at least zero.
PTXACT_INLINE constexpr std::uint64_t selection_lane(const Form& form, const Operands& inputs) {
  const Type test = form.source[2].type;
  const bool first =
      test == Type::pred ? (inputs.c & 1) != 0 : holds_for(Comparison::ge, order_of(test, form.ftz, inputs.c, 0));
  return first ? inputs.a : inputs.b;
}

/// As the ISA says, zero counts as normal.
PTXACT_INLINE constexpr std::uint64_t class_lane(const Form& form, const Operands& inputs) {
  const Format format = format_of(form.source[0].type);
  switch (form.mode) {
    case Mode::finite: return format.is_finite(inputs.a) ? 1 : 0;
    case Mode::infinite: return format.is_infinite(inputs.a) ? 1 : 0;
    case Mode::number: return format.is_nan(inputs.a) ? 0 : 1;
    case Mode::notanumber: return format.is_nan(inputs.a) ? 1 : 0;
    case Mode::subnormal: return format.is_subnormal(inputs.a) ? 1 : 0;
    default: return format.is_finite(inputs.a) && !format.is_subnormal(inputs.a) ? 1 : 0;
  }
}

}  // namespace ptxact::detail
