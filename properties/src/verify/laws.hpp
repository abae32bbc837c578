// Properties of the model that lean on neither the oracle nor a GPU.
#pragma once

#include <ptxact/properties/emulator.hpp>
#include <string>
#include <vector>

#include "disagreement.hpp"

namespace ptxact::properties {

struct Law {
  std::string name;
  std::function<std::optional<Disagreement>(const Operands&)> probe;
};

/// The laws that hold for this form. They refer to `emulator`.
std::vector<Law> laws_of(const Form& form, const Emulator& emulator);

}  // namespace ptxact::properties
