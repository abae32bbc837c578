// The special-function unit's operations, on raw bits. Each reduces its argument to a place in a table and
// truncates the value there. Subnormals count as zero, except in tanh. The table is a parameter for the fit's check.
#pragma once

#include <cstdint>
#include <ptxact/detail/approximation_tables.hpp>
#include <ptxact/detail/rounding.hpp>

namespace ptxact::detail {
namespace special {

inline constexpr std::uint32_t sign = 0x80000000;
inline constexpr std::uint32_t hidden = 0x00800000;
inline constexpr std::uint32_t fraction = hidden - 1;
inline constexpr std::uint32_t one = 0x3f800000;
inline constexpr std::uint32_t infinity = 0x7f800000;
inline constexpr std::uint32_t nan = 0x7fffffff;
inline constexpr std::uint32_t turns_in_a_radian = 0x3e22f983;

/// lg2 and sin drop these low bits of a value, even where the result has room for them.
inline constexpr int lg2_dropped_bits = 4;
inline constexpr int sin_dropped_bits = 3;

/// tanh's table covers 11 binades from 2^-8 up. Each has a power of two of segments, whose logarithms are
/// the hexadecimal digits of this number, from the lowest.
inline constexpr std::uint64_t tanh_segment_bits = 0x34322211000;
inline constexpr std::uint32_t tanh_begin = 0x3b800000;
inline constexpr std::uint32_t tanh_end = 0x41000000;

PTXACT_INLINE constexpr std::uint32_t tanh_place(std::uint32_t magnitude) {
  std::uint64_t digits = tanh_segment_bits;
  std::uint32_t first = 0;
  for (std::uint32_t binade = (magnitude - tanh_begin) / hidden; binade > 0; --binade, digits >>= 4) {
    first += 1U << (digits & 15);
  }
  return (first << offset_bits) + ((magnitude & fraction) >> (23 - offset_bits - (digits & 15)));
}

/// The f32 value that a table's units truncate to.
PTXACT_INLINE constexpr std::uint32_t truncated(std::uint64_t value) {
  if (value == 0) return 0;
  const int zeros = leading_zeros(value);
  return ((126 + 63 - value_bits - zeros) * hidden) + static_cast<std::uint32_t>(value << zeros >> 40);
}

/// The roots' tables cover [1, 4).
PTXACT_INLINE constexpr std::uint32_t root_place(std::uint32_t x) { return (x - one) & (hidden | fraction); }

/// Half of the exponent, rounded down, in the exponent's field and modulo 2^32.
PTXACT_INLINE constexpr std::uint32_t half_exponent(std::uint32_t x) {
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(x - one) >> 1) & ~fraction;
}

/// The fraction of a turn in a finite angle's magnitude, in units of 2^-25. ptxas multiplies by 1/2pi,
/// rounding toward zero, ahead of the unit.
PTXACT_INLINE constexpr std::uint32_t turn_of(std::uint32_t magnitude) {
  std::uint64_t product = std::uint64_t{(magnitude & fraction) | hidden} * ((turns_in_a_radian & fraction) | hidden);
  product &= ~std::uint64_t{0} << (23 + (product >> 47));
  const int shift = 151 - static_cast<int>(magnitude >> 23);
  return static_cast<std::uint32_t>(product >> smaller(larger(shift, 0), 63) << smaller(larger(-shift, 0), 63));
}

/// The table covers the first quadrant.
PTXACT_INLINE constexpr std::uint32_t sine_of_turn(std::uint32_t turn, SpecialTable table) {
  const std::uint32_t place = (turn ^ mask_if<std::uint32_t>((turn & hidden) != 0)) & fraction;
  return truncated(interpolate(table, place) >> sin_dropped_bits << sin_dropped_bits) | ((turn << 7) & sign);
}

}  // namespace special

