// The device's calls, and all that differs between CUDA 12 and 13. It is compiled once for each `PTXACT_CUDART_MAJOR`.
#include "calls.hpp"

#if PTXACT_CUDART_MAJOR == 12
#define PTXACT_UNTIL_12(...) __VA_ARGS__
#define PTXACT_SINCE_13(...)
#else
#define PTXACT_UNTIL_12(...)
#define PTXACT_SINCE_13(...) __VA_ARGS__
#endif

namespace ptxact::runtime {

// clang-format off
struct cudaDeviceProp {
  char name[256];
  CUuuid uuid;
  char luid[8];
  unsigned luidDeviceNodeMask;
  std::size_t totalGlobalMem, sharedMemPerBlock;
  int regsPerBlock, warpSize;
  std::size_t memPitch;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
  PTXACT_UNTIL_12(int clockRate;)
  std::size_t totalConstMem;
  int major, minor;
  std::size_t textureAlignment, texturePitchAlignment;
  PTXACT_UNTIL_12(int deviceOverlap;)
  int multiProcessorCount;
  PTXACT_UNTIL_12(int kernelExecTimeoutEnabled;)
  int integrated, canMapHostMemory;
  PTXACT_UNTIL_12(int computeMode;)
  int unused_texture_limits[39 PTXACT_UNTIL_12(+ 1)];
  std::size_t surfaceAlignment;
  int concurrentKernels, ECCEnabled, pciBusID, pciDeviceID, pciDomainID, tccDriver, asyncEngineCount, unifiedAddressing;
  PTXACT_UNTIL_12(int memoryClockRate;)
  int memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize, maxThreadsPerMultiProcessor, streamPrioritiesSupported;
  int globalL1CacheSupported, localL1CacheSupported;
  std::size_t sharedMemPerMultiprocessor;
  int regsPerMultiprocessor, managedMemory, isMultiGpuBoard, multiGpuBoardGroupID, hostNativeAtomicSupported;
  PTXACT_UNTIL_12(int singleToDoublePrecisionPerfRatio;)
  int pageableMemoryAccess, concurrentManagedAccess, computePreemptionSupported, canUseHostPointerForRegisteredMem;
  int cooperativeLaunch;
  PTXACT_UNTIL_12(int cooperativeMultiDeviceLaunch;)
  std::size_t sharedMemPerBlockOptin;
  int pageableMemoryAccessUsesHostPageTables, directManagedMemAccessFromHost, maxBlocksPerMultiProcessor;
  int accessPolicyMaxWindowSize;
  std::size_t reservedSharedMemPerBlock;
  int hostRegisterSupported, sparseCudaArraySupported, hostRegisterReadOnlySupported, timelineSemaphoreInteropSupported;
  int memoryPoolsSupported, unused_interoperation[6], clusterLaunch, unused[64];
};

struct cudaPointerAttributes {
  int type, device;
  void *devicePointer, *hostPointer;
  PTXACT_SINCE_13(long unused[8];)
};
// clang-format on

struct cudaChannelFormatDesc {
  int x, y, z, w, f;
};

const Result bad_shape_result = PTXACT_CUDART_MAJOR == 12 ? Result::invalid_configuration : Result::invalid_value;

namespace {

constexpr int runtime_version = PTXACT_CUDART_MAJOR == 12 ? 12090 : 13000;
constexpr unsigned maps_host_memory = 8;

void describe_device(cudaDeviceProp& out, Ordinal ordinal) {
  const auto get = [&](DeviceAttribute attribute, auto& field) {
    int value = 0;
    PTXACT_DRIVER(cuDeviceGetAttribute, &value, attribute, ordinal);
    field = value;
  };
  out = {};
  PTXACT_DRIVER(cuDeviceGetName, out.name, sizeof out.name, ordinal);
  PTXACT_DRIVER(cuDeviceGetUuid_v2, &out.uuid, ordinal);
  PTXACT_DRIVER(cuDeviceTotalMem_v2, &out.totalGlobalMem, ordinal);
  using enum DeviceAttribute;
  get(max_shared_memory_per_block, out.sharedMemPerBlock);
  get(max_registers_per_block, out.regsPerBlock);
  get(warp_size, out.warpSize);
  get(max_pitch, out.memPitch);
  get(max_threads_per_block, out.maxThreadsPerBlock);
  get(max_block_dim_x, out.maxThreadsDim[0]);
  get(max_block_dim_y, out.maxThreadsDim[1]);
  get(max_block_dim_z, out.maxThreadsDim[2]);
  get(max_grid_dim_x, out.maxGridSize[0]);
  get(max_grid_dim_y, out.maxGridSize[1]);
  get(max_grid_dim_z, out.maxGridSize[2]);
  get(total_constant_memory, out.totalConstMem);
  get(compute_capability_major, out.major);
  get(compute_capability_minor, out.minor);
  get(texture_alignment, out.textureAlignment);
  get(texture_pitch_alignment, out.texturePitchAlignment);
  get(multiprocessor_count, out.multiProcessorCount);
  get(can_map_host_memory, out.canMapHostMemory);
  get(surface_alignment, out.surfaceAlignment);
  get(concurrent_kernels, out.concurrentKernels);
  get(async_engine_count, out.asyncEngineCount);
  get(unified_addressing, out.unifiedAddressing);
  get(global_memory_bus_width, out.memoryBusWidth);
  get(l2_cache_size, out.l2CacheSize);
  get(max_threads_per_multiprocessor, out.maxThreadsPerMultiProcessor);
  get(stream_priorities_supported, out.streamPrioritiesSupported);
  get(global_l1_cache_supported, out.globalL1CacheSupported);
  get(local_l1_cache_supported, out.localL1CacheSupported);
  get(max_shared_memory_per_multiprocessor, out.sharedMemPerMultiprocessor);
  get(max_registers_per_multiprocessor, out.regsPerMultiprocessor);
  get(managed_memory, out.managedMemory);
  get(concurrent_managed_access, out.concurrentManagedAccess);
  get(compute_preemption_supported, out.computePreemptionSupported);
  get(can_use_host_pointer_for_registered_mem, out.canUseHostPointerForRegisteredMem);
  get(cooperative_launch, out.cooperativeLaunch);
  get(max_shared_memory_per_block_optin, out.sharedMemPerBlockOptin);
  get(max_blocks_per_multiprocessor, out.maxBlocksPerMultiProcessor);
  get(reserved_shared_memory_per_block, out.reservedSharedMemPerBlock);
  get(host_register_supported, out.hostRegisterSupported);
  get(read_only_host_register_supported, out.hostRegisterReadOnlySupported);
  get(memory_pools_supported, out.memoryPoolsSupported);
  get(cluster_launch, out.clusterLaunch);
#if PTXACT_CUDART_MAJOR == 12
  get(clock_rate, out.clockRate);
  get(gpu_overlap, out.deviceOverlap);
  get(memory_clock_rate, out.memoryClockRate);
  get(single_to_double_precision_perf_ratio, out.singleToDoublePrecisionPerfRatio);
#endif
}

Result refuse_runtime_call(const char* name) {
  return runtime_call([&] { PTXACT_DRIVER(ptxact_refuse_call, name); });
}

}  // namespace

PTXACT_API Result cudaRuntimeGetVersion(int* version) {
  return runtime_call([&] { at(version) = runtime_version; });
}

PTXACT_API Result cudaGetDeviceProperties(cudaDeviceProp* properties, Ordinal ordinal) {
  return runtime_call([&] { describe_device(at(properties), ordinal); });
}

PTXACT_API Result cudaSetDevice(Ordinal ordinal) {
  return runtime_call([&] {
    require(ordinal == 0, Result::invalid_device);
    PTXACT_DRIVER(cuCtxSetCurrent, primary_context());
  });
}

PTXACT_API Result cudaInitDevice(Ordinal ordinal, unsigned /*device_flags*/, unsigned /*flags*/) {
  return runtime_call([&] { require(ordinal == 0, Result::invalid_device); });
}

PTXACT_API Result cudaChooseDevice(Ordinal* ordinal, const cudaDeviceProp* /*wishes*/) {
  return runtime_call([&] { at(ordinal) = 0; });
}

PTXACT_API Result cudaSetDeviceFlags(unsigned flags) {
  return runtime_call([&] { PTXACT_DRIVER(cuDevicePrimaryCtxSetFlags_v2, 0, flags & ~maps_host_memory); });
}

PTXACT_API Result cudaGetDeviceFlags(unsigned* flags) {
  return runtime_call([&] {
    PTXACT_DRIVER(cuCtxGetFlags, flags);
    *flags |= maps_host_memory;
  });
}

PTXACT_API Result cudaDeviceReset() {
  return runtime_call([] {
    // With another context current, a GPU's primary one keeps its memory.
    Context* current = nullptr;
    PTXACT_DRIVER(cuCtxGetCurrent, &current);
    if (current == primary_context()) PTXACT_DRIVER(cuDevicePrimaryCtxReset_v2, 0);
  });
}

PTXACT_API Result cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return runtime_call([&] {
    constexpr int managed_type = 3;
    cudaPointerAttributes& out = at(attributes) = {};
    int managed = 0;
    using enum PointerAttribute;
    PointerAttribute names[] = {memory_type, device_ordinal, device_pointer, host_pointer, is_managed};
    void* values[] = {&out.type, &out.device, static_cast<void*>(&out.devicePointer),
                      static_cast<void*>(&out.hostPointer), &managed};
    PTXACT_DRIVER(cuPointerGetAttributes, std::size(names), names, values, address_of(pointer));
    if (managed != 0) out.type = managed_type;
    if (out.type == 0) out.hostPointer = const_cast<void*>(pointer);
  });
}

