// Launching kernels, and asking about them.
#include <array>

#include "calls.hpp"

namespace ptxact::runtime {

struct cudaKernelNodeParams {
  const void* func;
  dim3 gridDim, blockDim;
  unsigned sharedMemBytes;
  void **kernelParams, **extra;
};

struct cudaFuncAttributes {
  std::size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA, maxDynamicSharedSizeBytes,
      preferredShmemCarveout, clusterDimMustBeSet, requiredClusterWidth, requiredClusterHeight, requiredClusterDepth,
      clusterSchedulingPolicyPreference, nonPortableClusterSizeAllowed;
  int unused[16];
};

namespace {

// What `<<<>>>` gave. The arguments of one launch may themselves launch kernels.
thread_local std::array<cudaLaunchConfig_t, 16> configurations;
thread_local std::size_t configuration_count = 0;

CUlaunchConfig for_driver(const cudaLaunchConfig_t& config) {
  const auto& [grid, block, shared_bytes, stream, attributes, count] = config;
  require(shared_bytes <= UINT32_MAX);
  return {grid.x, grid.y,     grid.z, block.x, block.y, block.z, static_cast<unsigned>(shared_bytes),
          stream, attributes, count};
}

CUDA_KERNEL_NODE_PARAMS for_driver(const cudaKernelNodeParams& request) {
  const auto& [stub, grid, block, shared_bytes, each, extra] = request;
  return {nullptr, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, each, extra, function_for(stub)};
}

bool fits_any_kernel(dim3 grid, dim3 block) {
  const auto within = [](dim3 size, dim3 most) {
    return size.x - 1 < most.x && size.y - 1 < most.y && size.z - 1 < most.z;
  };
  return within(grid, {INT32_MAX, 65535, 65535}) && within(block, {1024, 1024, 64}) &&
         block.x * block.y * block.z <= 1024;
}

}  // namespace

PTXACT_API Result cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** arguments) {
  const Result result = runtime_call([&] {
    const CUlaunchConfig translated = for_driver(at(config));
    PTXACT_DRIVER(cuLaunchKernelEx, &translated, function_for(stub), arguments, nullptr);
  });
  const bool has_bad_shape =
      result == Result::invalid_value && config != nullptr && !fits_any_kernel(config->gridDim, config->blockDim);
  return has_bad_shape ? remember(bad_shape_result) : result;
}

PTXACT_API Result cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                                   Stream* stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream};
  return cudaLaunchKernelExC(&config, stub, arguments);
}

PTXACT_API Result cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                                              std::size_t shared_bytes, Stream* stream) {
  CUlaunchAttribute cooperative{LaunchAttribute::cooperative, {.number = 1}};
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &cooperative, 1};
  return cudaLaunchKernelExC(&config, stub, arguments);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the toolkit's crt/ headers declare these.

PTXACT_API unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes, Stream* stream) {
  if (configuration_count == configurations.size()) return static_cast<unsigned>(remember(Result::out_of_memory));
  configurations[configuration_count++] = {grid, block, shared_bytes, stream};
  return 0;
}

PTXACT_API Result __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes, void* stream) {
  if (configuration_count == 0) return remember(Result::missing_configuration);
  const cudaLaunchConfig_t& config = configurations[--configuration_count];
  *grid = config.gridDim;
  *block = config.blockDim;
  *shared_bytes = config.dynamicSmemBytes;
  *static_cast<Stream**>(stream) = config.stream;
  return Result::success;
}

// nvcc's code asks once and ignores errors. So the stub stands for the kernel, and each launch reports its own.
PTXACT_API Result __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return Result::success;
}

// NOLINTEND(bugprone-reserved-identifier)

PTXACT_API Result cudaGetKernel(Function** kernel, const void* stub) {
  return runtime_call([&] { at(kernel) = function_for(stub); });
}

PTXACT_API Result cudaGetFuncBySymbol(Function** function, const void* stub) {
  return runtime_call([&] { PTXACT_DRIVER(cuKernelGetFunction, function, function_for(stub)); });
}

PTXACT_API Result cudaFuncGetName(const char** name, const void* stub) {
  return runtime_call([&] { PTXACT_DRIVER(cuKernelGetName, name, function_for(stub)); });
}

PTXACT_API Result cudaFuncGetParamInfo(const void* stub, std::size_t index, std::size_t* offset, std::size_t* size) {
  return runtime_call([&] { PTXACT_DRIVER(cuKernelGetParamInfo, function_for(stub), index, offset, size); });
}

