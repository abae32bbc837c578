// Faults with NaNs, infinities and the sign of zero.
#include "library.hpp"

namespace ptxact::golden {
namespace {

template <bool Negative>
Bits with_default_nan(const Form& form, const Operands& inputs) {
  const Format to = result_format(form);
  const Bits right = right_lane(form, inputs);
  return to.is_nan(right) ? to.overflow_code() | (to.min_normal() / 2) | (Negative ? to.sign_bit() : 0) : right;
}

/// As IEEE 754 recommends, and most CPUs do: the first NaN input, made quiet. `Otherwise` gives every other lane.
template <auto Otherwise>
Bits keeping_payload(const Form& form, const Operands& inputs) {
  const Format to = result_format(form);
  for (int i = 0; i < float_input_count(form) && to.is_nan(right_lane(form, inputs)); ++i) {
    const Format from = source_format(form, i);
    if (!from.is_nan(inputs[i])) continue;
    const Digits payload = Digits{inputs[i] & ones(from.fraction_bits)} << to.fraction_bits >> from.fraction_bits;
    const Bits magnitude = (to.overflow_code() | (to.min_normal() / 2) | payload) & to.canonical_nan();
    return magnitude | (from.is_negative(inputs[i]) ? to.sign_bit() : 0);
  }
  return Otherwise(form, inputs);
}

Bits signalling_as_infinity(Format format, Bits bits) {
  return is_signalling(format, bits) ? (bits & format.sign_bit()) | format.infinity() : bits;
}

/// Reads e4m3, FP6 or FP4 as if the top exponent were kept for infinity and NaN.
Bits reserving_top_exponent(const Form& form, const Operands& inputs) {
  const Format from = source_format(form);
  const Format to = result_format(form);
  const Bits bits = inputs.a;
  if (from.magnitude(bits) < from.infinity()) return right_lane(form, inputs);
  if (from.magnitude(bits) > from.infinity()) return to.canonical_nan();
  if (!from.is_negative(bits)) return to.infinity();
  return form.relu ? 0 : to.infinity() | to.sign_bit();
}

Bits zero_times_infinity_as_zero(const Form& form, const Operands& inputs) {
  if (!multiplies_zero_by_infinity(form, inputs)) return right_lane(form, inputs);
  const Bits sign = source_format(form).sign_bit();
  return right_lane(form, {inputs.a & sign, inputs.b & sign, inputs.c});
}

Bits first_infinity_winning(const Form& form, const Operands& inputs) {
  Operands changed = inputs;
  if (adds_opposite_infinities(form, inputs)) changed[form.source_count - 1] = 0;
  return right_lane(form, changed);
}

Bits nan_through_sat(const Form& form, const Operands& inputs) {
  const Bits unclamped = as_if<&Form::sat, false>(form, inputs);
  return result_format(form).is_nan(unclamped) ? unclamped : right_lane(form, inputs);
}

Bits nan_as_zero(const Form& form, const Operands& inputs) {
  const Bits right = right_lane(form, inputs);
  return result_format(form).is_nan(right) ? 0 : right;
}

/// The lane from a unit that gives an exact cancellation the sign `IsNegative(product)`.
template <auto IsNegative>
Bits cancelling_to(const Form& form, const Operands& inputs) {
  const auto summands = summands_of(form, inputs);
  const auto sum = unrounded(form, inputs);
  if (!summands || !sum || sum->significand != 0 || summands->product.negative == summands->addend.negative) {
    return right_lane(form, inputs);
  }
  return finish(form, {IsNegative(summands->product), 0, 0});
}

bool never_negative(const Value& /*product*/) { return false; }
bool as_first_term(const Value& product) { return product.negative; }

Bits without_minus_zero(const Form& form, const Operands& inputs) {
  const Bits right = right_lane(form, inputs);
  return right == result_format(form).sign_bit() ? 0 : right;
}

bool gives_nan(const Form& form) {
  return reads_floats(form) && gives_floats(form) && source_format(form).specials != Specials::none &&
         result_format(form).specials != Specials::none;
}

/// Some operands that are no NaN give one.
bool can_be_invalid(const Form& form) {
  return gives_nan(form) && (is_arithmetic(form) || form.family == Family::divide || form.family == Family::approx);
}

bool has_signalling_inputs(const Form& form) {
  return reads_floats(form) && source_format(form).specials == Specials::infinity_and_nan;
}

bool reads_format_without_infinity(const Form& form) {
  return form.op == Op::cvt && reads_floats(form) && !has_signalling_inputs(form) && !source_format(form).is_scale;
}

}  // namespace

std::vector<Fault> special_value_faults() {
  return {
      {"keeps a NaN's sign and payload", gives_nan, keeping_payload<right_lane>, remarks::ieee_nan},
      {"gives a NaN with only the quiet bit set", gives_nan, with_default_nan<false>, remarks::default_nan},
      {"keeps a NaN's payload, and gives a new NaN only the quiet bit", can_be_invalid,
       keeping_payload<with_default_nan<false>>, remarks::ieee_nan},
      {"keeps a NaN's payload, and gives a new NaN the sign and the quiet bit", can_be_invalid,
       keeping_payload<with_default_nan<true>>, remarks::x86_nan},
      {"takes a signalling NaN for infinity", has_signalling_inputs, misreading<signalling_as_infinity>},
      {"takes the top exponent for infinity and NaN", reads_format_without_infinity, reserving_top_exponent,
       remarks::ieee_e4m3},
      {"takes zero times infinity for zero", multiplies_floats, zero_times_infinity_as_zero},
      {"takes infinity minus infinity for infinity", adds_floats, first_infinity_winning},
      {"lets NaN through .sat", [](const Form& form) { return form.sat && gives_floats(form); }, nan_through_sat},
      {"turns NaN into zero under .relu", [](const Form& form) { return form.relu && gives_floats(form); },
       nan_as_zero},
      {"cancels to +0 when rounding down", adds_floats, cancelling_to<never_negative>},
      {"cancels to a zero with the first term's sign", adds_floats, cancelling_to<as_first_term>},
      {"never gives -0", gives_floats, without_minus_zero},
  };
}

}  // namespace ptxact::golden
