// Exact numbers of any width, with signed zeros, infinities and NaN.
#pragma once

#include <boost/multiprecision/cpp_int.hpp>
#include <compare>
#include <cstdint>
#include <ptxact/form.hpp>

namespace ptxact::properties::exact {

/// Unbounded. It allocates only beyond 256 bits.
using Integer =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<256>, boost::multiprecision::et_off>;

enum class Kind : std::uint8_t { finite, infinite, nan };

/// A finite one is `significand * 2^exponent`, and the significand is not negative.
struct Number {
  Kind kind = Kind::finite;
  bool negative = false;
  Integer significand = 0;
  int exponent = 0;

  [[nodiscard]] bool is_nan() const { return kind == Kind::nan; }
  [[nodiscard]] bool is_finite() const { return kind == Kind::finite; }
  [[nodiscard]] bool is_zero() const { return is_finite() && significand.is_zero(); }
  /// The exponent of the leading bit of a finite number other than zero.
  [[nodiscard]] int scale() const { return exponent + static_cast<int>(msb(significand)); }
};

inline Number not_a_number() { return {Kind::nan}; }
inline Number zero(bool negative = false) { return {Kind::finite, negative}; }
inline Number infinity(bool negative) { return {Kind::infinite, negative}; }
inline Number power_of_two(int exponent) { return {Kind::finite, false, 1, exponent}; }
inline Number number_of(const Integer& value, int exponent = 0) {
  return {Kind::finite, value.sign() < 0, abs(value), exponent};
}

/// How many units of `2^exponent` a finite number has, rounded toward zero.
Integer units_of(const Number& number, int exponent);

Number with_sign(Number number, bool negative);
inline Number negated(const Number& number) { return with_sign(number, !number.negative); }
inline Number absolute(const Number& number) { return with_sign(number, false); }

/// The zeros are equal, and a NaN is unordered.
std::partial_ordering operator<=>(const Number& x, const Number& y);

/// The rounding decides only the sign of a sum that cancels.
Number sum(const Number& x, const Number& y, Rounding rounding = Rounding::rn);
Number product(const Number& x, const Number& y);

// These two may have no end. They then give the middle of a span of 2^-70 of the value, which holds the true
// one and no number of 64 bits, so every rounding treats both alike.
Number quotient(const Number& x, const Number& y);
Number square_root(const Number& x);

/// A finite number, rounded to a multiple of `2^exponent`. Stochastic rounding adds `chance` of that to the
/// magnitude, and then truncates.
Number round_to_multiple(const Number& number, int exponent, Rounding rounding, const Number& chance = {});

}  // namespace ptxact::properties::exact
