// Faults between the two lowest lanes of a packed result.
#include <ptxact/model.hpp>

#include "library.hpp"

namespace ptxact::golden {
namespace {

/// The inputs and the right results of both lanes.
struct Lanes {
  Lanes(const Form& form, const Operands& operands)
      : low_inputs(lane_inputs(form, operands, 0)),
        high_inputs(lane_inputs(form, operands, 1)),
        low(right_lane(form, low_inputs)),
        high(right_lane(form, high_inputs)) {}

  Operands low_inputs;
  Operands high_inputs;
  Bits low;
  Bits high;
};

/// The register from a unit in which `Spoil(form, lanes)` happens.
template <auto Spoil>
Bits across_lanes(const Form& form, const Operands& operands) {
  Lanes lanes(form, operands);
  Spoil(form, lanes);
  return form.result.with_lane(form.result.with_lane(evaluate(form, operands), 0, lanes.low), 1, lanes.high);
}

void swap_lanes(const Form& /*form*/, Lanes& lanes) { std::swap(lanes.low, lanes.high); }

void copy_low_lane(const Form& /*form*/, Lanes& lanes) { lanes.high = lanes.low; }

/// The carry out of lane 0's adder enters lane 1's last place.
void carry_across(const Form& form, Lanes& lanes) {
  if (!reads_floats(form)) {
    lanes.high += (lanes.low_inputs.a + lanes.low_inputs.b) >> lane_bits(form.result.type);
    return;
  }
  const auto summands = summands_of(form, lanes.low_inputs);
  const auto sum = unrounded(form, lanes.low_inputs);
  if (!summands || !sum || sum->significand == 0) return;
  const auto is_outgrown = [&](const Value& term) {
    return term.significand == 0 || leading_exponent(term) < leading_exponent(*sum);
  };
  if (is_outgrown(summands->product) && is_outgrown(summands->addend)) ++lanes.high;
}

void share_sticky_bit(const Form& form, Lanes& lanes) {
  const auto low = unrounded(form, lanes.low_inputs);
  const auto high = unrounded(form, lanes.high_inputs);
  if (!low || !high || high->significand == 0 || Cut(form, *low).rest % Cut::half == 0) return;
  Cut cut(form, *high);
  cut.rest |= 1;
  lanes.high = finish(form, cut.value());
}

void share_nan(const Form& form, Lanes& lanes) {
  const Format format = result_format(form);
  if (format.is_nan(lanes.low) || format.is_nan(lanes.high)) lanes.low = lanes.high = format.canonical_nan();
}

void modify_low_lane_only(const Form& form, Lanes& lanes) {
  Form plain = form;
  plain.ftz = plain.sat = plain.relu = false;
  lanes.high = right_lane(plain, lanes.high_inputs);
}

bool is_packed(const Form& form) { return form.result.lanes >= 2; }

}  // namespace

std::vector<Fault> lane_faults() {
  constexpr auto whole = Fault::Scope::whole_register;
  return {
      {"swaps lanes", is_packed, across_lanes<swap_lanes>, {}, whole},
      {"copies lane 0 into lane 1", is_packed, across_lanes<copy_low_lane>, {}, whole},
      {"carries between lanes",
       [](const Form& form) {
         return is_packed(form) &&
                (adds_floats(form) || (form.op == Op::add && !reads_floats(form)) || form.op == Op::vadd);
       },
       across_lanes<carry_across>,
       {},
       whole},
      {"shares the sticky bit between lanes",
       [](const Form& form) { return is_packed(form) && has_rounder(form); },
       across_lanes<share_sticky_bit>,
       {},
       whole},
      {"spreads a NaN to the other lane",
       [](const Form& form) { return is_packed(form) && gives_floats(form); },
       across_lanes<share_nan>,
       {},
       whole},
      {"applies .ftz, .sat and .relu to lane 0 alone", is_packed, across_lanes<modify_low_lane_only>, {}, whole},
  };
}

}  // namespace ptxact::golden
