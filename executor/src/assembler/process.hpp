// Runs a program from inside a library, whose host may reap children or ignore them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::executor::assembler {

/// Where the program finds `input`, and may write a file. Both are in memory, so no code of the user's is left on disk.
inline constexpr const char* input_path = "/proc/self/fd/0";
inline constexpr const char* output_path = "/proc/self/fd/3";

struct Outputs {
  std::string file;
  /// Its standard output and error.
  std::string log;
};

/// The program gets an empty environment. Nothing if it could not be started.
std::optional<Outputs> run_program(const std::vector<std::string>& command, std::string_view input = {});

}  // namespace ptxact::executor::assembler
