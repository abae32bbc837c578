// What is done to a routine's steps once they are made. No pass changes a result.
#pragma once

#include <cstdint>
#include <vector>

#include "image.hpp"
#include "machine/code.hpp"

namespace ptxact::executor {

/// Steps that threads enter only at the first and leave only at the last.
struct StepRange {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
  std::vector<std::uint32_t> successors;
  std::vector<std::uint32_t> predecessors;
};

std::vector<StepRange> basic_blocks(const std::vector<Step>& steps);

/// An unguarded jump.
Step jump_to(std::uint32_t target);

/// Orders the steps as the scheduler needs: a join after all its branches, and a loop's exits after its body.
void lay_out(Routine& routine);

/// For each slot, whether some path from the routine's start reads it before a step has written it in every thread.
std::vector<bool> read_before_written(const Routine& routine);

/// For each slot, whether it is a constant, or one unguarded step writes it and comes before every read on every path.
std::vector<bool> settled_slots(const Routine& routine);

/// A jump to a step that goes then leads to the next that stays.
void remove_steps(std::vector<Step>& steps, const std::vector<bool>& going);

/// Lets steps read a constant, or an earlier value, in place of one that is known to equal it.
void forward_values(Routine& routine);

/// Lets one step do the multiply and the add that make an address.
void pair_address_steps(Routine& routine, KernelCode& code);

/// Moves the steps whose results are the same in every block to the kernel's prologue.
void hoist_invariant_steps(Routine& kernel, Chip chip);

/// Removes arithmetic and moves whose results nothing reads.
void drop_unused_steps(Routine& routine);

/// Makes the routine's first step clear the registers that may be read before they are written. If `shares`, values
/// that are never live together get one slot, so that a kernel's registers stay in the cache.
void allocate_slots(Routine& routine, bool shares, bool records_tenancies);

}  // namespace ptxact::executor
