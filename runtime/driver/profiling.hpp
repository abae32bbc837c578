#pragma once

#include "state.hpp"

namespace ptxact::runtime {

/// Where a launch adds up its counts: one place for each kernel and size of block. Null unless `--profile` was given.
std::shared_ptr<executor::Profile> profile_for(const std::shared_ptr<Function>& function,
                                               const executor::Launch& launch);

}  // namespace ptxact::runtime
