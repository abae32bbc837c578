// Allocating memory of every kind, and saying what a pointer is.
#include "state.hpp"

namespace ptxact::runtime {
namespace {

using executor::device_address;
using executor::host_pointer;
using Kind = Allocation::Kind;

constexpr unsigned device_mapped = 2;

std::size_t free_memory() {
  return total_memory() - std::min(total_memory(), device().memory.bytes_of(executor::Origin::allocation));
}

Address allocate_now(Kind kind, std::size_t size, unsigned flags = 0) {
  forbid_during_capture();
  const std::shared_ptr<Allocation> allocation = allocate(kind, size);
  allocation->flags = flags;
  perform(MemoryAllocation{allocation});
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
  wait_for_device();
  const auto found = device().allocations.find(address);
  require(found != device().allocations.end() && std::ranges::count(kinds, found->second->kind) != 0, otherwise);
  device().allocations.erase(found);
}

bool is_managed(Address address) {
  if (const Allocation* const allocation = allocation_holding(address)) return allocation->kind == Kind::managed;
  return device().modules.any([&](const Module& module) {
    return std::ranges::any_of(module.program->variables(), [&](const auto& variable) {
      return variable.managed && address - variable.address < variable.size;
    });
  });
}

/// The advice that is kept for a range, which must be managed memory.
std::array<int, 5>& advice_for(Address address, std::size_t size) {
  current_context();
  const std::optional<executor::Range> range = device().memory.find(address);
  require(size != 0 && range && range->holds(address, size) && is_managed(address));
  static std::array<int, 5> for_variables = Allocation().advice;
  Allocation* const allocation = allocation_holding(address);
  return allocation != nullptr ? allocation->advice : for_variables;
}

constexpr Ordinal host_ordinal = -1;

Ordinal ordinal_of(CUmemLocation location) { return location.type == 1 ? location.id : host_ordinal; }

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
    case range_size: return write(range.size);
    case mempool_handle: return write(allocation != nullptr ? allocation->pool.get() : nullptr);
  }
  refuse("pointer attribute " + std::to_string(static_cast<int>(attribute)));
}

}  // namespace

Allocation::~Allocation() {
  if (address == 0) return;
  memory->release(address, kind == Kind::registered ? executor::Origin::borrowed : executor::Origin::allocation);
  if (pool) pool->used -= size;
}

std::shared_ptr<Allocation> allocate(Kind kind, std::size_t size) {
  auto allocation = std::make_shared<Allocation>();
  allocation->owner = &current_context();
  allocation->memory = &device().memory;
  allocation->kind = kind;
  allocation->size = size;
  allocation->id = ++device().last_id;
  require(size != 0);
  if (kind == Kind::registered) return allocation;
  require(size <= free_memory(), Result::out_of_memory);
  allocation->address = device().memory.allocate(size);
  return allocation;
}

void perform(const MemoryAllocation& work) { device().allocations[work.allocation->address] = work.allocation; }

void perform(const MemoryRelease& work) { require(device().allocations.erase(work.address) == 1); }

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
    require(pointer != nullptr && flags < 16);
    const std::shared_ptr<Allocation> allocation = allocate(Kind::registered, size);
    const Allocation* const holder = allocation_holding(device_address(pointer));
    require(holder == nullptr || holder->kind == Kind::registered);
    require(device().memory.borrow(pointer, size, (flags & read_only) == 0), Result::already_registered);
    allocation->address = device_address(pointer);
    allocation->flags = flags | device_mapped;
    perform(MemoryAllocation{allocation});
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
    set_if_asked(size, range->size);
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

// The one attribute that can be set asks for copies to be synchronous, and all are.
PTXACT_API Result cuPointerSetAttribute(const void* /*value*/, PointerAttribute attribute, Address address) {
  return guarded([&] { require(attribute == PointerAttribute::sync_memops && device().memory.find(address)); });
}

PTXACT_API Result cuMemAdvise(Address address, std::size_t size, int advice, Ordinal ordinal) {
  return guarded([&] {
    // Advice comes in pairs that set and unset: read mostly, the preferred location, and accessed by.
    require(advice >= 1 && advice <= 6);
    const int attribute = (advice + 1) / 2;
    const bool sets = advice % 2 == 1;
    require(attribute == 1 || ordinal == host_ordinal || ordinal == 0, Result::invalid_device);
    advice_for(address, size)[attribute] = attribute == 1 ? int{sets} : sets ? ordinal : -2;
  });
}

PTXACT_API Result cuMemAdvise_v2(Address address, std::size_t size, int advice, CUmemLocation location) {
  return cuMemAdvise(address, size, advice, ordinal_of(location));
}

PTXACT_API Result cuMemPrefetchAsync(Address address, std::size_t size, Ordinal ordinal, Stream* stream) {
  return guarded([&] {
    require(ordinal == host_ordinal || ordinal == 0, Result::invalid_device);
    is_capturing(stream);
    advice_for(address, size).back() = ordinal;
  });
}

PTXACT_API Result cuMemPrefetchAsync_v2(Address address, std::size_t size, CUmemLocation location, unsigned flags,
                                        Stream* stream) {
  return flags == 0 ? cuMemPrefetchAsync(address, size, ordinal_of(location), stream) : Result::invalid_value;
}

PTXACT_API Result cuMemRangeGetAttribute(void* data, std::size_t data_size, int attribute, Address address,
                                         std::size_t size) {
  return guarded([&] {
    const std::array<int, 5>& advice = advice_for(address, size);
    if (attribute < 1 || attribute >= std::ssize(advice)) refuse("range attribute " + std::to_string(attribute));
    require(data != nullptr && data_size >= sizeof(int) && data_size % sizeof(int) == 0);
    std::fill_n(static_cast<int*>(data), data_size / sizeof(int), -2);
    *static_cast<int*>(data) = advice[attribute];
  });
}

PTXACT_API Result cuStreamAttachMemAsync(Stream* stream, Address address, std::size_t /*size*/, unsigned /*flags*/) {
  return guarded([&] {
    is_capturing(stream);
    require(is_managed(address));
  });
}

PTXACT_ALSO_WITH_SUFFIX(_ptsz, cuMemPrefetchAsync, cuMemPrefetchAsync_v2, cuStreamAttachMemAsync)

}  // namespace ptxact::runtime
