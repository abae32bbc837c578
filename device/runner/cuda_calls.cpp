#include "cuda_calls.hpp"

#include <string>

#include "driver.hpp"

namespace ptxact::gpu {

void check(cudaError_t status, const char* step) {
  if (status == cudaSuccess) return;
  throw GpuError(std::string(step) + " failed: " + cudaGetErrorString(status) + " (" + cudaGetErrorName(status) +
                 "). " + remedy_for(status));
}

DeviceMemory allocate_device(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating GPU memory");
  return DeviceMemory(static_cast<std::byte*>(memory));
}

PinnedMemory allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocating pinned memory");
  return PinnedMemory(static_cast<std::byte*>(memory));
}

Stream create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

}  // namespace ptxact::gpu
