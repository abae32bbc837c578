// The oracle's own account of the types.
#pragma once

#include "number.hpp"

namespace ptxact::properties::exact {

/// A floating-point format, as its standard tabulates it.
struct Encoding {
  int exponent_bits;
  int fraction_bits;
  int bias;
  std::uint64_t largest;
  /// Zero where the format has none.
  std::uint64_t infinity;
  /// What the hardware gives for an invalid operation; zero where the format has no NaN.
  std::uint64_t nan;
  /// How far up in its lane the code stands.
  int shift = 0;
  bool has_sign = true;

  /// A format with no fraction has no zero or subnormals either.
  [[nodiscard]] int min_exponent() const { return fraction_bits == 0 ? -bias : 1 - bias; }
  [[nodiscard]] std::uint64_t sign_weight() const { return std::uint64_t{1} << (exponent_bits + fraction_bits); }
};

struct Description {
  /// The bits of a lane.
  int width;
  bool is_signed = false;
  /// Null for an integer.
  const Encoding* encoding = nullptr;
};

const Description& describe(Type type);
inline int width_of(Type type) { return describe(type).width; }
inline bool is_floating(Type type) { return describe(type).encoding != nullptr; }
const Encoding& encoding_of(Type type);

/// Bits `first` to `first + count`, which end at 64 or before.
std::uint64_t field(std::uint64_t bits, int first, int count);

Integer integer_of(Type type, std::uint64_t bits);

/// The lane that holds this integer modulo its range.
std::uint64_t wrapped(Type type, const Integer& value);

/// The nearest value that an integer type holds.
Integer saturated(Type type, const Integer& value);

/// The value of a lane of any type.
Number decode(Type type, std::uint64_t bits);

/// The floating-point lane that holds exactly this number.
std::uint64_t encode(Type type, const Number& number);

/// The largest finite magnitude.
Number largest_of(Type type);

bool is_subnormal(Type type, const Number& number);

/// A number that the type can hold. An overflow is infinite whether or not the type has that.
Number round_to_type(Type type, const Number& number, Rounding rounding, bool flush, const Number& chance = {});

}  // namespace ptxact::properties::exact
