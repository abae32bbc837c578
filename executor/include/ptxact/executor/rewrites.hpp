// What ptxas does to PTX that changes bits: above all, it fuses multiplies into adds.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptxact/executor/assembly.hpp"
#include "ptxact/executor/module.hpp"

namespace ptxact::executor {

/// Other text for the instruction at a place.
struct Respelling {
  Position position;
  std::string text;
};

/// What ptxas made of some PTX, or else why it made nothing.
struct Answer {
  std::optional<CodeHash> code;
  std::string obstacle;
};

struct RewriteOptions {
  Release release{13, 0};
  /// The chip for which ptxas assembles: 90 for sm_90.
  int sm = 90;
  /// False for `--fmad=false`.
  bool fuse = true;
  /// False for `-O0`. A module with `debug` in its target is never optimised.
  bool optimise = true;
  /// False for a release or an option for which our rules were not measured. Every merge is then put to ptxas.
  bool follows_rules = true;
  /// The driver compiles it, and works constants out otherwise than the ptxas program of its release.
  bool is_by_driver = false;
  /// A caller passes a small power of two, for which ptxas may simplify the function.
  bool gets_scale = false;
  /// Assembles the kernel with these changes to the function's module.
  std::function<Answer(std::span<const Respelling>)> assemble = [](std::span<const Respelling>) {
    return Answer{std::nullopt, "ptxas was not run"};
  };
};

/// One change, for a user who asks what was fused.
struct Rewrite {
  std::string function;
  Position position;
  SourceLocation source;
  std::string description;
};

struct Rewritten {
  std::vector<Rewrite> changes;
  /// For `RewriteOptions::gets_scale` of the functions that it calls.
  bool passes_scale = false;
};

/// Stands where ptxas's choice could not be settled, under a guard that holds if the choice shows. The text of its one
/// operand says what is open.
inline constexpr std::string_view unproven_opcode = "<unproven>";

/// False if no ptxas changes the function's bits, whatever its options.
bool may_be_rewritten(const Function& function);

/// Changes one of the module's functions in place into PTX that, run literally, gives the bits of the assembled code.
Rewritten rewrite(Function& function, const Module& module, const RewriteOptions& options);

}  // namespace ptxact::executor
