// A block's tensor memory. Each block has all of it, as if it had a multiprocessor to itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "thread_set.hpp"

namespace ptxact::executor {

struct TensorAddress {
  explicit constexpr TensorAddress(std::uint64_t bits) : lane((bits >> 16) & 0xFFFF), column(bits & 0xFFFF) {}

  std::uint32_t lane;
  std::uint32_t column;
};

class TensorMemory {
 public:
  static constexpr std::uint32_t lanes = 128;
  static constexpr std::uint32_t columns = 512;
  /// The lanes that one warp reaches.
  static constexpr std::uint32_t quarter = 32;
  static constexpr std::uint32_t allocation_unit = 32;
  /// The cells from one lane to the next: an odd number of cache lines, so that a column spreads over the cache.
  static constexpr std::uint32_t pitch = columns + 16;

  /// One side of a pair's allocation or release, which waits for the other.
  struct Offer {
    int warp = 0;
    bool allocates = false;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    bool is_served = false;
  };

  void start();

  /// The lowest run of columns that is free both here and in `other`.
  std::optional<std::uint32_t> find_room(std::uint32_t count, const TensorMemory& other) const;
  /// The columns start at zero, so that a kernel that reads them unwritten is still repeatable.
  void allocate(std::uint32_t first, std::uint32_t count);
  void release(std::uint32_t first, std::uint32_t count) { allocated_ &= ~units_of(first, count); }
  bool holds(std::uint32_t first, std::uint32_t count) const;
  std::uint32_t allocated_columns() const;

  /// The column must be allocated.
  std::uint32_t* cell(std::uint32_t lane, std::uint32_t column) { return &cells_[(lane * pitch) + column]; }

  bool may_allocate = true;
  /// The latest `tcgen05.alloc`, for the message about a leak.
  std::string allocated_at;
  std::optional<Offer> offer;
  /// Threads that wait for room or for the other block of the pair.
  ThreadSet waiting;

 private:
  static std::uint32_t units_of(std::uint32_t first, std::uint32_t count);

  /// A bit for each unit.
  std::uint32_t allocated_ = 0;
  /// Empty until the first allocation.
  std::vector<std::uint32_t> cells_;
};

}  // namespace ptxact::executor
