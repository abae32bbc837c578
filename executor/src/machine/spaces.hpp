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
struct Place {
  /// Null if they cannot be accessed. For local memory, thread 0's.
  std::byte* host = nullptr;
  /// Never `generic` or `cluster`.
  Space space = Space::global;
  /// Within the space.
  std::uint64_t address = 0;
  /// For shared memory: whose.
  std::uint32_t rank = 0;
};

class Spaces {
 public:
  /// `cluster_shared` is the shared memory of all the cluster's blocks, each `Grid::shared_stride` bytes.
  Spaces(const Grid& grid, std::byte* cluster_shared, std::uint32_t rank);

  /// Forgets the last block's values, so that a kernel that reads unwritten memory is still repeatable.
  void start();

  /// Which space an address is in, with no host pointer.
  Place resolve(Space space, std::uint64_t address) const;
  Place find(Space space, std::uint64_t address, std::uint64_t size, Access access);
  /// Why `find` gave no pointer.
  Fault explain(const Place& place, std::uint64_t size, Access access) const;

  /// Makes each thread's local memory at least this large.
  void grow_local(std::size_t size);
  /// From one thread's local memory to the next one's.
  std::size_t local_stride() const { return local_stride_; }

 private:
  std::byte* find_global(std::uint64_t address, std::uint64_t size, Access access);
  std::byte* find_local(std::uint64_t address, std::uint64_t size);

  const Grid& grid_;
  std::byte* cluster_shared_;
  std::uint32_t rank_;

  /// The ranges that this block has used, by address. They stay for the length of a launch.
  std::vector<Range> known_ranges_;

  AlignedBytes local_;
  std::size_t local_stride_ = 0;
  std::size_t local_size_ = 0;
  /// Most local memory is for calls that never happen, so it is cleared only as far as it is used.
  std::size_t local_cleared_ = 0;
};

std::string_view name_of(Space space);

}  // namespace ptxact::executor
