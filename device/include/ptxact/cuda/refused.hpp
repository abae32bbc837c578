// An intrinsic whose bits we cannot give. Using it is a compile error that says so.
#pragma once

// NOLINTBEGIN(*-reserved-identifier): as in CUDA.

__attribute__((
    unavailable("ptxact cannot give the GPU's bits for this: it depends on how warps are scheduled. "
                "Use __ballot_sync"))) unsigned
__activemask();

// NOLINTEND(*-reserved-identifier)
