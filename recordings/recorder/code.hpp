// The code that the program has loaded. All of this needs `recorder_lock`.
#pragma once

#include <memory>
#include <set>

#include "driver.hpp"

namespace ptxact::recordings {

struct LoadedCode {
  CodeOf<std::string_view> bytes;
  /// What `bytes` views, where the program may free its own.
  std::vector<std::shared_ptr<const std::string>> copies;
  /// Once it is in the recording.
  std::optional<CodeOf<Hash>> stored;
  /// The names of its variables, and perhaps others.
  std::set<std::string> variables;
};

struct LoadedKernel {
  std::string name;
  /// In the current context, also where the program's handle is a `CUkernel`.
  Function* function = nullptr;
  Module* module = nullptr;
  /// Null if it was not loaded by a documented call.
  std::shared_ptr<LoadedCode> code;
};

/// Throws `DriverError`.
LoadedKernel kernel_of(Function* handle);

/// The bytes of each argument, from either of the ways in which a launch gives them.
std::vector<std::string> arguments_of(Function* function, void** each, void** extra);

/// If the code is a cubin of Triton's cache, sets its source to the PTX that lies beside it there.
void find_source(LoadedCode& code, const std::string& kernel);

/// Adds those that the code's PTX for this chip uses.
void find_variables(LoadedCode& code, Chip chip);

}  // namespace ptxact::recordings
