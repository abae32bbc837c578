// The rules for integer arithmetic: compute the true value, then wrap or saturate it.
#include <algorithm>

#include "rules.hpp"

namespace ptxact::properties::exact::integer {
namespace {

std::uint64_t finish(const Lane& lane, const Integer& exact) {
  const Type type = lane.form.result.type;
  if (lane.form.relu && exact.sign() < 0) return 0;
  return wrapped(type, lane.form.sat ? saturated(type, exact) : exact);
}

/// Divides by a power of two, rounding down.
Integer above_bit(const Integer& value, int place) {
  return units_of(round_to_multiple(number_of(value), place, Rounding::rm), place);
}

/// `mad` and `mad24` have a third source.
std::uint64_t finish_product(const Lane& lane, const Integer& product, int low_bits) {
  const Integer part = lane.form.mode == Mode::hi ? above_bit(product, low_bits) : product;
  return finish(lane, lane.form.source_count == 3 ? part + lane.integer(2) : part);
}

Integer video_element(const Form& form, const Integer& a, const Integer& b) {
  switch (form.op) {
    case Op::vadd: return a + b;
    case Op::vsub: return a - b;
    case Op::vavrg: return units_of(round_to_multiple(number_of(a + b, -1), 0, Rounding::rna), 0);
    case Op::vabsdiff: return abs(a - b);
    case Op::vmin: return std::min(a, b);
    case Op::vmax: return std::max(a, b);
    default: return holds(form.comparison, a.compare(b) <=> 0) ? 1 : 0;
  }
}

}  // namespace

std::uint64_t add(const Lane& lane) { return finish(lane, lane.integer(0) + lane.integer(1)); }
std::uint64_t subtract(const Lane& lane) { return finish(lane, lane.integer(0) - lane.integer(1)); }
std::uint64_t negate(const Lane& lane) { return finish(lane, -lane.integer(0)); }
std::uint64_t magnitude(const Lane& lane) { return finish(lane, abs(lane.integer(0))); }

std::uint64_t multiply(const Lane& lane) {
  return finish_product(lane, lane.integer(0) * lane.integer(1), width_of(lane.type(0)));
}

std::uint64_t multiply_24_bits(const Lane& lane) {
  const auto factor = [&](int source) { return integer_of(lane.type(source), lane.bits[source] * 256) / 256; };
  return finish_product(lane, factor(0) * factor(1), 16);
}

// The ISA leaves division by zero to the machine, which sets every bit.
std::uint64_t divide(const Lane& lane) {
  return finish(lane, lane.bits[1] == 0 ? -1 : lane.integer(0) / lane.integer(1));
}
std::uint64_t remainder(const Lane& lane) {
  return finish(lane, lane.bits[1] == 0 ? -1 : lane.integer(0) % lane.integer(1));
}

std::uint64_t extremum(const Lane& lane) {
  return finish(lane, lane.integer((lane.integer(0) < lane.integer(1)) == (lane.form.op == Op::min) ? 0 : 1));
}

std::uint64_t add_distance(const Lane& lane) {
  return finish(lane, lane.integer(2) + abs(lane.integer(0) - lane.integer(1)));
}

std::uint64_t dot_product(const Lane& lane) {
  Integer total = lane.integer(2);
  for (int i = 0; i < (lane.form.op == Op::dp4a ? 4 : 2); ++i) {
    total += lane.element(0, i) * lane.element(1, lane.form.mode == Mode::hi ? i + 2 : i);
  }
  return finish(lane, total);
}

std::uint64_t pack(const Lane& lane) {
  const Type type = lane.form.named_type;
  Integer packed = lane.bits[2];
  for (const int source : {0, 1})
    packed = (packed << width_of(type)) + wrapped(type, saturated(type, lane.integer(source)));
  return wrapped(Type::u32, packed);
}

std::uint64_t video(const Lane& lane) {
  if (!lane.form.accumulate) return finish(lane, video_element(lane.form, lane.integer(0), lane.integer(1)));
  Integer total = lane.integer(2);
  for (int i = 0; i < lane.form.source[0].lanes; ++i)
    total += video_element(lane.form, lane.element(0, i), lane.element(1, i));
  return finish(lane, total);
}

}  // namespace ptxact::properties::exact::integer
