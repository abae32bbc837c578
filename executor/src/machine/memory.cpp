#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <new>
#include <ptxact/executor/memory.hpp>
#include <ptxact/executor/unwritten.hpp>

namespace ptxact::executor {

void Memory::Entry::free() const {
  mapped_bytes != 0 ? void(munmap(storage, mapped_bytes)) : std::free(storage);
  std::free(range.writes);
}

Memory::~Memory() {
  for (const auto& [address, entry] : entries_) entry.free();
  for (const Entry& entry : released_) entry.free();
}

void Memory::start_checking(bool is_on) { checking_ = is_on; }

void Memory::hide_from_host() { hiding_ = true; }

std::uint64_t Memory::allocate(std::size_t size, Origin origin, bool for_host_too) {
  // As on a GPU, large allocations start at a page.
  constexpr std::size_t page = 4096;
  if (size >= std::size_t{1} << 46) throw std::bad_alloc();
  const bool is_marked = checking_ && origin != Origin::variable;
  const bool is_large = is_marked && size >= 32 * page;
  // The checks protect pages from the host, and map those of a large allocation to marks.
  const bool owns_pages = is_large || (checking_ && for_host_too);
  const std::size_t unit = owns_pages               ? getpagesize()
                           : origin == Origin::heap ? 16
                           : size >= 16 * page      ? page
                                                    : alignment;
  const std::size_t whole = (size + unit - 1) / unit * unit;
  // The slack keeps a small overrun from landing in the next range. `calloc` maps large blocks without touching them.
  Entry entry{.mapped_bytes = owns_pages ? whole + 2 * unit : 0};
  entry.storage = owns_pages ? mmap(nullptr, entry.mapped_bytes, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                             : std::calloc(size + 2 * unit, 1);
  if (entry.storage == nullptr || entry.storage == MAP_FAILED) throw std::bad_alloc();
  const std::uint64_t first = (device_address(entry.storage) + unit) / unit * unit;
  const std::uint64_t address = hiding_ && !for_host_too ? hidden(first) : first;
  if (is_marked && !(is_large && map_marks(host_pointer(first), whole)))
    std::fill_n(reinterpret_cast<std::uint32_t*>(host_pointer(first)), (size + 3) / 4, unwritten);
  entry.range = {address, size, origin, true, owns_pages};
  if (is_marked && is_hidden(address) && origin != Origin::heap)
    entry.range.writes = static_cast<Writes*>(std::calloc(sizeof(Writes) + (size + 63) / 64 * 8, 1));
  if (for_host_too) has_host_ranges_ = true;
  const std::unique_lock lock(mutex_);
  entries_[address] = entry;
  totals_[origin] += size;
  return address;
}

void Memory::set_mapped(std::span<const Range> ranges) {
  const std::unique_lock lock(mutex_);
  for (const Range& range : mapped_) entries_.erase(range.address);
  mapped_.assign(ranges.begin(), ranges.end());
  for (const Range& range : mapped_) entries_[range.address] = {range};
}

bool Memory::borrow(const void* first, std::size_t size, bool writable) {
  const std::uint64_t address = device_address(first);
  const std::unique_lock lock(mutex_);
  const auto after = entries_.lower_bound(address + std::max<std::size_t>(size, 1));
  if (after != entries_.begin()) {
    const Range& before = std::prev(after)->second.range;
    if (before.address >= address || before.address + before.size > address) return false;
  }
  entries_[address] = {{address, size, Origin::borrowed, writable}};
  totals_[Origin::borrowed] += size;
  has_host_ranges_ = true;
  return true;
}

bool Memory::release(std::uint64_t address, Origin origin) {
  const std::unique_lock lock(mutex_);
  const auto found = entries_.find(address);
  if (found == entries_.end() || found->second.range.origin != origin) return false;
  totals_[origin] -= found->second.range.size;
  const auto cost_of = [](const Entry& entry) { return entry.range.size + 2 * alignment; };
  if (const Entry& entry = found->second; entry.mapped_bytes != 0)
    madvise(entry.storage, entry.mapped_bytes, MADV_DONTNEED);
  if (found->second.storage != nullptr) released_bytes_ += cost_of(released_.emplace_back(found->second));
  entries_.erase(found);
  for (; released_bytes_ > (checking_ ? std::size_t{256} << 20 : 0); released_.pop_front()) {
    released_bytes_ -= cost_of(released_.front());
    released_.front().free();
  }
  return true;
}

std::uint64_t Memory::align(std::uint64_t address, std::size_t size, std::size_t unit) {
  const std::unique_lock lock(mutex_);
  auto entry = entries_.extract(address);
  Range& range = entry.mapped().range;
  totals_[range.origin] -= range.size - size;
  const std::uint64_t aligned = entry.key() = range.address = (address + unit - 1) / unit * unit;
  range.size = size;
  entries_.insert(std::move(entry));
  return aligned;
}

std::optional<Range> Memory::nearest(std::uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto after = entries_.upper_bound(address);
  if (after == entries_.begin()) return std::nullopt;
  return std::prev(after)->second.range;
}

std::optional<Range> Memory::find(std::uint64_t address) const {
  const std::optional<Range> range = nearest(address);
  return range && range->holds(address, 1) ? range : std::nullopt;
}

std::optional<Range> Memory::find_released(std::uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto found = std::ranges::find_if(released_, [&](const Entry& entry) { return entry.range.holds(address, 1); });
  return found == released_.end() ? std::nullopt : std::optional(found->range);
}

std::vector<Range> Memory::ranges() const {
  const std::shared_lock lock(mutex_);
  std::vector<Range> all;
  all.reserve(entries_.size());
  for (const auto& [address, entry] : entries_) all.push_back(entry.range);
  return all;
}

std::size_t Memory::bytes_of(Origin origin) const {
  const std::shared_lock lock(mutex_);
  const auto found = totals_.find(origin);
  return found == totals_.end() ? 0 : found->second;
}

}  // namespace ptxact::executor
