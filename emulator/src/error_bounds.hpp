// What the ISA promises of the approximate instructions.
#pragma once

#include <cstdint>
#include <ptxact/lanes.hpp>

namespace ptxact {

/// Whether `result` is within the ISA's bound for these lane inputs. The ISA fixes the results for zeros,
/// infinities and NaNs, and gives no bound for f64, so the answer for those is no.
bool is_within_error_bound(const Form& form, const Operands& inputs, std::uint64_t result);

}  // namespace ptxact
