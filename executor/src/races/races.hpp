// The search for races. `order` says what synchronisation has ordered, and the files here keep the accesses.
#pragma once

#include "machine/block.hpp"

namespace ptxact::executor {

std::unique_ptr<Watcher> watch_races(Cluster& cluster);

}  // namespace ptxact::executor
