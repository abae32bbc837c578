// Aligned accesses of one size that lie evenly apart, as those of one member in an array of structures do.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ptxact::executor {

struct StridedBytes {
  std::uint64_t address = 0;
  /// At most 32, and at most the stride.
  std::size_t size = 0;
  std::size_t stride = 0;
  std::size_t count = 0;

  /// Calls `visit(first address, a bit for each byte)` for the aligned pieces of 64 bytes that they touch.
  template <class Visit>
  void for_each_mask(const Visit& visit) const {
    constexpr std::uint64_t bytes = 64, all = ~std::uint64_t{0};
    std::uint64_t pattern = 0;
    for (std::size_t at = 0; at < bytes; at += stride) pattern |= ~(all << size) << at;
    const std::uint64_t end = address + (count - 1) * stride + size;
    const std::uint64_t leap = bytes / stride * stride;
    std::uint64_t wanted = all << address % bytes;
    for (std::uint64_t next = address - address % bytes / stride * stride; next < end; wanted = all) {
      const std::uint64_t first = next / bytes * bytes;
      if (end - first < bytes) wanted &= ~(all << (end - first));
      visit(first, pattern << next % bytes & wanted);
      next += next + leap < first + bytes ? leap + stride : leap;
    }
  }
};

}  // namespace ptxact::executor
