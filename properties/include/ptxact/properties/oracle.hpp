// The exact oracle: compute with unbounded precision, then round. It is slow, and shares no
// arithmetic, decoding or rounding code with the model.
#pragma once

#include <cstdint>
#include <ptxact/lanes.hpp>

namespace ptxact::properties {

/// The result register. For the approximate forms, which have no single right one, it is
/// the correctly rounded function.
std::uint64_t oracle(const Form& form, const Operands& operands);

/// Whether `result` is the oracle's; for the approximate forms, whether it is in the ISA's error bound.
bool oracle_accepts(const Form& form, const Operands& operands, std::uint64_t result);

}  // namespace ptxact::properties
