// What ptxas makes of an instruction whose sources are all constants.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ptxact/executor/module.hpp"

namespace ptxact::executor::rewrites {

struct Folded {
  std::uint64_t bits = 0;
  /// The instruction, if it ran, could give other bits.
  bool unlike_hardware = false;
};

/// Nothing if ptxas leaves the instruction to the GPU.
std::optional<Folded> fold_constants(const Instruction& instruction, std::span<const std::uint64_t> sources,
                                     unsigned register_bits);

}  // namespace ptxact::executor::rewrites
