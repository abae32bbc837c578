// The oracle of the tensor forms. It shares the table of units with the model, and no arithmetic, decoding or rounding.
#pragma once

#include <cstdint>
#include <ptxact/tensor/unit.hpp>

namespace ptxact::properties {

std::uint64_t oracle(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands);

}  // namespace ptxact::properties
