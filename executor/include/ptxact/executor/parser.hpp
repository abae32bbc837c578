// Reads PTX text.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ptxact/executor/module.hpp"

namespace ptxact::executor {

/// Past any of these, `parse` refuses a module at once.
namespace limits {
inline constexpr std::size_t module_bytes = std::size_t{1} << 30;
/// Of scopes, of brackets in an operand or initialiser, and of operators in an expression.
inline constexpr int nesting = 200;
/// Those that one function mentions; it may declare more.
inline constexpr std::size_t registers = std::size_t{1} << 22;
inline constexpr std::uint64_t variable_bytes = std::uint64_t{1} << 40;
/// The bytes that all of a module's initialisers spell out.
inline constexpr std::size_t initialised_bytes = std::size_t{1} << 30;
/// Variables other than registers that a module declares as `name<count>`.
inline constexpr std::size_t numbered_variables = std::size_t{1} << 16;
/// A larger module is not refused, but each of its functions is parsed and checked only when a kernel needs it.
inline constexpr std::size_t checked_at_load_bytes = std::size_t{1} << 19;
}  // namespace limits

/// Malformed PTX. `what()` starts with `line 3, column 14: `.
class ParseError : public std::runtime_error {
 public:
  ParseError(Position where, const std::string& message);

  Position position;
};

/// The text ends at its first NUL, if it has one. The module does not refer to the text.
Module parse(std::string_view text);

}  // namespace ptxact::executor
