// Which bits of the sources feed which lane of the result.
#pragma once

#include <cstdint>
#include <ptxact/form.hpp>

namespace ptxact {

/// The source registers of one case, in PTX order.
struct Operands {
  std::uint64_t a = 0;
  std::uint64_t b = 0;
  std::uint64_t c = 0;
  std::uint64_t d = 0;
  std::uint64_t e = 0;

 private:
  // Above its callers, or Clang does not have its body in constant expressions.
  template <class Self>
  PTXACT_INLINE static constexpr auto pick(Self& self, int source) -> decltype((self.a)) {
    if (source < 2) return source == 0 ? self.a : self.b;
    return source == 2 ? self.c : (source == 3 ? self.d : self.e);
  }

 public:
  PTXACT_INLINE constexpr std::uint64_t& operator[](int source) { return pick(*this, source); }
  PTXACT_INLINE constexpr std::uint64_t operator[](int source) const { return pick(*this, source); }
  friend constexpr bool operator==(const Operands&, const Operands&) = default;
};

/// Two scalar sources make one packed result: `a` feeds lane 1 and `b` lane 0.
PTXACT_INLINE constexpr bool packs_two_sources(const Form& form) { return form.feed == Feed::packed; }

namespace detail {

PTXACT_INLINE constexpr std::uint64_t reversed(std::uint64_t x) {
  x = ((x & 0x5555555555555555) << 1) | ((x >> 1) & 0x5555555555555555);
  x = ((x & 0x3333333333333333) << 2) | ((x >> 2) & 0x3333333333333333);
  x = ((x & 0x0f0f0f0f0f0f0f0f) << 4) | ((x >> 4) & 0x0f0f0f0f0f0f0f0f);
  x = ((x & 0x00ff00ff00ff00ff) << 8) | ((x >> 8) & 0x00ff00ff00ff00ff);
  x = ((x & 0x0000ffff0000ffff) << 16) | ((x >> 16) & 0x0000ffff0000ffff);
  return (x << 32) | (x >> 32);
}

/// How many random bits `cvt.rs` adds to each lane.
PTXACT_INLINE constexpr int random_bit_count(const Form& form) { return form.result.type == Type::f16 ? 13 : 16; }

/// Those bits, from the random operand. Of four lanes, each pair shares 16, and the upper lane reverses them.
PTXACT_INLINE constexpr std::uint64_t random_bits(const Form& form, std::uint64_t random, int lane) {
  if (form.result.lanes == 2) return (random >> (16 * lane)) & low_bits(random_bit_count(form));
  const std::uint64_t alternate = random >> (8 * (lane / 2));
  const std::uint64_t shared = form.result.type == Type::e2m1 ? (alternate & 0xff) | ((alternate >> 8) & 0xff00)
                                                              : (random >> (16 * (lane / 2))) & 0xffff;
  return lane % 2 == 0 ? shared : reversed(shared) >> 48;
}

/// `random`, changed so that `random_bits` gives `bits` for that lane.
PTXACT_INLINE constexpr std::uint64_t with_random_bits(const Form& form, std::uint64_t random, int lane,
                                                       std::uint64_t bits) {
  for (std::uint64_t bit = 1; bit >> 32 == 0; bit <<= 1) {
    const std::uint64_t feeds = random_bits(form, bit, lane);
    if (feeds != 0) random = (bits & feeds) != 0 ? random | bit : random & ~bit;
  }
  return random;
}

PTXACT_INLINE constexpr std::uint64_t source_lane(const Form& form, const Operands& operands, int source, int lane) {
  const Shape shape = form.source[source];
  if (form.result.lanes == 1) return operands[source] & shape.mask();
  return shape.lanes == 0 ? 0 : shape.lane(operands[source], lane);
}

}  // namespace detail

/// The values that decide one lane of the result. A conversion has its value in `a`, and with `.rs`
/// the lane's random bits in `b`. A result with a single lane depends on whole registers.
PTXACT_INLINE constexpr Operands lane_inputs(const Form& form, const Operands& operands, int lane) {
  if (form.feed != Feed::lane_by_lane) {
    const int lanes = form.result.lanes;
    return {form.source[0].lane(operands[lanes - 1 - lane], 0),
            form.feed == Feed::packed ? 0 : detail::random_bits(form, operands[lanes], lane)};
  }
  using detail::source_lane;
  return {source_lane(form, operands, 0, lane), source_lane(form, operands, 1, lane),
          source_lane(form, operands, 2, lane), source_lane(form, operands, 3, lane),
          source_lane(form, operands, 4, lane)};
}

/// `operands`, changed so that `lane_inputs` gives `inputs` for that lane. Lanes that share random bits both change.
PTXACT_INLINE constexpr Operands with_lane_inputs(const Form& form, Operands operands, int lane,
                                                  const Operands& inputs) {
  const int lanes = form.result.lanes;
  if (lanes == 1) return lane_inputs(form, inputs, 0);
  if (form.feed == Feed::lane_by_lane) {
    for (int i = 0; i < form.source_count; ++i) operands[i] = form.source[i].with_lane(operands[i], lane, inputs[i]);
    return operands;
  }
  operands[lanes - 1 - lane] = form.source[0].lane(inputs.a, 0);
  if (form.feed != Feed::packed) operands[lanes] = detail::with_random_bits(form, operands[lanes], lane, inputs.b);
  return operands;
}

}  // namespace ptxact
