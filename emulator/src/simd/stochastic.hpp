// cvt.rs. An f32 magnitude, with its exponent rebiased, is the result's code followed by the bits that it drops.
// So the random bits are added under the last place, and a shift truncates.
#pragma once

#include <ptxact/lanes.hpp>

#include "encoders.hpp"
#include "float_state.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

HWY_INLINE U32 reverse_16_bits(U32 x) {
  const auto swap = [](U32 bits, int distance, std::uint32_t low) HWY_ATTR {
    return Or(ShiftLeftSame(And(bits, Set(u32, low)), distance), And(ShiftRightSame(bits, distance), Set(u32, low)));
  };
  return swap(swap(swap(swap(x, 1, 0x5555), 2, 0x3333), 4, 0x0f0f), 8, 0x00ff);
}

HWY_INLINE U32 random_addend(const Form& form, U32 random, int lane) {
  const U32 low = splat(u32, low_bits(ptxact::detail::random_bit_count(form)));
  if (form.result.lanes == 2) return And(ShiftRightSame(random, 16 * lane), low);
  const U32 alternate = ShiftRightSame(random, 8 * (lane / 2));
  const U32 shared = form.result.type == Type::e2m1
                         ? OrAnd(And(alternate, Set(u32, 0xff)), ShiftRight<8>(alternate), Set(u32, 0xff00))
                         : And(ShiftRightSame(random, 16 * (lane / 2)), low);
  return lane % 2 == 0 ? shared : reverse_16_bits(shared);
}

inline void round_stochastically(const Form& form, const Arrays& arrays) {
  const FloatState state(Rounding::rn);  // The test for NaN could trap.
  const Format to = format_of(form.result.type);
  const int dropped = f32_format.fraction_bits - to.fraction_bits;
  const int under_last_place = dropped - ptxact::detail::random_bit_count(form);
  const U32 hidden = splat(u32, f32_format.min_normal());
  const U32 least_normal = splat(u32, as_f32_code(to, to.min_normal()));
  const U32 highest = splat(u32, to.overflow_code());
  const int lanes = form.result.lanes;

  for (std::size_t at = 0; at < arrays.count; at += Lanes(u32)) {
    const U32 random = load(u32, arrays.source[lanes], at);
    U32 packed = Zero(u32);
    for (int lane = 0; lane < lanes; ++lane) {
      const U32 addend = ShiftLeftSame(random_addend(form, random, lane), under_last_place);
      const auto encode = with_clamps(form, [&](U32 bits) HWY_ATTR {
        const U32 size = And(bits, splat(u32, f32_format.magnitude_mask()));
        const U32 binade = Min(Max(And(size, splat(u32, f32_format.infinity())), hidden), least_normal);
        // What a subnormal result shifts out lies under the addend, and cannot carry.
        const U32 fixed = (size + hidden - binade) >> Min(ShiftRight<23>(least_normal - binade), Set(u32, 31));
        const U32 sign = ShiftLeftSame(ShiftRight<31>(bits), to.exponent_bits + to.fraction_bits);
        return Or(Min(ShiftRightSame(fixed + addend, dropped), highest), sign);
      });
      const U32 code = encode(load(f32, arrays.source[lanes - 1 - lane], at));
      packed = Or(packed, ShiftLeftSame(code, lane * lane_bits(form.result.type)));
    }
    if (form.result.bits() == 32) {
      store(packed, arrays.result, at);
    } else {
      store(TruncateTo(narrow<std::uint16_t>, packed), arrays.result, at);
    }
  }
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