PTXACT_API Result cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
  return runtime_call([&] {
    const auto get = [function = function_for(stub)](FunctionAttribute attribute) {
      int value = 0;
      PTXACT_DRIVER(cuKernelGetAttribute, &value, attribute, function, 0);
      return value;
    };
    const auto bytes = [&](FunctionAttribute attribute) { return static_cast<std::size_t>(get(attribute)); };
    using enum FunctionAttribute;
    at(attributes) = {bytes(shared_size_bytes),
                      bytes(const_size_bytes),
                      bytes(local_size_bytes),
                      get(max_threads_per_block),
                      get(num_regs),
                      get(ptx_version),
                      get(binary_version),
                      get(cache_mode_ca),
                      get(max_dynamic_shared_size_bytes),
                      get(preferred_shared_memory_carveout),
                      get(cluster_size_must_be_set),
                      get(required_cluster_width),
                      get(required_cluster_height),
                      get(required_cluster_depth),
                      get(cluster_scheduling_policy_preference),
                      get(non_portable_cluster_size_allowed)};
  });
}

PTXACT_API Result cudaKernelSetAttributeForDevice(const void* kernel, FunctionAttribute attribute, int value,
                                                  int ordinal) {
  return runtime_call([&] { PTXACT_DRIVER(cuKernelSetAttribute, attribute, value, function_for(kernel), ordinal); });
}

PTXACT_API Result cudaFuncSetAttribute(const void* stub, FunctionAttribute attribute, int value) {
  return cudaKernelSetAttributeForDevice(stub, attribute, value, 0);
}

PTXACT_API Result cudaFuncSetCacheConfig(const void* stub, int preference) {
  return runtime_call([&] { PTXACT_DRIVER(cuKernelSetCacheConfig, function_for(stub), preference, 0); });
}

PTXACT_API Result cudaFuncSetSharedMemConfig(const void* stub, int bank_size) {
  return runtime_call([&] { PTXACT_DRIVER(cuFuncSetSharedMemConfig, function_for(stub), bank_size); });
}

PTXACT_API Result cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub, int threads,
                                                                         std::size_t shared_bytes, unsigned flags) {
  return runtime_call([&] {
    PTXACT_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, blocks, function_for(stub), threads,
                  shared_bytes, flags);
  });
}

PTXACT_API Result cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int threads,
                                                                std::size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, stub, threads, shared_bytes, 0);
}

PTXACT_API Result cudaOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, const void* stub, int blocks,
                                                            int threads) {
  return runtime_call(
      [&] { PTXACT_DRIVER(cuOccupancyAvailableDynamicSMemPerBlock, bytes, function_for(stub), blocks, threads); });
}

PTXACT_API Result cudaOccupancyMaxPotentialClusterSize(int* size, const void* stub, const cudaLaunchConfig_t* config) {
  return runtime_call([&] {
    const CUlaunchConfig translated = for_driver(at(config));
    PTXACT_DRIVER(cuOccupancyMaxPotentialClusterSize, size, function_for(stub), &translated);
  });
}

PTXACT_API Result cudaOccupancyMaxActiveClusters(int* clusters, const void* stub, const cudaLaunchConfig_t* config) {
  return runtime_call([&] {
    const CUlaunchConfig translated = for_driver(at(config));
    PTXACT_DRIVER(cuOccupancyMaxActiveClusters, clusters, function_for(stub), &translated);
  });
}

PTXACT_API Result cudaGraphAddKernelNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                         const cudaKernelNodeParams* request) {
  return runtime_call([&] {
    const CUDA_KERNEL_NODE_PARAMS translated = for_driver(at(request));
    PTXACT_DRIVER(cuGraphAddKernelNode_v2, node, graph, dependencies, count, &translated);
  });
}

PTXACT_API Result cudaGraphKernelNodeGetParams(Node* node, cudaKernelNodeParams* request) {
  return runtime_call([&] {
    CUDA_KERNEL_NODE_PARAMS kept{};
    PTXACT_DRIVER(cuGraphKernelNodeGetParams_v2, node, &kept);
    at(request) = {stub_of(kept.func),
                   {kept.gridDimX, kept.gridDimY, kept.gridDimZ},
                   {kept.blockDimX, kept.blockDimY, kept.blockDimZ},
                   kept.sharedMemBytes,
                   kept.kernelParams,
                   kept.extra};
  });
}

PTXACT_API Result cudaGraphKernelNodeSetParams(Node* node, const cudaKernelNodeParams* request) {
  return runtime_call([&] {
    const CUDA_KERNEL_NODE_PARAMS translated = for_driver(at(request));
    PTXACT_DRIVER(cuGraphKernelNodeSetParams_v2, node, &translated);
  });
}

PTXACT_API Result cudaGraphExecKernelNodeSetParams(GraphExec* executable, Node* node,
                                                   const cudaKernelNodeParams* request) {
  return runtime_call([&] {
    const CUDA_KERNEL_NODE_PARAMS translated = for_driver(at(request));
    PTXACT_DRIVER(cuGraphExecKernelNodeSetParams_v2, executable, node, &translated);
  });
}

}  // namespace ptxact::runtime
