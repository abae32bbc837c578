// The parts of the fault library.
#pragma once

#include <ptxact/golden/faults.hpp>
#include <vector>

#include "../datapath.hpp"
#include "remarks.hpp"

namespace ptxact::golden {

std::vector<Fault> rounding_faults();
std::vector<Fault> range_faults();
std::vector<Fault> special_value_faults();
std::vector<Fault> comparison_faults();
std::vector<Fault> lane_faults();
std::vector<Fault> integer_faults();

/// What a `Fault::faulty` gives.
using Bits = std::uint64_t;

/// The model's lane, out of line: the faults call it from many places.
Bits right_lane(const Form& form, const Operands& inputs);

/// The lane from a unit that takes one field of the form to be `Setting`.
template <auto Field, auto Setting>
Bits as_if(const Form& form, const Operands& inputs) {
  Form changed = form;
  changed.*Field = Setting;
  return right_lane(changed, inputs);
}

/// The lane from a unit that has one flag of the form the wrong way round.
template <auto Flag>
Bits with_opposite(const Form& form, const Operands& inputs) {
  return form.*Flag ? as_if<Flag, false>(form, inputs) : as_if<Flag, true>(form, inputs);
}

/// How many of a lane's first inputs are floating-point values. Random bits, a scale or a predicate may follow.
inline int float_input_count(const Form& form) {
  if (form.op == Op::cvt) return 1;
  return form.op == Op::selp || (form.op == Op::slct && !is_float(form.source[2].type)) ? 2 : form.source_count;
}

/// The lane from a unit that reads each input through `Misread(format, bits)`.
template <auto Misread>
Bits misreading(const Form& form, const Operands& inputs) {
  Operands changed = inputs;
  for (int i = 0; i < float_input_count(form); ++i) {
    changed[i] = Misread(source_format(form, i), inputs[i]);
  }
  return right_lane(form, changed);
}

/// The lane from a unit that takes `Finish(form, value)` in place of `finish`, for finite values other than zero.
template <auto Finish>
Bits finishing(const Form& form, const Operands& inputs) {
  const auto value = unrounded(form, inputs);
  return value && value->significand != 0 ? Finish(form, *value) : right_lane(form, inputs);
}

/// The result is a number, and not a truth value.
inline bool gives_floats(const Form& form) { return is_float(form.result.type) && form.op != Op::set; }
inline bool rounds_to_format(const Form& form) { return has_rounder(form) && !form.integral; }
inline bool clamps_floats(const Form& form) { return (form.sat || form.relu) && gives_floats(form); }
inline bool is_directed(const Form& form) { return !ptxact::detail::is_nearest(form.rounding); }
inline bool is_integer(Type type) {
  return is_signed_integer(type) || ptxact::detail::facts_of(type).kind == ptxact::detail::Kind::unsigned_integer;
}

}  // namespace ptxact::golden
