// The types that a lane of a register can hold, and the bit layout of the floating-point ones.
#pragma once

#include <cstdint>
#include <ptxact/detail/qualifiers.hpp>

namespace ptxact {

enum class Type : std::uint8_t {
  f32,
  tf32,
  f16,
  bf16,
  e4m3,
  e5m2,
  e2m3,
  e3m2,
  e2m1,
  ue8m0,
  u8,
  s8,
  u16,
  s16,
  u32,
  s32,
  b32,
  f64,
  u64,
  s64,
  b16,
  b64,
  u4,
  s4,
  u2,
  s2,
  ue4m3,
  /// A predicate. It takes a byte, of which the lowest bit counts.
  pred,
  /// An e2m1 in the low half of a byte.
  e2m1p4,
  /// A fixed-point byte. As an integer, it counts sixty-fourths.
  s2f6,
};

namespace detail {

enum class Kind : std::uint8_t { floating, signed_integer, unsigned_integer, untyped };

struct TypeFacts {
  Kind kind;
  int bits;
};

PTXACT_INLINE constexpr TypeFacts facts_of(Type type) {
  switch (type) {
    case Type::f64: return {Kind::floating, 64};
    case Type::f32:
    case Type::tf32: return {Kind::floating, 32};
    case Type::f16:
    case Type::bf16: return {Kind::floating, 16};
    case Type::e4m3:
    case Type::e5m2:
    case Type::e2m3:
    case Type::e3m2:
    case Type::e2m1p4:
    case Type::ue4m3:
    case Type::ue8m0: return {Kind::floating, 8};
    case Type::e2m1: return {Kind::floating, 4};
    case Type::s2: return {Kind::signed_integer, 2};
    case Type::s4: return {Kind::signed_integer, 4};
    case Type::s2f6:
    case Type::s8: return {Kind::signed_integer, 8};
    case Type::s16: return {Kind::signed_integer, 16};
    case Type::s32: return {Kind::signed_integer, 32};
    case Type::s64: return {Kind::signed_integer, 64};
    case Type::u2: return {Kind::unsigned_integer, 2};
    case Type::u4: return {Kind::unsigned_integer, 4};
    case Type::u8: return {Kind::unsigned_integer, 8};
    case Type::u16: return {Kind::unsigned_integer, 16};
    case Type::u32: return {Kind::unsigned_integer, 32};
    case Type::u64: return {Kind::unsigned_integer, 64};
    case Type::pred: return {Kind::untyped, 8};
    case Type::b16: return {Kind::untyped, 16};
    case Type::b32: return {Kind::untyped, 32};
    case Type::b64: return {Kind::untyped, 64};
  }
  return {};
}

}  // namespace detail

PTXACT_INLINE constexpr bool is_float(Type type) { return detail::facts_of(type).kind == detail::Kind::floating; }

PTXACT_INLINE constexpr bool is_signed_integer(Type type) {
  return detail::facts_of(type).kind == detail::Kind::signed_integer;
}

/// The bits that one lane occupies in a register, padding included.
PTXACT_INLINE constexpr int lane_bits(Type type) { return detail::facts_of(type).bits; }

/// A mask of the `count` low bits, for 1 to 64.
PTXACT_INLINE constexpr std::uint64_t low_bits(int count) { return ~std::uint64_t{0} >> (64 - count); }

/// The value of a lane of integer type. A u64 from 2^63 up wraps to a negative number.
PTXACT_INLINE constexpr std::int64_t integer_value(Type type, std::uint64_t bits) {
  // As casts, which compilers know how to vectorise at the lane's own width.
  switch (type) {
    case Type::s2f6:
    case Type::s8: return static_cast<std::int8_t>(bits);
    case Type::s16: return static_cast<std::int16_t>(bits);
    case Type::s32: return static_cast<std::int32_t>(bits);
    case Type::s2: return static_cast<std::int64_t>(bits ^ 2) - 2;
    case Type::s4: return static_cast<std::int64_t>(bits ^ 8) - 8;
    default: return static_cast<std::int64_t>(bits);
  }
}

/// How many of an integer type's bits lie below the binary point.
PTXACT_INLINE constexpr int fixed_point_bits(Type type) { return type == Type::s2f6 ? 6 : 0; }

/// The least value of an integer type.
PTXACT_INLINE constexpr std::int64_t lowest_integer(Type type) {
  return is_signed_integer(type) ? static_cast<std::int64_t>(~low_bits(lane_bits(type) - 1)) : 0;
}

/// The greatest value of an integer type.
PTXACT_INLINE constexpr std::uint64_t highest_integer(Type type) {
  return low_bits(lane_bits(type) - (is_signed_integer(type) ? 1 : 0));
}

/// What a format does with its highest codes.
enum class Specials : std::uint8_t { infinity_and_nan, nan_only, none };

/// A floating-point layout. Every code here is as it stands in a lane.
struct Format {
  int exponent_bits;
  int fraction_bits;
  Specials specials;
  /// Low fraction bits that a result leaves zero: tf32 lives in an f32's layout.
  int unused_bits = 0;
  /// A bare exponent, with no sign, zero or subnormals.
  bool is_scale = false;
  /// The sign bit is padding.
  bool is_unsigned = false;

