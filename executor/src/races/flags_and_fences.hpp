// Tells the order of the fences that threads run, and of the strong accesses that may release or acquire.
#pragma once

#include "race_facts.hpp"

namespace ptxact::executor {

struct StrongAccess {
  /// The host's.
  std::uint64_t address = 0;
  std::size_t size = 0;
  /// What it finds there, if that is at most 64 bits.
  std::uint64_t value = 0;
  Access access = Access::read;
};

/// Whether the thread's atomic leaves that value, as those do that poll.
bool leaves_as_it_is(const Block& block, int thread, std::uint64_t old);

/// Whether the fence, or proxy fence, can order anything in this kernel.
bool is_fence_that_matters(const RaceFacts& facts, const KernelFacts& kernel);
/// The block's active threads run it.
void follow_fence(HappensBefore& ordering, const Block& block, const RaceFacts& facts);
/// For an access of the block's current step, whose registers have not changed yet. False if it counts for
/// nothing, since the thread will only make it again.
bool follow_strong_access(HappensBefore& ordering, Flags& flags, const Block& block, int thread, const RaceFacts& facts,
                          const StrongAccess& strong);

}  // namespace ptxact::executor
