// A tensor form is one matrix multiply-accumulate instruction, D = A x B + C, as data.
#pragma once

#include <cstdint>
#include <ptxact/chip.hpp>
#include <ptxact/form.hpp>

namespace ptxact {

enum class TensorOp : std::uint8_t { mma, wgmma, tcgen05 };

/// The `.kind::` qualifier.
enum class TensorKind : std::uint8_t { none, f16, tf32, i8, f8f6f4, mxf8f6f4, mxf4, mxf4nvf4 };

/// `.and.popc` or `.xor.popc`. Such a form takes its one-bit elements eight at a time, as `u8`: its `k` counts bytes,
/// and the product of two bytes is the number of bits that are set in both, or that differ.
enum class BitCount : std::uint8_t { none, both_set, differing };

/// The chips that have an instruction.
struct ChipRange {
  int lowest = 0;
  int highest = 999;
  int except = 0;

  constexpr bool has(Chip chip) const { return chip.sm >= lowest && chip.sm <= highest && chip.sm != except; }
};

struct TensorForm {
  /// The canonical spelling.
  char name[128]{};
  TensorOp op = TensorOp::mma;
  TensorKind kind = TensorKind::none;
  /// A is m by k and B is k by n. `tcgen05.mma` takes m and n from a descriptor, and has 0 for both here.
  int m = 0;
  int n = 0;
  int k = 0;
  Type a = Type::f16;
  Type b = Type::f16;
  /// The type of both C and D.
  Type accumulator = Type::f32;
  /// How many block scales a row of A has, and a column of B. 0 without `.block_scale`.
  int scale_count = 0;
  Type scale = Type::ue8m0;
  /// Only half of A's elements are stored, and metadata says where they stand.
  bool sparse = false;
  bool ordered_metadata = false;
  bool satfinite = false;
  Rounding rounding = Rounding::rn;
  /// Only Volta's m8n8k4 has layouts other than `.row.col`.
  bool a_column_major = false;
  bool b_row_major = false;
  ChipRange chips;
  BitCount bit_count = BitCount::none;

  /// The products in one element of D, and so the elements of A that a row stores.
  PTXACT_HOST_DEVICE constexpr int products() const { return sparse ? k / 2 : k; }
  /// The elements of B that share a scale.
  PTXACT_HOST_DEVICE constexpr int scale_block() const { return scale_count == 0 ? k : k / scale_count; }
  /// The products that share a scale.
  PTXACT_HOST_DEVICE constexpr int scaled_products() const { return sparse ? scale_block() / 2 : scale_block(); }
  /// The elements of B among which four bits of metadata choose.
  PTXACT_HOST_DEVICE constexpr int chunk_width() const {
    const bool in_bytes = kind == TensorKind::f8f6f4 || kind == TensorKind::mxf8f6f4;
    return lane_bits(a) == 32 ? 2 : (lane_bits(a) == 4 && !in_bytes ? 8 : 4);
  }
  /// The four-bit groups of metadata in a row of A.
  PTXACT_HOST_DEVICE constexpr int chunks() const { return sparse ? k / chunk_width() : 0; }
};

/// sm_90, or else the lowest chip that has the form.
constexpr Chip default_chip_of(const TensorForm& form) {
  return form.chips.has(default_chip) ? default_chip : Chip{form.chips.lowest};
}

/// The elements of a row or a column as one word of up to 1024 bits, with element 0 least significant.
struct PackedElements {
  std::uint64_t words[16]{};

  PTXACT_HOST_DEVICE constexpr std::uint64_t get(Type type, int index) const {
    const int place = index * lane_bits(type);
    return (words[place / 64] >> (place % 64)) & low_bits(lane_bits(type));
  }
  PTXACT_HOST_DEVICE constexpr void set(Type type, int index, std::uint64_t bits) {
    const int place = index * lane_bits(type);
    words[place / 64] ^= ((get(type, index) ^ bits) & low_bits(lane_bits(type))) << (place % 64);
  }
  friend constexpr bool operator==(const PackedElements&, const PackedElements&) = default;
};

/// All that decides one element of D.
struct DotOperands {
  /// A row of A, with `products()` elements, and a column of B, with `k`.
  PackedElements a;
  PackedElements b;
  std::uint64_t c = 0;
  /// Four bits a chunk, and a byte a scale, with the first least significant.
  std::uint64_t metadata = 0;
  std::uint32_t scale_a = 0;
  std::uint32_t scale_b = 0;

  friend constexpr bool operator==(const DotOperands&, const DotOperands&) = default;
};

/// Which element of B's column multiplies stored element `product` of A's row.
PTXACT_HOST_DEVICE constexpr int partner_in_b(const TensorForm& form, std::uint64_t metadata, int product) {
  if (!form.sparse) return product;
  const int width = form.chunk_width();
  const int chunk = product / (width / 2);
  const int within = product % (width / 2);
  // Each of a chunk's two indices picks a quarter of it: half a tf32, one element, or a pair of 4-bit ones.
  const auto quarter = static_cast<int>(metadata >> ((4 * chunk) + (within * 4 / width * 2))) & 3;
  return (chunk * width) + (quarter * width / 4) + (width == 8 ? within % 2 : 0);
}

/// Whether the ISA gives these four bits of metadata a meaning.
PTXACT_HOST_DEVICE constexpr bool is_valid_chunk(const TensorForm& form, unsigned bits) {
  const unsigned first = bits & 3;
  const unsigned second = bits >> 2;
  if (form.a == Type::tf32) return bits == 0b0100 || bits == 0b1110;
  const bool any_order = form.op == TensorOp::mma && !form.ordered_metadata;
  return second < 4 && (any_order ? first != second : first < second);
}

}  // namespace ptxact
