// Reserving addresses, and mapping memory to them. Physical memory is pieces of one file that has no name, so that one
// piece can be mapped at several addresses.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

constexpr std::size_t granule = std::size_t{2} << 20;
constexpr int no_access = 0, read_access = 1, full_access = 3;
constexpr int unbacked = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

struct Piece {
  off_t offset = 0;
  std::size_t size = 0;
  CUmemAllocationProp properties{};
  /// Of its handle. It lasts until it has none, and no mapping.
  int holders = 1;
  int mappings = 0;
  bool is_untouched = true;
};

struct Mapping {
  std::size_t size = 0;
  std::uint64_t piece = 0;
  int access = no_access;
};

struct VirtualMemory {
  int file = memfd_create("ptxact", MFD_CLOEXEC);
  off_t file_size = 0;
  std::map<std::uint64_t, Piece> pieces;
  std::map<Address, std::size_t> reservations;
  std::map<Address, Mapping> mappings;
};

VirtualMemory& virtual_memory() {
  device();
  static auto* const all = new VirtualMemory;
  return *all;
}

bool is_whole(std::uint64_t bytes) { return bytes % granule == 0; }

void check_location(const CUmemLocation& location) {
  if (location.type != 1) refuse("virtual memory that is not the device's");
  require(location.id == 0, Result::invalid_device);
}

Piece& piece_of(std::uint64_t handle) {
  const auto found = virtual_memory().pieces.find(handle);
  require(found != virtual_memory().pieces.end() && found->second.holders != 0);
  return found->second;
}

void free_if_unused(std::uint64_t handle) {
  VirtualMemory& all = virtual_memory();
  const Piece& piece = all.pieces.at(handle);
  if (piece.holders != 0 || piece.mappings != 0) return;
  fallocate(all.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, piece.offset, static_cast<off_t>(piece.size));
  device().physical_bytes -= piece.size;
  all.pieces.erase(handle);
}

/// The last entry that starts before `end`, if it reaches past `first`.
template <class Map, class Size>
Map::value_type* overlapping(Map& map, Address first, Address end, Size size_of) {
  const auto after = map.lower_bound(end);
  if (after == map.begin()) return nullptr;
  auto& entry = *std::prev(after);
  return entry.first + std::invoke(size_of, entry.second) > first ? &entry : nullptr;
}

auto* mapping_in(Address first, std::size_t size) {
  return overlapping(virtual_memory().mappings, first, first + size, &Mapping::size);
}

bool is_reserved(Address first, std::size_t size) {
  for (Address end = first + size; end > first;) {
    const auto* const holder = overlapping(virtual_memory().reservations, end - 1, end, std::identity{});
    if (holder == nullptr) return false;
    end = holder->first;
  }
  return first + size > first;
}

/// The starts of the mappings that make up a range exactly.
std::vector<Address> mappings_of(Address first, std::size_t size) {
  std::vector<Address> starts;
  Address next = first;
  for (; next - first < size; next += virtual_memory().mappings.at(next).size) {
    require(virtual_memory().mappings.contains(next));
    starts.push_back(next);
  }
  require(size != 0 && next - first == size);
  return starts;
}

/// A copy or a kernel's access may cross from one mapping to the next, so neighbours are listed as one.
void list_mappings() {
  std::vector<executor::Range> ranges;
  for (const auto& [address, mapping] : virtual_memory().mappings) {
    if (mapping.access == no_access) continue;
    const bool writable = mapping.access == full_access;
    if (ranges.empty() || ranges.back().address + ranges.back().size != address || ranges.back().writable != writable)
      ranges.push_back({.address = address, .writable = writable});
    ranges.back().size += mapping.size;
  }
  device().memory.set_mapped(ranges);
}

}  // namespace

PTXACT_API Result cuMemGetAllocationGranularity(std::size_t* bytes, const CUmemAllocationProp* properties, int option) {
  return guarded([&] {
    device();
    check_location(at(properties).location);
    require(option == 0 || option == 1);
    at(bytes) = granule;
  });
}

PTXACT_API Result cuMemAddressReserve(Address* address, std::size_t size, std::size_t alignment, Address wanted,
                                      unsigned long long flags) {
  return guarded([&] {
    VirtualMemory& all = virtual_memory();
    require(address != nullptr && size != 0 && is_whole(size) && (alignment & (alignment - 1)) == 0 && flags == 0);
    alignment = std::max(alignment, granule);
    require((size | alignment) < std::size_t{1} << 46, Result::out_of_memory);
    void* const room = mmap(executor::host_pointer(wanted), size + alignment, PROT_NONE, unbacked, -1, 0);
    require(room != MAP_FAILED, Result::out_of_memory);
    const Address start = executor::device_address(room), first = (start + alignment - 1) / alignment * alignment;
    if (first != start) munmap(room, first - start);
    munmap(executor::host_pointer(first + size), start + alignment - first);
    *address = executor::hidden(first);
    all.reservations[*address] = size;
  });
}

