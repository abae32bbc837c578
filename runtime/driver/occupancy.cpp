// How many blocks and clusters of a kernel the device holds at once.
#include "occupancy.hpp"

namespace ptxact::runtime {
namespace {

executor::ChipLimits chip_limits() { return executor::limits_of(device().settings.chip); }

/// The percentage of a multiprocessor's shared memory that the kernel wants, with the rest left to the cache.
int carveout_of(const Function& function) {
  constexpr int by_cache_preference[] = {100, 100, 0, 50};
  const int asked = function.attribute(FunctionAttribute::preferred_shared_memory_carveout);
  if (asked >= 0) return asked;
  return by_cache_preference[function.cache_preference != 0 ? function.cache_preference
                                                            : context_or_current(nullptr).cache_preference];
}

/// The smallest of the chip's sizes of shared memory that holds both the carveout and one block.
std::size_t shared_memory_for(const Function& function, std::size_t block_bytes) {
  const int sm = device().settings.chip.sm;
  const std::size_t most = chip_limits().shared_per_multiprocessor;
  const std::size_t needed = std::max(most * carveout_of(function) / 100, block_bytes);
  for (const std::size_t kib : {0, 8, 16, 32, 64, 100, 132, 164, 196}) {
    if (sm >= 70 && kib << 10 >= needed && (sm != 75 || kib >= 32)) return std::min(kib << 10, most);
  }
  return most;
}

/// A cluster's blocks must all run in one group of multiprocessors.
int resident_clusters(int cluster_blocks, int blocks_each) {
  if (device().settings.chip.sm != 90) return chip_limits().multiprocessors / cluster_blocks * blocks_each;
  // These groups, and at most 8 blocks each, give the answers of one H200 for clusters of 1, 2, 4, 8 and 16.
  int clusters = 0;
  for (const int group : {18, 18, 16, 16, 16, 16, 16, 8, 2, 2, 2, 2}) {
    if (group >= cluster_blocks) clusters += group * std::min(blocks_each, 8) / cluster_blocks;
  }
  return clusters;
}

}  // namespace

int resident_blocks(const Function& function, std::int64_t threads, std::size_t dynamic_shared_bytes) {
  require(threads > 0);
  const std::size_t allowed = function.attribute(FunctionAttribute::max_dynamic_shared_size_bytes);
  // A kernel's own bound on its threads does not count. CuTe DSL asks about 128 threads of a kernel that allows one.
  if (threads > 1024 || dynamic_shared_bytes > allowed) return 0;
  const std::size_t own = function.kernel->static_shared_bytes + dynamic_shared_bytes;
  const int blocks = std::min(executor::resident_blocks(device().settings.chip, threads, own),
                              function.threads_for_registers() / static_cast<int>((threads + 31) / 32 * 32));
  const std::size_t taken = (own + chip_limits().reserved_shared + 127) / 128 * 128;
  return taken == 0 ? blocks : std::min(blocks, static_cast<int>(shared_memory_for(function, taken) / taken));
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
    const auto most = device().functions.get(function).attribute(FunctionAttribute::max_threads_per_block);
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
      *grid = blocks * chip_limits().multiprocessors;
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
    const executor::ChipLimits limits = chip_limits();
    const std::size_t share = limits.shared_per_multiprocessor / blocks / 128 * 128;
    // An H200's driver leaves out what the system reserves of each block's share.
    at(bytes) = std::min<std::size_t>(share - function->kernel->static_shared_bytes,
                                      function->attribute(FunctionAttribute::max_dynamic_shared_size_bytes));
  });
}

PTXACT_API Result cuOccupancyMaxPotentialClusterSize(int* size, Function* function, const CUlaunchConfig* /*config*/) {
  return guarded([&] {
    const std::optional<executor::Dim3> required = device().functions.get(function).cluster({});
    at(size) = static_cast<int>(required ? required->count() : function->largest_cluster());
  });
}

PTXACT_API Result cuOccupancyMaxActiveClusters(int* clusters, Function* function, const CUlaunchConfig* config) {
  return guarded([&] {
    const CUlaunchConfig& shape = at(config);
    const std::optional<executor::Dim3> cluster =
        device().functions.get(function).cluster({shape.attrs, shape.numAttrs});
    if (!cluster || cluster->count() > function->largest_cluster()) fail(Result::invalid_cluster);
    const auto threads =
        static_cast<std::int64_t>(executor::Dim3{shape.blockDimX, shape.blockDimY, shape.blockDimZ}.count());
    at(clusters) = resident_clusters(static_cast<int>(cluster->count()),
                                     resident_blocks(*function, threads, shape.sharedMemBytes));
  });
}

}  // namespace ptxact::runtime
