#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <ptxact/error.hpp>
#include <ptxact/golden/tensor_faults.hpp>
#include <ptxact/properties/emulator.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <set>
#include <vector>

#include "runner.hpp"

namespace ptxact::cli {

/// Serves `--plant`. A fault that changes none of the forms would show a pass, so that is an error.
template <class Options>
void plant_fault(const std::string& name, std::span<const Form> forms, std::span<const TensorForm> tensor_forms,
                 Options& options, properties::RunOptions& run) {
  std::set<std::string_view> choices;
  for (const golden::Fault& fault : golden::all_faults()) {
    const auto is_changed = [&](const Form& form) {
      return fault.name == name ? fault.applies(form) : fault.has_meaning(form);
    };
    if (std::ranges::none_of(forms, is_changed)) continue;
    choices.insert(fault.name);
    if (fault.name == name) options.emulator = properties::emulator_with_fault(fault);
  }
  for (const TensorForm& form : tensor_forms) {
    for (const Chip chip : chips_of(form)) {
      for (const golden::TensorFault& fault : golden::all_tensor_faults()) {
        if (options.chip.value_or(chip) == chip && fault.applies(form, tensor_unit(form, chip)))
          choices.insert(fault.name);
      }
    }
  }
  if (!choices.contains(name)) {
    throw InputError(fmt::format("the fault '{}' applies to none of these forms{}{}", name,
                                 choices.empty() ? "" : "; try one of:\n  ", fmt::join(choices, "\n  ")));
  }
  options.planted = name;
  run.replay_options += " --plant " + shell_word(name);
}

}  // namespace ptxact::cli