PTXACT_API Result cuMemAddressFree(Address address, std::size_t size) {
  return guarded([&] {
    auto& reservations = virtual_memory().reservations;
    require(reservations.contains(address) && reservations[address] == size && mapping_in(address, size) == nullptr);
    munmap(executor::host_pointer(address), size);
    reservations.erase(address);
  });
}

PTXACT_API Result cuMemCreate(std::uint64_t* handle, std::size_t size, const CUmemAllocationProp* properties,
                              unsigned long long flags) {
  return guarded([&] {
    constexpr int pinned = 1, file_descriptor = 1;
    VirtualMemory& all = virtual_memory();
    require(handle != nullptr && size != 0 && is_whole(size) && at(properties).type == pinned && flags == 0);
    check_location(properties->location);
    // PyTorch asks for a kind of handle that can be shared, in case. It is the sharing that is refused.
    require((properties->requestedHandleTypes & ~file_descriptor) == 0, Result::not_supported);
    require(size <= free_memory() && ftruncate(all.file, all.file_size + static_cast<off_t>(size)) == 0,
            Result::out_of_memory);
    all.pieces[*handle = ++device().last_id] = {all.file_size, size, *properties};
    all.file_size += static_cast<off_t>(size);
    device().physical_bytes += size;
  });
}

PTXACT_API Result cuMemRelease(std::uint64_t handle) {
  return guarded([&] {
    --piece_of(handle).holders;
    free_if_unused(handle);
  });
}

PTXACT_API Result cuMemRetainAllocationHandle(std::uint64_t* handle, void* pointer) {
  return guarded([&] {
    at(handle) = at(mapping_in(executor::device_address(pointer), 1)).second.piece;
    ++virtual_memory().pieces.at(*handle).holders;
  });
}

PTXACT_API Result cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties, std::uint64_t handle) {
  return guarded([&] { at(properties) = piece_of(handle).properties; });
}

PTXACT_API Result cuMemMap(Address address, std::size_t size, std::size_t offset, std::uint64_t handle,
                           unsigned long long flags) {
  return guarded([&] {
    Piece& piece = piece_of(handle);
    require(is_whole(address | size) && size <= piece.size && offset == 0 && flags == 0);
    require(is_reserved(address, size) && mapping_in(address, size) == nullptr);
    void* const bytes = mmap(executor::host_pointer(address), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                             virtual_memory().file, piece.offset);
    require(bytes != MAP_FAILED, Result::out_of_memory);
    if (std::exchange(piece.is_untouched, false) && device().settings.check)
      std::fill_n(static_cast<std::uint32_t*>(bytes), size / 4, executor::Memory::unwritten);
    ++piece.mappings;
    virtual_memory().mappings[address] = {size, handle};
  });
}

PTXACT_API Result cuMemUnmap(Address address, std::size_t size) {
  return guarded([&] {
    VirtualMemory& all = virtual_memory();
    // A kernel that still used it would crash the process.
    wait_for_all_contexts();
    for (const Address start : mappings_of(address, size)) {
      const std::uint64_t handle = all.mappings.extract(start).mapped().piece;
      --all.pieces.at(handle).mappings;
      free_if_unused(handle);
    }
    list_mappings();
    require(mmap(executor::host_pointer(address), size, PROT_NONE, unbacked | MAP_FIXED, -1, 0) != MAP_FAILED,
            Result::out_of_memory);
  });
}

PTXACT_API Result cuMemSetAccess(Address address, std::size_t size, const CUmemAccessDesc* wishes, std::size_t count) {
  return guarded([&] {
    require(wishes != nullptr && count != 0);
    for (const CUmemAccessDesc& wish : std::span(wishes, count)) {
      check_location(wish.location);
      require(wish.flags == no_access || wish.flags == read_access || wish.flags == full_access);
    }
    for (const Address start : mappings_of(address, size))
      virtual_memory().mappings[start].access = wishes[count - 1].flags;
    list_mappings();
  });
}

PTXACT_API Result cuMemGetAccess(unsigned long long* access, const CUmemLocation* location, Address address) {
  return guarded([&] {
    check_location(at(location));
    at(access) = at(mapping_in(address, 1)).second.access;
  });
}

}  // namespace ptxact::runtime
