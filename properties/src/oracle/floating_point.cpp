// The rules for floating-point operations, and for those that take any type.
#include "rules.hpp"

namespace ptxact::properties::exact {
namespace {

constexpr std::uint64_t quiet_bit_of_f64 = std::uint64_t{1} << 51;

/// In a conversion, `.ftz` concerns f32 alone. A rounded f64 reciprocal was measured to ignore it.
bool flushes(const Form& form, Type type) {
  if (type == Type::f64 && form.accuracy == Accuracy::exact) return false;
  return form.ftz && is_floating(type) && (form.op != Op::cvt || type == Type::f32);
}

/// A NaN's sign and leading payload in another format, made quiet.
std::uint64_t carried_nan(Type to, Type from, std::uint64_t bits) {
  const Encoding& source = encoding_of(from);
  const Encoding& target = encoding_of(to);
  const Number payload = number_of(field(bits, 0, source.fraction_bits), -source.fraction_bits);
  return encode(to, infinity(decode(from, bits).negative)) | (std::uint64_t{1} << (target.fraction_bits - 1)) |
         static_cast<std::uint64_t>(units_of(payload, -target.fraction_bits));
}

std::uint64_t converted_nan(const Lane& lane) {
  const Form& form = lane.form;
  const std::uint64_t bits = lane.bits[0];
  if (form.sat) return 0;
  // ptxas turns these into integer code.
  if (form.quirk == Quirk::keeps_nan_bits) return bits << (width_of(form.result.type) - width_of(lane.type(0)));
  if (form.quirk == Quirk::masks_nan) return bits - (bits % 0x2000) - (form.satfinite ? 0x2000 : 0);
  // Flushing an f32 takes a multiplication, which loses the payload.
  if (form.ftz && form.result.type == Type::f64)
    return carried_nan(Type::f64, Type::f32, encode(Type::f32, not_a_number()));
  if (lane.type(0) == Type::f64 || form.result.type == Type::f64)
    return carried_nan(form.result.type, lane.type(0), bits);
  return encode(form.result.type, not_a_number());
}

std::uint64_t converted_to_integer(const Lane& lane, const Number& whole) {
  const Type type = lane.form.result.type;
  if (whole.is_nan()) {
    return lane.type(0) == Type::f64 || width_of(type) == 64 ? std::uint64_t{1} << (width_of(type) - 1) : 0;
  }
  const Integer value = units_of(whole.is_finite() ? whole : with_sign(power_of_two(65), whole.negative), 0);
  return wrapped(type, lane.form.sat || is_floating(lane.type(0)) ? saturated(type, value) : value);
}

/// -0 is below +0.
bool is_lower(const Number& x, const Number& y) { return std::is_eq(x <=> y) ? x.negative : x < y; }

}  // namespace

Number Lane::number(int source) const {
  Number value = decode(type(source), bits[source]);
  if (flushes(form, type(source)) && form.quirk != Quirk::ignores_ftz && is_subnormal(type(source), value)) {
    value.significand = 0;
  }
  return value;
}

std::uint64_t finish(const Lane& lane, const Number& exact, std::initializer_list<int> nan_order) {
  const Form& form = lane.form;
  const Type type = form.result.type;
  if (exact.is_nan()) {
    for (const int source : nan_order) {
      if (type == Type::f64 && lane.number(source).is_nan()) return lane.bits[source] | quiet_bit_of_f64;
    }
    return encode(type, form.sat ? zero() : exact);
  }
  Number number = round_to_type(type, exact, form.rounding, flushes(form, type), lane.chance);
  if (form.satfinite && !number.is_finite()) number = with_sign(largest_of(type), number.negative);
  if ((form.relu || form.sat) && number.negative) number = zero();
  if (form.sat && number > power_of_two(0)) number = power_of_two(0);
  return encode(type, number);
}

bool holds(Comparison comparison, std::partial_ordering order) {
  const bool unordered = order == std::partial_ordering::unordered;
  switch (comparison) {
    case Comparison::eq: return std::is_eq(order);
    case Comparison::ne: return !unordered && std::is_neq(order);
    case Comparison::lt: return std::is_lt(order);
    case Comparison::le: return std::is_lteq(order);
    case Comparison::gt: return std::is_gt(order);
    case Comparison::ge: return std::is_gteq(order);
    case Comparison::equ: return unordered || std::is_eq(order);
    case Comparison::neu: return std::is_neq(order);
    case Comparison::ltu: return !std::is_gteq(order);
    case Comparison::leu: return !std::is_gt(order);
    case Comparison::gtu: return !std::is_lteq(order);
    case Comparison::geu: return !std::is_lt(order);
    case Comparison::num: return !unordered;
    case Comparison::nan: return unordered;
    case Comparison::none: break;
  }
  return false;
}

namespace floating {

std::uint64_t add(const Lane& lane) {
  return finish(lane, sum(lane.number(0), lane.number(1), lane.form.rounding), {1, 0});
}

std::uint64_t subtract(const Lane& lane) {
  return finish(lane, sum(lane.number(0), negated(lane.number(1)), lane.form.rounding), {1, 0});
}

std::uint64_t multiply(const Lane& lane) { return finish(lane, product(lane.number(0), lane.number(1)), {1, 0}); }

std::uint64_t fused_multiply_add(const Lane& lane) {
  const auto is_out_of_bounds = [&](int source) { return field(lane.bits[source], 0, 15) == 0x7ff7; };
  if (lane.form.oob && (is_out_of_bounds(0) || is_out_of_bounds(1))) return 0;
  return finish(lane, sum(product(lane.number(0), lane.number(1)), lane.number(2), lane.form.rounding), {1, 2, 0});
}

std::uint64_t divide(const Lane& lane) { return finish(lane, quotient(lane.number(0), lane.number(1)), {0, 1}); }
std::uint64_t reciprocal(const Lane& lane) { return finish(lane, quotient(power_of_two(0), lane.number(0))); }
std::uint64_t root(const Lane& lane) { return finish(lane, square_root(lane.number(0))); }
std::uint64_t negate(const Lane& lane) { return finish(lane, negated(lane.number(0))); }
std::uint64_t magnitude(const Lane& lane) { return finish(lane, absolute(lane.number(0))); }

std::uint64_t extremum(const Lane& lane) {
  const Form& form = lane.form;
  Number chosen = not_a_number();
  for (int source = 0; source < form.source_count; ++source) {
    const Number next = form.xorsign_abs || form.magnitudes ? absolute(lane.number(source)) : lane.number(source);
    if (next.is_nan() && form.propagate_nan) return finish(lane, next);
    if (!next.is_nan() && (chosen.is_nan() || is_lower(next, chosen) == (form.op == Op::min))) chosen = next;
  }
  if (form.xorsign_abs) chosen.negative = lane.number(0).negative != lane.number(1).negative;
  return finish(lane, chosen, {1, 0});
}

std::uint64_t copy_sign(const Lane& lane) {
  const std::uint64_t weight = encoding_of(lane.type(0)).sign_weight();
  return (lane.number(0).negative ? weight : 0) + (lane.bits[1] % weight);
}

std::uint64_t test_class(const Lane& lane) {
  const Number x = lane.number(0);
  switch (lane.form.mode) {
    case Mode::finite: return x.is_finite();
    case Mode::infinite: return x.kind == Kind::infinite;
    case Mode::number: return !x.is_nan();
    case Mode::notanumber: return x.is_nan();
    case Mode::subnormal: return is_subnormal(lane.type(0), x);
    // The ISA counts the zeros as normal.
    default: return x.is_finite() && !is_subnormal(lane.type(0), x);
  }
}

}  // namespace floating

namespace any_type {

std::uint64_t convert(const Lane& lane) {
  const Form& form = lane.form;
  Number x = form.scaled ? product(lane.number(0), lane.number(1)) : lane.number(0);
  if (form.integral && x.is_finite()) x = round_to_multiple(x, 0, form.rounding);
  if (!is_floating(form.result.type)) return converted_to_integer(lane, x);
  if (x.is_nan()) return converted_nan(lane);
  return finish(lane, encoding_of(form.result.type).has_sign ? x : absolute(x));
}

std::uint64_t compare(const Lane& lane) {
  const Type type = lane.form.result.type;
  if (!holds(lane.form.comparison, lane.number(0) <=> lane.number(1))) return 0;
  return is_floating(type) ? encode(type, power_of_two(0)) : wrapped(type, -1);
}

std::uint64_t select_by_predicate(const Lane& lane) { return lane.bits[lane.bit(2, 0) ? 0 : 1]; }
std::uint64_t select_by_sign(const Lane& lane) { return lane.bits[lane.number(2) >= zero() ? 0 : 1]; }

}  // namespace any_type
}  // namespace ptxact::properties::exact
