#pragma once

#include <ptxact/executor/program.hpp>

namespace ptxact::runtime {

/// Under `ptxact debug`, the debugger's part in this process, which the first call loads. Otherwise null.
executor::Debugger* attached_debugger();

}  // namespace ptxact::runtime