  PTXACT_INLINE constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  PTXACT_INLINE constexpr int precision() const { return fraction_bits - unused_bits + 1; }
  PTXACT_INLINE constexpr std::uint64_t magnitude_mask() const { return low_bits(exponent_bits + fraction_bits); }
  PTXACT_INLINE constexpr std::uint64_t sign_bit() const { return is_scale || is_unsigned ? 0 : magnitude_mask() + 1; }
  PTXACT_INLINE constexpr std::uint64_t min_normal() const { return is_scale ? 0 : std::uint64_t{1} << fraction_bits; }
  PTXACT_INLINE constexpr std::uint64_t one() const { return static_cast<std::uint64_t>(bias()) << fraction_bits; }
  /// Meaningful with `Specials::infinity_and_nan` only.
  PTXACT_INLINE constexpr std::uint64_t infinity() const { return low_bits(exponent_bits) << fraction_bits; }
  /// What the hardware gives for a NaN result. In a format without NaN this is the largest value.
  PTXACT_INLINE constexpr std::uint64_t canonical_nan() const { return magnitude_mask() >> unused_bits << unused_bits; }
  PTXACT_INLINE constexpr std::uint64_t max_finite() const {
    if (specials == Specials::infinity_and_nan) return infinity() - (std::uint64_t{1} << unused_bits);
    return magnitude_mask() - (specials == Specials::nan_only ? 1 : 0);
  }
  /// What a magnitude too large for the format becomes: infinity, or else the highest code.
  PTXACT_INLINE constexpr std::uint64_t overflow_code() const {
    return specials == Specials::infinity_and_nan ? infinity() : magnitude_mask();
  }

  PTXACT_INLINE constexpr std::uint64_t magnitude(std::uint64_t bits) const { return bits & magnitude_mask(); }
  PTXACT_INLINE constexpr bool is_negative(std::uint64_t bits) const { return (bits & sign_bit()) != 0; }
  PTXACT_INLINE constexpr bool is_zero(std::uint64_t bits) const { return !is_scale && magnitude(bits) == 0; }
  PTXACT_INLINE constexpr bool is_subnormal(std::uint64_t bits) const {
    return magnitude(bits) != 0 && magnitude(bits) < min_normal();
  }
  PTXACT_INLINE constexpr bool is_infinite(std::uint64_t bits) const {
    return specials == Specials::infinity_and_nan && magnitude(bits) == infinity();
  }
  PTXACT_INLINE constexpr bool is_nan(std::uint64_t bits) const {
    return magnitude(bits) > (specials == Specials::infinity_and_nan ? infinity() : max_finite());
  }
  PTXACT_INLINE constexpr bool is_finite(std::uint64_t bits) const {
    return specials == Specials::infinity_and_nan ? (bits & infinity()) != infinity() : !is_nan(bits);
  }
};

/// The layout of a floating-point type.
PTXACT_INLINE constexpr Format format_of(Type type) {
  switch (type) {
    case Type::f64: return {11, 52, Specials::infinity_and_nan};
    case Type::ue4m3: return {4, 3, Specials::nan_only, 0, false, true};
    case Type::tf32: return {8, 23, Specials::infinity_and_nan, 13};
    case Type::f16: return {5, 10, Specials::infinity_and_nan};
    case Type::bf16: return {8, 7, Specials::infinity_and_nan};
    case Type::e4m3: return {4, 3, Specials::nan_only};
    case Type::e5m2: return {5, 2, Specials::infinity_and_nan};
    case Type::e2m3: return {2, 3, Specials::none};
    case Type::e3m2: return {3, 2, Specials::none};
    case Type::e2m1p4:
    case Type::e2m1: return {2, 1, Specials::none};
    case Type::ue8m0: return {8, 0, Specials::nan_only, 0, true};
    default: return {8, 23, Specials::infinity_and_nan};
  }
}

}  // namespace ptxact
