#include "ranges.hpp"

#include <bit>
#include <cmath>

#include "values.hpp"

namespace ptxact::executor::rewrites {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

bool is_bounded(const Range& a) { return std::isfinite(a.low) && std::isfinite(a.high); }
Range negated(const Range& a) { return {-a.high, -a.low, a.may_be_nan}; }

Range magnitude(const Range& a) { return {std::max({a.low, -a.high, 0.0F}), std::max(-a.low, a.high), a.may_be_nan}; }

Range sum(const Range& a, const Range& b) {
  const Range bounds{a.low + b.low, a.high + b.high, a.may_be_nan || b.may_be_nan};
  return std::isnan(bounds.low) || std::isnan(bounds.high) ? Range{} : bounds;
}

Range product(const Range& a, const Range& b) {
  for (const auto& [factor, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (factor.low == factor.high && std::abs(factor.low) == 1) return factor.low > 0 ? other : negated(other);
  }
  if (!is_bounded(a) || !is_bounded(b)) return {};
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high, a.may_be_nan || b.may_be_nan};
}

Range unsaturated(const Values& values, Index instruction) {
  const Mnemonic name = mnemonic_of(values.function.body[instruction]);
  const std::size_t sources = values.facts[instruction].reads.size();
  const auto source = [&](std::size_t k) { return range_of_value(values, values.read(instruction, k)); };
  if (sources == 1) {
    if (name == Mnemonic::abs) return magnitude(source(0));
    if (name == Mnemonic::neg) return negated(source(0));
    if (name == Mnemonic::ex2) return {0, infinity};
    if (is_one_of(name, {Mnemonic::sin, Mnemonic::cos, Mnemonic::tanh})) return {-1, 1};
    if (name == Mnemonic::cvt && !FloatModifiers(values.function.body[instruction]).rounding) return source(0);
  } else if (sources == 2) {
    if (name == Mnemonic::add) return sum(source(0), source(1));
    if (name == Mnemonic::sub) return sum(source(0), negated(source(1)));
    if (name == Mnemonic::mul && values.read(instruction, 0) == values.read(instruction, 1))
      return magnitude(product(source(0), source(1)));
    if (name == Mnemonic::mul) return product(source(0), source(1));
  }
  return {};
}

}  // namespace

Range range_of_value(const Values& values, Index value) {
  const auto& constant = values.all[value].constant;
  if (!constant) return values.all[value].range;
  const auto number = std::bit_cast<float>(static_cast<std::uint32_t>(*constant));
  return std::isnan(number) ? Range{} : Range{number, number, false};
}

Range range_of_result(const Values& values, Index instruction) {
  const Instruction& computed = values.function.body[instruction];
  if (!ends_in(computed, f32) || is(computed, Mnemonic::set, Mnemonic::setp, Mnemonic::testp)) return {};
  if (is(computed, Mnemonic::selp, Mnemonic::slct) && values.facts[instruction].reads.size() == 3) {
    return range_of_value(values, values.read(instruction, 0))
        .joined(range_of_value(values, values.read(instruction, 1)));
  }
  const FloatModifiers modifiers(computed);
  if (modifiers.type != &f32 || (is(computed, Mnemonic::cvt) && modifiers.has_others)) return {};
  // The bounds are rounded to nearest.
  const Range plain = modifiers.rounding_or_nearest() == Rounding::rn ? unsaturated(values, instruction) : Range{};
  if (!modifiers.saturates) return plain;
  // A NaN becomes 0, which lies outside these bounds unless they start there.
  return {std::clamp(plain.low, 0.0F, 1.0F), std::clamp(plain.high, 0.0F, 1.0F), plain.may_be_nan && plain.low > 0};
}

std::optional<Decision> decide_by_range(const Values& values, Index instruction) {
  const Instruction& test = values.function.body[instruction];
  const bool selects = is(test, Mnemonic::slct);
  if ((!selects && !is(test, Mnemonic::setp)) || !ends_in(test, f32)) return std::nullopt;
  if (values.facts[instruction].reads.size() != (selects ? 3U : 2U)) return std::nullopt;
  Range lesser = selects ? Range{0, 0, false} : range_of_value(values, values.read(instruction, 0));
  Range greater = range_of_value(values, values.read(instruction, selects ? 2 : 1));
  const Comparison comparison = numeric(test).comparison;
  if (is_one_of(comparison, {Comparison::gt, Comparison::ge})) std::swap(lesser, greater);
  const bool is_strict = is_one_of(comparison, {Comparison::lt, Comparison::gt});
  if (!selects && !is_strict && !is_one_of(comparison, {Comparison::le, Comparison::ge})) return std::nullopt;
  const auto holds = [&](float a, float b) { return is_strict ? a < b : a <= b; };
  // Flushing could take a number past a subnormal bound.
  const auto known = [](float a, float b) { return (std::isnormal(a) || a == 0) && (std::isnormal(b) || b == 0); };
  if (known(lesser.high, greater.low) && holds(lesser.high, greater.low))
    return Decision{true, lesser.may_be_nan || greater.may_be_nan};
  if (known(lesser.low, greater.high) && !holds(lesser.low, greater.high)) return Decision{};
  return std::nullopt;
}

}  // namespace ptxact::executor::rewrites
