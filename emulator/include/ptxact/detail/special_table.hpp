// The special-function unit's one mechanism: a quadratic in fixed point, on a segment that a table describes.
#pragma once

#include <cstdint>
#include <ptxact/detail/qualifiers.hpp>

namespace ptxact::detail {

/// A place in a table is a segment's number, followed by an offset of this many bits.
inline constexpr int offset_bits = 17;
/// A table's values have this many fraction bits.
inline constexpr int value_bits = 40;
/// The low bits of a segment's constant, which do not fit in its `base`.
inline constexpr int spilled_bits = 9;

/// One word of each array for each segment: the constant less its spilled bits, the factor of the offset, and
/// the factor of its square followed by the spilled bits. The factors are in two's complement.
/// The arrays are string literals: no other static data can be read by host code, device code and
/// constant expressions alike.
struct SpecialTable {
  const char32_t* base;
  const char32_t* slope;
  const char32_t* curve;
};

/// The unit's squarer leaves out every partial product of weight under 2^19, which is the unit of its result.
/// Bit j contributes itself at weight 2j, and its product with each lower bit i at weight i + j + 1.
PTXACT_INLINE constexpr std::uint32_t truncated_square(std::uint32_t offset) {
  std::uint32_t sum = 0;
  for (int j = 10; j < offset_bits; ++j) {
    const std::uint32_t bit = 1U << j;
    sum += (((offset & (bit - 1)) + (bit / 2)) >> (18 - j)) * ((offset >> j) & 1);
  }
  return sum;
}

PTXACT_INLINE constexpr std::int64_t interpolate(SpecialTable table, std::uint32_t place) {
  const std::uint32_t segment = place >> offset_bits;
  const std::uint32_t offset = place - (segment << offset_bits);
  const auto curve = static_cast<std::int32_t>(table.curve[segment]);
  const std::int64_t constant =
      (std::int64_t{table.base[segment]} << spilled_bits) | (curve & ((1 << spilled_bits) - 1));
  return constant + (std::int64_t{static_cast<std::int32_t>(table.slope[segment])} * offset) +
         (std::int64_t{curve >> spilled_bits} * truncated_square(offset));
}

}  // namespace ptxact::detail
