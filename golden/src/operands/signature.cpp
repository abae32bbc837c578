// A generator's bytes depend on this file, so a change to its cases is a new generator version.
#include "signature.hpp"

#include <algorithm>
#include <array>
#include <ptxact/detail/sweep_inputs.hpp>

namespace ptxact::golden {
namespace {

/// Integers alone, and one roll in each statement, since C++ leaves the order within an expression open.
class Rolls {
 public:
  Rolls(std::uint64_t key, std::uint64_t index) : state_(ptxact::detail::mix(key + index)) {}

  std::uint64_t word() { return ptxact::detail::mix(state_ += 0x9e3779b97f4a7c15); }
  int below(int count) { return static_cast<int>(((word() >> 32) * static_cast<std::uint64_t>(count)) >> 32); }

 private:
  std::uint64_t state_;
};

constexpr std::uint64_t ones_below(int count) { return count <= 0 ? 0 : low_bits(std::min(count, 64)); }

constexpr int edge_count = 32;

/// The values at which behaviour changes, the most telling first. Odd places are negative in a float.
std::uint64_t edge(Type type, int place) {
  const int width = lane_bits(type);
  if (type == Type::pred) return place % 2;
  if (!is_float(type)) {
    const std::uint64_t top = std::uint64_t{1} << (width - 1);
    const std::uint64_t half = std::uint64_t{1} << (width / 2);
    const std::array<std::uint64_t, edge_count> values{
        0,   ~0ULL, top,      1,        top - 1,  32,     31,       2,          ~1ULL,   top + 1, 33,
        16,  half,  half - 1, 0 - half, 64,       63,     15,       8,          24,      127,     128,
        255, 256,   0x7fff,   0x8000,   0x800000, ~31ULL, 0xffffff, 0x80000000, ~127ULL, ~128ULL};
    return values[place] & low_bits(width);
  }
  const Format format = format_of(type);
  if (format.is_scale)
    return std::array<std::uint64_t, 8>{0x7f, 0xff, 0, 0xfe, 1, 0x80, 0xf7, 6}[place % 8] ^ (place / 8);
  const std::uint64_t one = format.one();
  const std::uint64_t binade = format.min_normal();
  const std::uint64_t infinity = format.infinity();
  const std::array<std::uint64_t, edge_count / 2> sizes{0,
                                                        infinity,
                                                        infinity + 1,
                                                        one,
                                                        binade - 1,
                                                        format.max_finite(),
                                                        1,
                                                        infinity + (binade / 2) + 2,
                                                        binade,
                                                        one + 1,
                                                        one - 1,
                                                        one - binade,
                                                        one + (binade / 2),
                                                        format.canonical_nan() - 8,
                                                        one + binade,
                                                        (2 * binade) - 1};
  return sizes[place / 2] | (place % 2 != 0 ? format.sign_bit() : 0);
}

/// Random bits, most with a run of zeros or ones at one end or both, for long carries.
std::uint64_t ragged(Rolls& rolls, int width) {
  const std::uint64_t bits = rolls.word();
  const std::uint64_t choices = rolls.word();
  const auto flag = [choices](int bit) { return 0 - ((choices >> bit) & 1); };
  const auto run = [=](int shift) {
    return ones_below(static_cast<int>((((choices >> shift) & 0xff) * (width + 1)) >> 8));
  };
  const std::uint64_t low = run(8) & flag(0);
  const std::uint64_t high = ~run(16) & flag(1) & ~low;
  return ((bits & ~(low | high)) | (low & flag(2)) | (high & flag(3))) & ones_below(width);
}

/// Replaces the `dropped` low bits with a tie or with nothing, often missed by one bit.
std::uint64_t near_tie(Rolls& rolls, std::uint64_t digits, int dropped) {
  if (dropped <= 0 || dropped > 63) return digits;
  const std::uint64_t tie = rolls.below(3) != 0 ? std::uint64_t{1} << (dropped - 1) : 0;
  const int place = rolls.below(2 * dropped) - dropped;
  const std::uint64_t miss = static_cast<std::uint64_t>(rolls.below(3) - 1) << std::max(place, 0);
  return (digits & ~ones_below(dropped)) | ((tie + miss) & ones_below(dropped));
}

std::uint64_t draw_integer(Rolls& rolls, Type type, Type result) {
  const int width = lane_bits(type);
  const int kind = rolls.below(8);
  if (kind < 2) return rolls.below(kind == 0 ? 72 : 34) & low_bits(width);  // A count or a position.
  if (kind < 4) return ragged(rolls, width);
  const int length = 1 + rolls.below(width);
  std::uint64_t size = ragged(rolls, length) | (std::uint64_t{1} << (length - 1));
  if (is_float(result)) size = near_tie(rolls, size, length - format_of(result).precision());
  return (kind == 7 ? 0 - size : size) & low_bits(width);
}

std::uint64_t draw_float(Rolls& rolls, Type type, Type result) {
  const Format format = format_of(type);
  const Format to = format_of(is_float(result) ? result : type);
  const int lowest = 1 - to.bias();
  const int top = is_float(result) ? to.bias() : lane_bits(result) - 1;
  const int from[] = {-2, -8, lowest - to.precision() - 2, lowest - 1, top - 1, 0, lowest, -format.bias()};
  const int until[] = {1, 8, lowest, lowest + 1, top + 2, std::min(top, 64), to.bias(), format.bias()};
  const int region = rolls.below(8);
  const int exponent = from[region] + rolls.below(until[region] - from[region] + 1);
  const int field = std::min(exponent, format.bias()) + format.bias();

  std::uint64_t digits = format.min_normal() | ragged(rolls, format.fraction_bits);
  // The result's last place is the units' place for an integer, and moves up under the normal range.
  const int to_format = format.precision() - to.precision() + std::max(lowest - exponent, 0);
  const int aim = rolls.below(4);
  if (aim < 2)
    digits = near_tie(rolls, digits, is_float(result) && to_format > 0 ? to_format : format.fraction_bits - exponent);
  digits = (digits & (format.min_normal() - 1)) | format.min_normal();
  const std::uint64_t size = field > 0 ? (static_cast<std::uint64_t>(field - 1) << format.fraction_bits) + digits
                                       : digits >> std::min(1 - field, format.fraction_bits);
  return size | (rolls.below(3) == 0 ? format.sign_bit() : 0);
}

std::uint64_t draw_lane(Rolls& rolls, Type type, Type result) {
  const int kind = rolls.below(8);
  if (kind == 0 || type == Type::pred) return edge(type, rolls.below(edge_count));
  if (kind == 1 || (is_float(type) && lane_bits(type) <= 8)) return rolls.word() & low_bits(lane_bits(type));
  return is_float(type) ? draw_float(rolls, type, result) : draw_integer(rolls, type, result);
}

/// Nearly equal to an earlier source's lane, nearly its opposite, or of about its size.
std::uint64_t draw_relative(Rolls& rolls, Type type, std::uint64_t other) {
  const std::uint64_t near = other + rolls.below(3) - 1;
  const int kind = rolls.below(3);
  if (kind == 0) return near;
  if (!is_float(type)) return kind == 1 ? 0 - near : ~other;
  const Format format = format_of(type);
  if (kind == 1) return near ^ format.sign_bit();
  const std::uint64_t distance = rolls.below(format.precision() + 3);
  return ((other & ~(format.min_normal() - 1)) - (distance << format.fraction_bits)) |
         ragged(rolls, format.fraction_bits);
}

Operands draw_case(const Form& form, Rolls& rolls) {
  Operands operands;
  for (int i = 0; i < form.source_count; ++i) {
    const Shape shape = form.source[i];
    const bool has_peer = i != 0 && shape.type != Type::pred && shape.bits() == form.source[0].bits() &&
                          shape.lanes == form.source[0].lanes && is_float(shape.type) == is_float(form.source[0].type);
    for (int lane = 0; lane < shape.lanes; ++lane) {
      const std::uint64_t bits = has_peer && rolls.below(4) == 0
                                     ? draw_relative(rolls, shape.type, shape.lane(operands.a, lane))
                                     : draw_lane(rolls, shape.type, form.result.type);
      operands[i] = shape.with_lane(operands[i], lane, bits);
    }
  }
  return operands;
}

}  // namespace

std::vector<Operands> signature_cases(const Form& form) {
  // How many of each source's edges are fully crossed, by the number of sources.
  constexpr int crossed[max_sources + 1] = {0, edge_count, 16, 6, 4, 3};
  const int depth = crossed[form.source_count];
  std::vector<Operands> cases;
  const auto add = [&](const auto& place_of) {
    Operands operands;
    for (int i = 0; i < form.source_count; ++i) {
      for (int lane = 0; lane < form.source[i].lanes; ++lane) {
        const int place = (place_of(i) + (lane * (5 + i))) % edge_count;
        operands[i] = form.source[i].with_lane(operands[i], lane, edge(form.source[i].type, place));
      }
    }
    if (std::ranges::find(cases, operands) == cases.end()) cases.push_back(operands);
  };
  for (int place = 0; place < edge_count; ++place) add([=](int source) { return place + (3 * source); });
  int combinations = 1;
  for (int i = 0; i < form.source_count; ++i) combinations *= depth;
  for (int combination = 0; combination < combinations; ++combination) {
    add([=](int source) {
      int rest = combination;
      for (int i = 0; i < source; ++i) rest /= depth;
      return rest % depth;
    });
  }
  return cases;
}

void draw_signature_cases(const Form& form, std::uint64_t key, std::uint64_t first, std::span<Operands> cases) {
  for (Operands& operands : cases) {
    Rolls rolls(key, first++);
    operands = draw_case(form, rolls);
  }
}

}  // namespace ptxact::golden
