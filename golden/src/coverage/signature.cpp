// The classes that any form has by the types of its sources and result alone.
#include <bit>
#include <ptxact/model.hpp>

#include "../anatomy.hpp"
#include "classes.hpp"

namespace ptxact::golden {
namespace {

void classify_number(std::string_view subject, Type type, std::uint64_t bits, Tally& tally) {
  const int width = lane_bits(type);
  const std::uint64_t top = std::uint64_t{1} << (width - 1);
  tally(subject, "is zero", bits == 0);
  tally(subject, "is 1", bits == 1);
  tally(subject, "is from 2 to under its width", bits >= 2 && bits < static_cast<std::uint64_t>(width));
  tally(subject, "equals its width", bits == static_cast<std::uint64_t>(width));
  tally(subject, "has only the top bit set", bits == top);
  tally(subject, "has all but the top bit set", bits == top - 1);
  tally(subject, "has every bit set", bits == low_bits(width));
  tally(subject, "is another value with the top bit clear", bits > static_cast<std::uint64_t>(width) && bits < top - 1);
  tally(subject, "is another value with the top bit set", bits > top && bits < low_bits(width));
}

void classify_lane(std::string_view subject, Type type, std::uint64_t bits, Tally& tally) {
  if (is_float(type)) return classify_float(subject, format_of(type), bits, tally);
  if (type != Type::pred) return classify_number(subject, type, bits, tally);
  tally(subject, "is false", (bits & 1) == 0);
  tally(subject, "is true", (bits & 1) != 0);
}

void classify_pair(Type type, std::uint64_t a, std::uint64_t b, Tally& tally) {
  const int width = is_float(type) ? std::popcount(format_of(type).magnitude_mask()) + 1 : lane_bits(type);
  const std::uint64_t top = std::uint64_t{1} << (width - 1);
  tally("a equals b", a == b);
  tally("a and b differ in the lowest bit alone", (a ^ b) == 1);
  tally("a and b differ in the top bit alone", (a ^ b) == top);
  tally("a and b differ in one other bit", std::has_single_bit(a ^ b) && (a ^ b) != 1 && (a ^ b) != top);
  constexpr std::string_view tops[] = {"with both top bits clear", "with the top bit of b alone set",
                                       "with the top bit of a alone set", "with both top bits set"};
  for (int i = 0; i < 4; ++i) {
    const bool has_tops = ((a & top) != 0) == (i >= 2) && ((b & top) != 0) == (i % 2 != 0);
    tally("a has lesser low bits than b,", tops[i], has_tops && (a & (top - 1)) < (b & (top - 1)));
    tally("a has greater low bits than b,", tops[i], has_tops && (a & (top - 1)) > (b & (top - 1)));
  }
}

}  // namespace

void classify_by_signature(const Form& form, const Operands& inputs, Tally& tally) {
  const int count = form.feed == Feed::lane_by_lane ? form.source_count : 1;
  for (int i = 0; i < count; ++i) {
    const std::string_view subject = form.feed == Feed::lane_by_lane ? source_letters.substr(i, 1) : "the source";
    classify_lane(subject, form.source[i].type, form.source[i].lane(inputs[i], 0), tally);
  }
  const Shape first = form.source[0];
  if (count > 1 && first == form.source[1] && first.type != Type::pred) {
    classify_pair(first.type, first.lane(inputs.a, 0), first.lane(inputs.b, 0), tally);
  }
  if (form.feed == Feed::packed_with_random) {
    tally("the random bits are all clear", inputs.b == 0);
    tally("the random bits are all set", inputs.b == low_bits(ptxact::detail::random_bit_count(form)));
  }
  classify_lane("the result", form.result.type, evaluate_lane(form, inputs), tally);
  classify_float_operation(form, inputs, tally);
  classify_integer_operation(form, inputs, tally);
}

}  // namespace ptxact::golden
