// The attributes and occupancy of kernels.
#include "state.hpp"

namespace ptxact::runtime {
namespace {

using executor::Dim3;

constexpr int shared_without_opt_in = 48 << 10;
constexpr unsigned portable_cluster = 8;

Chip chip() { return device().settings.chip; }

int resident_blocks(const Function& function, std::int64_t threads, std::size_t dynamic_shared_bytes) {
  require(threads > 0);
  const std::size_t allowed = function.attribute(FunctionAttribute::max_dynamic_shared_size_bytes);
  if (threads > function.kernel().max_threads || dynamic_shared_bytes > allowed) return 0;
  return executor::resident_blocks(chip(), threads, function.kernel().static_shared_bytes + dynamic_shared_bytes);
}

}  // namespace

int Function::attribute(FunctionAttribute which) const {
  if (const auto set = attributes.find(which); set != attributes.end()) return set->second;
  const executor::Kernel& facts = kernel();
  const Dim3 required = facts.required_cluster.value_or(Dim3{0, 0, 0});
  switch (which) {
    using enum FunctionAttribute;
    case max_threads_per_block: return static_cast<int>(facts.max_threads);
    case shared_size_bytes: return static_cast<int>(facts.static_shared_bytes);
    case const_size_bytes: {
      std::size_t bytes = 0;
      for (const auto& variable : module->program->variables()) bytes += variable.constant ? variable.size : 0;
      return static_cast<int>(bytes);
    }
    case local_size_bytes: return static_cast<int>(facts.local_bytes);
    // Only ptxas knows. With 32, registers limit neither a block's size nor occupancy, as here.
    case num_regs: return static_cast<int>(std::min(facts.max_registers.value_or(32), 32U));
    case ptx_version: return module->program->target_sm();
    case binary_version: return chip().sm;
    case max_dynamic_shared_size_bytes: return std::max(0, shared_without_opt_in - attribute(shared_size_bytes));
    case preferred_shared_memory_carveout: return -1;
    case cluster_size_must_be_set: return facts.required_cluster.has_value();
    case required_cluster_width: return static_cast<int>(required.x);
    case required_cluster_height: return static_cast<int>(required.y);
    case required_cluster_depth: return static_cast<int>(required.z);
    case cache_mode_ca:
    case non_portable_cluster_size_allowed:
    case cluster_scheduling_policy_preference: return 0;
  }
  fail(Result::invalid_value);
}

std::optional<Dim3> Function::cluster(std::span<const CUlaunchAttribute> launch) const {
  using enum FunctionAttribute;
  const auto size = [&](FunctionAttribute which) { return static_cast<unsigned>(attribute(which)); };
  Dim3 blocks{size(required_cluster_width), size(required_cluster_height), size(required_cluster_depth)};
  for (const auto& [id, value] : launch) {
    if (id == LaunchAttribute::cluster_dimension) blocks = {value.cluster.x, value.cluster.y, value.cluster.z};
  }
  return blocks.count() != 0 ? std::optional(blocks) : std::nullopt;
}

unsigned Function::largest_cluster() const {
  const auto most = static_cast<unsigned>(executor::limits_of(chip()).blocks_per_cluster);
  const bool any_size = attribute(FunctionAttribute::non_portable_cluster_size_allowed) != 0;
  return any_size ? most : std::min(most, portable_cluster);
}

PTXACT_API Result cuFuncGetAttribute(int* value, FunctionAttribute attribute, Function* function) {
  return guarded([&] { at(value) = device().functions.get(function).attribute(attribute); });
}

PTXACT_API Result cuFuncSetAttribute(Function* function, FunctionAttribute attribute, int value) {
  return guarded([&] {
    const executor::Kernel& kernel = device().functions.get(function).kernel();
    switch (attribute) {
      using enum FunctionAttribute;
      case max_dynamic_shared_size_bytes:
        require(value >= 0 && value + kernel.static_shared_bytes <= executor::limits_of(chip()).shared_per_block);
        break;
      case preferred_shared_memory_carveout: require(value >= -1 && value <= 100); break;
      case required_cluster_width:
      case required_cluster_height:
      case required_cluster_depth: require(!kernel.required_cluster, Result::not_permitted); [[fallthrough]];
      case non_portable_cluster_size_allowed:
      case cluster_scheduling_policy_preference: require(value >= 0); break;
      default: fail(Result::invalid_value);
    }
    function->attributes[attribute] = value;
  });
}

PTXACT_API Result cuKernelGetAttribute(int* value, FunctionAttribute attribute, Function* kernel, Ordinal ordinal) {
  return ordinal == 0 ? cuFuncGetAttribute(value, attribute, kernel) : Result::invalid_device;
}

PTXACT_API Result cuKernelSetAttribute(FunctionAttribute attribute, int value, Function* kernel, Ordinal ordinal) {
  return ordinal == 0 ? cuFuncSetAttribute(kernel, attribute, value) : Result::invalid_device;
}

// A preference for a cache's size changes no result.
PTXACT_API Result cuFuncSetCacheConfig(Function* function, int /*preference*/) { return cuFuncLoad(function); }

PTXACT_API Result cuKernelSetCacheConfig(Function* kernel, int /*preference*/, Ordinal ordinal) {
  return ordinal == 0 ? cuFuncLoad(kernel) : Result::invalid_device;
}

PTXACT_API Result cuFuncLoad(Function* function) {
  return guarded([&] { device().functions.get(function); });
}

PTXACT_API Result cuFuncIsLoaded(int* loaded, Function* function) {
  return guarded([&] { at(loaded) = device().functions.get(function).module != nullptr; });
}

PTXACT_API Result cuFuncGetName(const char** name, Function* function) {
  return guarded([&] { at(name) = device().functions.get(function).name.c_str(); });
}

PTXACT_API Result cuFuncGetParamInfo(Function* function, std::size_t index, std::size_t* offset, std::size_t* size) {
  return guarded([&] {
    const auto& parameters = device().functions.get(function).kernel().parameters;
    require(index < parameters.size());
    at(offset) = parameters[index].offset;
    set_if_asked(size, parameters[index].size);
  });
}

PTXACT_API Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Function* function, int threads,
                                                              std::size_t shared_bytes) {
  return guarded([&] { at(blocks) = resident_blocks(device().functions.get(function), threads, shared_bytes); });
}

