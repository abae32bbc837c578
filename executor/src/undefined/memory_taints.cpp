#include "memory_taints.hpp"

#include <cstring>

namespace ptxact::executor {
namespace {

// Another block may be writing the word. Either value will do.
[[gnu::no_sanitize("thread"), gnu::no_sanitize("address")]] bool is_in_mark(const std::byte* byte) {
  return *reinterpret_cast<const volatile std::uint32_t*>(byte - device_address(byte) % 4) == Memory::unwritten;
}

}  // namespace

bool Shadow::is_surely_defined(std::size_t address, std::size_t size, std::size_t accesses) {
  constexpr std::size_t bytes_compared_in_a_load = 64;
  const std::size_t end = address + size;
  if (defined_.first <= address && end <= defined_.end) return true;
  if (size * threads_ > accesses * bytes_compared_in_a_load || !is_zero(&bits_[address * threads_], size * threads_))
    return false;
  if (address > defined_.end || end < defined_.first) defined_ = {address, end};
  defined_ = {std::min(address, defined_.first), std::max(end, defined_.end)};
  return true;
}

bool Shadow::are_defined(const Block& block, const Accesses& accesses, std::size_t address) const {
  std::uint32_t any = 0;
  if (threads_ == 1 && accesses.size == sizeof any) {
    for_each_offset(block, accesses, [&any, bits = &bits_[address]](int /*thread*/, std::size_t offset) {
      std::uint32_t word = 0;
      std::memcpy(&word, bits + offset, sizeof word);
      any |= word;
    });
  } else {
    for_each_offset(block, accesses, [&](int thread, std::size_t offset) {
      any |= is_defined(thread, address + offset, accesses.size) ? 0 : 1;
    });
  }
  return any == 0;
}

void Shadow::define(const Block& block, const Accesses& accesses, std::size_t address) {
  if (threads_ == 1 && accesses.size == 4) {
    for_each_offset(block, accesses,
                    [bits = &bits_[address]](int /*thread*/, std::size_t offset) { std::memset(bits + offset, 0, 4); });
  } else {
    for_each_offset(block, accesses,
                    [&](int thread, std::size_t offset) { store(thread, address + offset, accesses.size); });
  }
}

void Shadow::forget(const Active& threads, std::size_t address, std::size_t end) {
  defined_ = {};
  for (end = std::min(end, bits_.size() / threads_); address < end; ++address) {
    std::uint8_t* const bits = &bits_[address * threads_];
    if (threads.dense) {
      std::fill(bits + threads.first, bits + threads.end, 0xff);
    } else {
      threads.for_each([bits](int thread) { bits[thread] = 0xff; });
    }
    if (address * threads_ < taints_.size())
      threads.for_each([&](int thread) { taints_[index_of(thread, address)] = 0; });
  }
}

Undefined Shadow::load(int thread, std::size_t address, std::size_t size) const {
  Undefined value;
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t at = index_of(thread, address + i);
    value.bits |= std::uint64_t{bits_[at]} << 8 * i;
    if (bits_[at] != 0 && at < taints_.size()) value.taint = std::max(value.taint, taints_[at]);
  }
  if (value.bits != 0 && value.taint == 0) value.taint = unwritten;
  return value;
}

void Shadow::store_undefined(int thread, std::size_t address, std::size_t size, Undefined value) {
  defined_ = {};
  taints_.resize(std::max(taints_.size(), bits_.size()));
  for (std::size_t i = 0; i < size; ++i) {
    bits_[index_of(thread, address + i)] = static_cast<std::uint8_t>(value.bits >> 8 * i);
    taints_[index_of(thread, address + i)] = value.taint;
  }
}

MemoryTaints::MemoryTaints(const Cluster& cluster)
    : cluster_(cluster), local_(cluster.grid.cluster_blocks, Shadow(lanes_of(cluster.grid))) {}

void MemoryTaints::start() {
  shared_.clear();
  for (Shadow& local : local_) local.clear();
  has_copies_ = false;
  // Cooperative groups clear and set single bits of the bytes that the system keeps, and never write them whole.
  const Grid& grid = cluster_.grid;
  for (std::size_t rank = 0; grid.code.lowest_shared != grid.code.shared_start && rank < grid.cluster_blocks; ++rank) {
    shared_.reach(rank * grid.shared_stride + grid.code.shared_start);
    shared_.define(rank * grid.shared_stride, grid.code.shared_start);
  }
}

const Range& MemoryTaints::find_range(std::uint64_t address) {
  for (last_range_ = 0; last_range_ < ranges_.size(); ++last_range_) {
    if (ranges_[last_range_].holds(address, 1)) return ranges_[last_range_];
  }
  last_range_ = next_range_++ % ranges_.size();
  return ranges_[last_range_] = cluster_.grid.memory.find(address).value_or(Range{.address = address});
}

