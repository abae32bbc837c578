#pragma once

#include "machine/block.hpp"
#include "plan.hpp"

namespace ptxact::executor {

/// Adds to the launch's `profile`, and must be the cluster's first watcher. The counting steps do most of its work, so
/// the others may take their short cuts past it.
std::unique_ptr<Watcher> watch_for_profile(const Cluster& cluster);

/// Runs one of the plan's counters.
Step::Run counting_step(std::shared_ptr<const KernelPlan> plan, std::uint32_t counter);

}  // namespace ptxact::executor
