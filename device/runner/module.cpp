#include "module.hpp"

#include <algorithm>
#include <array>

#include "cuda_calls.hpp"

namespace ptxact::gpu {
namespace {

/// Through the runtime, so that the program starts on a machine with no driver.
template <class Function>
Function driver_call(const char* name) {
  constexpr unsigned as_in_cuda_12 = 12000;
  void* address = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &address, as_in_cuda_12, cudaEnableDefault), name);
  if (address == nullptr) check(cudaErrorCallRequiresNewerDriver, name);
  return reinterpret_cast<Function>(address);
}

struct Driver {
  decltype(&cuModuleLoadDataEx) load = driver_call<decltype(load)>("cuModuleLoadDataEx");
  decltype(&cuModuleUnload) unload = driver_call<decltype(unload)>("cuModuleUnload");
  decltype(&cuModuleGetFunction) find = driver_call<decltype(find)>("cuModuleGetFunction");
  decltype(&cuFuncSetAttribute) set = driver_call<decltype(set)>("cuFuncSetAttribute");
  decltype(&cuLaunchKernel) launch = driver_call<decltype(launch)>("cuLaunchKernel");
};

const Driver& driver() {
  static const Driver calls;
  return calls;
}

/// The runtime numbers its errors as the driver does.
void check_driver(CUresult status, const char* step) { check(static_cast<cudaError_t>(status), step); }

}  // namespace

int driver_isa(int sm) {
  int version = 0;
  check(cudaDriverGetVersion(&version), "reading the driver's version");
  if (version >= 13010) return std::min(90 + ((version - 13000) / 10), 94);
  if (version >= 13000) return sm == 88 || sm == 110 ? 90 : 88;
  const int minor = version % 1000 / 10;
  return 80 + (minor <= 5 ? minor : minor - 1);  // CUDA 12.6 brought no new version.
}

Module::Module(const std::string& ptx) {
  std::array<char, 1024> log{};
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log.data(), reinterpret_cast<void*>(log.size() - 1)};  // NOLINT(performance-no-int-to-ptr)
  CUmodule loaded = nullptr;
  const CUresult status = driver().load(&loaded, ptx.c_str(), std::size(options), options, values);
  if (status == CUDA_ERROR_INVALID_PTX || status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    throw GpuError("the driver cannot compile an instruction for this GPU, and may need updating: " +
                   std::string(log.data()));
  }
  check_driver(status, "compiling PTX with the driver");
  module_.reset(loaded);
}

// A failure to unload can only repeat one that was reported, and a destructor cannot throw.
void Module::Unload::operator()(CUmodule module) const { static_cast<void>(driver().unload(module)); }

void Module::launch(const std::string& kernel, dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream,
                    void** arguments) const {
  CUfunction function = nullptr;
  check_driver(driver().find(&function, module_.get(), kernel.c_str()), "finding a kernel");
  if (shared_bytes != 0) {
    check_driver(
        driver().set(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(shared_bytes)),
        "reserving shared memory");
  }
  check_driver(driver().launch(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream,
                               arguments, nullptr),
               "launching a kernel");
}

}  // namespace ptxact::gpu
