#pragma once

#include "state.hpp"

namespace ptxact::runtime {

/// How many such blocks one multiprocessor holds at once.
int resident_blocks(const Function& function, std::int64_t threads, std::size_t dynamic_shared_bytes);

}  // namespace ptxact::runtime
