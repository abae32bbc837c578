#pragma once

#include <memory>

#include "machine/block.hpp"

namespace ptxact::executor {

/// The trace of `every_thread`.
std::unique_ptr<Watcher> log_commits(const Cluster& cluster);

}  // namespace ptxact::executor
