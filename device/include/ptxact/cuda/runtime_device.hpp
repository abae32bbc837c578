// The runtime API's one device, which has the limits of an sm_90 GPU.
#pragma once

#include <ptxact/cuda/runtime.hpp>
#include <ptxact/launch.hpp>

// NOLINTBEGIN(*-enum-size): as in CUDA.

struct cudaDeviceProp {
  char name[256] = "ptxact on the CPU";
  int major = 9;
  int minor = 0;
  int multiProcessorCount = 132;
  int warpSize = ::warpSize;
  int maxThreadsPerBlock = 1024;
  int maxThreadsPerMultiProcessor = 2048;
  int maxThreadsDim[3] = {1024, 1024, 64};
  int maxGridSize[3] = {0x7fffffff, 65535, 65535};
  int regsPerBlock = 65536;
  size_t sharedMemPerBlock = 49152;
  size_t sharedMemPerBlockOptin = ptxact::detail::max_shared_bytes;
  size_t sharedMemPerMultiprocessor = 233472;
  size_t totalConstMem = 65536;
  size_t totalGlobalMem = size_t{80} << 30;
  int managedMemory = 1;
};

enum cudaDeviceAttr {
  cudaDevAttrMaxThreadsPerBlock = 1,
  cudaDevAttrMaxSharedMemoryPerBlock = 8,
  cudaDevAttrWarpSize = 10,
  cudaDevAttrMultiProcessorCount = 16,
  cudaDevAttrMaxThreadsPerMultiProcessor = 39,
  cudaDevAttrComputeCapabilityMajor = 75,
  cudaDevAttrComputeCapabilityMinor = 76,
  cudaDevAttrMaxSharedMemoryPerBlockOptin = 97,
};

enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
  cudaFuncAttributePreferredSharedMemoryCarveout = 9,
};

inline cudaError_t cudaGetDeviceCount(int* count) { return ptxact::detail::answer(count, 1); }
inline cudaError_t cudaGetDevice(int* device) { return ptxact::detail::answer(device, 0); }
inline cudaError_t cudaSetDevice(int device) {
  return device == 0 ? cudaSuccess : ptxact::detail::failure(cudaErrorInvalidDevice);
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return device == 0 ? ptxact::detail::answer(properties, cudaDeviceProp{}) : cudaSetDevice(device);
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  using ptxact::detail::answer;
  if (device != 0) return cudaSetDevice(device);
  constexpr cudaDeviceProp own;
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: return answer(value, own.maxThreadsPerBlock);
    case cudaDevAttrMaxSharedMemoryPerBlock: return answer(value, own.sharedMemPerBlock);
    case cudaDevAttrWarpSize: return answer(value, own.warpSize);
    case cudaDevAttrMultiProcessorCount: return answer(value, own.multiProcessorCount);
    case cudaDevAttrMaxThreadsPerMultiProcessor: return answer(value, own.maxThreadsPerMultiProcessor);
    case cudaDevAttrComputeCapabilityMajor: return answer(value, own.major);
    case cudaDevAttrComputeCapabilityMinor: return answer(value, own.minor);
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return answer(value, own.sharedMemPerBlockOptin);
  }
  return ptxact::detail::failure();
}

/// `launch` asks for the shared memory that it needs, so this only checks the value.
template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* /*kernel*/, cudaFuncAttribute attribute, int value) {
  const bool is_size = attribute == cudaFuncAttributeMaxDynamicSharedMemorySize;
  const int most = is_size ? ptxact::detail::max_shared_bytes : 100;
  return value >= (is_size ? 0 : -1) && value <= most ? cudaSuccess : ptxact::detail::failure();
}

// `launch` returns when its grid has finished.
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
/// Memory stays allocated.
inline cudaError_t cudaDeviceReset() { return cudaSuccess; }

// NOLINTEND(*-enum-size)
