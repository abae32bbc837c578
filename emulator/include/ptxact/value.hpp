#pragma once

#include <cstdint>
#include <ptxact/format.hpp>

namespace ptxact {

/// The value of one lane. It is exact, but for a NaN's bits and the low bits of a 64-bit integer.
double lane_value(Type type, std::uint64_t bits);

}  // namespace ptxact
