#include "number.hpp"

#include <algorithm>

namespace ptxact::properties::exact {
namespace {

constexpr int working_bits = 72;

Integer whole_units(const Number& number, int exponent) {
  const int shift = number.exponent - exponent;
  return shift >= 0 ? number.significand << shift : number.significand >> -shift;
}

Number middle_unless_exact(bool negative, const Integer& floor, int exponent, bool is_exact) {
  return {Kind::finite, negative, (floor << 1) + (is_exact ? 0 : 1), exponent - 1};
}

/// Neither is zero or a NaN.
std::partial_ordering compare_magnitudes(const Number& x, const Number& y) {
  if (!x.is_finite() || !y.is_finite()) return y.is_finite() <=> x.is_finite();
  if (x.scale() != y.scale()) return x.scale() <=> y.scale();
  const int exponent = std::min(x.exponent, y.exponent);
  return whole_units(x, exponent).compare(whole_units(y, exponent)) <=> 0;
}

/// `below` is the magnitude in whole units of `2^exponent`, and something was left over.
bool rounds_outward(const Number& number, const Integer& below, int exponent, Rounding rounding, const Number& chance) {
  const auto against = [&](const Number& fraction) {
    const Number threshold = sum(number_of(below), fraction);
    return compare_magnitudes(number, {Kind::finite, false, threshold.significand, threshold.exponent + exponent});
  };
  switch (rounding) {
    case Rounding::rz: return false;
    case Rounding::rm: return number.negative;
    case Rounding::rp: return !number.negative;
    case Rounding::rna: return std::is_gteq(against(power_of_two(-1)));
    case Rounding::rs: return std::is_gteq(against(sum(power_of_two(0), negated(chance))));
    case Rounding::rn: break;
  }
  const std::partial_ordering to_middle = compare_magnitudes(number, number_of((below << 1) + 1, exponent - 1));
  return std::is_eq(to_middle) ? bit_test(below, 0) : std::is_gt(to_middle);
}

}  // namespace

Integer units_of(const Number& number, int exponent) {
  return number.negative ? -whole_units(number, exponent) : whole_units(number, exponent);
}

Number with_sign(Number number, bool negative) {
  number.negative = negative;
  return number;
}

std::partial_ordering operator<=>(const Number& x, const Number& y) {
  if (x.is_nan() || y.is_nan()) return std::partial_ordering::unordered;
  const auto sign = [](const Number& number) { return number.is_zero() ? 0 : (number.negative ? -1 : 1); };
  if (sign(x) != sign(y) || sign(x) == 0) return sign(x) <=> sign(y);
  return x.negative ? compare_magnitudes(y, x) : compare_magnitudes(x, y);
}

Number sum(const Number& x, const Number& y, Rounding rounding) {
  if (x.is_nan() || y.is_nan()) return not_a_number();
  if (!x.is_finite()) return !y.is_finite() && x.negative != y.negative ? not_a_number() : x;
  if (!y.is_finite()) return y;
  const int exponent = std::min(x.exponent, y.exponent);
  const Integer total = units_of(x, exponent) + units_of(y, exponent);
  if (!total.is_zero()) return number_of(total, exponent);
  return zero(x.negative == y.negative ? x.negative : rounding == Rounding::rm);
}

Number product(const Number& x, const Number& y) {
  if (x.is_nan() || y.is_nan()) return not_a_number();
  const bool negative = x.negative != y.negative;
  if (x.is_finite() && y.is_finite())
    return {Kind::finite, negative, x.significand * y.significand, x.exponent + y.exponent};
  return x.is_zero() || y.is_zero() ? not_a_number() : infinity(negative);
}

Number quotient(const Number& x, const Number& y) {
  const bool negative = x.negative != y.negative;
  if (x.is_nan() || y.is_nan() || (x.is_zero() && y.is_zero()) || (!x.is_finite() && !y.is_finite()))
    return not_a_number();
  if (!x.is_finite() || y.is_zero()) return infinity(negative);
  if (!y.is_finite() || x.is_zero()) return zero(negative);
  const int shift = working_bits + static_cast<int>(msb(y.significand));
  Integer floor;
  Integer rest;
  divide_qr(x.significand << shift, y.significand, floor, rest);
  return middle_unless_exact(negative, floor, x.exponent - shift - y.exponent, rest.is_zero());
}

Number square_root(const Number& x) {
  if (x.is_nan() || x.is_zero()) return x;
  if (x.negative) return not_a_number();
  if (!x.is_finite()) return x;
  const int shift = (2 * working_bits) + (x.exponent % 2);
  const Integer square = x.significand << shift;
  // Newton's steps fall from any start above the root, until they reach its floor.
  Integer floor = Integer(1) << ((msb(square) / 2) + 1);
  for (Integer next; (next = (floor + (square / floor)) >> 1) < floor;) floor = next;
  return middle_unless_exact(false, floor, (x.exponent - shift) / 2, floor * floor == square);
}

Number round_to_multiple(const Number& number, int exponent, Rounding rounding, const Number& chance) {
  if (number.is_zero() || number.exponent + static_cast<int>(lsb(number.significand)) >= exponent) return number;
  Integer units = whole_units(number, exponent);
  if (rounds_outward(number, units, exponent, rounding, chance)) ++units;
  return {Kind::finite, number.negative, units, exponent};
}

}  // namespace ptxact::properties::exact
