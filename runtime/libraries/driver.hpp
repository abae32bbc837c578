// The driver's calls that the stand-ins for other libraries make. Handles are opaque here, and 0 is success.
#pragma once

#include <ptxact/runtime/extensions.h>

#include <cstddef>
#include <cstdint>

extern "C" {
int cuInit(unsigned flags);
int cuDriverGetVersion(int* version);
int cuDeviceGetAttribute(int* value, int attribute, int device);
int cuDeviceGetName(char* name, int size, int device);
int cuDeviceGetPCIBusId(char* text, int size, int device);
int cuDeviceGetUuid_v2(void* uuid, int device);
int cuDeviceTotalMem_v2(std::size_t* bytes, int device);
int cuDevicePrimaryCtxRetain(void** context, int device);
int cuCtxGetCurrent(void** context);
int cuCtxSetCurrent(void* context);
int cuMemGetInfo_v2(std::size_t* free, std::size_t* total);
int cuMemcpy2DAsync_v2(const void* copy, void* stream);
int cuStreamSynchronize(void* stream);
}

namespace ptxact::driver {

// NOLINTNEXTLINE(performance-enum-size): CUDA fixes the size.
enum class Attribute : int { clock_rate = 13, memory_clock_rate = 36, major = 75, minor = 76 };

/// 0 if the driver cannot start.
inline int attribute(Attribute which) {
  int value = 0;
  if (cuInit(0) == 0) cuDeviceGetAttribute(&value, static_cast<int>(which), 0);
  return value;
}

/// Gives the thread the primary context unless it has one, as CUDA's runtime does.
inline bool use_context() {
  void* context = nullptr;
  if (cuInit(0) != 0 || cuCtxGetCurrent(&context) != 0) return false;
  return context != nullptr || (cuDevicePrimaryCtxRetain(&context, 0) == 0 && cuCtxSetCurrent(context) == 0);
}

}  // namespace ptxact::driver
