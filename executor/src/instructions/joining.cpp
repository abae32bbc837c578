// A thread that reads several neighbouring words touches one cache line, but a step for each word would come back to it
// only after every other thread's. So the first load takes the later ones with it. Only arithmetic may
// lie between, and none that touches their registers. If a check fails, they are made one by one.
#include <algorithm>
#include <bit>

#include "instructions.hpp"
#include "lowering/passes.hpp"
#include "machine/lane_loops.hpp"

namespace ptxact::executor {
namespace {

constexpr std::size_t most_parts = 8;
/// A longer search would keep too many registers live.
constexpr std::size_t most_steps_ahead = 32;

bool is_plain_load(const Step& step) { return step.role == Role::load && step.movement.size != 0 && !step.polls; }

bool may_be_joined(const Step& step) {
  const Space space = step.movement.space;
  return is_plain_load(step) && step.guard == no_slot && step.writes.size() == 1 &&
         (space == Space::global || space == Space::generic);
}

/// The indices of the loads that go on where this one ends, and its own.
std::vector<std::size_t> parts_from(std::span<const Step> steps, std::size_t first) {
  const Step& head = steps[first];
  std::vector<std::size_t> parts{first};
  std::vector<Slot> touched = head.writes;
  const std::size_t width = head.movement.size;
  const std::size_t end = std::min(steps.size(), first + most_steps_ahead);
  for (std::size_t i = first + 1; i < end && parts.size() < std::min(most_parts, largest_access / width); ++i) {
    const Step& step = steps[i];
    const bool goes_on = may_be_joined(step) && step.reads == head.reads &&
                         step.movement.space == head.movement.space && step.movement.size == width &&
                         step.movement.offset == head.movement.offset + parts.size() * width &&
                         std::ranges::find(touched, step.writes[0]) == touched.end();
    if (goes_on) parts.push_back(i);
    if ((!goes_on && step.role != Role::compute) || std::ranges::count(step.writes, head.reads[0]) != 0) break;
    touched.push_back(step.guard);
    touched.insert(touched.end(), step.reads.begin(), step.reads.end());
    touched.insert(touched.end(), step.writes.begin(), step.writes.end());
  }
  parts.resize(std::bit_floor(parts.size()));
  return parts;
}

}  // namespace

void join_loads(Routine& routine) {
  std::vector<Step>& steps = routine.steps;
  std::vector<bool> joined(steps.size());
  for (const StepRange& range : basic_blocks(steps)) {
    for (std::size_t i = range.first; i < range.end; ++i) {
      if (joined[i] || !may_be_joined(steps[i])) continue;
      const std::vector<std::size_t> indices = parts_from(std::span(steps).first(range.end), i);
      if (indices.size() == 1) continue;
      std::vector<Step> parts;
      for (const std::size_t index : indices) {
        parts.push_back(steps[index]);
        joined[index] = index != i;
      }
      steps[i] = joined_load(std::move(parts));
    }
  }
  remove_steps(steps, joined);
}

}  // namespace ptxact::executor
