// The array or the allocation that an instruction's address must lie in, in one launch.
#pragma once

#include "provenance.hpp"
#include "tools/tools.hpp"

namespace ptxact::executor {

struct Object {
  /// Generic where none is known.
  Space space = Space::generic;
  /// For local memory, within the frame.
  Range range;
  const Provenance::Root* root = nullptr;
};

/// A compiler may widen a load over the padding after an array, and an atomic on a byte takes the whole word.
inline constexpr std::size_t widest_overhang = 32;

/// `reads` chooses between a copy's two addresses.
Object object_of(const Grid& grid, Site site, bool reads);

/// The global memory that a launch can write without an overrun.
class WritableMemory {
 public:
  explicit WritableMemory(const Grid& grid);

  bool overlaps(std::uint64_t address, std::size_t size) const {
    return is_all_ || std::ranges::any_of(ranges_, [=](const Range& range) {
             return address < range.address + range.size && range.address < address + size;
           });
  }

 private:
  void add(const Grid& grid, Site site);

  bool is_all_ = false;
  std::vector<Range> ranges_;
};

}  // namespace ptxact::executor
