// Literals and constant expressions, by the ISA's rules for their types.
#pragma once

#include <cstdint>
#include <string_view>

#include "lexer.hpp"

namespace ptxact::executor::parser {

/// An operand of kind `integer`, `f32` or `f64`.
Operand read_constant(Lexer& lexer);

/// An expression whose value is an integer.
std::uint64_t read_integer(Lexer& lexer);

/// One integer literal, where an operator that follows belongs to something else: the 8 of `%r<8>`.
std::uint32_t read_count(Lexer& lexer);

/// `+ 8`, `+-8` or `- 8` after a name, or else 0.
std::uint64_t read_offset(Lexer& lexer);

}  // namespace ptxact::executor::parser
