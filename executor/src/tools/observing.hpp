#pragma once

#include <memory>

#include "machine/block.hpp"

namespace ptxact::executor {

/// Serves `Launch::observer`.
std::unique_ptr<Watcher> watch_for_observer(Cluster& cluster);

}  // namespace ptxact::executor
