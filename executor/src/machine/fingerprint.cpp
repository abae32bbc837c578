#include "fingerprint.hpp"

#include <algorithm>
#include <ranges>
#include <string>

#include "block.hpp"

namespace ptxact::executor {
namespace {

/// The steps that a thread may pass on its way from `at` back to it: loops that overlap count as one.
std::span<const Step> loop_around(std::span<const Step> steps, std::uint32_t at) {
  std::size_t first = steps.size();
  std::size_t end = first;
  for (std::size_t after = end; after > std::min<std::size_t>(at, first); --after) {
    if (after == first) {
      end = after;
      first = after - 1;
    }
    for (const std::size_t target : steps[after - 1].targets) first = std::min(first, target);
  }
  return steps.subspan(first, end - first);
}

/// Leaves out what the loop only computes with, such as a count of its rounds that it never tests.
std::vector<bool> slots_that_steer(const Routine& kernel, std::uint32_t at) {
  std::vector<bool> steers(kernel.slots.size());
  const std::span<const Step> loop = loop_around(kernel.steps, at);
  for (bool grew = true; std::exchange(grew, false);) {
    const auto add = [&](Slot slot) {
      grew |= !steers[slot];
      steers[slot] = true;
    };
    for (const Step& step : loop | std::views::reverse) {
      const auto is_needed = [&](Slot slot) -> bool { return steers[slot]; };
      if (step.role == Role::compute && std::ranges::none_of(step.writes, is_needed)) continue;
      if (step.guard != no_slot) add(step.guard);
      std::ranges::for_each(step.reads, add);
    }
  }
  return steers;
}

void append(std::string& state, std::uint64_t value) { state.append(reinterpret_cast<char*>(&value), sizeof value); }

void append_frame(std::string& state, const Frame& frame, std::uint32_t step, const ThreadSet& threads) {
  const Routine& routine = *frame.routine;
  append(state, routine.index);
  append(state, step);
  threads.for_each([&](int thread) { append(state, frame.stack_end(thread)); });
  const std::vector<bool> steers =
      frame.caller == nullptr ? slots_that_steer(routine, step) : std::vector(routine.slots.size(), true);
  for (Slot slot = 0; slot < steers.size(); ++slot) {
    const bool is_live = routine.live.empty() || ((routine.live_at(step)[slot / 64] >> (slot % 64)) & 1) != 0;
    if (steers[slot] && is_live) threads.for_each([&](int thread) { append(state, frame.values[slot].at(thread)); });
  }
  if (frame.caller != nullptr) append_frame(state, *frame.caller, frame.resume, threads);
}

}  // namespace

std::size_t fingerprint_of(const Cluster& cluster) {
  std::size_t sum = 0;
  std::string state;
  for (const auto& block : cluster.blocks) {
    // The groups are in no order.
    for (const Scheduler::Group& group : block->scheduler.groups()) {
      state.clear();
      append(state, cluster.index);
      append(state, block->rank);
      append(state, block->clock_readings);
      group.threads.for_each([&](int thread) {
        append(state, thread);
        const std::span<const std::byte> local = block->spaces.local_in_use(thread);
        state.append(reinterpret_cast<const char*>(local.data()), local.size());
      });
      for (const auto& [column, formula] : block->passed) {
        if (formula) {
          append(state, formula->base);
          append(state, formula->stride);
        } else if (column.data() != nullptr) {
          state.append(reinterpret_cast<const char*>(column.data()), sizeof(std::uint64_t) * block->grid.threads);
        }
      }
      append_frame(state, *group.frame, group.step, group.threads);
      sum += std::hash<std::string>()(state);
    }
  }
  return sum;
}

}  // namespace ptxact::executor
