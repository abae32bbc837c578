#pragma once

#include <functional>
#include <ptxact/gpu/gpu.hpp>

namespace ptxact::gpu {

/// Opens those of the GPUs for which `open` does not throw `GpuError`. If it does for all, throws their reasons.
Discovery open_usable(const std::vector<int>& indices, const std::function<std::shared_ptr<Gpu>(int)>& open);

}  // namespace ptxact::gpu
