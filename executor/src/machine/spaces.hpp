// The memory that a block's threads can reach, by state space.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "registers.hpp"

namespace ptxact::executor {

struct Grid;

/// Some bytes, once their address is resolved.
struct MemoryPlace {
  /// Null if they cannot be accessed. For local memory, thread 0's.
  std::byte* host = nullptr;
  /// Never `generic` or `cluster`.
  Space space = Space::global;
  /// Within the space.
  std::uint64_t address = 0;
  /// For shared memory: whose.
  std::uint32_t rank = 0;
  /// For the word of a small atomic: the bits that lie outside the allocation, and must not change.
  std::uint32_t outside = 0;
};

class Spaces {
 public:
  /// `cluster_shared` is the shared memory of all the cluster's blocks, each `Grid::shared_stride` bytes.
  Spaces(const Grid& grid, std::byte* cluster_shared, std::uint32_t rank);

  /// Forgets the last block's values, so that a kernel that reads unwritten memory is still repeatable.
  void start();

  /// Which space an address is in, with no host pointer.
  MemoryPlace resolve(Space space, std::uint64_t address) const;
  MemoryPlace find(Space space, std::uint64_t address, std::uint64_t size, Access access) {
    std::byte* const own = space == Space::shared ? find_own_shared(address, size) : nullptr;
    if (own != nullptr) return {own, space, address, rank_};
    if (space == Space::global && !window::holds(window::parameter, address))
      return {find_global(address, size, access), space, address};
    return find_anywhere(space, address, size, access);
  }
  /// The same for a step, which most often stays within the range of global memory that it used last. `size` is not 0.
  MemoryPlace find_for(const Step& step, Space space, std::uint64_t address, std::uint64_t size, Access access) {
    if (space != Space::global && space != Space::generic) return find(space, address, size, access);
    Recent& recent = recent_of(step, access);
    const std::uint64_t offset = address - recent.address;
    if (offset < recent.size && size <= recent.size - offset) return {host_pointer(address), Space::global, address};
    return find_and_remember(recent, space, address, size, access);
  }
  /// The global addresses that `find_for` would grant the step at once, if its space is global or generic.
  Range recent_range(const Step& step, Access access) {
    const Recent& recent = recent_of(step, access);
    return {recent.address, recent.size};
  }
  /// The step uses these bytes. If it leaps through memory at a steady pace, as a loop with the grid's stride does, the
  /// CPU cannot see where it goes next, and is told.
  void fetch_ahead(const Step& step, Access access, const std::byte* host, std::size_t size) {
    Recent& recent = recent_of(step, access);
    const std::uint64_t leap = device_address(host) - std::exchange(recent.last, device_address(host));
    if (std::exchange(recent.leap, leap) != leap || leap < page) return;
    for (std::size_t i = 0; i < std::min(size, page); i += 64)
      __builtin_prefetch(host_pointer(recent.last + leap + i), 0, 2);
  }
  /// Null unless they are in the block's own shared memory, and the address has no rank.
  std::byte* find_own_shared(std::uint64_t address, std::uint64_t size) const {
    return own_shared_.holds(address, size) ? own_shared_host_ + address : nullptr;
  }
  /// Bytes around a place that was found, which allow the same access until the step ends. There may be none.
  std::span<std::byte> range_around(const MemoryPlace& place) const;
  /// Why `find` gave no pointer.
  Fault explain(const MemoryPlace& place, std::uint64_t size, Access access) const;

  /// Makes each thread's local memory at least this large.
  void grow_local(std::size_t size);
  /// From one thread's local memory to the next one's.
  std::size_t local_stride() const { return local_stride_; }
  std::span<const std::byte> local_in_use(int thread) const {
    return {local_.data() + thread * local_stride_, local_cleared_};
  }

 private:
  struct Recent {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    /// Where the step last was, and how far it had come.
    std::uint64_t last = 0;
    std::uint64_t leap = 0;
  };
  static constexpr std::size_t recent_count = 32;
  static constexpr std::size_t page = 4096;

  Recent& recent_of(const Step& step, Access access) {
    return recent_[access == Access::read ? 0 : 1][device_address(&step) / alignof(Step) % recent_count];
  }
  MemoryPlace find_and_remember(Recent& recent, Space space, std::uint64_t address, std::uint64_t size, Access access);
  MemoryPlace find_anywhere(Space space, std::uint64_t address, std::uint64_t size, Access access);
  const Range* known_range(std::uint64_t address) const;
  std::byte* find_global(std::uint64_t address, std::uint64_t size, Access access);
  std::byte* find_local(std::uint64_t address, std::uint64_t size);

  const Grid& grid_;
  std::byte* cluster_shared_;
  std::uint32_t rank_;
  /// The addresses of the block's own shared memory, and where address 0 would be.
  Range own_shared_;
  std::byte* own_shared_host_;

  /// The ranges that this block has used, by address. They stay for the length of a launch.
  std::vector<Range> known_ranges_;
  /// Some of those, for reading and for writing, by a hash of the step.
  std::array<std::array<Recent, recent_count>, 2> recent_;

  AlignedBytes local_;
  std::size_t local_stride_ = 0;
  std::size_t local_size_ = 0;
  /// Most local memory is for calls that never happen, so it is cleared only as far as it is used.
  std::size_t local_cleared_ = 0;
};

}  // namespace ptxact::executor
