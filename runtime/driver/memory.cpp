// Allocating memory of every kind, and saying what a pointer is.
#include <ptxact/executor/unwritten.hpp>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

using executor::device_address;
using executor::host_pointer;
using Kind = Allocation::Kind;

constexpr unsigned device_mapped = 2;

Address allocate_now(Kind kind, std::size_t size, unsigned flags = 0) {
  forbid_during_capture();
  const std::shared_ptr<Allocation> allocation = allocate(kind, size);
  allocation->flags = flags;
  list_allocation(allocation);
  return allocation->address;
}

Allocation* allocation_holding(Address address) {
  const std::optional<executor::Range> range = device().memory.find(address);
  const auto found = device().allocations.find(range ? range->address : 0);
  return found != device().allocations.end() ? found->second.get() : nullptr;
}

bool is_on_host(const Allocation* allocation) {
  return allocation != nullptr && (allocation->kind == Kind::pinned || allocation->kind == Kind::registered);
}

void release_now(Address address, std::initializer_list<Kind> kinds, Result otherwise = Result::invalid_value) {
  forbid_during_capture();
  // Any context's kernels may be using it.
  wait_for_all_contexts();
  report_errors();
  const auto found = device().allocations.find(address);
  require(found != device().allocations.end() && std::ranges::count(kinds, found->second->kind) != 0, otherwise);
  unlist_allocation(address);
}

/// Memory that CUDA does not know has the value 0 for every attribute, and the ordinal -2.
void write_attribute(void* data, PointerAttribute attribute, Address address) {
  const auto write = [&](auto value) {
    std::ranges::copy(std::as_bytes(std::span(&value, 1)), &at(static_cast<std::byte*>(data)));
  };
  const std::optional<executor::Range> found = device().memory.find(address);
  const executor::Range range = found.value_or(executor::Range{});
  const Allocation* const allocation = allocation_holding(address);
  switch (attribute) {
    using enum PointerAttribute;
    case context: return write(allocation != nullptr ? allocation->owner : found ? device().primary : nullptr);
    case memory_type:
      return write(!found ? 0 : static_cast<int>(is_on_host(allocation) ? MemoryType::host : MemoryType::device));
    case device_pointer: return write(found ? address : 0);
    case host_pointer: return write(is_on_host(allocation) || runtime::is_managed(address) ? address : 0);
    case buffer_id: return write(allocation != nullptr ? allocation->id : range.address);
    case is_managed: return write(int{runtime::is_managed(address)});
    case device_ordinal: return write(found ? 0 : -2);
    case sync_memops:
    case mapped: return write(int{found.has_value()});
    case is_legacy_cuda_ipc_capable: return write(0);
    case range_start_addr: return write(range.address);
    case range_size: return write(without_slack(range).size);
    case mempool_handle: return write(allocation != nullptr ? allocation->pool.get() : nullptr);
  }
  refuse("pointer attribute " + std::to_string(static_cast<int>(attribute)));
}

/// What counts its bytes, if anything does.
Pool* account_of(const Allocation& allocation) {
  const auto found = device().graph_allocations.find(allocation.address);
  const bool is_a_graphs = found != device().graph_allocations.end() && !found->second.expired();
  return is_a_graphs ? &device().graph_memory : allocation.pool.get();
}

}  // namespace

std::size_t free_memory() {
  const std::size_t used = device().memory.bytes_of(executor::Origin::allocation) + device().physical_bytes;
  return total_memory() - std::min(total_memory(), used);
}

Allocation::~Allocation() {
  if (address == 0) return;
  order->forget(address, size);
  memory->release(address, kind == Kind::registered ? executor::Origin::borrowed : executor::Origin::allocation);
}

std::shared_ptr<Allocation> allocate(Kind kind, std::size_t size, bool is_pooled) {
  auto allocation = std::make_shared<Allocation>();
  allocation->owner = &current_context();
  allocation->memory = &device().memory;
  allocation->order = &device().order;
  allocation->kind = kind;
  allocation->size = size;
  allocation->id = ++device().last_id;
  require(size != 0);
  if (kind == Kind::registered) return allocation;
  require(size <= free_memory(), Result::out_of_memory);
  // Some of PyTorch's kernels read a little past a tensor. A finding can be suppressed, and a fault cannot.
  constexpr std::size_t unit = executor::Memory::alignment;
  const bool has_slack = is_pooled && kind == Kind::device && device().settings.check;
  allocation->address = device().memory.allocate(has_slack ? (size + unit - 1) / unit * unit : size,
                                                 executor::Origin::allocation, kind != Kind::device);
  const executor::Range range =
      has_slack ? device().memory.find(allocation->address).value_or(executor::Range{}) : executor::Range{};
  if (range.writes != nullptr) range.writes->asked = size;
  return allocation;
}

MemoryAllocation graph_allocation(std::size_t size) {
  const std::shared_ptr<Allocation> allocation = allocate(Kind::device, size, true);
  std::erase_if(device().graph_allocations, [](const auto& entry) { return entry.second.expired(); });
  device().graph_allocations[allocation->address] = allocation;
  return {allocation};
}

MemoryRelease graph_release(Address address) {
  const auto found = device().graph_allocations.find(address);
  require(found != device().graph_allocations.end() && !found->second.expired());
  return {address};
}

void list_allocation(const std::shared_ptr<Allocation>& allocation) {
  // A graph that frees on launch lists its memory again.
  if (!device().allocations.insert_or_assign(allocation->address, allocation).second) return;
  if (Pool* const pool = account_of(*allocation))
    pool->most_used = std::max(pool->most_used, pool->used += allocation->size);
}

