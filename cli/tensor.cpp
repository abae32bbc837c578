#include "tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/golden/tensor_faults.hpp>
#include <ptxact/golden/tensor_rows.hpp>
#include <ptxact/tensor/matmul.hpp>

namespace ptxact::cli {

void print_tensor_result(const std::string& spelling, std::span<const std::string> operands, std::optional<Chip> chip,
                         bool explains) {
  const TensorForm form = parse_tensor_form(spelling);
  const TensorUnit unit = tensor_unit(form, chip);
  const DotOperands parsed = golden::parse_operands(form, operands);
  fmt::print("{}\n", golden::describe({form.accumulator, 1}, dot(form, unit, parsed)));
  if (!explains) return;
  fmt::print("\nOn {}:\n{}\nOn each chip:\n{}", name_of(chip.value_or(default_chip_of(form))),
             golden::working_text(form, unit, parsed), golden::chips_text(form, parsed));
}

void print_tensor_lines(std::span<const TensorForm> forms) {
  for (const TensorForm& form : forms) {
    std::vector<std::string> shapes;
    for (const golden::TensorColumn& column : golden::columns_of(form)) shapes.push_back(column.shape());
    fmt::print("{:<64} {:<7} {} -> {}  {}{}\n", form.name, family_of(form),
               fmt::join(shapes.begin(), shapes.end() - 1, ", "), shapes.back(), names_of(chips_of(form)),
               form.op == TensorOp::wgmma ? "; any n" : "");
  }
}

bool is_tensor_fault_of(const std::string& name, std::span<const std::string> patterns, std::optional<Chip> chip) {
  const golden::TensorFault* const fault = golden::find_tensor_fault(name);
  if (fault == nullptr) return false;
  for (const TensorForm& form : all_tensor_forms()) {
    const auto selects = [&](const std::string& pattern) { return matches(form, pattern); };
    const auto is_changed = [&](Chip one) {
      return chip.value_or(one) == one && fault->applies(form, tensor_unit(form, one));
    };
    if ((patterns.empty() || std::ranges::any_of(patterns, selects)) && std::ranges::any_of(chips_of(form), is_changed))
      return true;
  }
  throw InputError("the fault '" + name + "' applies to none of these forms");
}

}  // namespace ptxact::cli
