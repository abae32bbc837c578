// Runs the ptxas of a release, and remembers on disk what it made.
#pragma once

#include <cstdint>
#include <optional>
#include <ptxact/executor/assembly.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::executor::assembler {

struct Assembled {
  /// Empty if there is an `obstacle`.
  CodeHashes code;
  /// Of the first kernel; 0 if there is none.
  std::uint32_t registers = 0;
  /// That ptxas is missing, or its complaint.
  std::string obstacle;
};

/// Any number of threads and processes may call it at once.
Assembled assemble(Release release, std::vector<std::string> arguments, std::string_view ptx,
                   const PtxasSettings& settings);

}  // namespace ptxact::executor::assembler
