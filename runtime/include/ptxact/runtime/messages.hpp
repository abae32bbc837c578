// What ptxact tells the person who runs a program.
#pragma once

#include <string>
#include <string_view>

namespace ptxact::runtime {

/// The text with each mangled name as its source spells it, less its parameters and its deepest template arguments.
/// PTX that is quoted in backticks stays as it is.
std::string readable(std::string_view text);

/// Writes a readable line to standard error.
void say(std::string_view message);

}  // namespace ptxact::runtime
