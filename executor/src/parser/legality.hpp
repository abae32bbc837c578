// What ptxas refuses in PTX that is well formed, so that a module fails to load here as it would on a GPU.
#pragma once

#include "ptxact/executor/module.hpp"

namespace ptxact::executor {

/// Throws a `ParseError` if the module's version of PTX does not have its target.
void check_header(const Module& module);

/// Throws a `ParseError` at the first instruction that does not exist, that the module's target or version lacks, or
/// whose operands cannot be right; and for a kernel with too many bytes of parameters.
void check_function(const Function& function, const Module& module);

}  // namespace ptxact::executor
