// What ptxas does to PTX that changes bits: above all, it fuses multiplies into adds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ptxact/executor/module.hpp"

namespace ptxact::executor {

struct RewriteOptions {
  /// The ptxas to imitate, one of `known_assemblers`; 12.9 and 13.0 act alike. `none` leaves the PTX as it is.
  std::string assembler = "13.0";
  /// False for `--fmad=false`.
  bool fuse = true;
  /// False for `-O0`. A module with `debug` in its target is never optimised.
  bool optimise = true;
};

inline constexpr std::string_view known_assemblers[] = {"12.9", "13.0", "none"};

/// One change, for a user who asks what was fused.
struct Rewrite {
  std::string function;
  Position position;
  SourceLocation source;
  std::string description;
  /// ptxas's choice here cannot be predicted, so the last bits may differ from a GPU's.
  bool uncertain = false;
};

/// Sets `fuse` and `optimise` from ptxas's command line, as a fat binary or a cubin records it.
void read_assembler_flags(std::string_view command_line, RewriteOptions& options);

/// Changes the module in place into plain PTX that, run literally, gives the bits of the assembled code. Throws an
/// `InputError` for an unknown assembler.
std::vector<Rewrite> rewrite(Module& module, const RewriteOptions& options = {});

/// The same for `module.functions[function]` alone, for a loader that prepares kernels as they are launched. Call it
/// once for a function. It changes no other function.
std::vector<Rewrite> rewrite(Module& module, std::size_t function, const RewriteOptions& options);

}  // namespace ptxact::executor