std::uint32_t MemoryTaints::marked_bytes(const MemoryPlace& place, std::size_t size) {
  if (place.space == Space::shared) {
    const Range all{device_address(cluster_.shared.data()), cluster_.grid.shared_stride * cluster_.grid.cluster_blocks};
    return unwritten_bytes(all, device_address(place.host), size);
  }
  // An atomic on a byte takes the whole word, which may reach out of the allocation.
  const Range& range = range_of(place);
  return range.holds(place.address, size) ? unwritten_bytes(range, place.address, size) : 0;
}

bool MemoryTaints::is_defined(const Block& block, int thread, const MemoryPlace& place, std::size_t size) {
  const auto [shadow, address] = shadow_of(block, place, size);
  if (shadow != nullptr && !shadow->is_defined(thread, address, size)) return false;
  for (std::size_t done = 0; may_hold_marks(place) && done < size; done += 4) {
    std::uint32_t word = 0;
    if (size - done >= 4) std::memcpy(&word, place.host + done, 4);
    if (word == Memory::unwritten) return false;
  }
  return true;
}

Undefined MemoryTaints::load(const Block& block, int thread, const MemoryPlace& place, std::size_t size) {
  const auto [shadow, address] = shadow_of(block, place, size);
  if (shadow != nullptr && !shadow->is_defined(thread, address, size)) return shadow->load(thread, address, size);
  Undefined value;
  for (const int byte : WarpLanes{may_hold_marks(place) ? marked_bytes(place, size) : 0})
    value = {unwritten, value.bits | std::uint64_t{0xff} << 8 * byte};
  return value;
}

void MemoryTaints::store(const Block& block, int thread, const MemoryPlace& place, std::size_t size, Undefined value) {
  const auto [shadow, address] = shadow_of(block, place, size);
  if (shadow != nullptr) return shadow->store(thread, address, size, value);
  if (place.space != Space::global) return;
  const Range& range = range_of(place);
  if (!range.holds(place.address, 1)) return;
  size = std::min(size, range.address + range.size - place.address);
  if (value.taint == 0) return note_written(range, place.address, size);
  for (std::size_t i = 0; i < size; ++i)
    (value.bits >> 8 * i & 0xff) == 0xff ? note_unwritten(range, place.address + i, 1)
                                         : note_written(range, place.address + i, 1);
}

bool MemoryTaints::is_among_defined(const Block& block, int thread, const MemoryPlace& place, CopiedObject object) {
  const Grid& grid = cluster_.grid;
  const Range room = place.space == Space::global ? range_of(place)
                     : place.space == Space::shared
                         ? Range{grid.code.lowest_shared, grid.shared_end - grid.code.lowest_shared}
                         : Range{0, max_local_bytes};
  for (std::int64_t offset = object.first; offset < object.end; ++offset) {
    // A mark shows only in a whole word.
    const auto byte = static_cast<std::int64_t>((place.address + offset) % 4);
    if (room.holds(place.address + offset - byte, 4) &&
        (load(block, thread, place + (offset - byte), 4).bits >> 8 * byte & 0xff) != 0xff)
      return true;
  }
  if (place.space != Space::global) return false;
  // Threads may share out the words of an array of structures. Its gaps are short, and come again and again.
  constexpr std::uint64_t around = 8 * shortest_sure_gap;
  const std::uint64_t end = std::min(place.address + around, room.address + room.size);
  int gaps = 0;
  for (Gap gap{0, std::max(place.address - around, room.address)};
       const std::optional<Gap> next = find_gap(room, gap.end, end); ++gaps) {
    gap = *next;
    if (gap.end - gap.first >= shortest_sure_gap) return gap.first > place.address && gaps > 1;
  }
  return gaps > 1;
}

bool has_mark(const void* words, std::size_t count) {
  // In groups, so that the compiler vectorises the inner loop.
  std::uint32_t found = 0;
  for (const auto* group = static_cast<const std::uint32_t*>(words); count != 0; count -= 8, group += 8) {
    for (std::size_t i = 0; i < 8; ++i) found |= group[i] == Memory::unwritten ? ~0U : 0;
  }
  return found != 0;
}

bool touches_mark(const Block& block, const Accesses& accesses) {
  const std::byte* const lowest = accesses.lowest.host;
  std::uint32_t found = 0;
  for_each_offset(block, accesses, [&found, lowest, last = accesses.size - 1](int /*thread*/, std::size_t offset) {
    found |= is_in_mark(lowest + offset) || (last > 3 && is_in_mark(lowest + offset + last)) ? 1 : 0;
  });
  return found != 0;
}

bool may_hold_mark(const BlockRegister& value, const Active& active) {
  if (value.linear) {
    const std::uint64_t bits = value.formula.base;
    return !value.uniform() || bits >> 32 == Memory::unwritten || static_cast<std::uint32_t>(bits) == Memory::unwritten;
  }
  const std::size_t first = round_down_to_warp(active.first), width = value.column.width;
  return has_mark(value.column.data + first * width, (round_up_to_warp(active.end) - first) * width / 4);
}

}  // namespace ptxact::executor
