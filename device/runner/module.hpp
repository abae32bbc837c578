// PTX text, compiled and loaded by the driver.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <string>

namespace ptxact::gpu {

/// The PTX version, times ten, to write for this chip and the installed driver.
int driver_isa(int sm);

class Module {
 public:
  /// For the calling thread's current GPU. Throws a `GpuError` with the compiler's messages.
  explicit Module(const std::string& ptx);

  void launch(const std::string& kernel, dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream,
              void** arguments) const;

 private:
  struct Unload {
    void operator()(CUmodule module) const;
  };
  std::unique_ptr<CUmod_st, Unload> module_;
};

}  // namespace ptxact::gpu
