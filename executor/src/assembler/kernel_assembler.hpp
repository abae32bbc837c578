// ptxas as it assembles what one kernel uses of one module.
#pragma once

#include <ptxact/chip.hpp>
#include <ptxact/executor/rewrites.hpp>
#include <span>

#include "ptxas.hpp"

namespace ptxact::executor::assembler {

class KernelAssembler {
 public:
  struct Code {
    const Module& module;
    const Assembly& assembly;
    /// What the module was parsed from. It need hold only what the kernel reaches.
    std::string_view text;
    /// The kernel's name. Empty if it lies in another module.
    std::string kernel;
    /// Whether the program has other modules.
    bool is_linked = false;
  };

  KernelAssembler(Code code, Chip chip, const PtxasSettings& settings);

  /// They refer to this object. Where the options were not recorded, ptxas runs until it makes the same code.
  RewriteOptions rewrite_options();
  /// How many the kernel takes, if its cubin or an installed ptxas says.
  std::optional<std::uint32_t> registers();

 private:
  Assembled assemble(std::string_view options, std::span<const Respelling> changes);
  /// Why they are not known, or nothing.
  std::string find_options();

  Code code_;
  PtxasSettings settings_;
  Release release_;
  std::string target_;
  int sm_;
  std::optional<std::string> options_;
  std::optional<std::string> obstacle_;
};

}  // namespace ptxact::executor::assembler
