// A flag that is read only to decide one branch. The thread would have done the same had it come sooner, and read any
// earlier value that leads the same way. So it may count only on what the earliest of those has released, and not on
// what later writers happened to add while it was slow. Had it come later, it would have missed the values that only
// make it read again, so it may count on nothing from those.
#pragma once

#include "machine/block.hpp"

namespace ptxact::executor {

class FlagBranch {
 public:
  /// Nothing unless a branch follows the read, and nothing else depends on its result.
  static std::optional<FlagBranch> after(const Routine& routine, const Step& read);

  /// The branch's predicate, if the thread, which is at the read, gets this value.
  bool outcome(const Block& block, int thread, std::uint64_t value) const;
  /// Whether that, and what an atomic does, depend on nothing of the thread's but the value.
  bool is_alike_in_all(const Block& block) const;
  /// Whether the thread then does nothing but read the flag again.
  bool repeats(bool outcome) const { return repeats_[outcome ? 1 : 0]; }

 private:
  static constexpr std::size_t most_steps = 16;

  FlagBranch(const Routine& routine, const Step& read, const Step& branch);

  const Step* read_;
  const Step* branch_;
  std::array<bool, 2> repeats_{};
};

}  // namespace ptxact::executor