PTXACT_API Result cudaGetDriverEntryPointByVersion(const char* name, void** call, unsigned release, std::uint64_t flags,
                                                   int* missing) {
  constexpr std::uint64_t per_thread = 2;
  if (flags == 0 && PerThreadRuntimeCall::is_active) flags = per_thread;
  return runtime_call([&] { PTXACT_DRIVER(cuGetProcAddress_v2, name, call, release, flags, missing); });
}

PTXACT_API Result cudaGetDriverEntryPoint(const char* name, void** call, std::uint64_t flags, int* missing) {
  return cudaGetDriverEntryPointByVersion(name, call, PTXACT_CUDART_MAJOR * 1000, flags, missing);
}

// It cannot fail, and leaves the refusal of textures to the next call.
PTXACT_API cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return {x, y, z, w, kind};
}

PTXACT_API Result cudaStreamCreate(Stream** stream) {
  return runtime_call([&] { PTXACT_DRIVER(cuStreamCreate, stream, 0); });
}

PTXACT_API Result cudaEventCreate(Event** event) {
  return runtime_call([&] { PTXACT_DRIVER(cuEventCreate, event, 0); });
}

#if PTXACT_CUDART_MAJOR == 12
#include "cudart12_calls.inc"
#else
#include "cudart13_calls.inc"
#endif

}  // namespace ptxact::runtime
