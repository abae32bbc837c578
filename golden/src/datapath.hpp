// The model opened up between computing and rounding, where most faults and corner cases lie.
#pragma once

#include <cstdint>
#include <optional>
#include <ptxact/detail/arithmetic.hpp>

#include "anatomy.hpp"

namespace ptxact::golden {

/// Exact, but for a sticky bit far below any rounding point.
using Digits = ptxact::detail::uint128;
using Value = ptxact::detail::Unpacked<Digits>;

/// `value` must not be zero.
inline int leading_exponent(const Value& value) {
  return value.exponent + 127 - ptxact::detail::leading_zeros(value.significand);
}

/// The model's sum, for values of any width.
inline Value sticky_sum(const Value& x, const Value& y, Rounding rounding) {
  namespace model = ptxact::detail;
  const auto term = [](const Value& value) {
    return model::sink_zero(model::normalise(value, model::term_bits<Digits> - 1));
  };
  return model::sum_of_terms(term(x), term(y), rounding);
}

/// The first source holds floating-point values.
inline bool reads_floats(const Form& form) { return is_float(form.source[0].type); }
inline bool adds_floats(const Form& form) { return adds(form) && reads_floats(form); }
inline bool multiplies_floats(const Form& form) { return multiplies(form) && reads_floats(form); }
inline bool is_float_arithmetic(const Form& form) { return is_arithmetic(form) && reads_floats(form); }
inline bool compares_floats(const Form& form) {
  return (compares(form) || form.op == Op::setp) && reads_floats(form) && form.source_count == 2;
}

/// An arithmetic lane as `x * y + z`, after `.ftz`. For `mul`, `z` is zero.
struct Terms {
  std::uint64_t x;
  std::uint64_t y;
  std::uint64_t z;
};
Terms terms_of(const Form& form, const Operands& inputs);

/// What the adder takes.
struct Summands {
  Value product;
  Value addend;
};
/// Nothing if a term is infinite or NaN.
std::optional<Summands> summands_of(const Form& form, const Operands& inputs);

bool multiplies_zero_by_infinity(const Form& form, const Operands& inputs);
bool adds_opposite_infinities(const Form& form, const Operands& inputs);

/// Whether the form computes a value exactly, and then rounds it or finds nothing to round.
bool has_rounder(const Form& form);

/// For such a form, a lane's result before rounding. Nothing if it is infinite or NaN, or an input is.
std::optional<Value> unrounded(const Form& form, const Operands& inputs);

/// The rest of the way: rounds, flushes and clamps as the form says.
std::uint64_t finish(const Form& form, const Value& value);

bool flushes_inputs(const Form& form);
bool flushes_results(const Form& form);

/// A value cut at the last place that the result keeps.
struct Cut {
  static constexpr int rest_bits = 32;
  static constexpr std::uint64_t half = std::uint64_t{1} << (rest_bits - 1);

  Cut(const Form& form, const Value& value);

  [[nodiscard]] Value value() const { return {negative, last_place - rest_bits, (Digits{kept} << rest_bits) | rest}; }
  [[nodiscard]] bool rounds_up(Rounding rounding) const {
    return ptxact::detail::round_off(value().significand, rest_bits, rounding, negative) != kept;
  }

  bool negative;
  /// The exponent of a unit in the last place.
  int last_place;
  std::uint64_t kept;
  /// The fraction of such a unit that is left over.
  std::uint64_t rest;
};

}  // namespace ptxact::golden
