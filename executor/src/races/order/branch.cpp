#include "branch.hpp"

#include "machine/compute.hpp"

namespace ptxact::executor {
namespace {

/// Whether some way on from `branch` reads the slot before it writes it.
bool is_used_after(const Routine& routine, const Step& branch, Slot slot) {
  std::vector<bool> seen(routine.steps.size());
  std::vector<std::size_t> left;
  const auto go_on_from = [&](const Step& step) {
    left.insert(left.end(), step.targets.begin(), step.targets.end());
    if (step.control == Control::next || step.guard != no_slot) left.push_back(&step - routine.steps.data() + 1);
  };
  for (go_on_from(branch); !left.empty();) {
    const std::size_t index = left.back();
    left.pop_back();
    if (index >= seen.size() || seen[index]) continue;
    seen[index] = true;
    const Step& step = routine.steps[index];
    if (step.guard == slot || std::ranges::count(step.reads, slot) != 0) return true;
    if (step.guard != no_slot || std::ranges::count(step.writes, slot) == 0) go_on_from(step);
  }
  return false;
}

}  // namespace

FlagBranch::FlagBranch(const Routine& routine, const Step& read, const Step& branch) : read_(&read), branch_(&branch) {
  const auto moves_address = [&](const Step& step) { return std::ranges::count(step.writes, read.reads[0]) != 0; };
  const auto leads_back = [&](std::size_t index) {
    for (std::size_t steps = 0; steps < most_steps && index < routine.steps.size(); ++steps) {
      const Step& step = routine.steps[index];
      if (&step == &read) return true;
      const bool jumps = step.targets.size() == 1 && step.guard == no_slot;
      // Fences and sleeps are the steps that poll, and touch no memory.
      const bool idles = step.role == Role::compute || (step.role == Role::other && step.polls && step.writes.empty());
      if (moves_address(step) || (!jumps && (!idles || step.control != Control::next))) break;
      index = jumps ? step.targets[0] : index + 1;
    }
    return false;
  };
  if (std::any_of(&read, &branch, moves_address)) return;
  repeats_[branch.guard_negated ? 0 : 1] = branch.targets.size() == 1 && leads_back(branch.targets[0]);
  repeats_[branch.guard_negated ? 1 : 0] = leads_back(&branch - routine.steps.data() + 1);
}

std::optional<FlagBranch> FlagBranch::after(const Routine& routine, const Step& read) {
  if (read.writes.size() != 1) return std::nullopt;
  std::set<Slot> derived{read.writes[0]};
  const auto is_derived = [&](Slot slot) { return derived.contains(slot); };
  const Step* const end = routine.steps.data() + routine.steps.size();
  for (const Step* step = &read + 1; step != end && step != &read + most_steps; ++step) {
    const bool reads_derived = std::ranges::any_of(step->reads, is_derived);
    if (step->control != Control::next) {
      const bool is_used = std::ranges::any_of(derived, [&](Slot slot) { return is_used_after(routine, *step, slot); });
      if (reads_derived || !is_derived(step->guard) || is_used) break;
      return FlagBranch(routine, read, *step);
    }
    const bool computes = (step->form != nullptr || step->move == Move::copy) && step->writes.size() == 1;
    if (step->guard != no_slot || (!computes && (reads_derived || !step->writes.empty()))) break;
    if (computes) reads_derived ? void(derived.insert(step->writes[0])) : void(derived.erase(step->writes[0]));
  }
  return std::nullopt;
}

bool FlagBranch::is_alike_in_all(const Block& block) const {
  return std::all_of(read_, branch_, [&](const Step& step) {
    return std::ranges::all_of(std::span(step.reads).subspan(&step == read_ ? 1 : 0), [&](Slot slot) {
      const auto makes_it = [slot](const Step& earlier) { return std::ranges::count(earlier.writes, slot) != 0; };
      return block.registers[slot].uniform() || std::any_of(read_, &step, makes_it);
    });
  });
}

bool FlagBranch::outcome(const Block& block, int thread, std::uint64_t value) const {
  std::array<std::pair<Slot, std::uint64_t>, most_steps> written{{{read_->writes[0], value}}};
  std::size_t count = 1;
  const auto value_of = [&](Slot slot) {
    for (std::size_t i = count; i-- != 0;) {
      if (written[i].first == slot) return written[i].second;
    }
    return block.registers[slot].at(thread);
  };
  for (const Step& step : std::span(read_ + 1, branch_)) {
    if (step.writes.empty()) continue;
    std::array<std::uint64_t, max_sources> sources{};
    std::ranges::transform(step.reads, sources.begin(), value_of);
    written[count++] = {step.writes[0], step.form != nullptr ? evaluate_scalar(*step.form, sources) : sources[0]};
  }
  return value_of(branch_->guard) != 0;
}

}  // namespace ptxact::executor
