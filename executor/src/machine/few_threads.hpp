// Loops that a few threads run by themselves: the long tail of a search, or a kernel of one thread.
#pragma once

#include "code.hpp"

namespace ptxact::executor {

/// Lets the jump back of each short loop of arithmetic, plain loads and stores run that loop, when few threads take it.
/// The slots must have been allocated.
void prepare_for_few_threads(Routine& routine);

}  // namespace ptxact::executor
