#include "shared_matrix.hpp"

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

void SharedMatrix::copy_chunk(std::uint32_t offset, std::byte* to) {
  const std::uint64_t address = swizzle_((start_ + offset) & 0x3FFFF, first_line_);
  std::memcpy(to, read_(lane_, window_ + address, chunk_bytes, chunk_bytes), chunk_bytes);
}

[[gnu::flatten]] void SharedMatrix::gather_along_k(std::uint32_t first, std::uint32_t lines, std::uint32_t line_bytes,
                                                   std::byte* to) {
  SharedMatrix matrix = *this;  // The stores cannot change a local copy, so it stays in registers.
  for (std::uint32_t line = first; line < first + lines; ++line) {
    const std::uint32_t start = (line / 8 * matrix.stride_) + (line % 8 * matrix.swizzle_.span);
    for (std::uint32_t byte = 0; byte < line_bytes; byte += chunk_bytes, to += chunk_bytes) {
      matrix.copy_chunk(start + matrix.in_spans(byte, matrix.leading_), to);
    }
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
    for (std::uint32_t byte = 0; byte < count; byte += chunk_bytes)
      matrix.copy_chunk(row + matrix.in_spans(first + byte, next_span), to + byte);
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