std::shared_ptr<Allocation> unlist_allocation(Address address) {
  const auto entry = device().allocations.extract(address);
  require(!entry.empty());
  const Allocation& allocation = *entry.mapped();
  if (Pool* const pool = account_of(allocation)) pool->used -= allocation.size;
  std::erase_if(device().advice, [&](const Advice& advice) { return advice.first - address < allocation.size; });
  return entry.mapped();
}

bool is_managed(Address address) {
  if (const Allocation* const allocation = allocation_holding(address)) return allocation->kind == Kind::managed;
  return device().modules.any([&](const Module& module) {
    return std::ranges::any_of(module.program->variables(), [&](const auto& variable) {
      return variable.managed && address - variable.address < variable.size;
    });
  });
}

PTXACT_API Result cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return guarded([&] {
    current_context();
    set_if_asked(free, free_memory());
    set_if_asked(total, total_memory());
  });
}

PTXACT_API Result cuMemAlloc_v2(Address* address, std::size_t size) {
  return guarded([&] {
    require(address != nullptr);
    *address = allocate_now(Kind::device, size);
  });
}

PTXACT_API Result cuMemAllocPitch_v2(Address* address, std::size_t* pitch, std::size_t width, std::size_t height,
                                     unsigned element_size) {
  return guarded([&] {
    constexpr std::size_t unit = executor::Memory::alignment;
    require(address != nullptr && height != 0 && (element_size == 4 || element_size == 8 || element_size == 16));
    require(width <= total_memory() / height, Result::out_of_memory);
    at(pitch) = (width + unit - 1) / unit * unit;
    *address = allocate_now(Kind::device, *pitch * height);
  });
}

PTXACT_API Result cuMemAllocManaged(Address* address, std::size_t size, unsigned flags) {
  return guarded([&] {
    require(address != nullptr && (flags == 1 || flags == 2));
    *address = allocate_now(Kind::managed, size, flags);
  });
}

PTXACT_API Result cuMemFree_v2(Address address) {
  return guarded([&] {
    current_context();
    forbid_during_capture();
    if (address != 0) release_now(address, {Kind::device, Kind::managed});
  });
}

PTXACT_API Result cuMemHostAlloc(void** pointer, std::size_t size, unsigned flags) {
  return guarded([&] {
    require(pointer != nullptr && flags < 8);
    *pointer = size != 0 ? host_pointer(allocate_now(Kind::pinned, size, flags | device_mapped)) : nullptr;
  });
}

PTXACT_API Result cuMemAllocHost_v2(void** pointer, std::size_t size) { return cuMemHostAlloc(pointer, size, 0); }

PTXACT_API Result cuMemFreeHost(void* pointer) {
  return guarded([&] {
    if (pointer != nullptr) release_now(device_address(pointer), {Kind::pinned});
  });
}

PTXACT_API Result cuMemHostRegister_v2(void* pointer, std::size_t size, unsigned flags) {
  return guarded([&] {
    constexpr unsigned read_only = 8;
    require(pointer != nullptr && flags < 16 && !executor::is_hidden(device_address(pointer)));
    forbid_during_capture();
    const std::shared_ptr<Allocation> allocation = allocate(Kind::registered, size);
    const Allocation* const holder = allocation_holding(device_address(pointer));
    require(holder == nullptr || holder->kind == Kind::registered);
    require(device().memory.borrow(pointer, size, (flags & read_only) == 0), Result::already_registered);
    allocation->address = device_address(pointer);
    allocation->flags = flags | device_mapped;
    list_allocation(allocation);
  });
}

PTXACT_API Result cuMemHostUnregister(void* pointer) {
  return guarded([&] {
    release_now(device_address(&at(static_cast<char*>(pointer))), {Kind::registered}, Result::not_registered);
  });
}

PTXACT_API Result cuMemHostGetDevicePointer_v2(Address* address, void* pointer, unsigned flags) {
  return guarded([&] {
    const Address same = device_address(pointer);
    require(flags == 0 && (is_on_host(allocation_holding(same)) || is_managed(same)));
    at(address) = same;
  });
}

PTXACT_API Result cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return guarded([&] {
    const Allocation* const allocation = allocation_holding(device_address(pointer));
    require(is_on_host(allocation));
    at(flags) = allocation->flags;
  });
}

PTXACT_API Result cuMemGetAddressRange_v2(Address* first, std::size_t* size, Address address) {
  return guarded([&] {
    const std::optional<executor::Range> range = device().memory.find(address);
    if (!range) fail(Result::not_found);
    set_if_asked(first, range->address);
    set_if_asked(size, without_slack(*range).size);
  });
}

PTXACT_API Result cuPointerGetAttribute(void* data, PointerAttribute attribute, Address address) {
  return guarded([&] {
    require(device().memory.find(address).has_value());
    if (attribute == PointerAttribute::host_pointer)
      require(is_on_host(allocation_holding(address)) || is_managed(address));
    write_attribute(data, attribute, address);
  });
}

PTXACT_API Result cuPointerGetAttributes(unsigned count, PointerAttribute* attributes, void** data, Address address) {
  return guarded([&] {
    require(attributes != nullptr && data != nullptr);
    for (unsigned i = 0; i < count; ++i) write_attribute(data[i], attributes[i], address);
  });
}

// The one attribute that can be set asks that the copies which are not called asynchronous wait, and all do.
PTXACT_API Result cuPointerSetAttribute(const void* /*value*/, PointerAttribute attribute, Address address) {
  return guarded([&] { require(attribute == PointerAttribute::sync_memops && device().memory.find(address)); });
}

}  // namespace ptxact::runtime
