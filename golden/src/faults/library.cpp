#include "library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ptxact/error.hpp>
#include <ptxact/model.hpp>

namespace ptxact::golden {

bool Fault::applies(const Form& form) const { return has_own_cases(form) && has_meaning(form) && can_show(form); }

std::uint64_t Fault::evaluate(const Form& form, const Operands& operands) const {
  const bool is_present = has_own_cases(form) && has_meaning(form);
  if (is_present && scope == Scope::whole_register) return faulty(form, operands);
  std::uint64_t result = 0;
  for (int lane = 0; lane < form.result.lanes; ++lane) {
    const Operands inputs = lane_inputs(form, operands, lane);
    const Bits bits = is_present ? faulty(form, inputs) : evaluate_lane(form, inputs);
    result = form.result.with_lane(result, lane, bits);
  }
  return result;
}

std::span<const Fault> all_faults() {
  static const std::vector<Fault> faults = [] {
    std::vector<Fault> all;
    for (const auto part :
         {rounding_faults, range_faults, special_value_faults, comparison_faults, lane_faults, integer_faults}) {
      std::ranges::copy(part(), std::back_inserter(all));
    }
    return all;
  }();
  return faults;
}

const Fault& fault_named(std::string_view name) {
  const std::span<const Fault> faults = all_faults();
  const auto found = std::ranges::find(faults, name, &Fault::name);
  if (found == faults.end()) throw InputError(fmt::format("no fault is named '{}'", name));
  return *found;
}

std::uint32_t right_lane(const Form& form, const Operands& inputs) { return evaluate_lane(form, inputs); }

bool shows_negatives(const Form& form) {
  const bool is_unsigned = form.source[0].type == Type::u32 || form.result.type == Type::u32 ||
                           source_format(form).is_scale || result_format(form).is_scale;
  return !is_unsigned && !clamps_at_zero(form) && form.op != Op::abs && form.op != Op::ex2;
}

bool loses_precision(const Form& form) {
  if (form.op != Op::cvt) return is_arithmetic(form);
  return form.integral || !reads_floats(form) || source_format(form).precision() > result_format(form).precision();
}

bool is_inexact(const Form& form) { return loses_precision(form) || has_tiny_inexact_results(form); }

bool can_round_up(const Form& form) {
  return form.rounding != Rounding::rz && (form.rounding != Rounding::rm || shows_negatives(form));
}

bool exceeds_range(const Form& form) {
  const int highest = highest_exponent(result_format(form));
  if (!reads_floats(form)) return highest < 31;
  const int reach = highest_exponent(source_format(form));
  return is_arithmetic(form) ? reach == highest : reach > highest;
}

namespace {

int smallest_exponent(Format format) { return lowest_exponent(format) + 1 - format.precision(); }

}  // namespace

bool has_tiny_inexact_results(const Form& form) {
  if (!rounds_to_format(form) || !reads_floats(form)) return false;
  const Format from = source_format(form);
  const Format to = result_format(form);
  if (is_arithmetic(form)) return multiplies(form) && lowest_exponent(from) == lowest_exponent(to);
  if (flushes_inputs(form)) return lowest_exponent(from) < lowest_exponent(to);
  return smallest_exponent(from) < smallest_exponent(to);
}

bool subnormal_inputs_matter(const Form& form) {
  const Format from = source_format(form);
  if (form.op == Op::set) return form.comparison != Comparison::num && form.comparison != Comparison::nan;
  if (form.op != Op::cvt) return form.op != Op::ex2 || !form.ftz;
  if (from.is_scale) return false;
  if (is_directed(form) && can_round_up(form)) return true;
  const Format to = result_format(form);
  return !form.integral && !to.is_scale && lowest_exponent(from) >= smallest_exponent(to);
}

bool ftz_matters(const Form& form) {
  if (flushes_inputs(form)) return subnormal_inputs_matter(form);
  return flushes_results(form) && lowest_exponent(source_format(form)) == lowest_exponent(result_format(form));
}

bool gives_subnormals(const Form& form) {
  if (!reads_floats(form) || form.integral || flushes_results(form) || result_format(form).is_scale) return false;
  if (form.op != Op::cvt) return true;
  const Format from = source_format(form);
  return (flushes_inputs(form) ? lowest_exponent(from) : smallest_exponent(from)) <
         lowest_exponent(result_format(form));
}

bool gives_nan(const Form& form) {
  return reads_floats(form) && gives_floats(form) && !form.sat && source_format(form).specials != Specials::none &&
         result_format(form).specials != Specials::none;
}

}  // namespace ptxact::golden
