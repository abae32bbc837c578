// A matrix in shared memory, as a descriptor of `wgmma` or `tcgen05` gives it. A line is a row of A or a column of B.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lowering.hpp"
#include "machine/accessor.hpp"
#include "swizzle.hpp"

namespace ptxact::executor::tensor {

class SharedMatrix {
 public:
  /// `lane` reads it, from the block of that rank. `bits` is laid out as for `tcgen05`, with a valid swizzle.
  SharedMatrix(const Warp& warp, int lane, std::uint32_t rank, std::uint64_t bits);

  /// Copies `lines` lines of `line_bytes` each, which lie along K, one after another.
  void gather_along_k(std::uint32_t first, std::uint32_t lines, std::uint32_t line_bytes, std::byte* to);
  /// Copies a transposed matrix: for each k, the `count` bytes from `first` on that hold that element of some lines.
  /// They go `pitch` bytes apart.
  void gather_across(std::uint32_t first, std::uint32_t count, std::uint32_t depth, std::byte* to, std::size_t pitch);

 private:
  std::uint32_t in_spans(std::uint32_t byte, std::uint32_t next_span) const;
  /// Copies `count` bytes of a line that starts at `offset`, from its byte `first` on.
  void copy_line(std::uint32_t offset, std::uint32_t first, std::uint32_t count, std::uint32_t next_span,
                 std::byte* to);

  Accessor read_;
  int lane_;
  std::uint64_t window_;
  std::uint32_t start_;
  std::uint32_t leading_;
  std::uint32_t stride_;
  std::uint32_t first_line_;
  Swizzle swizzle_;
};

/// Gives each of the 16 elements of 4 or 6 bits at the start of a chunk the low bits of a byte. It may work in place.
void unpack_chunk(const std::byte* packed, int bits, std::byte* bytes);

}  // namespace ptxact::executor::tensor
