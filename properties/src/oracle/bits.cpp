// The rules that move and count bits, one bit at a time.
#include <algorithm>
#include <string_view>

#include "rules.hpp"

namespace ptxact::properties::exact::bits {
namespace {

constexpr std::uint64_t not_found = 0xffffffff;

std::uint64_t width(const Lane& lane) { return width_of(lane.type(0)); }
bool is_signed(const Lane& lane) { return describe(lane.type(0)).is_signed; }
bool is_negative(const Lane& lane) { return is_signed(lane) && lane.bit(0, width(lane) - 1); }

/// The result whose bit at each place is `bit_at(place)`.
template <class BitAt>
std::uint64_t each_bit(const Lane& lane, BitAt bit_at) {
  std::uint64_t result = 0;
  for (std::uint64_t place = width_of(lane.form.result.type); place-- > 0;)
    result = (2 * result) + (bit_at(place) ? 1 : 0);
  return result;
}

/// How many of the first source's highest bits are `value`.
std::uint64_t leading(const Lane& lane, bool value) {
  std::uint64_t count = 0;
  while (count < width(lane) && lane.bit(0, width(lane) - 1 - count) == value) ++count;
  return count;
}

/// A count of bits after `.clamp` or `.wrap`.
std::uint64_t count_in(const Lane& lane, int source) {
  return lane.form.clamp ? std::min<std::uint64_t>(lane.bits[source], 32) : lane.bits[source] % 32;
}

/// The start or length of a field of `bfe` or `bfi`. The ISA takes the low byte, and the measured 64-bit forms all of
/// it.
std::uint64_t field_operand(const Lane& lane, int source) {
  return width(lane) == 64 ? lane.bits[source] : lane.bits[source] % 256;
}

/// Bit `place` of `b:a`.
bool pair_bit(const Lane& lane, std::uint64_t place) { return lane.bit(place / 32, place % 32); }

/// For each value of the control's low two bits, the source bytes of result bytes 3 down to 0.
std::string_view byte_table(Mode mode) {
  switch (mode) {
    case Mode::f4e: return "3210 4321 5432 6543";
    case Mode::b4e: return "5670 6701 7012 0123";
    case Mode::rc8: return "0000 1111 2222 3333";
    case Mode::ecl: return "3210 3211 3222 3333";
    case Mode::ecr: return "0000 1110 2210 3210";
    default: return "1010 3232 1010 3232";
  }
}

}  // namespace

std::uint64_t logic(const Lane& lane) {
  return each_bit(lane, [&](std::uint64_t place) {
    const bool a = lane.bit(0, place);
    const bool b = lane.bit(1, place);
    switch (lane.form.op) {
      case Op::bit_and: return a && b;
      case Op::bit_or: return a || b;
      case Op::bit_xor: return a != b;
      default: return !a;
    }
  });
}

std::uint64_t three_input_logic(const Lane& lane) {
  return each_bit(lane, [&](std::uint64_t place) {
    int row = 0;
    for (const int source : {0, 1, 2}) row = (2 * row) + (lane.bit(source, place) ? 1 : 0);
    return field(lane.form.table, row, 1) == 1;
  });
}

std::uint64_t is_zero(const Lane& lane) { return lane.bits[0] == 0 ? 1 : 0; }

std::uint64_t shift(const Lane& lane) {
  const std::uint64_t count = lane.bits[1];
  const std::uint64_t size = width(lane);
  if (lane.form.op == Op::shl)
    return each_bit(lane, [&](std::uint64_t place) { return place >= count && lane.bit(0, place - count); });
  const bool fill = is_negative(lane);
  return each_bit(lane, [&](std::uint64_t place) { return place + count < size ? lane.bit(0, place + count) : fill; });
}

std::uint64_t funnel_shift(const Lane& lane) {
  const std::uint64_t count = count_in(lane, 2);
  return each_bit(lane, [&](std::uint64_t place) {
    return pair_bit(lane, lane.form.mode == Mode::left ? 32 + place - count : place + count);
  });
}

std::uint64_t permute(const Lane& lane) {
  return each_bit(lane, [&](std::uint64_t place) {
    const std::uint64_t byte = place / 8;
    if (lane.form.mode != Mode::none) {
      const std::uint64_t source = byte_table(lane.form.mode)[(5 * (lane.bits[2] % 4)) + 3 - byte] - '0';
      return pair_bit(lane, (8 * source) + (place % 8));
    }
    const std::uint64_t nibble = field(lane.bits[2], 4 * byte, 4);
    return pair_bit(lane, (8 * (nibble % 8)) + (nibble >= 8 ? 7 : place % 8));
  });
}

std::uint64_t count_ones(const Lane& lane) {
  std::uint64_t count = 0;
  for (std::uint64_t rest = lane.bits[0]; rest != 0; rest /= 2) count += rest % 2;
  return count;
}

std::uint64_t count_leading_zeros(const Lane& lane) { return leading(lane, false); }

std::uint64_t reverse(const Lane& lane) {
  return each_bit(lane, [&](std::uint64_t place) { return lane.bit(0, width(lane) - 1 - place); });
}

std::uint64_t find_highest(const Lane& lane) {
  const std::uint64_t sign_bits = leading(lane, is_negative(lane));
  if (sign_bits == width(lane)) return not_found;
  return lane.form.mode == Mode::shiftamt ? sign_bits : width(lane) - 1 - sign_bits;
}

std::uint64_t find_nth(const Lane& lane) {
  const std::uint64_t base = lane.bits[1];
  const auto offset = static_cast<std::int64_t>(integer_of(Type::s32, lane.bits[2]));
  // As measured: the lowest offset has no magnitude in 32 bits.
  if (offset == INT32_MIN) return 0;
  if (offset == 0) return base < 32 && lane.bit(0, base) ? base : not_found;
  std::int64_t left = std::abs(offset);
  for (std::uint64_t place = base; place < 32; offset > 0 ? ++place : --place) {
    if (lane.bit(0, place) && --left == 0) return place;
  }
  return not_found;
}

std::uint64_t extract(const Lane& lane) {
  const std::uint64_t start = field_operand(lane, 1);
  const std::uint64_t length = field_operand(lane, 2);
  const std::uint64_t end = std::min(start + length, width(lane));
  const bool fill = is_signed(lane) && length != 0 && lane.bit(0, end - 1);
  return each_bit(lane, [&](std::uint64_t place) { return start + place < end ? lane.bit(0, start + place) : fill; });
}

std::uint64_t insert(const Lane& lane) {
  const std::uint64_t start = field_operand(lane, 2);
  const std::uint64_t end = start + field_operand(lane, 3);
  return each_bit(lane, [&](std::uint64_t place) {
    return place >= start && place < end ? lane.bit(0, place - start) : lane.bit(1, place);
  });
}

std::uint64_t extend(const Lane& lane) {
  const std::uint64_t kept = count_in(lane, 1);
  const bool fill = is_signed(lane) && kept != 0 && lane.bit(0, kept - 1);
  return each_bit(lane, [&](std::uint64_t place) { return place < kept ? lane.bit(0, place) : fill; });
}

std::uint64_t mask(const Lane& lane) {
  const std::uint64_t start = count_in(lane, 0);
  return each_bit(lane, [&](std::uint64_t place) { return place >= start && place < start + count_in(lane, 1); });
}

/// Each bit of the product is the parity of its column of partial products.
std::uint64_t multiply_without_carries(const Lane& lane) {
  return each_bit(lane, [&](std::uint64_t place) {
    const std::uint64_t column = place + (lane.form.mode == Mode::hi ? width(lane) : 0);
    int ones = lane.bit(2, place) ? 1 : 0;
    for (std::uint64_t i = 0; i <= column && i < width(lane); ++i)
      ones += column - i < width(lane) && lane.bit(0, i) && lane.bit(1, column - i) ? 1 : 0;
    return ones % 2 != 0;
  });
}

}  // namespace ptxact::properties::exact::bits