PTXACT_INLINE constexpr std::uint32_t ex2_unit(std::uint32_t x, SpecialTable table = ex2_table()) {
  using namespace special;
  const std::uint32_t magnitude = x & ~sign;
  if (magnitude > infinity) return nan;
  if (magnitude >= one + (7 * hidden)) return x == magnitude ? infinity : 0;
  // |x| with 23 fraction bits. A negative x takes the one's complement, unless it is an integer.
  std::uint32_t fixed = ((x & fraction) | hidden) << 6 >> smaller(133 - (magnitude >> 23), 31U);
  if (x != magnitude) fixed = ~fixed + ((fixed & fraction) == 0 ? 1 : 0);
  const std::uint32_t result = truncated(interpolate(table, fixed & fraction)) + (fixed & ~fraction);
  return static_cast<std::int32_t>(result) < static_cast<std::int32_t>(hidden) ? 0 : result;
}

PTXACT_INLINE constexpr std::uint32_t lg2_unit(std::uint32_t x, SpecialTable table = lg2_table()) {
  using namespace special;
  if ((x & ~sign) < hidden) return sign | infinity;
  if (x >= infinity) return x == infinity ? infinity : nan;
  if (x == one) return 0;
  const std::int64_t exponent = static_cast<int>(x >> 23) - 127;
  const std::int64_t sum = (exponent * (std::int64_t{1} << value_bits)) + interpolate(table, x & fraction);
  return truncated((sum ^ (sum >> 63)) >> lg2_dropped_bits << lg2_dropped_bits) | (sum < 0 ? sign : 0);
}

PTXACT_INLINE constexpr std::uint32_t rcp_unit(std::uint32_t x, SpecialTable table = rcp_table()) {
  using namespace special;
  const std::uint32_t magnitude = x & ~sign;
  if (magnitude > infinity) return nan;
  if (magnitude < hidden) return (x & sign) | infinity;
  if (magnitude > one + (126 * hidden)) return x & sign;
  const std::uint32_t reduced = (x & fraction) == 0 ? one : truncated(interpolate(table, 2 * (x & fraction)));
  return (x & sign) | (reduced + one - (x & infinity));
}

PTXACT_INLINE constexpr std::uint32_t rsqrt_unit(std::uint32_t x, SpecialTable table = rsqrt_table()) {
  using namespace special;
  if ((x & ~sign) < hidden) return (x & sign) | infinity;
  if (x >= infinity) return x == infinity ? 0 : nan;
  return (root_place(x) == 0 ? one : truncated(interpolate(table, root_place(x)))) - half_exponent(x);
}

PTXACT_INLINE constexpr std::uint32_t sqrt_unit(std::uint32_t x, SpecialTable table = sqrt_table()) {
  using namespace special;
  if ((x & ~sign) < hidden) return x & sign;
  if (x >= infinity) return x == infinity ? infinity : nan;
  return truncated(interpolate(table, root_place(x))) + half_exponent(x);
}

PTXACT_INLINE constexpr std::uint32_t sin_unit(std::uint32_t x, SpecialTable table = sin_table()) {
  using namespace special;
  return (x & ~sign) >= infinity ? nan : sine_of_turn(turn_of(x & ~sign), table) ^ (x & sign);
}

PTXACT_INLINE constexpr std::uint32_t cos_unit(std::uint32_t x) {
  using namespace special;
  return (x & ~sign) >= infinity ? nan : sine_of_turn(turn_of(x & ~sign) + hidden, sin_table());
}

PTXACT_INLINE constexpr std::uint32_t tanh_unit(std::uint32_t x, SpecialTable table = tanh_table()) {
  using namespace special;
  const std::uint32_t magnitude = x & ~sign;
  if (magnitude > infinity) return nan;
  if (magnitude < tanh_begin) return x;
  return (x & sign) | (magnitude >= tanh_end ? one : truncated(interpolate(table, tanh_place(magnitude))));
}

}  // namespace ptxact::detail
