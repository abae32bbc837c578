// Decides where one launch stops, and serves the front end while it has.
#pragma once

#include "agent.hpp"

namespace ptxact::debugger {

/// Under the agent's mutex. The result takes that itself.
std::unique_ptr<executor::LaunchDebugger> follow(Agent& agent, const executor::DebuggedKernel& kernel,
                                                 const executor::Launch& launch);

}  // namespace ptxact::debugger
