#pragma once

#include "machine/block.hpp"

namespace ptxact::executor {

/// The tools that the launch asks for.
std::vector<std::unique_ptr<Watcher>> watchers_for(Cluster& cluster);

}  // namespace ptxact::executor
