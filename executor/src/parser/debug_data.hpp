// Reads what a module says for debuggers, which the rest of the parser passes over.
#pragma once

#include <ptxact/executor/debugging.hpp>
#include <string_view>

namespace ptxact::executor {

/// Throws `ParseError`.
DebugData read_debug_data(std::string_view text);

}  // namespace ptxact::executor
