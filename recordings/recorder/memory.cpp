#include "memory.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cstring>
#include <future>

#include "hooks.hpp"
#include "session.hpp"

namespace ptxact::recordings {
namespace {

struct Extent {
  Address address = 0;
  std::size_t size = 0;
};

class Allocations {
 public:
  struct Entry {
    std::size_t size = 0;
    /// By `cuMemMap`. An array may go on from one such piece into the next.
    bool is_mapped = false;
  };
  using Entries = std::map<Address, Entry>;

  void note(Address address, Entry entry) {
    auto first = entries.lower_bound(address);
    if (first != entries.begin() && std::prev(first)->first + std::prev(first)->second.size > address) --first;
    entries.erase(first, entries.lower_bound(address + entry.size));
    entries[address] = entry;
    for (Address high = address >> 32; high <= (address + entry.size) >> 32; ++high)
      highs_[high % highs_.size()] = true;
  }

  /// It is quick for most words that are no pointers. A pointer may be to the end of its allocation.
  bool may_hold(Address address) const {
    if (address >> 57 != 0 || !highs_[(address >> 32) % highs_.size()]) return false;
    const auto after = entries.upper_bound(address);
    return after != entries.begin() && address - std::prev(after)->first <= std::prev(after)->second.size;
  }

  Entries entries;

