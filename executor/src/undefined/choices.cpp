#include "choices.hpp"

#include <algorithm>

namespace ptxact::executor {

/// A join comes after all its branches, so it is the first step that no other path is still to pass.
Choices::Arms Choices::arms_of(const Routine& routine, const Step& step) {
  constexpr int longest = 512;
  Arms arms;
  std::set<std::size_t> ahead{static_cast<std::size_t>(&step - routine.steps.data())};
  for (int count = 0; count == 0 || ahead.size() > 1; ++count) {
    const std::size_t index = ahead.extract(ahead.begin()).value();
    const Step& next = routine.steps[index];
    const bool computes = next.role == Role::compute || (next.role == Role::load && !next.polls);
    const bool jumps_on = next.control == Control::jump && next.targets.size() == 1 && next.targets[0] > index;
    if (count == longest || !(computes || jumps_on)) return {};
    if (jumps_on) ahead.insert(next.targets[0]);
    if (computes || next.guard != no_slot) ahead.insert(index + 1);
    std::ranges::copy(next.writes, std::back_inserter(arms.writes));
  }
  arms.join = &routine.steps[*ahead.begin()];
  return arms;
}

bool Choices::open(const Block& block, const Step& step, const Taint* taints) {
  const Frame& frame = block.scheduler.frame();
  const auto [known, is_new] = arms_.try_emplace(&step);
  if (is_new) known->second = arms_of(*frame.routine, step);
  if (known->second.join == nullptr) return false;
  Open choice{&frame, &known->second, {}, 0};
  block.scheduler.running().for_each([&](int thread) {
    if (taints[thread] != 0) choice.threads.add(thread);
    choice.taint = std::max(choice.taint, computed(taints[thread]));
  });
  if (choice.taint != 0) open_.push_back(choice);
  return true;
}

void Choices::join(const Block& block, const Step& step, RegisterTaints& registers) {
  for (Open& choice : open_) {
    if (choice.arms->join != &step || choice.frame != &block.scheduler.frame()) continue;
    const ThreadSet rest = choice.threads - block.scheduler.running().set;
    registers.spoil(block, choice.arms->writes, choice.threads - rest, choice.taint);
    choice.threads = rest;
  }
  std::erase_if(open_, [](const Open& choice) { return !choice.threads.any(); });
}

}  // namespace ptxact::executor
