#include <cstdlib>
#include <string>
#include <string_view>

#include "cuda_calls.hpp"
#include "cuda_gpu.hpp"
#include "driver_gpu.hpp"

namespace ptxact::gpu {
namespace {

Target loaded_target() {
  const DeviceMemory memory = allocate_device(sizeof(Target));
  check(cudaMemset(memory.get(), 0, sizeof(Target)), "clearing the probe's result");
  launch_threads(target_kernel(), 1, nullptr, memory.get());
  Target target;
  check(cudaMemcpy(&target, memory.get(), sizeof(target), cudaMemcpyDeviceToHost), "running a kernel");
  if (target.sm == 0) check(cudaErrorLaunchFailure, "running a kernel");
  return target;
}

std::shared_ptr<Gpu> open_with_own_code(GpuInfo info) {
  try {
    check(cudaSetDevice(info.index), "selecting the GPU");
    info.code = loaded_target();
  } catch (const GpuError&) {
    static_cast<void>(cudaGetLastError());  // It is reported here, and is not the next GPU's.
    throw;
  }
  // Machine code runs only within its own major generation.
  const char* const forced = std::getenv("CUDA_FORCE_PTX_JIT");
  info.ptx_is_forced = forced != nullptr && std::string_view(forced) == "1";
  info.from_ptx = info.code.sm / 10 != info.sm / 10 || info.ptx_is_forced;
  return open_gpu(std::move(info));
}

}  // namespace

Discovery discover_gpus(std::optional<std::uint64_t> index) {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "reading the driver's version");
  int count = 0;
  if (driver != 0) {
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaErrorNoDevice) check(status, ("starting the driver for " + release_text(driver)).c_str());
  }
  return open_visible(driver, count, index, open_with_own_code);
}

std::string toolkit() { return release_text(CUDART_VERSION); }

}  // namespace ptxact::gpu
