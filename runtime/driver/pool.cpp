// Memory in the order of a stream. A pool only counts: what is freed goes back to the system at once.
#include <cstring>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

// NOLINTNEXTLINE(performance-enum-size): CUDA fixes the size.
enum class PoolAttribute : int {  // CU_MEMPOOL_ATTR_
  reuse_follow_event_dependencies = 1,
  reuse_allow_opportunistic = 2,
  reuse_allow_internal_dependencies = 3,
  release_threshold = 4,
  reserved_mem_current = 5,
  reserved_mem_high = 6,
  used_mem_current = 7,
  used_mem_high = 8,
};

// NOLINTNEXTLINE(performance-enum-size): CUDA fixes the size.
enum class GraphMemoryAttribute : int {  // CU_GRAPH_MEM_ATTR_
  used_mem_current = 0,
  used_mem_high = 1,
  reserved_mem_current = 2,
  reserved_mem_high = 3,
};

bool is_high_mark(GraphMemoryAttribute attribute) {
  using enum GraphMemoryAttribute;
  require(attribute >= used_mem_current && attribute <= reserved_mem_high);
  return attribute == used_mem_high || attribute == reserved_mem_high;
}

Pool& pool_of(Pool* handle) { return device().pools.get(handle, Result::invalid_value); }

std::span<std::byte> bytes_of(Pool& pool, PoolAttribute attribute) {
  const auto bytes = [](auto& value) -> std::span<std::byte> { return std::as_writable_bytes(std::span(&value, 1)); };
  switch (attribute) {
    using enum PoolAttribute;
    case reuse_follow_event_dependencies:
    case reuse_allow_opportunistic:
    case reuse_allow_internal_dependencies: return bytes(pool.reuse_policies[static_cast<int>(attribute) - 1]);
    case release_threshold: return bytes(pool.release_threshold);
    case reserved_mem_current:
    case used_mem_current: return bytes(pool.used);
    case reserved_mem_high:
    case used_mem_high: return bytes(pool.most_used);
  }
  fail(Result::invalid_value);
}

}  // namespace

PTXACT_API Result cuMemAllocFromPoolAsync(Address* address, std::size_t size, Pool* pool, Stream* stream) {
  return guarded([&] {
    using enum Allocation::Kind;
    at(address) = 0;
    const std::size_t limit = pool_of(pool).max_bytes;
    if (size == 0) return;
    if (is_capturing(stream) && !pool->managed && !pool->on_host) {
      const MemoryAllocation work = graph_allocation(size);
      submit(stream, work);
      *address = work.allocation->address;
      return;
    }
    if (is_capturing(stream)) refuse("capturing an allocation from a pool of managed or host memory");
    forbid_during_capture();
    // What the streams are about to free counts as taken until they have.
    if (size > free_memory()) wait_for_all_contexts();
    require(limit == 0 || size <= limit - pool_of(pool).used, Result::out_of_memory);
    const std::shared_ptr<Allocation> allocation = allocate(pool->managed   ? managed
                                                            : pool->on_host ? pinned
                                                                            : device,
                                                            size, true);
    allocation->pool = runtime::device().pools.share(pool);
    submit(stream, MemoryAllocation{allocation});
    *address = allocation->address;
  });
}

PTXACT_API Result cuMemAllocAsync(Address* address, std::size_t size, Stream* stream) {
  Pool* pool = nullptr;
  const Result found = cuDeviceGetMemPool(&pool, 0);
  return found == Result::success ? cuMemAllocFromPoolAsync(address, size, pool, stream) : found;
}

PTXACT_API Result cuMemFreeAsync(Address address, Stream* stream) {
  return guarded([&] {
    // Under `--check` PyTorch frees each tensor this way, and would abort in the destructor after a fault.
    if (address == 0 || (device().settings.check && context_or_current(nullptr).fault_is_known)) return;
    if (is_capturing(stream)) return submit(stream, graph_release(address));
    forbid_during_capture();
    submit(stream, MemoryRelease{address});
  });
}

PTXACT_API Result cuDeviceGetDefaultMemPool(Pool** pool, Ordinal ordinal) {
  return guarded([&] { at(pool) = device(ordinal).default_pool; });
}

PTXACT_API Result cuDeviceGetMemPool(Pool** pool, Ordinal ordinal) {
  return guarded([&] { at(pool) = device(ordinal).current_pool; });
}

PTXACT_API Result cuDeviceSetMemPool(Ordinal ordinal, Pool* pool) {
  return guarded([&] { device(ordinal).current_pool = &pool_of(pool); });
}

PTXACT_API Result cuMemPoolCreate(Pool** pool, const CUmemPoolProps* properties) {
  return guarded([&] {
    constexpr int on_device = 1, managed = 2;
    const CUmemLocation location = at(properties).location;
    if (properties->handleTypes != 0) refuse("a memory pool that processes share");
    require(location.type != on_device || location.id == 0);
    at(pool) =
        device().pools.add(Pool{location.type != on_device, properties->allocType == managed, properties->maxSize});
  });
}

PTXACT_API Result cuMemPoolDestroy(Pool* pool) {
  return guarded([&] {
    Device& gpu = device();
    require(pool != gpu.default_pool);
    gpu.pools.remove(pool, Result::invalid_value);
    if (gpu.current_pool == pool) gpu.current_pool = gpu.default_pool;
  });
}

PTXACT_API Result cuMemPoolGetAttribute(Pool* pool, int attribute, void* value) {
  return guarded([&] {
    std::ranges::copy(bytes_of(pool_of(pool), PoolAttribute{attribute}), &at(static_cast<std::byte*>(value)));
  });
}

PTXACT_API Result cuMemPoolSetAttribute(Pool* pool, int attribute, void* value) {
  return guarded([&] {
    const PoolAttribute which{attribute};
    require(which != PoolAttribute::reserved_mem_current && which != PoolAttribute::used_mem_current);
    const std::span<std::byte> bytes = bytes_of(pool_of(pool), which);
    std::memcpy(bytes.data(), &at(static_cast<std::byte*>(value)), bytes.size());
  });
}

PTXACT_API Result cuMemPoolTrimTo(Pool* pool, std::size_t /*bytes_to_keep*/) {
  return guarded([&] { pool_of(pool); });
}

// The one device can always read and write a pool.
PTXACT_API Result cuMemPoolSetAccess(Pool* pool, const void* /*wishes*/, std::size_t /*count*/) {
  return guarded([&] { pool_of(pool); });
}

PTXACT_API Result cuMemPoolGetAccess(int* access, Pool* pool, CUmemLocation* /*location*/) {
  return guarded([&] {
    constexpr int read_and_write = 3;
    pool_of(pool);
    at(access) = read_and_write;
  });
}

PTXACT_API Result cuDeviceGetGraphMemAttribute(Ordinal ordinal, int attribute, void* value) {
  return guarded([&] {
    const Pool& graphs = device(ordinal).graph_memory;
    at(static_cast<std::uint64_t*>(value)) =
        is_high_mark(GraphMemoryAttribute{attribute}) ? graphs.most_used : graphs.used;
  });
}

PTXACT_API Result cuDeviceSetGraphMemAttribute(Ordinal ordinal, int attribute, void* value) {
  return guarded([&] {
    Pool& graphs = device(ordinal).graph_memory;
    require(is_high_mark(GraphMemoryAttribute{attribute}) && at(static_cast<std::uint64_t*>(value)) == 0);
    graphs.most_used = graphs.used;
  });
}

PTXACT_API Result cuDeviceGraphMemTrim(Ordinal ordinal) {
  return guarded([&] { device(ordinal); });
}

}  // namespace ptxact::runtime
