// The memory that a block's threads can reach, by state space.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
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

  AlignedBytes local_;
  std::size_t local_stride_ = 0;
  std::size_t local_size_ = 0;
  /// Most local memory is for calls that never happen, so it is cleared only as far as it is used.
  std::size_t local_cleared_ = 0;
};

}  // namespace ptxact::executor
