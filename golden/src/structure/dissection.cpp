#include "dissection.hpp"

#include <algorithm>
#include <ptxact/detail/arithmetic.hpp>
#include <ptxact/detail/division.hpp>

#include "../datapath.hpp"

namespace ptxact::golden::structure {
namespace {

namespace model = ptxact::detail;

/// Where the leading one of a value stands while it is rounded.
constexpr int top = model::term_bits<Digits> - 1;
/// The lowest bits may stand for others that were shifted out.
constexpr int jammed_bits = 3;

Core core_of(const Form& form) {
  if (form.accuracy != Accuracy::exact || !fits_datapath(form)) return Core::none;
  const bool reads_float = reads_floats(form);
  if (form.op == Op::cvt) return reads_float || is_float(form.result.type) ? Core::conversion : Core::none;
  if (!reads_float) return Core::none;
  switch (form.op) {
    case Op::add:
    case Op::sub: return Core::sum;
    case Op::mul: return Core::product;
    case Op::fma: return Core::fused;
    case Op::div: return Core::quotient;
    case Op::rcp: return Core::reciprocal;
    case Op::sqrt: return Core::root;
    default: return Core::none;
  }
}

Range range_of(Type type) {
  if (!is_float(type)) return {0, lane_bits(type) - 1, lane_bits(type)};
  const Format format = format_of(type);
  return {lowest_exponent(format), highest_exponent(format), format.precision()};
}

Exact at_top(Exact value) {
  const int excess = length_of(value.significand) - 1 - top;
  if (excess <= 0) return model::normalise(value, top);
  return {value.negative, value.exponent + excess, model::shift_right_sticky(value.significand, excess)};
}

Exact product_of(const Exact& x, const Exact& y, Dissection& parts) {
  const Exact product = model::exact_product(x, y);
  parts.path = lead_of(product) > lead_of(x) + lead_of(y) ? Path::product_carries : Path::product;
  return product;
}

Exact sum_of(const Datapath& datapath, const Exact& x, const Exact& z, Dissection& parts) {
  const Exact sum = model::sum_of_terms(at_top(x), at_top(z), datapath.form.rounding);
  const int growth = lead_of(sum) - std::max(lead_of(x), lead_of(z));
  parts.alignment = lead_of(x) - lead_of(z);
  parts.cancelled = std::max(-growth, 0);
  if (x.negative == z.negative) {
    parts.path = growth > 0 ? Path::sum_carries : Path::sum;
  } else {
    parts.path = growth < 0 ? Path::difference_cancels : Path::difference;
  }
  return sum;
}

/// `halves` ends at the guard bit. The remainders reach to that half-place and to the next, and have `bits` at most.
Exact with_remainder(const Exact& halves, Digits below, Digits above, int bits, bool needs_one_bit, Dissection& parts) {
  Exact value = at_top(halves);
  if (below == 0) return value;
  const Digits nearer = std::min(below, above);
  if (!needs_one_bit || (nearer & (nearer - 1)) == 0) {
    (nearer == below ? parts.lone_above : parts.lone_below) = bits + 1 - length_of(nearer);
  }
  value.significand |= 1;
  return value;
}

Exact quotient_of(const Datapath& datapath, Exact x, Exact y, Dissection& parts) {
  const int precision = datapath.result.precision;
  x = model::normalise(x, precision - 1);
  y = model::normalise(y, precision - 1);
  const bool is_under_one = x.significand < y.significand;
  parts.path = is_under_one ? Path::quotient_under_one : Path::quotient_from_one;
  const int places = precision + (is_under_one ? 1 : 0);
  const Digits halves = (x.significand << places) / y.significand;
  const Digits rest = (x.significand << places) - (halves * y.significand);
  return with_remainder({x.negative != y.negative, x.exponent - y.exponent - places, halves}, rest,
                        y.significand - rest, precision, datapath.core == Core::quotient, parts);
}

Exact root_of(const Datapath& datapath, const Exact& x, Dissection& parts) {
  const int precision = datapath.result.precision;
  const bool is_odd = (lead_of(x) & 1) != 0;
  parts.path = is_odd ? Path::root_of_odd : Path::root_of_even;
  const Exact root = model::sticky_root(format_of(datapath.form.result.type), x);
  const int spare = length_of(root.significand) - precision - 1;
  const Digits halves = root.significand >> spare;
  const Digits rest = model::normalise(x, (2 * precision) + (is_odd ? 1 : 0)).significand - (halves * halves);
  return with_remainder({false, root.exponent + spare, halves}, rest, (2 * halves) + 1 - rest, precision + 1, false,
                        parts);
}

/// Zero where there is nothing to round.
Exact exact_result(const Datapath& datapath, const Exact (&sources)[3], Dissection& parts) {
  const auto& [a, b, c] = sources;
  const bool needs_b = datapath.inputs > 1;
  if (a.significand == 0 || (needs_b && b.significand == 0)) return {};
  switch (datapath.core) {
    case Core::sum:
      return sum_of(datapath, a, {b.negative != (datapath.form.op == Op::sub), b.exponent, b.significand}, parts);
    case Core::product: return product_of(a, b, parts);
    case Core::fused: {
      const Exact product = product_of(a, b, parts);
      return c.significand == 0 ? product : sum_of(datapath, product, c, parts);
    }
    case Core::quotient: return quotient_of(datapath, a, b, parts);
    case Core::reciprocal: return quotient_of(datapath, {false, 0, 1}, a, parts);
    case Core::root: return a.negative ? Exact{} : root_of(datapath, a, parts);
    default: return a;
  }
}

void round(const Datapath& datapath, const Exact& value, Dissection& parts) {
  const int guard_place = top - datapath.result.precision;
  const Digits digits = model::shift_right_sticky(value.significand, datapath.flushes_results ? 0 : parts.shift);
  const Digits rest = digits & mask_of(guard_place);
  const auto halves = static_cast<std::uint64_t>(digits >> guard_place);
  parts.kept = halves >> 1;
  parts.guard = (halves & 1) != 0;
  parts.sticky = rest != 0;
  const std::uint64_t quarters = (2 * halves) + (parts.sticky ? 1 : 0);
  parts.rounds_up = model::round_off(quarters, 2, datapath.form.rounding, parts.negative) != parts.kept;

  if (datapath.has_remainder() && parts.shift == 0) return;
  const auto depth = [&](Digits gap) {
    const bool is_lone = parts.sticky && (gap & (gap - 1)) == 0 && length_of(gap) > jammed_bits;
    return is_lone ? guard_place + 1 - length_of(gap) : 0;
  };
  parts.first_sticky = parts.sticky ? guard_place + 1 - length_of(rest) : 0;
  parts.lone_above = depth(rest);
  parts.lone_below = depth(mask_of(guard_place) + 1 - rest);
}

bool is_visible(const Datapath& datapath, const Dissection& parts) {
  const Form& form = datapath.form;
  if ((datapath.hides_negatives && parts.negative) || (datapath.hides_large && parts.lead >= 0)) return false;
  if ((datapath.flushes_results && parts.shift > 0) || parts.lead > datapath.result.highest) return false;
  if (form.integral || parts.lead < datapath.result.highest) return true;
  const Format format = format_of(form.result.type);
  return parts.kept < model::unpack<std::uint64_t>(format, format.max_finite()).significand >> format.unused_bits;
}

}  // namespace

Datapath::Datapath(const Form& of, int version) : form(of), generator(version), core(core_of(of)) {
  if (core == Core::none) return;
  inputs = core == Core::conversion ? 1 : form.source_count;
  for (int i = 0; i < inputs; ++i) source[i] = range_of(form.source[i].type);
  const Type type = form.result.type;
  result = range_of(type);
  if (form.integral) {
    result = {source[0].precision - 1, result.highest - (is_signed_integer(type) ? 1 : 0), source[0].precision};
  }
  flushes_inputs = golden::flushes_inputs(form);
  flushes_results = golden::flushes_results(form) && !form.integral;
  hides_large = form.sat && is_float(type);
  hides_negatives = hides_large || form.relu || (!is_float(type) && !is_signed_integer(type));
}

std::optional<Exact> source_value(const Datapath& datapath, int source, std::uint64_t bits) {
  const Type type = datapath.form.source[source].type;
  if (!is_float(type)) {
    const auto value = static_cast<std::uint64_t>(integer_value(type, bits));
    const bool negative = is_signed_integer(type) && (value >> 63) != 0;
    return Exact{negative, 0, negative ? 0 - value : value};
  }
  const Format format = format_of(type);
  if (!format.is_finite(bits)) return std::nullopt;
  return model::unpack<Digits>(format, model::flush_if(datapath.flushes_inputs, format, bits));
}

std::optional<Dissection> dissect(const Datapath& datapath, const Operands& inputs) {
  if (datapath.core == Core::none) return std::nullopt;
  Dissection parts;
  Exact sources[3]{};
  for (int i = 0; i < datapath.inputs; ++i) {
    const auto value = source_value(datapath, i, inputs[i]);
    if (!value) return std::nullopt;
    sources[i] = *value;
    if (value->significand != 0) parts.source_shift[i] = std::max(datapath.source[i].lowest - lead_of(*value), 0);
  }
  const Exact value = exact_result(datapath, sources, parts);
  if (value.significand == 0) return std::nullopt;
  parts.negative = value.negative && datapath.form.result.type != Type::ue8m0;
  parts.lead = lead_of(value);
  parts.shift = std::max(datapath.result.lowest - parts.lead, 0);
  round(datapath, at_top(value), parts);
  parts.is_visible = is_visible(datapath, parts);
  return parts;
}

bool miss_decides(Rounding rounding, bool negative, std::uint64_t halves, bool is_above) {
  const std::uint64_t point = 2 * (4 + (halves & 3));
  return model::round_off(point, 2, rounding, negative) !=
         model::round_off(is_above ? point + 1 : point - 1, 2, rounding, negative);
}

}  // namespace ptxact::golden::structure
