// Faults in min, max, comparisons and tests.
#include <ptxact/detail/modifiers.hpp>

#include "library.hpp"

namespace ptxact::golden {
namespace {

bool is_set(const Form& form) { return form.comparison != Comparison::none; }
bool is_float_set(const Form& form) { return is_set(form) && reads_floats(form); }
bool is_float_extremum(const Form& form) { return is_extremum(form) && reads_floats(form); }

/// Input `i` as the comparator sees it.
Bits compared(const Form& form, const Operands& inputs, int i) {
  return ptxact::detail::flush_if(form.ftz, source_format(form), inputs[i]);
}

Bits first_zero_winning(const Form& form, const Operands& inputs) {
  const Bits x = compared(form, inputs, 0);
  const bool both_zero = source_format(form).is_zero(x | compared(form, inputs, 1));
  return both_zero && !form.xorsign_abs ? x : right_lane(form, inputs);
}

Bits ordering_zeros(const Form& form, const Operands& inputs) {
  const Format format = source_format(form);
  const Bits x = compared(form, inputs, 0);
  const Bits y = compared(form, inputs, 1);
  return right_lane(form, format.is_zero(x | y) ? Operands{x | format.one(), y | format.one()} : inputs);
}

/// Two's complement order is right unless both values are negative, and then it is backwards.
Bits comparing_as_integers(const Form& form, const Operands& inputs) {
  const bool both_negative = source_format(form).is_negative(inputs.a & inputs.b);
  if (!both_negative || form.xorsign_abs) return right_lane(form, inputs);
  if (is_set(form)) return right_lane(form, {inputs.b, inputs.a});
  return form.op == Op::min ? as_if<&Form::op, Op::max>(form, inputs) : as_if<&Form::op, Op::min>(form, inputs);
}

template <Comparison Outcome>
Bits wrong_on(const Form& form, const Operands& inputs) {
  Form changed = form;
  changed.comparison = static_cast<Comparison>(static_cast<int>(form.comparison) ^ static_cast<int>(Outcome));
  return right_lane(changed, inputs);
}

Bits true_as_one(const Form& form, const Operands& inputs) { return right_lane(form, inputs) != 0 ? 1 : 0; }

Bits inverted(const Form& form, const Operands& inputs) { return right_lane(form, inputs) ^ 1; }

Bits zero_as_not_normal(const Form& form, const Operands& inputs) {
  return source_format(form).is_zero(inputs.a) ? 0 : right_lane(form, inputs);
}

}  // namespace

std::vector<Fault> comparison_faults() {
  return {
      {"takes -0 and +0 for equal in min and max",
       [](const Form& form) { return is_extremum(form) && compares_floats(form); }, first_zero_winning},
      {"has .NaN the wrong way round", is_float_extremum, with_opposite<&Form::propagate_nan>},
      {"ignores .xorsign.abs", [](const Form& form) { return form.xorsign_abs; }, as_if<&Form::xorsign_abs, false>},
      {"compares floats as integers", compares_floats, comparing_as_integers},
      {"takes -0 for less than +0", is_float_set, ordering_zeros},
      {"swaps ordered and unordered comparison", is_float_set, wrong_on<Comparison::nan>},
      {"gives the wrong answer for equal values", is_set, wrong_on<Comparison::eq>},
      {"writes true as integer 1", [](const Form& form) { return form.op == Op::set; }, true_as_one},
      {"inverts the predicate", [](const Form& form) { return form.result.type == Type::pred; }, inverted},
      {"does not count zero as normal", [](const Form& form) { return form.mode == Mode::normal; }, zero_as_not_normal,
       remarks::cpu},
  };
}

}  // namespace ptxact::golden