 private:
  std::bitset<std::size_t{1} << 17> highs_;
};

Allocations& allocations() {
  static auto* const all = new Allocations;
  return *all;
}

Result note(Result result, Address address, std::size_t size, bool is_mapped = false) {
  const std::scoped_lock lock(recorder_lock());
  if (result == Result::success && size != 0) allocations().note(address, {size, is_mapped});
  return result;
}

template <class Pointer>
Result note_new(Result result, const Pointer* pointer, std::size_t size) {
  return result == Result::success ? note(result, std::bit_cast<Address>(*pointer), size) : result;
}

std::optional<Extent> mapped_extent(Address address) {
  const Allocations::Entries& entries = allocations().entries;
  auto first = entries.upper_bound(address), end = first;
  if (first == entries.begin()) return std::nullopt;
  --first;
  if (!first->second.is_mapped || address - first->first >= first->second.size) return std::nullopt;
  const auto are_joined = [](auto low, auto high) {
    return low->second.is_mapped && high->second.is_mapped && low->first + low->second.size == high->first;
  };
  while (first != entries.begin() && are_joined(std::prev(first), first)) --first;
  while (end != entries.end() && are_joined(std::prev(end), end)) ++end;
  return Extent{first->first, std::prev(end)->first + std::prev(end)->second.size - first->first};
}

std::optional<Extent> extent_around(Address address) {
  if (const std::optional<Extent> mapped = mapped_extent(address)) return mapped;
  Extent extent;
  if (PTXACT_TRY(cuMemGetAddressRange_v2, &extent.address, &extent.size, address) == Result::success) return extent;
  return std::nullopt;
}

Address word_at(const char* bytes) {
  Address word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

bool is_zero(std::string_view bytes) {
  return bytes.front() == 0 && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

}  // namespace

void note_allocation(Address address, std::size_t size) { note(Result::success, address, size); }

void ReachedMemory::add_variable(const std::string& name, Address address, std::size_t size) {
  if (size != 0) add({address, size, name});
}

void ReachedMemory::add_pointers_in(std::string_view argument) {
  for (std::size_t at = 0; at + sizeof(Address) <= argument.size(); ++at) {
    const Address word = word_at(&argument[at]);
    // The driver also knows of memory that came by other calls, such as another process's.
    const bool is_worth_asking = at % sizeof(Address) == 0 && word >> 32 != 0 && word >> 57 == 0;
    if (is_worth_asking || allocations().may_hold(word)) follow(word);
  }
}

void ReachedMemory::save_before() {
  while (!unsaved_.empty()) {
    Region& region = regions_.at(unsaved_.back());
    unsaved_.pop_back();
    region.after = region.before = save(region, true);
  }
}

void ReachedMemory::save_after() {
  for (auto& [address, region] : regions_) region.after = save(region, false);
}

std::vector<Region> ReachedMemory::regions() && {
  std::vector<Region> regions;
  regions.reserve(regions_.size());
  for (auto& [address, region] : regions_) regions.push_back(std::move(region));
  return regions;
}

void ReachedMemory::add(Region region) {
  require_room_for_launch(bytes_ += region.size);
  const Address address = region.address;
  if (regions_.emplace(address, std::move(region)).second) unsaved_.push_back(address);
}

/// A pointer to the start of one allocation may be meant as the end of the one before it, which is taken too if it is
/// small.
void ReachedMemory::follow(Address address) {
  constexpr std::size_t largest_neighbour = std::size_t{1} << 20;
  const bool is_inside = add_allocation_at(address, SIZE_MAX);
  add_allocation_at(address - 1, is_inside ? largest_neighbour : SIZE_MAX);
}

bool ReachedMemory::add_allocation_at(Address address, std::size_t largest) {
  const auto after = regions_.upper_bound(address);
  const Address free_from = after == regions_.begin() ? 0 : std::prev(after)->first + std::prev(after)->second.size;
  if (address < free_from) return true;
  const std::optional<Extent> extent = extent_around(address);
  if (!extent || extent->size > largest) return false;
  // Variables that are listed already may lie in the same allocation.
  const Address first = std::max(extent->address, free_from);
  const Address end = std::min(extent->address + extent->size, after == regions_.end() ? UINT64_MAX : after->first);
  if (first < end) add({first, end - first});
  return true;
}

void ReachedMemory::follow_pointers_in(std::string_view bytes, Address address) {
  const Allocations& known = allocations();
  for (std::size_t at = (0 - address) % sizeof(Address); at + sizeof(Address) <= bytes.size(); at += sizeof(Address)) {
    if (const Address word = word_at(&bytes[at]); known.may_hold(word)) follow(word);
  }
}

std::vector<Hash> ReachedMemory::save(const Region& region, bool follows_pointers) {
  constexpr std::size_t piece_bytes = 64 * page_bytes, most_threads = 4;
  static char* const piece = new char[piece_bytes];
  std::vector<Hash> pages((region.size + page_bytes - 1) / page_bytes);
  for (std::uint64_t first = 0; first < region.size; first += piece_bytes) {
    const std::string_view bytes(piece, std::min<std::uint64_t>(piece_bytes, region.size - first));
    PTXACT_CALL(cuMemcpyAsync, executor::device_address(piece), region.address + first, bytes.size(), stream_);
    PTXACT_CALL(cuStreamSynchronize, stream_);
    const auto store_share = [&](std::size_t share) {
      for (std::size_t start = share * page_bytes; start < bytes.size(); start += most_threads * page_bytes) {
        const std::string_view page = bytes.substr(start, page_bytes);
        if (!is_zero(page)) pages[(first + start) / page_bytes] = store(page);
      }
    };
    std::vector<std::future<void>> helpers;
    for (std::size_t share = 1; share < most_threads && share * page_bytes < bytes.size(); ++share)
      helpers.push_back(std::async(std::launch::async, store_share, share));
    store_share(0);
    if (follows_pointers) follow_pointers_in(bytes, region.address + first);
    for (std::future<void>& helper : helpers) helper.get();
  }
  return pages;
}

PTXACT_HOOK(cuMemAlloc_v2, 11030, Address* address, std::size_t size) {
  return note_new(PTXACT_PASS_ON(cuMemAlloc_v2, address, size), address, size);
}

PTXACT_HOOK(cuMemAllocPitch_v2, 11030, Address* address, std::size_t* pitch, std::size_t width, std::size_t height,
            unsigned element_size) {
  const Result result = PTXACT_PASS_ON(cuMemAllocPitch_v2, address, pitch, width, height, element_size);
  return result == Result::success ? note(result, *address, *pitch * height) : result;
}

PTXACT_HOOK(cuMemAllocManaged, 11030, Address* address, std::size_t size, unsigned flags) {
  return note_new(PTXACT_PASS_ON(cuMemAllocManaged, address, size, flags), address, size);
}

PTXACT_HOOK(cuMemAllocHost_v2, 11030, void** pointer, std::size_t size) {
  return note_new(PTXACT_PASS_ON(cuMemAllocHost_v2, pointer, size), pointer, size);
}

PTXACT_HOOK(cuMemHostAlloc, 11030, void** pointer, std::size_t size, unsigned flags) {
  return note_new(PTXACT_PASS_ON(cuMemHostAlloc, pointer, size, flags), pointer, size);
}

PTXACT_HOOK(cuMemHostRegister_v2, 11030, void* pointer, std::size_t size, unsigned flags) {
  return note_new(PTXACT_PASS_ON(cuMemHostRegister_v2, pointer, size, flags), &pointer, size);
}

PTXACT_HOOK(cuMemAllocAsync, 11030, Address* address, std::size_t size, Stream* stream) {
  return note_new(PTXACT_PASS_ON(cuMemAllocAsync, address, size, stream), address, size);
}

PTXACT_HOOK(cuMemAllocAsync_ptsz, 11030, Address* address, std::size_t size, Stream* stream) {
  return hook_cuMemAllocAsync(address, size, own_stream(stream));
}

PTXACT_HOOK(cuMemAllocFromPoolAsync, 11030, Address* address, std::size_t size, runtime::Pool* pool, Stream* stream) {
  return note_new(PTXACT_PASS_ON(cuMemAllocFromPoolAsync, address, size, pool, stream), address, size);
}

PTXACT_HOOK(cuMemAllocFromPoolAsync_ptsz, 11030, Address* address, std::size_t size, runtime::Pool* pool,
            Stream* stream) {
  return hook_cuMemAllocFromPoolAsync(address, size, pool, own_stream(stream));
}

PTXACT_HOOK(cuMemMap, 11030, Address address, std::size_t size, std::size_t offset, std::uint64_t handle,
            unsigned long long flags) {
  return note(PTXACT_PASS_ON(cuMemMap, address, size, offset, handle, flags), address, size, true);
}

PTXACT_HOOK(cuMemUnmap, 11030, Address address, std::size_t size) {
  const std::scoped_lock lock(recorder_lock());
  const Result result = PTXACT_PASS_ON(cuMemUnmap, address, size);
  Allocations::Entries& entries = allocations().entries;
  if (result == Result::success) entries.erase(entries.lower_bound(address), entries.lower_bound(address + size));
  return result;
}

}  // namespace ptxact::recordings
