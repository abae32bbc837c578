// Finite values apart from their encoding, and the one routine that rounds them into a format.
#pragma once

#include <cstdint>
#include <ptxact/form.hpp>

namespace ptxact::detail {

__extension__ using uint128 = unsigned __int128;
__extension__ using int128 = __int128;

/// `std::make_signed`, which in strict C++ does not know 128 bits.
template <int Bytes>
struct IntegersOfSize;
template <>
struct IntegersOfSize<4> {
  using Signed = std::int32_t;
  using Unsigned = std::uint32_t;
};
template <>
struct IntegersOfSize<8> {
  using Signed = std::int64_t;
  using Unsigned = std::uint64_t;
};
template <>
struct IntegersOfSize<16> {
  using Signed = int128;
  using Unsigned = uint128;
};
template <class Bits>
using SignedOf = typename IntegersOfSize<sizeof(Bits)>::Signed;
template <class Bits>
using UnsignedOf = typename IntegersOfSize<sizeof(Bits)>::Unsigned;

template <class Bits>
inline constexpr int width_of = 8 * sizeof(Bits);

/// `significand * 2^exponent`, with the top bit of `Bits` clear. The lowest bit may stand for all
/// that was shifted out below it, provided that it stays two places under the rounding point.
template <class Bits>
struct Unpacked {
  bool negative;
  int exponent;
  Bits significand;
};

/// `value` must not be zero.
template <class Bits>
PTXACT_INLINE constexpr int leading_zeros(Bits value) {
#ifdef __CUDA_ARCH__
  if (!__builtin_is_constant_evaluated()) {
    return sizeof(Bits) == 8 ? __clzll(static_cast<long long>(value)) : __clz(static_cast<int>(value));
  }
  int count = 0;
  while (value >> (width_of<Bits> - 1 - count) == 0) ++count;
  return count;
#else
  return sizeof(Bits) == 8 ? __builtin_clzll(value) : __builtin_clz(static_cast<unsigned>(value));
#endif
}

template <>
PTXACT_INLINE constexpr int leading_zeros<uint128>(uint128 value) {
  const auto high = static_cast<std::uint64_t>(value >> 64);
  return high != 0 ? leading_zeros(high) : 64 + leading_zeros(static_cast<std::uint64_t>(value));
}

template <class Number>
PTXACT_INLINE constexpr Number larger(Number x, Number y) {
  return x > y ? x : y;
}

template <class Number>
PTXACT_INLINE constexpr Number smaller(Number x, Number y) {
  return x < y ? x : y;
}

/// All ones or all zeros. Signs and magnitudes are unpredictable, so masks beat branches.
template <class Bits>
PTXACT_INLINE constexpr Bits mask_if(bool condition) {
  return Bits{0} - Bits{condition};
}

/// Shifts right by any count, and sets the lowest bit if a set bit was lost.
template <class Bits>
PTXACT_INLINE constexpr Bits shift_right_sticky(Bits value, int count) {
  const int shift = smaller(count, width_of<Bits> - 1);
  const Bits kept = value >> shift;
  // nvcc's constant expressions refuse to shift a negative number left.
  return kept | Bits{static_cast<Bits>(static_cast<UnsignedOf<Bits>>(kept) << shift) != value};
}

/// Moves the leading one to bit `place`, at or above where it is. Zero stays zero.
template <class Bits>
PTXACT_INLINE constexpr Unpacked<Bits> normalise(Unpacked<Bits> value, int place) {
  const int shift = leading_zeros<Bits>(value.significand | 1) - (width_of<Bits> - 1 - place);
  return {value.negative, value.exponent - shift, static_cast<Bits>(value.significand << shift)};
}

/// `bits` must be finite.
template <class Bits>
PTXACT_INLINE constexpr Unpacked<Bits> unpack(Format format, std::uint64_t bits) {
  const std::uint64_t magnitude = format.magnitude(bits);
  if (format.is_scale) return {false, static_cast<int>(magnitude) - format.bias(), 1};
  // Subnormals share the lowest normal exponent; taking off all but 1 of the field leaves the hidden bit.
  const std::uint64_t field = larger(magnitude & ~(format.min_normal() - 1), format.min_normal());
  return {format.is_negative(bits),
          static_cast<int>(field >> format.fraction_bits) - format.bias() - format.fraction_bits,
          static_cast<Bits>(magnitude - field + format.min_normal())};
}

PTXACT_INLINE constexpr bool is_nearest(Rounding rounding) {
  return rounding == Rounding::rn || rounding == Rounding::rna;
}

/// Whether a directed mode makes a value of this sign larger in magnitude.
PTXACT_INLINE constexpr bool directed_outward(Rounding rounding, bool negative) {
  return (rounding == Rounding::rm || rounding == Rounding::rp) && negative == (rounding == Rounding::rm);
}

/// The addend of stochastic rounding is a fraction of the last place, with this many bits.
inline constexpr int random_fraction_bits = 16;

/// `magnitude / 2^count`, rounded to an integer.
template <class Bits>
PTXACT_INLINE constexpr Bits round_off(Bits magnitude, int count, Rounding rounding, bool negative,
                                       std::uint32_t random = 0) {
  const Bits half = Bits{1} << (count - 1);
  Bits increment = mask_if<Bits>(directed_outward(rounding, negative)) & ((2 * half) - 1);
  if (rounding == Rounding::rn) increment = half - 1 + ((magnitude >> count) & 1);
  if (rounding == Rounding::rna) increment = half;
  if (rounding == Rounding::rs) increment = Bits{random} << larger(count - random_fraction_bits, 0);
  return (magnitude + increment) >> count;
}

/// Encodes `value`, rounding once.
///
/// With `flush`, the value is rounded as if the exponent had no lower limit, and becomes zero if
/// that is below the smallest normal: `mul.rn.ftz.f16 35ff 0956` is `0400`, but `b601 8954` is 0.
///
/// `Bits` must have room for the exponent above the format's fraction: f64 arithmetic needs 128 bits.
template <class Bits>
PTXACT_INLINE constexpr std::uint64_t round_to(Format format, Unpacked<Bits> value, Rounding rounding, bool flush,
                                               std::uint32_t random = 0) {
  using Code = SignedOf<Bits>;
  constexpr int top = width_of<Bits> - 2;
  const std::uint64_t sign = format.sign_bit() & mask_if<std::uint64_t>(value.negative);
  if (value.significand == 0) [[unlikely]]
    return sign;

  // The leading one goes to `top`, unless that would take the exponent under the format's lowest.
  const int above_lowest = value.exponent + top + format.bias() - 1;
  const int unused = leading_zeros(value.significand) - 1;
  const bool unbounded = flush || format.is_scale;
  const int left = unbounded ? unused : smaller(unused, larger(above_lowest, 0));
  const int right = unbounded ? 0 : larger(-above_lowest, 0);
  const Bits rounded = round_off(shift_right_sticky<Bits>(value.significand << left, right),
                                 top + 1 - format.precision(), rounding, value.negative, random);

  // The leading one is added into the exponent field, so a carry out of the significand is already right.
  const Code code = (Code{above_lowest + right - left} * (Code{1} << format.fraction_bits)) +
                    static_cast<Code>(rounded << format.unused_bits);
  const bool vanishes = flush && code < static_cast<Code>(format.min_normal());
  const bool may_overflow =
      is_nearest(rounding) || rounding == Rounding::rs || directed_outward(rounding, value.negative);
  const auto limit = static_cast<Code>(may_overflow ? format.overflow_code() : format.max_finite());
  const auto magnitude = static_cast<std::uint64_t>(smaller(format.is_scale ? larger(code, Code{0}) : code, limit));
  return (magnitude & ~mask_if<std::uint64_t>(vanishes)) | sign;
}

/// The nearest integer in the given direction. A value with no fraction bits is returned as it is.
template <class Bits>
PTXACT_INLINE constexpr Unpacked<Bits> round_to_integer(Unpacked<Bits> value, Rounding rounding) {
  if (value.exponent >= 0) return value;
  const Bits quarters = shift_right_sticky<Bits>(value.significand << 2, -value.exponent);
  return {value.negative, 0, round_off(quarters, 2, rounding, value.negative)};
}

}  // namespace ptxact::detail
