#include "library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ptxact/error.hpp>
#include <ptxact/model.hpp>

namespace ptxact::golden {

bool Fault::applies(const Form& form) const {
  constexpr std::uint64_t random_cases = 1000;
  if (!has_meaning(form)) return false;
  const OperandGenerator generator(form, 1);
  Batch cases(form, generator.directed_count() + random_cases);
  generator.fill(0, cases);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (evaluate(form, cases[i]) != ptxact::evaluate(form, cases[i])) return true;
  }
  return false;
}

std::uint64_t Fault::evaluate(const Form& form, const Operands& operands) const {
  const bool is_present = has_meaning(form);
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

Bits right_lane(const Form& form, const Operands& inputs) { return evaluate_lane(form, inputs); }

}  // namespace ptxact::golden
