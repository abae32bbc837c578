// Checks the many small accesses of one warp's instruction. An aligned access that lies in the same range as an earlier
// one of the same kind is good for the same reasons, so only the others take the whole check.
#pragma once

#include "block.hpp"

namespace ptxact::executor {

class Accessor {
 public:
  Accessor(const Warp& warp, Space space, Access kind) : warp_(warp), space_(space), kind_(kind) {}

  /// As `Warp::access`.
  std::byte* operator()(int lane, std::uint64_t address, std::size_t size, std::size_t alignment) {
    const std::uint64_t offset = address - first_;
    if (offset < range_.size() && size <= range_.size() - offset && (address & (alignment - 1)) == 0)
      return &range_[offset];
    Block& block = warp_.block();
    const MemoryPlace place = block.access(warp_.thread(lane), space_, address, size, alignment, kind_);
    range_ = block.stepwise ? std::span<std::byte>() : block.spaces.range_around(place);
    first_ = address - (device_address(place.host) - device_address(range_.data()));
    return place.host;
  }

 private:
  const Warp& warp_;
  Space space_;
  Access kind_;
  /// The address of the range's first byte.
  std::uint64_t first_ = 0;
  std::span<std::byte> range_;
};

}  // namespace ptxact::executor
