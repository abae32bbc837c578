// C++ names, and the paths of source files.
#pragma once

#include <string>
#include <string_view>

namespace ptxact::debugger {

/// The whole name, or the symbol itself if it is not mangled.
std::string demangled(const std::string& symbol);
/// A function's name as a call stack shows it: short, and without its parameters.
std::string short_name(const std::string& symbol);

/// Whether what the user wrote names the function. It may leave out outer scopes, template arguments and parameters.
bool names_function(std::string_view written, const std::string& symbol);
/// Likewise for a variable or a type, whose name is not mangled.
bool names_entity(std::string_view written, std::string_view name);
/// Whether what the user wrote is the path, or some of its last parts.
bool names_file(const std::string& written, const std::string& path);

/// A file of CUDA's intrinsics, C++'s library or Triton's language, which `step` does not enter. Thrust's are not.
bool is_toolkit_header(const std::string& path);

}  // namespace ptxact::debugger
