#include "functions.hpp"

namespace ptxact::properties::exact {
namespace {

/// The series are summed in fixed point, with this many fraction bits.
constexpr int point = 126;
/// Enough of pi to reduce the largest f32 to a turn.
constexpr int bits_of_pi = 300;

Integer one() { return Integer(1) << point; }
Integer fixed(const Number& x) { return units_of(x, -point); }
Integer times(const Integer& x, const Integer& y) { return (x * y) >> point; }

/// Here sin x and tanh x are x to within 2^-80, and fixed point would lose x's own bits.
bool is_tiny(const Number& x) { return absolute(x) < power_of_two(-40); }

/// The sum of x^n / n! over n = first, first + step, ..., for x from 0 up. With a step of 2 the signs alternate.
Integer power_series(const Integer& x, unsigned first, unsigned step) {
  Integer total = 0;
  Integer term = one();
  for (unsigned n = 0; !term.is_zero(); term = times(term, x) / ++n) {
    if (n % step == first) total += step == 2 && n % 4 >= 2 ? -term : term;
  }
  return total;
}

Integer natural_power(const Integer& x) { return power_series(x, 0, 1); }

/// ln x = 2 atanh((x - 1) / (x + 1)), for x from 1 to 2.
Integer natural_logarithm(const Integer& x) {
  const Integer z = ((x - one()) << point) / (x + one());
  const Integer square = times(z, z);
  Integer total = 0;
  Integer power = z;
  for (unsigned n = 1; !power.is_zero(); n += 2, power = times(power, square)) total += power / n;
  return 2 * total;
}

const Integer& ln2() {
  static const Integer value = natural_logarithm(2 * one());
  return value;
}

/// `first` is 1 for the sine and 0 for the cosine.
Number of_magnitude(const Number& angle, unsigned first) {
  if (!angle.is_finite()) return not_a_number();
  const Integer within_a_turn = abs(units_of(angle, -bits_of_pi)) % units_of(pi(), -bits_of_pi - 1);
  return number_of(power_series(within_a_turn >> (bits_of_pi - point), first, 2), -point);
}

}  // namespace

const Number& pi() {
  // pi = 2 + (1/3) (2 + (2/5) (2 + (3/7) (...))), which gains a bit with each term.
  static const Number value = [] {
    const Integer two = Integer(2) << bits_of_pi;
    Integer total = two;
    for (unsigned n = bits_of_pi; n > 0; --n) total = two + (total * n / ((2 * n) + 1));
    return number_of(total, -bits_of_pi);
  }();
  return value;
}

Number two_to_the(const Number& x) {
  if (x.is_nan()) return x;
  // Beyond 2^256 either way, every format that has this function has run out.
  if (absolute(x) > power_of_two(8)) return x.negative ? zero() : infinity(false);
  const Number whole = round_to_multiple(x, 0, Rounding::rm);
  return number_of(natural_power(times(fixed(sum(x, negated(whole))), ln2())),
                   static_cast<int>(units_of(whole, 0)) - point);
}

Number logarithm_to_base_2(const Number& x) {
  if (x.is_zero()) return infinity(true);
  if (x.negative) return not_a_number();
  if (!x.is_finite()) return x;
  const Integer fraction = (natural_logarithm(units_of(x, x.scale() - point)) << point) / ln2();
  return number_of((x.scale() * one()) + fraction, -point);
}

Number sine(const Number& x) {
  if (is_tiny(x)) return x;
  return x.negative ? negated(of_magnitude(x, 1)) : of_magnitude(x, 1);
}

Number cosine(const Number& x) { return of_magnitude(x, 0); }

Number hyperbolic_tangent(const Number& x) {
  if (x.is_nan() || is_tiny(x)) return x;
  // From 32 on, tanh is 1 to within 2^-91.
  if (absolute(x) >= power_of_two(5)) return with_sign(power_of_two(0), x.negative);
  const Integer growth = natural_power(2 * abs(fixed(x)));
  return with_sign(number_of(((growth - one()) << point) / (growth + one()), -point), x.negative);
}

}  // namespace ptxact::properties::exact
