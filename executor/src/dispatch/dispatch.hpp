// From a kernel's instructions to its steps.
#pragma once

#include "lowering/image.hpp"
#include "machine/code.hpp"

namespace ptxact::executor {

/// What a debugger must be able to see.
enum class Debugging : std::uint8_t {
  none,
  variables,          ///< Those that have names in the source, wherever a thread is.
  every_instruction,  ///< Each has a step, and every register is kept.
};

/// For `Debugging::variables`: the registers that hold them, in the routine of this index.
using NamedRegisters = std::function<std::vector<std::uint32_t>(std::size_t)>;

struct Lowering {
  Engine engine = Engine::fast;
  /// If not, a slot below `Function::registers.size()` is that register.
  bool shares_slots = true;
  /// If not, each instruction keeps its own steps, as watchers need.
  bool simplifies = true;
  Debugging debugging = Debugging::none;
  /// Adds the steps that count for a profile.
  bool counts = false;
  /// Calls pass values in registers even if it does not simplify.
  bool holds_arguments = false;

  friend auto operator<=>(Lowering, Lowering) = default;
};

/// Lowers the kernel and all that it reaches, once they are rewritten. Throws a `Fault` for what is not emulated.
KernelCode lower_kernel(const Image& image, Chip chip, Lowering lowering, const NamedRegisters& named = {});

}  // namespace ptxact::executor
