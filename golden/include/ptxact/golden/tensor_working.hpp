// How an element of a tensor form's result comes about, for people to read.
#pragma once

#include <ptxact/tensor/lookup.hpp>
#include <string>

namespace ptxact::golden {

/// Each product, and for each step the shared exponent, the bits cut off and the sum. Zero products are left out.
std::string working_text(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands);

/// A line for each chip, with its result, its parameters and what they rest on.
std::string chips_text(const TensorForm& form, const DotOperands& operands);

}  // namespace ptxact::golden
