// Several `mma` instructions as one step.
#pragma once

#include "machine/code.hpp"

namespace ptxact::executor::tensor {

/// Where consecutive `mma` steps multiply each of some A fragments by each of some B fragments, makes them one product.
void join_products(Routine& routine, Chip chip);

}  // namespace ptxact::executor::tensor
