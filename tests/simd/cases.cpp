#include "cases.hpp"

#include <algorithm>
#include <cstring>
#include <ptxact/model.hpp>
#include <random>
#include <sstream>

namespace ptxact::test {
namespace {

using Random = std::mt19937_64;

/// Random bits above a run of zeros or ones, so that sums and products fall on ties and next to them.
std::uint64_t ragged_bits(Random& random, int width) {
  const std::uint64_t tail = detail::bits_below(random() % (width + 1));
  const std::uint64_t bits = random();
  const std::uint64_t ragged = random() % 2 == 0 ? bits & ~tail : bits | tail;
  return (ragged ^ (random() % 4 == 0 ? 1 : 0)) & low_bits(width);
}

/// An exponent field near one of the ends of either format, or near 1, or anywhere.
std::uint64_t edge_exponent(Random& random, Format format, Format result) {
  const int top = (1 << format.exponent_bits) - 1;
  const int centres[] = {0,
                         top,
                         format.bias(),
                         format.bias() - result.bias(),
                         format.bias() + result.bias(),
                         format.bias() - result.bias() - result.fraction_bits,
                         format.bias() + (8 << (random() % 4)) - 1,
                         static_cast<int>(random() % top),
                         static_cast<int>(random() % top)};
  return std::clamp(centres[random() % std::size(centres)] + static_cast<int>(random() % 5) - 2, 0, top);
}

std::uint64_t edge_lane(Random& random, Type type, Type result) {
  const int width = lane_bits(type);
  if (random() % 8 == 0) return random() & low_bits(width);
  if (!is_float(type) || width <= 8) {
    const std::uint64_t size = ragged_bits(random, width) >> (random() % 2 == 0 ? random() % width : 0);
    return (random() % 4 == 0 ? -size : size) & low_bits(width);
  }
  const Format format = format_of(type);
  return (random() & format.sign_bit()) | (edge_exponent(random, format, format_of(result)) << format.fraction_bits) |
         ragged_bits(random, format.fraction_bits);
}

/// Factors whose product is within a place or two of the smallest normal, and an addend of zero.
Operands underflowing_factors(Random& random, Format format) {
  const std::uint64_t unit = format.min_normal();
  const std::uint64_t fraction = random() % unit;
  const std::uint64_t exponent = 1 + (random() % (format.bias() - 1));
  const std::uint64_t reciprocal =
      static_cast<std::uint64_t>(detail::uint128{2} * unit * unit / (unit + fraction)) + (random() % 2);
  return {(random() & format.sign_bit()) | (exponent * unit) | fraction,
          ((format.bias() - exponent - 1) * unit) + reciprocal};
}

Operands edge_inputs(Random& random, const Form& form) {
  if ((form.op == Op::mul || form.op == Op::fma) && is_float(form.result.type) && form.family != Family::fp8 &&
      random() % 16 == 0) {
    return underflowing_factors(random, format_of(form.source[0].type));
  }
  if (form.op == Op::div && is_float(form.result.type) && random() % 16 == 0) {
    const Format format = format_of(form.result.type);
    return {(2 * format.min_normal()) + (random() % 5) - 2, format.one() + format.min_normal() + (random() % 5) - 2};
  }
  Operands inputs;
  for (int i = 0; i < form.source_count; ++i) {
    const Shape shape = form.source[i];
    for (int lane = 0; lane < (form.result.lanes == 1 ? shape.lanes : 1); ++lane) {
      inputs[i] = shape.with_lane(inputs[i], lane, edge_lane(random, shape.type, form.result.type));
    }
  }
  // The last source nearly equals or cancels what the others give.
  const int last = form.source_count - 1;
  if (last > 0 && random() % 4 == 0) {
    inputs[last] = 0;
    const std::uint64_t other = form.op == Op::fma ? evaluate_lane(form, inputs) : inputs.a;
    inputs[last] = (other ^ (random() & format_of(form.source[last].type).sign_bit())) + (random() % 3) - 1;
  }
  return inputs;
}

std::vector<Operands> edge_operands(const Form& form, std::size_t count) {
  Random random(form.id());
  std::vector<Operands> operands(count);
  for (Operands& one : operands) {
    for (int lane = 0; lane < form.result.lanes; ++lane)
      one = with_lane_inputs(form, one, lane, edge_inputs(random, form));
  }
  return operands;
}

void append(std::vector<std::byte>& array, Shape shape, std::uint64_t bits) {
  for (int shift = 0; shift < shape.bits(); shift += 8) array.push_back(static_cast<std::byte>(bits >> shift));
}

std::uint64_t register_at(const std::byte* array, Shape shape, std::size_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, array + (index * shape.bits() / 8), shape.bits() / 8);
  return bits;
}

}  // namespace

Cases Cases::near_edges(const Form& form, std::size_t count) { return {form, edge_operands(form, count)}; }

Cases Cases::exhaustive(const Form& form) {
  std::vector<Operands> operands(std::size_t{1} << form.source[0].bits());
  for (std::size_t i = 0; i < operands.size(); ++i) operands[i].a = i;
  return {form, operands};
}

Cases::Cases(const Form& form, const std::vector<Operands>& operands) : form_(form), size_(operands.size()) {
  for (const Operands& one : operands) {
    for (int i = 0; i < form.source_count; ++i) append(sources_[i], form.source[i], one[i]);
    append(expected_, form.result, evaluate(form, one));
  }
}

std::string Cases::mismatch(const std::byte* results, std::size_t count) const {
  if (count == 0 || std::memcmp(results, expected_.data(), detail::bytes_of(form_.result, count)) == 0) return "";
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t expected = register_at(expected_.data(), form_.result, i);
    const std::uint64_t actual = register_at(results, form_.result, i);
    if (actual == expected) continue;
    std::ostringstream text;
    text << "case " << i << " of " << form_.name << std::hex;
    for (int s = 0; s < form_.source_count; ++s) text << " 0x" << register_at(sources_[s].data(), form_.source[s], i);
    text << ": model 0x" << expected << ", kernel 0x" << actual;
    return text.str();
  }
  return "";
}

std::string Cases::mismatch(const detail::Kernels& kernels) const {
  std::vector<std::byte> results(expected_.size(), std::byte{0xa5});
  detail::Arrays arrays{.result = results.data(), .count = size_};
  for (int i = 0; i < form_.source_count; ++i) arrays.source[i] = sources_[i].data();
  evaluate_with(kernels, form_, arrays);
  return mismatch(results.data(), size_);
}

}  // namespace ptxact::test
