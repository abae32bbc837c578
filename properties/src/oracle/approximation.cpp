// The approximate forms have no single right result, so they are held to the ISA's special values and error bounds.
#include "functions.hpp"
#include "rules.hpp"

namespace ptxact::properties::exact {
namespace {

constexpr std::uint64_t low_word = 0xffffffff;

/// `rcp.approx.ftz.f64` and `rsqrt.approx.ftz.f64` read and write high words alone.
bool is_seed(const Form& form) { return form.result.type == Type::f64 && form.ftz; }

Number argument(Lane lane) {
  if (is_seed(lane.form)) lane.bits[0] &= ~low_word;
  return lane.number(0);
}

/// The ISA has `div.approx` take the reciprocal of such a divisor for zero.
bool has_huge_divisor(const Lane& lane) {
  return lane.form.op == Op::div && lane.form.accuracy == Accuracy::approx &&
         absolute(lane.number(1)) > power_of_two(126);
}

Number true_value(const Lane& lane) {
  const Number x = argument(lane);
  if (has_huge_divisor(lane)) return product(x, zero(lane.number(1).negative));
  switch (lane.form.op) {
    case Op::ex2: return two_to_the(x);
    case Op::lg2: return logarithm_to_base_2(x);
    case Op::sin: return sine(x);
    case Op::cos: return cosine(x);
    case Op::tanh: return hyperbolic_tangent(x);
    case Op::sqrt: return square_root(x);
    case Op::rsqrt: return quotient(power_of_two(0), square_root(x));
    case Op::rcp: return quotient(power_of_two(0), x);
    default: return quotient(x, lane.number(1));
  }
}

std::uint64_t rounded(const Lane& lane, const Number& value) {
  if (!is_seed(lane.form)) return finish(lane, value);
  return value.is_nan() ? 0x7fffffff00000000 : finish(lane, value) & ~low_word;
}

/// A result may be `limit` from the true value, `limit` times that value, or `places` from the rounded one.
struct Bound {
  enum Measure : std::uint8_t { absolute_error, relative_error, last_places } measure;
  Number limit;
  std::uint64_t places = 0;
};

/// Two to the minus this many thousandths.
template <int Thousandths>
const Number& limit() {
  static const Number value = two_to_the(quotient(number_of(-Thousandths), number_of(1000)));
  return value;
}

Bound within_places(std::uint64_t count) { return {Bound::last_places, {}, count}; }

Bound bound_on_angle(const Number& angle) {
  // The ISA says 2^-20.5, which the measured GPU misses: its error reaches 2^-20.43.
  if (angle <= product(number_of(2), pi())) return {Bound::absolute_error, limit<20400>()};
  // Past 100 pi the ISA promises nothing.
  return {Bound::absolute_error, angle <= product(number_of(100), pi()) ? limit<14700>() : number_of(2)};
}

Bound bound_of(const Form& form, const Number& x) {
  const bool is_ex2 = form.op == Op::ex2;
  const Bound::Measure in_16_bits = is_ex2 ? Bound::relative_error : Bound::absolute_error;
  if (form.result.type == Type::f16) return {in_16_bits, is_ex2 ? limit<9900>() : limit<10987>()};
  if (form.result.type == Type::bf16) return {in_16_bits, power_of_two(is_ex2 ? -7 : -8)};
  // The ISA states none for f64. A seed has 20 fraction bits, and CUDA promises one place for `rsqrt`.
  if (form.result.type == Type::f64)
    return form.ftz ? Bound{Bound::relative_error, power_of_two(-19)} : within_places(1);
  switch (form.op) {
    case Op::lg2:
      return {x > power_of_two(-1) && x < power_of_two(1) ? Bound::absolute_error : Bound::relative_error,
              power_of_two(-22)};
    case Op::sin:
    case Op::cos: return bound_on_angle(absolute(x));
    case Op::tanh: return {Bound::relative_error, power_of_two(-11)};
    case Op::sqrt: return {Bound::relative_error, power_of_two(-23)};
    case Op::rsqrt: return {Bound::relative_error, limit<22900>()};
    case Op::rcp: return within_places(1);
    default: return within_places(2);
  }
}

/// Neighbouring values have neighbouring codes, up to infinity. With `.ftz`, zero stands for every subnormal.
bool is_within_places(const Form& form, const Number& wanted, const Number& given, std::uint64_t places) {
  const Type type = form.result.type;
  const std::uint64_t centre = encode(type, absolute(round_to_type(type, wanted, Rounding::rn, false)));
  const std::uint64_t code = encode(type, absolute(given));
  const std::uint64_t highest = form.ftz && code == 0 ? field(UINT64_MAX, 0, encoding_of(type).fraction_bits) : code;
  return code <= centre + places && centre <= highest + places;
}

bool has_special_source(const Lane& lane) {
  const auto is_special = [](const Number& x) { return !x.is_finite() || x.is_zero(); };
  return is_special(argument(lane)) || (lane.form.source_count > 1 && is_special(lane.number(1))) ||
         has_huge_divisor(lane);
}

}  // namespace

std::uint64_t ideal_approximation(const Lane& lane) { return rounded(lane, true_value(lane)); }

bool is_within_error_bound(const Lane& lane, std::uint64_t result) {
  const Form& form = lane.form;
  const Type type = form.result.type;
  // The measured hardware misses the bound on one magnitude, so there it must give exactly what it did.
  if (form.quirk == Quirk::exceeds_bound && type == Type::bf16 && lane.bits[0] % 0x8000 == 0x3f3f) {
    return result == lane.bits[0] - 0x3f3f + 0x3f21;
  }
  const Number wanted = true_value(lane);
  if (has_special_source(lane) || !wanted.is_finite()) return result == rounded(lane, wanted);

  const Number given = decode(type, result);
  if (given.is_nan() || (form.ftz && is_subnormal(type, given)) || (is_seed(form) && (result & low_word) != 0))
    return false;
  const bool crosses_zero = form.op == Op::sin || form.op == Op::cos || form.op == Op::lg2;
  if (given.negative != wanted.negative && !crosses_zero) return false;
  const Bound bound = bound_of(form, argument(lane));
  if (bound.measure == Bound::last_places) return is_within_places(form, wanted, given, bound.places);

  // Overflow and flushing have exact results.
  const Number nearest = round_to_type(type, wanted, Rounding::rn, form.ftz);
  const bool is_flushed = form.ftz && nearest.is_zero() && !crosses_zero;
  if (!nearest.is_finite() || is_flushed) return result == encode(type, nearest);
  const Number error = absolute(sum(given, negated(wanted)));
  if (bound.measure == Bound::absolute_error) return error <= bound.limit;
  // No result can meet a relative bound below the normal range, so there it holds at that range's scale.
  const Number least_normal = power_of_two(encoding_of(type).min_exponent());
  return error <= product(bound.limit, absolute(wanted) > least_normal ? absolute(wanted) : least_normal);
}

}  // namespace ptxact::properties::exact
