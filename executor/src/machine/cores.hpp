// The executor's one use of TBB. It is a file of its own so that ThreadSanitizer, which cannot see how TBB orders its
// own work, can leave it out.
#pragma once

#include <cstddef>

namespace ptxact::executor {

std::size_t core_count();

/// Calls `work(argument)` that many times, at once as far as cores are free.
void run_on_cores(std::size_t count, void (*work)(void*), void* argument);

}  // namespace ptxact::executor
