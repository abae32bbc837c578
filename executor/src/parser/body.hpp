// The statements of a function.
#pragma once

#include <vector>

#include "declarations.hpp"

namespace ptxact::executor::parser {

/// Reads from the opening brace to the closing one. `parameters` has the function's results first.
void read_body(Context& context, std::vector<Declaration> parameters, Function& function);

/// Reads a function from `.entry` or `.func` on.
void read_function(Context& context, Linkage linkage);

/// Reads all of the text into `context.module`.
void read_module(Context& context);

/// The text up to its first NUL. Fails past the limit of size.
std::string_view module_text(std::string_view text);

}  // namespace ptxact::executor::parser
