// What ptxact has of libcudadevrt, the library for device code that NVIDIA ships as machine code.
#pragma once

#include <ptxact/executor/container.hpp>
#include <vector>

namespace ptxact::runtime {

/// Adds a module that defines the grid's barrier, if one of these calls it as Numba's kernels do.
void add_device_runtime(std::vector<executor::PtxImage>& images);

}  // namespace ptxact::runtime
