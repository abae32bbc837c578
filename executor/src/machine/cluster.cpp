#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "block.hpp"

namespace ptxact::executor {

Cluster::Cluster(const Grid& launched, MakeWatchers watchers_for)
    : grid(launched), shared(grid.shared_stride * grid.cluster_blocks) {
  watchers = watchers_for(*this);
  for (std::uint32_t rank = 0; rank < grid.cluster_blocks; ++rank)
    blocks.push_back(std::make_unique<Block>(*this, rank));
}

void Cluster::start(std::uint64_t index_in_grid) {
  index = index_in_grid;
  const auto [x, y, z] = point_in(grid.clusters, index);
  position = {x, y, z};
  const Dim3 size = grid.cluster;
  for (const auto& block : blocks) {
    const Dim3 inner = point_in(size, block->rank);
    block->index = {x * size.x + inner.x, y * size.y + inner.y, z * size.z + inner.z};
    block->start();
  }
  for (const auto& watcher : watchers) watcher->start();
}

Cluster::Turn Cluster::run_turn() {
  polled_global = false;
  awaited = {};
  bool spins = false;
  bool works = false;
  bool wrote = false;
  for (const auto& block : blocks) {
    block->run_turn();
    spins |= block->scheduler.has_parked();
    works |= block->scheduler.was_cut_short();
    wrote |= block->scheduler.wrote_in_turn();
  }
  if (std::ranges::all_of(blocks, [](const auto& block) { return block->scheduler.finished(); }))
    return {.finished = true};
  if (std::ranges::none_of(blocks, [](const auto& block) { return block->scheduler.can_run(); })) {
    report_deadlock("every thread waits for another");
  }
  return {.awaits_others = spins && !works && polled_global, .idle = spins && !works && !wrote};
}

void Cluster::try_barrier() {
  const auto has_arrived = [](const auto& block) {
    return !(block->scheduler.live() - block->at_cluster_barrier).any();
  };
  if (!std::ranges::all_of(blocks, has_arrived)) return;
  for (const auto& watcher : watchers) watcher->completed({Rendezvous::Kind::cluster});
  for (const auto& block : blocks) {
    block->at_cluster_barrier = {};
    const ThreadSet waiting = std::exchange(block->awaiting_cluster, {});
    for (int warp = 0; warp < max_warps; ++warp) block->scheduler.release(warp, waiting.warps[warp]);
  }
}

void Cluster::report_deadlock(const std::string& cause) const {
  constexpr int most_lines = 8;
  std::string message = fmt::format("deadlock: {}\n  in kernel {}", cause, grid.kernel.name);
  int lines = 0;
  for (const auto& block : blocks) {
    for (const Scheduler::Group& group : block->scheduler.groups()) {
      const Routine& routine = *group.frame->routine;
      const Instruction* instruction = routine.steps[group.step].instruction;
      if (instruction == nullptr || ++lines > most_lines) continue;
      const int others = group.threads.count() - 1;
      message += fmt::format("\n  {}{} at {}", block->describe(group.threads.lowest()),
                             others == 0 ? "" : fmt::format(" and {} more", others), routine.describe(*instruction));
    }
  }
  throw Fault(FaultKind::deadlock, message);
}

}  // namespace ptxact::executor
