#pragma once

#include "session.hpp"

namespace ptxact::debugger {

/// Speaks the Debug Adapter Protocol on standard input and output until the editor has gone, and gives the exit status.
int run_adapter(Session& session);

}  // namespace ptxact::debugger
