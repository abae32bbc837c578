#include "shared_matrix.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace ptxact::executor::tensor {
namespace {

std::uint32_t field(std::uint64_t bits, int first) { return ((bits >> first) & 0x3FFF) * chunk_bytes; }

Swizzle swizzle_of(std::uint64_t mode) {
  if (mode == 1) return {128, 32};
  return {mode == 0 ? chunk_bytes : 256U >> (mode / 2)};
}

}  // namespace

SharedMatrix::SharedMatrix(const Warp& warp, int lane, std::uint32_t rank, std::uint64_t bits)
    : read_(warp, Space::cluster, Access::read),
      lane_(lane),
      window_(warp.cluster_address(lane, Space::shared, 0, rank)),
      start_(field(bits, 0)),
      leading_(field(bits, 16)),
      stride_(field(bits, 32)),
      first_line_((bits >> 49) & 7),
      swizzle_(swizzle_of(bits >> 61)) {}

std::uint32_t SharedMatrix::in_spans(std::uint32_t byte, std::uint32_t next_span) const {
  return ((byte >> std::countr_zero(swizzle_.span)) * next_span) + (byte & (swizzle_.span - 1));
}

void SharedMatrix::copy_line(std::uint32_t offset, std::uint32_t first, std::uint32_t count, std::uint32_t next_span,
                             std::byte* to) {
  for (std::uint32_t done = 0; done < count;) {
    const std::uint32_t address = (start_ + offset + in_spans(first + done, next_span)) & 0x3FFFF;
    // A swizzle keeps the chunks of an aligned power of two of bytes together, so they are one access.
    const std::uint32_t edges = address | first | done | count | swizzle_.span;
    const std::uint32_t size = std::max(edges & -edges, chunk_bytes);
    const std::uint64_t moved = swizzle_(address, first_line_);
    const std::uint64_t flipped = moved & (size - chunk_bytes);
    const std::byte* const from = read_(lane_, window_ + moved - flipped, size, chunk_bytes);
    for (std::uint32_t i = 0; i < size; i += chunk_bytes) std::memcpy(to + done + i, from + (i ^ flipped), chunk_bytes);
    done += size;
  }
}

[[gnu::flatten]] void SharedMatrix::gather_along_k(std::uint32_t first, std::uint32_t lines, std::uint32_t line_bytes,
                                                   std::byte* to) {
  SharedMatrix matrix = *this;  // The stores cannot change a local copy, so it stays in registers.
  for (std::uint32_t line = first; line < first + lines; ++line, to += line_bytes) {
    const std::uint32_t start = (line / 8 * matrix.stride_) + (line % 8 * matrix.swizzle_.span);
    matrix.copy_line(start, 0, line_bytes, matrix.leading_, to);
  }
}

[[gnu::flatten]] void SharedMatrix::gather_across(std::uint32_t first, std::uint32_t count, std::uint32_t depth,
                                                  std::byte* to, std::size_t pitch) {
  // Without a swizzle the two offsets trade roles.
  const std::uint32_t next_span = swizzle_.span == chunk_bytes ? stride_ : leading_;
  const std::uint32_t next_group = swizzle_.span == chunk_bytes ? leading_ : stride_;
  const std::uint32_t group = swizzle_.piece == chunk_bytes ? 8 : 4;
  SharedMatrix matrix = *this;
  for (std::uint32_t k = 0; k < depth; ++k, to += pitch) {
    const std::uint32_t row = (k / group * next_group) + (k % group * swizzle_.span);
    matrix.copy_line(row, first, count, next_span, to);
  }
}

void unpack_chunk(const std::byte* packed, int bits, std::byte* bytes) {
  std::array<std::uint64_t, 2> halves{};
  std::memcpy(halves.data(), packed, 8);
  std::memcpy(&halves[1], packed + bits, 8);
  // Eight elements part into fours, into twos and into ones.
  const auto ones = [](int count) { return (std::uint64_t{1} << count) - 1; };
  const auto part = [](std::uint64_t x, std::uint64_t mask, int from, int to) {
    return (x & mask) | (((x >> from) & mask) << to);
  };
  for (std::uint64_t& x : halves) {
    x = part(x, ones(4 * bits), 4 * bits, 32);
    x = part(x, ones(2 * bits) * 0x100000001, 2 * bits, 16);
    x = part(x, ones(bits) * 0x1000100010001, bits, 8);
  }
  std::memcpy(bytes, halves.data(), chunk_bytes);
}

}  // namespace ptxact::executor::tensor
