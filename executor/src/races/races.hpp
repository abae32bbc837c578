// The search for races. `order` says what synchronisation has ordered, and the files here keep the accesses.
#pragma once

#include "machine/block.hpp"

namespace ptxact::executor {

std::unique_ptr<Watcher> watch_races(Cluster& cluster);

/// Whether the watchers can do without seeing memory between one thread's atomic and the next's, in the current step.
/// The checks can if nothing uses its result, and no flag of the kernel orders anything.
bool checks_atomics_together(const Block& block);

}  // namespace ptxact::executor
