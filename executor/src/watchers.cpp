#include "watchers.hpp"

#include <ptxact/executor/every_thread.hpp>

#include "profile/profiler.hpp"
#include "races/races.hpp"
#include "tools/commit_log.hpp"
#include "tools/observing.hpp"
#include "tools/tools.hpp"

namespace ptxact::executor {
namespace {

bool has_products(const KernelCode& code) {
  return std::ranges::any_of(code.routines, [](const Routine& routine) {
    return std::ranges::any_of(routine.steps, [](const Step& step) {
      return step.role == Role::other && step.instruction != nullptr &&
             step.instruction->decoded->queue == Queue::products;
    });
  });
}

}  // namespace

std::vector<std::unique_ptr<Watcher>> watchers_for(Cluster& cluster) {
  const Launch& launch = cluster.grid.launch;
  std::vector<std::unique_ptr<Watcher>> watchers;
  if (launch.profile) watchers.push_back(watch_for_profile(cluster));
  if (launch.traced_thread && launch.trace)
    watchers.push_back(launch.traced_thread->block == every_thread.block ? log_commits(cluster)
                                                                         : trace_thread(cluster.grid));
  if (launch.stop_at_nan) watchers.push_back(watch_for_nan());
  if (launch.findings) {
    watchers.push_back(watch_races(cluster));
    watchers.push_back(watch_undefined_values(cluster));
    watchers.push_back(watch_for_overruns(cluster.grid));
    if (auto wraps = watch_for_wrapped_indices(cluster.grid)) watchers.push_back(std::move(wraps));
    if (launch.footprint != nullptr) watchers.push_back(take_footprint(cluster.grid));
    watchers.push_back(watch_convergence(cluster));
    if (has_products(cluster.grid.code)) watchers.push_back(watch_accumulators());
  }
  if (launch.observer != nullptr) watchers.push_back(watch_for_observer(cluster));
  return watchers;
}

}  // namespace ptxact::executor
