// A step that computes cannot fault, touch memory or wait, so nothing shows whether it ran but its results. The other
// steps keep their order, so threads part and meet between the same ones as before.
#include <algorithm>

#include "passes.hpp"

namespace ptxact::executor {

void drop_unused_steps(Routine& routine) {
  std::vector<Step>& steps = routine.steps;
  std::vector<int> readers(routine.slots.size());
  const auto count_reads = [&](const Step& step, int change) {
    if (step.guard != no_slot) readers[step.guard] += change;
    for (const Slot slot : step.reads) readers[slot] += change;
  };
  for (const Step& step : steps) count_reads(step, 1);

  std::vector<bool> unused(steps.size());
  for (std::size_t i = steps.size(); i-- > 0;) {
    unused[i] = steps[i].role == Role::compute && std::ranges::all_of(steps[i].writes, [&](Slot slot) {
                  return readers[slot] == 0 && !routine.slots[slot].is_kept;
                });
    if (unused[i]) count_reads(steps[i], -1);
  }

  remove_steps(steps, unused);
}

void remove_steps(std::vector<Step>& steps, const std::vector<bool>& going) {
  std::vector<Step> kept;
  kept.reserve(steps.size());
  std::vector<std::uint32_t> moved_to(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    moved_to[i] = static_cast<std::uint32_t>(kept.size());
    if (!going[i]) kept.push_back(std::move(steps[i]));
  }
  for (Step& step : kept) {
    for (std::uint32_t& target : step.targets) target = moved_to[target];
  }
  steps = std::move(kept);
}

}  // namespace ptxact::executor
