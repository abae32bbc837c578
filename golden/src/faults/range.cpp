// Faults at the ends of the range: subnormals, flushing, overflow and the clamps.
#include <algorithm>
#include <ptxact/detail/modifiers.hpp>

#include "library.hpp"

namespace ptxact::golden {
namespace {

namespace model = ptxact::detail;

Form without_ftz(Form form) {
  form.ftz = false;
  return form;
}

Bits flushed(Format format, Bits bits) { return model::flush_if(true, format, bits); }

Bits with_hidden_bit(Format format, Bits bits) { return format.is_subnormal(bits) ? bits | format.min_normal() : bits; }

Bits flushing_before_rounding(const Form& form, Value value) {
  if (leading_exponent(value) < lowest_exponent(result_format(form))) value.significand = 0;
  return finish(form, value);
}

Bits not_flushing(const Form& form, const Value& value) { return finish(without_ftz(form), value); }

Bits flushing_after_encoding(const Form& form, const Value& value) {
  return flushed(result_format(form), finish(without_ftz(form), value));
}

Bits with_unflushed_inputs(const Form& form, const Operands& inputs) {
  const auto value = unrounded(without_ftz(form), inputs);
  return value ? finish(form, *value) : right_lane(without_ftz(form), inputs);
}

Bits flushing_to_plus_zero(const Form& form, const Operands& inputs) {
  const Format format = result_format(form);
  const Bits right = right_lane(form, inputs);
  return format.is_zero(right) && format.is_subnormal(right_lane(without_ftz(form), inputs)) ? 0 : right;
}

Bits flushing_results(const Form& form, const Operands& inputs) {
  return flushed(result_format(form), right_lane(form, inputs));
}

bool is_beyond_range(const Form& form, const Value& value) {
  return leading_exponent(value) > highest_exponent(result_format(form));
}

Bits overflowing_to_infinity(const Form& form, const Value& value) {
  Form changed = form;
  if (is_beyond_range(form, value)) changed.rounding = Rounding::rn;
  return finish(changed, value);
}

Bits overflowing_to_largest(const Form& form, const Value& value) {
  Form changed = form;
  changed.satfinite = true;
  return finish(changed, value);
}

Bits with_wrapping_exponent(const Form& form, Value value) {
  if (is_beyond_range(form, value)) value.exponent -= 1 << result_format(form).exponent_bits;
  return finish(form, value);
}

Bits clamping_by_comparison(const Form& form, const Operands& inputs) {
  Form unclamped = form;
  unclamped.sat = unclamped.relu = false;
  const Bits bits = right_lane(unclamped, inputs);
  return bits == result_format(form).sign_bit() ? bits : right_lane(form, inputs);
}

Bits clamping_finite_inputs_only(const Form& form, const Operands& inputs) {
  const bool is_infinite = source_format(form).is_infinite(inputs.a);
  return is_infinite ? as_if<&Form::satfinite, false>(form, inputs) : right_lane(form, inputs);
}

/// As if the top exponent were kept for infinity and NaN, so that the largest value is 240.
template <bool Saturates>
Bits writing_ieee_e4m3(const Form& form, const Operands& inputs) {
  const Format format = result_format(form);
  const Bits right = right_lane(form, inputs);
  if (format.is_nan(right)) return format.infinity() | quiet_bit(format);
  return (right & format.sign_bit()) | std::min(format.magnitude(right), format.infinity() - (Saturates ? 1 : 0));
}

bool gives_e4m3(const Form& form) { return form.result.type == Type::e4m3; }
bool has_ftz(const Form& form) { return form.ftz; }
bool is_flushing_arithmetic(const Form& form) {
  return has_rounder(form) && flushes_inputs(form) && flushes_results(form) && form.op != Op::cvt;
}
bool has_satfinite(const Form& form) { return form.satfinite; }
}  // namespace

std::vector<Fault> range_faults() {
  return {
      {"flushes before rounding", is_flushing_arithmetic, finishing<flushing_before_rounding>},
      {"flushes after encoding", is_flushing_arithmetic, finishing<flushing_after_encoding>},
      {"does not flush inputs", is_flushing_arithmetic, with_unflushed_inputs},
      {"does not flush results", is_flushing_arithmetic, finishing<not_flushing>},
      {"ignores .ftz", has_ftz, as_if<&Form::ftz, false>},
      {"flushes negative values to +0", [](const Form& form) { return form.ftz && gives_floats(form); },
       flushing_to_plus_zero},
      {"flushes inputs unasked", reads_floats, misreading<flushed>},
      {"flushes results unasked", gives_floats, flushing_results},
      {"gives subnormal inputs a leading one",
       [](const Form& form) { return has_rounder(form) && form.op != Op::cvt && !form.ftz; },
       misreading<with_hidden_bit>},
      {"overflows to infinity in every rounding mode", rounds_to_format, finishing<overflowing_to_infinity>},
      {"overflows to the largest finite value", rounds_to_format, finishing<overflowing_to_largest>},
      {"lets the exponent wrap on overflow", rounds_to_format, finishing<with_wrapping_exponent>},
      {"overflows e4m3 to an infinity above 240", gives_e4m3, writing_ieee_e4m3<false>, remarks::ieee_e4m3},
      {"saturates e4m3 at 240", gives_e4m3, writing_ieee_e4m3<true>, remarks::ieee_e4m3},
      {"ignores .sat", [](const Form& form) { return form.sat; }, as_if<&Form::sat, false>},
      {"ignores .relu", [](const Form& form) { return form.relu; }, as_if<&Form::relu, false>},
      {"lets -0 through .sat or .relu", clamps_floats, clamping_by_comparison},
      {"ignores .satfinite", has_satfinite, as_if<&Form::satfinite, false>},
      {"lets infinity through .satfinite", has_satfinite, clamping_finite_inputs_only},
  };
}

}  // namespace ptxact::golden
