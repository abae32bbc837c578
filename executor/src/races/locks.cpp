#include "locks.hpp"

namespace ptxact::executor {

void Locking::start() {
  is_blind_ = kernel_.may_take_locks;
  if (!kernel_.may_take_locks) return;
  has_seen_ = has_taken_ = has_met_ = false;
  held_ = 0;
  trying_.assign(cluster_.grid.cluster_blocks, {});
  tried_.resize(lanes_of(cluster_.grid) * cluster_.grid.cluster_blocks);
}

void Locking::before(const Block& block, const Step& step, const RaceFacts& facts) {
  const bool idles = step.role == Role::other && step.polls && step.writes.empty();
  const bool is_private =
      step.movement.size != 0 && (step.movement.space == Space::local || step.movement.space == Space::parameter);
  if (step.role == Role::compute || step.control == Control::jump || idles || is_private) return;
  // A thread that goes on without the lock knows that another has it.
  if (!facts.observes && (trying_[block.rank] & block.active().set).any()) is_blind_ = false;
  const bool may_meet = step.movement.size == 0 && step.role != Role::atomic && step.control == Control::next;
  has_met_ |= has_taken_ && may_meet;
}

void Locking::note_read(const RaceFacts& facts) { has_seen_ |= has_taken_ && !facts.observes && facts.steers; }

void Locking::follow(Locks& locks, const Flags& flags, const Block& block, int thread, const RaceFacts& facts,
                     const StrongAccess& strong) {
  const auto [address, size, value, access] = strong;
  has_seen_ |= size > sizeof value;
  if (access == Access::read || size > sizeof value ||
      (access == Access::update && leaves_as_it_is(block, thread, value))) {
    if (facts.observes) note_attempt(block, thread, address);
    return;
  }
  note_address(block, thread, address);
  const bool takes = facts.observes && facts.swaps;
  auto found = locks.find(address);
  if (takes && found == locks.end()) found = locks.emplace(address, Lock{value, {}, flags.contains(address)}).first;
  has_seen_ |= facts.observes && !takes;
  if (found == locks.end()) return;
  Lock& lock = found->second;
  lock.is_flag |= takes ? lock.holder || value != lock.free_value : lock.holder != cluster_.index;
  if (lock.is_flag) {
    has_seen_ = true;
    return;
  }
  lock.holder = takes ? std::optional(cluster_.index) : std::nullopt;
  held_ += takes ? 1 : -1;
  has_taken_ = true;
  trying_[block.rank].warps[thread / warp_size] &= ~(1U << (thread % warp_size));
}

}  // namespace ptxact::executor
