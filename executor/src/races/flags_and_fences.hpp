// Tells the order of the fences that threads run, and of the strong accesses that may release or acquire.
#pragma once

#include "race_facts.hpp"

namespace ptxact::executor {

/// Whether the fence, or proxy fence, can order anything in this kernel.
bool is_fence_that_matters(const RaceFacts& facts, const KernelFacts& kernel);
/// The block's active threads run it.
void follow_fence(HappensBefore& ordering, const Block& block, const RaceFacts& facts);
/// For an access of the block's current step that is about to be made.
void follow_strong_access(HappensBefore& ordering, Flags& flags, const Block& block, int thread, const RaceFacts& facts,
                          std::span<std::byte> bytes, Access access);

}  // namespace ptxact::executor
