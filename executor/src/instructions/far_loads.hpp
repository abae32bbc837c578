// Loads by threads whose addresses are whole KiB apart, as when each thread reads its own row of a matrix.
#pragma once

#include "machine/code.hpp"

namespace ptxact::executor {

/// What the step of an `ld` does.
void load(Block& block, const Step& step);

/// Lets such a load fetch the values after its own too, for the loads that follow it.
void read_ahead_for_far_loads(Routine& routine);

}  // namespace ptxact::executor
