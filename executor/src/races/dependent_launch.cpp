#include "dependent_launch.hpp"

#include <fmt/core.h>

#include <ptxact/executor/footprint.hpp>

namespace ptxact::executor {
namespace {

Touch touch_of(const RaceFacts& facts, Access access) {
  if (access == Access::read) return facts.is_strong() ? Touch::strong_read : Touch::read;
  return facts.is_strong() ? Touch::strong_write : Touch::write;
}

}  // namespace

DependentLaunch::DependentLaunch(SearchContext& context, const HappensBefore& ordering)
    : context_(context), ordering_(ordering), late_(context.cluster.grid.cluster_blocks) {}

void DependentLaunch::start() {
  waits_.clear();
  std::ranges::fill(late_, ThreadSet{});
}

void DependentLaunch::wait(const Block& block) {
  const ThreadSet fresh = block.active().set - late_[block.rank];
  late_[block.rank] |= fresh;
  for (int warp = 0; warp < max_warps; ++warp) {
    if (fresh.warps[warp] != 0)
      waits_.emplace_back(Lanes{cluster_thread(block, 0) / warp_size + warp, fresh.warps[warp]}, ordering_.now());
  }
}

bool DependentLaunch::comes_after_wait(Agent thread) {
  context_.catch_up();
  for (const auto& [lanes, time] : waits_) {
    for (const int lane : WarpLanes{lanes.members}) {
      if (ordering_.precedes(lanes.thread(lane), time, thread)) return true;
    }
  }
  // The waits of other clusters are not kept.
  return context_.kernel.waits_for_grid && ordering_.knows_other_clusters(thread);
}

bool DependentLaunch::may_conflict(const Block& block, std::uint64_t address, std::size_t size, Access access) {
  return (block.active().set - late_[block.rank]).any() &&
         block.grid.launch.unawaited->conflict_with(address, size, touch_of(context_.sites.of(block), access));
}

void DependentLaunch::check(const Block& block, int thread, std::uint64_t address, std::size_t size, Access access) {
  if (late_[block.rank].has(thread)) return;
  const RaceFacts& facts = context_.sites.of(block);
  const Footprint& before = *block.grid.launch.unawaited;
  const std::optional<Footprint::Touched> touched = before.conflict_with(address, size, touch_of(facts, access));
  if (!touched) return;
  if (comes_after_wait(static_cast<Agent>(cluster_thread(block, thread)))) return late_[block.rank].add(thread);
  if (!context_.reported.is_new({}, facts.site)) return;
  const std::string doer = touched->place.empty() ? before.name : fmt::format("{} at {}", before.name, touched->place);
  report(fmt::format("a missing griddepcontrol.wait: a race with the launch before at global address {:#x}",
                     touched->address),
         {{is_write(touched->touch) ? "written" : "read", block, thread, {}, doer},
          {access == Access::read ? "read" : "written", block, thread, facts.site}});
}

}  // namespace ptxact::executor
