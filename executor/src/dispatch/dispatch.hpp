// From a kernel's instructions to its steps.
#pragma once

#include "lowering/image.hpp"
#include "machine/code.hpp"

namespace ptxact::executor {

struct Lowering {
  Engine engine = Engine::fast;
  /// If not, a slot below `Function::registers.size()` is that register.
  bool shares_slots = true;
  /// If not, each instruction keeps its own steps, as watchers need.
  bool simplifies = true;

  friend auto operator<=>(Lowering, Lowering) = default;
};

/// Lowers the kernel and all that it reaches, once they are rewritten. Throws a `Fault` for what is not emulated.
KernelCode lower_kernel(const Image& image, Chip chip, Lowering lowering);

}  // namespace ptxact::executor
