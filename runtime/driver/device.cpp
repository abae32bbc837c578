// What the device says about itself.
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstring>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

constexpr int last_device_attribute = 147;
constexpr const char* bus_id = "0000:00:00.0";

int value_of(DeviceAttribute attribute, Chip chip) {
  const executor::ChipLimits limits = executor::limits_of(chip);
  switch (attribute) {
    using enum DeviceAttribute;
    case compute_capability_major: return chip.sm / 10;
    case compute_capability_minor: return chip.sm % 10;
    case multiprocessor_count: return limits.multiprocessors;
    case max_threads_per_multiprocessor: return limits.threads_per_multiprocessor;
    case max_blocks_per_multiprocessor: return limits.blocks_per_multiprocessor;
    case max_shared_memory_per_multiprocessor: return static_cast<int>(limits.shared_per_multiprocessor);
    case max_shared_memory_per_block_optin: return static_cast<int>(limits.shared_per_block);
    case reserved_shared_memory_per_block: return static_cast<int>(limits.reserved_shared);
    case cluster_launch:
    case tensor_map_access_supported: return chip.sm >= 90;
    case mem_sync_domain_count: return chip.sm >= 90 ? 4 : 1;

    case warp_size:
    case texture_pitch_alignment: return 32;
    case max_threads_per_block:
    case max_block_dim_x:
    case max_block_dim_y: return 1024;
    case max_block_dim_z: return 64;
    case max_grid_dim_x:
    case max_pitch: return INT_MAX;
    case max_grid_dim_y:
    case max_grid_dim_z: return 65535;
    case max_shared_memory_per_block: return 48 << 10;
    case total_constant_memory:
    case max_registers_per_block:
    case max_registers_per_multiprocessor: return 64 << 10;
    case texture_alignment:
    case surface_alignment: return executor::Memory::alignment;
    case numa_id: return -1;

    // Programs divide by these, so every chip gives an H100's.
    case clock_rate: return 1980000;
    case memory_clock_rate: return 2619000;
    case global_memory_bus_width: return 5120;
    case l2_cache_size: return 50 << 20;
    case single_to_double_precision_perf_ratio: return 2;
    case async_engine_count: return 3;

    case gpu_overlap:
    case can_map_host_memory:
    case concurrent_kernels:
    case unified_addressing:
    case stream_priorities_supported:
    case global_l1_cache_supported:
    case local_l1_cache_supported:
    case managed_memory:
    case concurrent_managed_access:
    case compute_preemption_supported:
    case can_use_host_pointer_for_registered_mem:
    case cooperative_launch:
    case host_register_supported:
    case read_only_host_register_supported:
    case virtual_memory_management_supported:
    case host_numa_memory_pools_supported:
    case host_memory_pools_supported:
    case memory_pools_supported: return 1;
  }
  return 0;
}

void write_text(char* buffer, int size, const std::string& text) {
  require(buffer != nullptr && size > 0);
  std::snprintf(buffer, size, "%s", text.c_str());
}

}  // namespace

std::size_t total_memory() { return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE); }

PTXACT_API Result cuDriverGetVersion(int* version) {
  return guarded([&] { at(version) = driver_version; });
}

PTXACT_API Result cuDeviceGetCount(int* count) {
  return guarded([&] {
    device();
    at(count) = 1;
  });
}

PTXACT_API Result cuDeviceGet(Ordinal* handle, int ordinal) {
  return guarded([&] {
    device(ordinal);
    at(handle) = ordinal;
  });
}

PTXACT_API Result cuDeviceGetName(char* name, int size, Ordinal ordinal) {
  return guarded([&] { write_text(name, size, "ptxact " + name_of(device(ordinal).settings.chip)); });
}

PTXACT_API Result cuDeviceGetUuid_v2(CUuuid* uuid, Ordinal ordinal) {
  return guarded([&] {
    at(uuid) = {};
    write_text(uuid->bytes, sizeof uuid->bytes, "ptxact " + name_of(device(ordinal).settings.chip));
  });
}

PTXACT_API Result cuDeviceTotalMem_v2(std::size_t* bytes, Ordinal ordinal) {
  return guarded([&] {
    device(ordinal);
    at(bytes) = total_memory();
  });
}

PTXACT_API Result cuDeviceGetAttribute(int* value, DeviceAttribute attribute, Ordinal ordinal) {
  return guarded([&] {
    const Chip chip = device(ordinal).settings.chip;
    require(static_cast<int>(attribute) >= 1 && static_cast<int>(attribute) <= last_device_attribute);
    at(value) = value_of(attribute, chip);
  });
}

PTXACT_API Result cuDeviceComputeCapability(int* major, int* minor, Ordinal ordinal) {
  return guarded([&] {
    at(major) = device(ordinal).settings.chip.sm / 10;
    at(minor) = device(ordinal).settings.chip.sm % 10;
  });
}

PTXACT_API Result cuDeviceGetPCIBusId(char* text, int size, Ordinal ordinal) {
  return guarded([&] {
    device(ordinal);
    write_text(text, size, bus_id);
  });
}

PTXACT_API Result cuDeviceGetByPCIBusId(Ordinal* ordinal, const char* text) {
  return guarded([&] {
    device();
    require(std::strcmp(&at(text), bus_id) == 0, Result::invalid_device);
    at(ordinal) = 0;
  });
}

// This driver keeps no log, so it never calls back. PyTorch registers a callback as it starts.
PTXACT_API Result cuLogsRegisterCallback(void* callback, void* /*data*/, void** handle) {
  return guarded([&] { set_if_asked(handle, &at(static_cast<char*>(callback))); });
}

PTXACT_API Result cuLogsUnregisterCallback(void* handle) {
  return guarded([&] { require(handle != nullptr); });
}

// There is one device, and it is not its own peer.
PTXACT_API Result cuDeviceCanAccessPeer(int* can, Ordinal ordinal, Ordinal peer) {
  return guarded([&] {
    device(ordinal);
    device(peer);
    at(can) = 0;
  });
}

}  // namespace ptxact::runtime