PTXACT_API Result cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, Function* function, int threads,
                                                                       std::size_t shared_bytes, unsigned /*flags*/) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

PTXACT_API Result cuOccupancyMaxPotentialBlockSize(int* grid, int* block, Function* function,
                                                   std::size_t (*shared_bytes_for)(int), std::size_t shared_bytes,
                                                   int limit) {
  return guarded([&] {
    const auto most = static_cast<int>(device().functions.get(function).kernel().max_threads);
    require(limit >= 0);
    limit = limit == 0 ? most : std::min(limit, most);
    at(grid) = at(block) = 0;
    int best = 0;
    for (int warps = (limit + 31) / 32; warps > 0; --warps) {
      const int threads = std::min(warps * 32, limit);
      const int blocks =
          resident_blocks(*function, threads, shared_bytes_for != nullptr ? shared_bytes_for(threads) : shared_bytes);
      if (blocks * threads <= best) continue;
      best = blocks * threads;
      *block = threads;
      *grid = blocks * executor::limits_of(chip()).multiprocessors;
    }
  });
}

PTXACT_API Result cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, Function* function,
                                                            std::size_t (*shared_bytes_for)(int),
                                                            std::size_t shared_bytes, int limit, unsigned /*flags*/) {
  return cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_bytes_for, shared_bytes, limit);
}

PTXACT_API Result cuOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, Function* function, int blocks,
                                                          int threads) {
  return guarded([&] {
    require(blocks > 0 && resident_blocks(device().functions.get(function), threads, 0) >= blocks);
    const executor::ChipLimits limits = executor::limits_of(chip());
    const std::size_t share = limits.shared_per_multiprocessor / blocks / 128 * 128;
    at(bytes) = std::min<std::size_t>(share - limits.reserved_shared - function->kernel().static_shared_bytes,
                                      function->attribute(FunctionAttribute::max_dynamic_shared_size_bytes));
  });
}

PTXACT_API Result cuOccupancyMaxPotentialClusterSize(int* size, Function* function, const CUlaunchConfig* /*config*/) {
  return guarded([&] {
    const std::optional<Dim3> required = device().functions.get(function).cluster({});
    at(size) = static_cast<int>(required ? required->count() : function->largest_cluster());
  });
}

PTXACT_API Result cuOccupancyMaxActiveClusters(int* clusters, Function* function, const CUlaunchConfig* config) {
  return guarded([&] {
    const CUlaunchConfig& shape = at(config);
    const std::optional<Dim3> cluster = device().functions.get(function).cluster({shape.attrs, shape.numAttrs});
    if (!cluster || cluster->count() > function->largest_cluster()) fail(Result::invalid_cluster);
    const auto threads = static_cast<std::int64_t>(Dim3{shape.blockDimX, shape.blockDimY, shape.blockDimZ}.count());
    const int groups = executor::limits_of(chip()).multiprocessors / static_cast<int>(cluster->count());
    at(clusters) = groups * resident_blocks(*function, threads, shape.sharedMemBytes);
  });
}

PTXACT_ALIAS(cuFuncSetSharedMemConfig, cuFuncSetCacheConfig)
PTXACT_ALIAS(cuKernelGetName, cuFuncGetName)
PTXACT_ALIAS(cuKernelGetParamInfo, cuFuncGetParamInfo)

}  // namespace ptxact::runtime
