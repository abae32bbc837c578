// The swizzles that tensor copies write and the tensor cores read.
#pragma once

#include <cstdint>

namespace ptxact::executor::tensor {

/// The least that a swizzle moves as one.
inline constexpr std::uint32_t chunk_bytes = 16;

struct Swizzle {
  /// 16 changes nothing.
  std::uint32_t span = chunk_bytes;
  std::uint32_t piece = chunk_bytes;
  /// In every other 128-byte line, each chunk's halves trade places as well.
  bool flips = false;

  /// Permutes the pieces within each span by the number of the address's 128-byte line, counted from `first_line`.
  /// It acts on the address in shared memory, not on the offset in a tile.
  constexpr std::uint64_t operator()(std::uint64_t address, std::uint32_t first_line = 0) const {
    return address ^ ((((address / 128) - first_line) * piece) & (span - 1));
  }
};

}  // namespace ptxact::executor::tensor
