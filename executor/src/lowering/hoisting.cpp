// Many of a kernel's values depend only on its parameters, the launch's shape and the thread's place in its block. One
// that a single unguarded step writes, before every read on every path, is then the same wherever and whenever a thread
// reads it. So its step can run once, before a worker's first block, into a slot that nothing else writes. Such a step
// cannot fault, and the others keep their order.
#include <algorithm>

#include "builder.hpp"
#include "passes.hpp"

namespace ptxact::executor {
namespace {

/// A launch of one block pays for the steps of every path. A value that differs by thread also takes room in the cache.
constexpr std::size_t most_steps = 1024;
constexpr std::size_t most_that_vary = 128;

/// Whether the step loads from a fixed place that is surely among the parameters.
bool reads_parameter(const Step& step, const Routine& kernel, std::uint64_t start, std::uint64_t bytes) {
  const Movement& movement = step.movement;
  if (step.role != Role::load || movement.space != Space::parameter || movement.is_strong) return false;
  const SlotInfo& base = kernel.slots[step.reads[0]];
  const std::uint64_t address = base.constant + movement.offset;
  return base.kind == SlotInfo::Kind::constant && address % movement.alignment == 0 &&
         Range{start, bytes}.holds(address, movement.size);
}

}  // namespace

void hoist_invariant_steps(Routine& kernel, Chip chip) {
  const std::vector<KernelParameter> parameters = lay_out_parameters(*kernel.function, chip);
  const std::uint64_t bytes = parameters.empty() ? 0 : parameters.back().offset + parameters.back().size;
  const std::vector<bool> settled = settled_slots(kernel);
  std::vector<bool> varies(kernel.slots.size());
  std::size_t varying = 0;
  std::vector<bool> hoisted(kernel.steps.size());
  for (std::size_t i = 0; i < kernel.steps.size() && kernel.prologue.size() < most_steps; ++i) {
    Step& step = kernel.steps[i];
    const bool is_pure = step.invariant != Invariant::no ||
                         reads_parameter(step, kernel, parameter_start_on(chip), bytes) ||
                         (step.role == Role::compute && (step.form != nullptr || step.move != Move::none));
    if (!is_pure || !std::ranges::all_of(step.reads, [&](Slot slot) { return kernel.slots[slot].is_fixed(); }) ||
        !std::ranges::all_of(step.writes, [&](Slot slot) { return settled[slot] && !kernel.slots[slot].is_kept; }))
      continue;
    const bool may_vary = step.invariant == Invariant::by_thread ||
                          std::ranges::any_of(step.reads, [&](Slot slot) -> bool { return varies[slot]; });
    if (may_vary && ++varying > most_that_vary) continue;
    for (const Slot slot : step.writes) {
      kernel.slots[slot].kind = SlotInfo::Kind::invariant;
      varies[slot] = may_vary;
    }
    hoisted[i] = true;
    kernel.prologue.push_back(std::move(step));
  }
  remove_steps(kernel.steps, hoisted);
}

}  // namespace ptxact::executor
