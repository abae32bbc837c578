#pragma once

#include "session.hpp"

namespace ptxact::debugger {

/// Obeys the commands on standard input until it ends, and gives the exit status.
int run_console(Session& session);

}  // namespace ptxact::debugger
