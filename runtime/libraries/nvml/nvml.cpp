// The stand-in for NVML: what PyTorch, Triton and their neighbours ask of it.
#include <cstdio>
#include <cstring>
#include <initializer_list>

#include "../driver.hpp"
#include "card.hpp"

#define NVML_API extern "C" __attribute__((nothrow, visibility("default")))

namespace ptxact::nvml {
namespace {

// NOLINTNEXTLINE(performance-enum-size): NVML fixes the size.
enum Status : int {
  success = 0,
  invalid_argument = 2,
  not_supported = 3,
  not_found = 6,
  insufficient_size = 7,
  driver_not_loaded = 9
};

using Bytes = unsigned long long;

/// Counting and naming the card must not start the driver: programs ask NVML so that they can still fork.
char the_device;

template <class T>
Status give(T* to, T value) {
  if (to == nullptr) return invalid_argument;
  *to = value;
  return success;
}

Status give_text(char* to, unsigned room, const std::string& text) {
  if (to == nullptr) return invalid_argument;
  if (text.size() >= room) return insufficient_size;
  std::memcpy(to, text.c_str(), text.size() + 1);
  return success;
}

Status give_clock(int kind, unsigned* mhz) {
  constexpr int memory = 2;
  return give<unsigned>(mhz, kind == memory ? card().memory_clock_mhz : card().clock_mhz);
}

Status give_bytes(Bytes* to, std::initializer_list<Bytes> values) {
  if (to == nullptr) return invalid_argument;
  std::memcpy(to, values.begin(), values.size() * sizeof(Bytes));
  return success;
}

}  // namespace

#define ALWAYS(name, status) \
  NVML_API Status nvml##name() { return status; }
#define OF_DEVICE(what, result, ...)                               \
  NVML_API Status nvmlDeviceGet##what(void* device, __VA_ARGS__) { \
    if (device != &the_device) return invalid_argument;            \
    return card().name.empty() ? driver_not_loaded : (result);     \
  }
#define ALSO(name, suffix) NVML_API decltype(name) name##suffix __attribute__((alias(#name)));

ALWAYS(Init, success)
ALWAYS(Init_v2, success)
ALWAYS(InitWithFlags, success)
ALWAYS(Shutdown, success)

NVML_API const char* nvmlErrorString(int status) {
  switch (status) {
    case success: return "Success";
    case invalid_argument: return "Invalid Argument";
    case not_supported: return "Not Supported";
    case not_found: return "Not Found";
    case insufficient_size: return "Insufficient Size";
    case driver_not_loaded: return "Driver Not Loaded";
    default: return "Unknown Error";
  }
}

NVML_API Status nvmlSystemGetDriverVersion(char* text, unsigned room) { return give_text(text, room, driver_release); }
NVML_API Status nvmlSystemGetNVMLVersion(char* text, unsigned room) {
  return give_text(text, room, std::string("13.") + driver_release);
}
NVML_API Status nvmlSystemGetCudaDriverVersion(int* version) {
  return cuDriverGetVersion(version) == 0 ? success : invalid_argument;
}
NVML_API Status nvmlDeviceGetCount(unsigned* count) { return give(count, 1U); }
NVML_API Status nvmlDeviceGetHandleByIndex(unsigned index, void** device) {
  return index == 0 ? give<void*>(device, &the_device) : invalid_argument;
}
NVML_API Status nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  return uuid != nullptr && uuid == card().uuid ? give<void*>(device, &the_device) : not_found;
}
// NVML writes the domain with eight digits, and CUDA with four.
NVML_API Status nvmlDeviceGetHandleByPciBusId(const char* id, void** device) {
  return id != nullptr && std::string(id).ends_with(card().bus_id) ? give<void*>(device, &the_device) : not_found;
}
ALSO(nvmlSystemGetCudaDriverVersion, _v2)
ALSO(nvmlDeviceGetCount, _v2)
ALSO(nvmlDeviceGetHandleByIndex, _v2)
ALSO(nvmlDeviceGetHandleByPciBusId, _v2)

OF_DEVICE(Index, give(index, 0U), unsigned* index)
OF_DEVICE(Name, give_text(text, room, card().name), char* text, unsigned room)
OF_DEVICE(UUID, give_text(text, room, card().uuid), char* text, unsigned room)
OF_DEVICE(CudaComputeCapability, give(major, card().major) == success ? give(minor, card().minor) : invalid_argument,
          int* major, int* minor)
OF_DEVICE(ClockInfo, give_clock(kind, mhz), int kind, unsigned* mhz)
OF_DEVICE(MaxClockInfo, give_clock(kind, mhz), int kind, unsigned* mhz)
OF_DEVICE(MemoryInfo, give_bytes(memory, {card().total_bytes, free_bytes(), card().total_bytes - free_bytes()}),
          Bytes* memory)
// After the caller's version word, and with the bytes that are reserved.
OF_DEVICE(MemoryInfo_v2,
          memory == nullptr
              ? invalid_argument
              : give_bytes(memory + 1, {card().total_bytes, 0, free_bytes(), card().total_bytes - free_bytes()}),
          Bytes* memory)

// What the card lacks. Real ones give the same answer for what they lack.
ALWAYS(DeviceGetComputeRunningProcesses, not_supported)
ALWAYS(DeviceGetComputeRunningProcesses_v2, not_supported)
ALWAYS(DeviceGetComputeRunningProcesses_v3, not_supported)
ALWAYS(DeviceGetGpuFabricInfoV, not_supported)
ALWAYS(DeviceGetMigMode, not_supported)
ALWAYS(DeviceGetNumaNodeId, not_supported)
ALWAYS(DeviceGetNvLinkRemoteDeviceType, not_supported)
ALWAYS(DeviceGetNvLinkRemotePciInfo_v2, not_supported)
ALWAYS(DeviceGetNvLinkState, not_supported)
ALWAYS(DeviceGetPowerUsage, not_supported)
ALWAYS(DeviceGetTemperature, not_supported)
ALWAYS(DeviceGetUtilizationRates, not_supported)
ALWAYS(DeviceGetVirtualizationMode, not_supported)

}  // namespace ptxact::nvml
