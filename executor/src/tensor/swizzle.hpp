// The swizzle that tensor copies write and `wgmma` reads.
#pragma once

#include <cstdint>

namespace ptxact::executor::tensor {

/// What a swizzle moves as one.
inline constexpr std::uint32_t chunk_bytes = 16;

/// Permutes the chunks within each `span` bytes by the number of the address's 128-byte line, counted from
/// `first_line`. It acts on the address in shared memory, not on the offset in a tile. A span of 16 changes nothing.
constexpr std::uint64_t swizzled(std::uint64_t address, std::uint32_t span, std::uint32_t first_line = 0) {
  return address ^ (((address / 128 - first_line) * chunk_bytes) & (span - 1));
}

}  // namespace ptxact::executor::tensor
