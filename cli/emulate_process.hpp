// Running other programs, with no shell between.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ptxact::cli {

using Words = std::vector<std::string>;

/// Searches `PATH`, unless the name has a slash.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Gives standard output, or nothing if the command fails.
std::optional<std::string> output_of(const Words& command);

/// Passes on the signals that would stop this process, and gives the status of `waitpid`.
int run_and_wait(const Words& command);

/// Replaces this process.
[[noreturn]] void become(const Words& command);

/// Ends this process as the one with that status of `waitpid` ended.
[[noreturn]] void end_like(int status);

}  // namespace ptxact::cli
