// Running other programs, with no shell between.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ptxact::cli {

using Words = std::vector<std::string>;

/// Where the libraries are that ptxact puts in front of CUDA's. Throws `InputError` if the loader could not use it.
std::filesystem::path stand_in_folder();

/// Searches `PATH`, unless the name has a slash.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Returns in a new process, the keeper, which alone may call what follows. This one passes signals on to it and ends
/// as it does. If this one is killed, the keeper kills every process that it has started, and their children.
void continue_as_keeper();

/// A signal ended a command that had to be run first.
struct Stopped {
  int status;
};

/// Gives standard output, or nothing if the command fails. Throws `Stopped`.
std::optional<std::string> output_of(const Words& command);

/// Passes signals on, and gives the status of `waitpid`.
int run_and_wait(const Words& command);

/// Waits for the processes that commands left behind, but for daemons, and for as long as `are_needed`. Gives 0, or the
/// status of a process that ended by the signal that cut the wait short.
int wait_for_stragglers(const std::function<bool()>& are_needed);

/// Ends this process as the one with that status of `waitpid` ended.
[[noreturn]] void end_like(int status);

}  // namespace ptxact::cli
