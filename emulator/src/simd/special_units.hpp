// The special-function unit on vectors of raw bits: <ptxact/detail/special_units.hpp> without branches.
#pragma once

#include <ptxact/detail/special_units.hpp>

#include "vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE::special {

using namespace ptxact::detail::special;
using ptxact::detail::offset_bits;
using ptxact::detail::SpecialTable;
using ptxact::detail::spilled_bits;
using Words = Mask<ScalableTag<std::uint32_t>>;

HWY_INLINE U32 all(std::uint32_t bits) { return Set(u32, bits); }
HWY_INLINE U32 only(std::uint32_t bits, U32 x) { return And(x, all(bits)); }
// These two compare as signed numbers, which AVX2 does in one instruction.
HWY_INLINE Words is_below(U32 x, std::uint32_t limit) { return RebindMask(u32, BitCast(s32, x) < splat(s32, limit)); }
HWY_INLINE Words is_above(U32 x, std::uint32_t limit) { return RebindMask(u32, BitCast(s32, x) > splat(s32, limit)); }
HWY_INLINE U32 replace(Words where, std::uint32_t bits, U32 x) { return IfThenElse(where, all(bits), x); }
HWY_INLINE F32 as_float(U32 x) { return BitCast(f32, x); }
HWY_INLINE U32 as_bits(F32 x) { return BitCast(u32, x); }

template <int Count>
HWY_INLINE U32 shift_signed(U32 x) {
  return BitCast(u32, ShiftRight<Count>(BitCast(s32, x)));
}

/// A tree of permutations, which takes less time than a gather while it has few leaves.
template <std::size_t Size>
HWY_INLINE U32 look_up(const char32_t* table, U32 index) {
  if constexpr (Size == MaxLanes(u32)) {
    return TableLookupLanes(load(u32, table, 0), IndicesFromVec(u32, only(Size - 1, index)));
  } else {
    constexpr std::size_t half = Size / 2;
    return IfThenElse(TestBit(index, all(half)), look_up<half>(table + half, index), look_up<half>(table, index));
  }
}

/// A table with each segment's words side by side.
template <std::size_t Segments>
struct Rows {
  alignas(16) char32_t words[Segments][4]{};

  constexpr explicit Rows(SpecialTable table) {
    for (std::size_t i = 0; i < Segments; ++i) {
      words[i][0] = table.base[i];
      words[i][1] = table.slope[i];
      words[i][2] = table.curve[i];
    }
  }
};

struct Coefficients {
  U32 base;
  U32 slope;
  U32 curve;
};

/// Narrow vectors load one row for each lane and transpose them: many CPUs gather slowly.
template <SpecialTable (*Table)(), std::size_t Segments, class Tag>
HWY_INLINE Coefficients coefficients_of(Tag tag, U32 segment) {
  constexpr SpecialTable table = Table();
  if constexpr (MaxLanes(Tag()) == 16) {
    return {look_up<Segments>(table.base, segment), look_up<Segments>(table.slope, segment),
            look_up<Segments>(table.curve, segment)};
  } else {
    static constexpr Rows<Segments> rows(table);
    std::uint32_t index[MaxLanes(Tag())];
    StoreU(segment, tag, index);
    const auto row = [&](int lane) HWY_ATTR {
      const FixedTag<TFromD<Tag>, 4> block;
      if constexpr (MaxLanes(Tag()) == 4) {
        return load(block, rows.words[index[lane]], 0);
      } else {
        return Combine(tag, load(block, rows.words[index[lane + 4]], 0), load(block, rows.words[index[lane]], 0));
      }
    };
    const Repartition<std::uint64_t, Tag> pairs;
    const auto front = [&](int lane)
                           HWY_ATTR { return BitCast(pairs, InterleaveLower(tag, row(lane), row(lane + 1))); };
    const auto back = [&](int lane) HWY_ATTR { return BitCast(pairs, InterleaveUpper(tag, row(lane), row(lane + 1))); };
    return {BitCast(tag, InterleaveLower(pairs, front(0), front(2))),
            BitCast(tag, InterleaveUpper(pairs, front(0), front(2))),
            BitCast(tag, InterleaveLower(pairs, back(0), back(2)))};
  }
}

template <int Bit = offset_bits - 1>
HWY_INLINE U32 truncated_square(U32 offset) {
  constexpr std::uint32_t bit = 1U << Bit;
  const U32 row = ShiftRight<18 - Bit>(only(bit - 1, offset) + all(bit / 2));
  const U32 term = IfThenElseZero(TestBit(offset, all(bit)), row);
  if constexpr (Bit == 10) {
    return term;
  } else {
    return term + truncated_square<Bit - 1>(offset);
  }
}

/// A table's value has 41 bits: `low` holds the spilled ones.
struct Value {
  U32 high;
  U32 low;
};

template <SpecialTable (*Table)(), std::size_t Segments>
HWY_INLINE Value interpolate(U32 place) {
  constexpr std::uint32_t spilled = (1U << spilled_bits) - 1;
  const auto [base, slope, curve_word] = coefficients_of<Table, Segments>(u32, ShiftRight<offset_bits>(place));
  const U32 offset = only((1U << offset_bits) - 1, place);
  const U32 square = truncated_square(offset);
  const U32 curve = shift_signed<spilled_bits>(curve_word);
  const U32 low = only(spilled, curve_word) + (slope * only(spilled, offset)) + (curve * only(spilled, square));
  const U32 high = base + (slope * ShiftRight<spilled_bits>(offset)) + (curve * ShiftRight<spilled_bits>(square));
  return {high + shift_signed<spilled_bits>(low), only(spilled, low)};
}

HWY_INLINE U32 truncated_from_1_to_2(Value value) { return ShiftRight<8>(value.high) + all(one - hidden); }
HWY_INLINE U32 truncated_from_half_to_1(Value value) { return ShiftRight<7>(value.high) + all(one - (2 * hidden)); }

/// Needs the CPU to round toward zero. `high` counts units of 2^-23, and `low` is the 17 bits below.
HWY_INLINE U32 truncated(U32 high, U32 low) {
  const auto number = [](U32 x) HWY_ATTR { return ConvertTo(f32, BitCast(s32, x)); };
  return as_bits(MulAdd(number(high), Set(f32, 0x1p-23F), number(low) * Set(f32, 0x1p-40F)));
}

HWY_INLINE U32 low_17_bits(Value value) { return Or(ShiftLeft<spilled_bits>(only(0xff, value.high)), value.low); }

HWY_INLINE U32 ex2_unit(U32 x) {
  const U32 magnitude = only(~sign, x);
  const U32 shift = Min(all(133) - ShiftRight<23>(magnitude), all(31));
  const U32 unsigned_fixed = ShiftLeft<6>(Or(only(fraction, x), all(hidden))) >> shift;
  const U32 negated = Not(unsigned_fixed) + IfThenElseZero(only(fraction, unsigned_fixed) == Zero(u32), all(1));
  const U32 fixed = IfThenElse(x == magnitude, unsigned_fixed, negated);
  U32 result =
      truncated_from_1_to_2(interpolate<detail::ex2_table, 64>(only(fraction, fixed))) + only(~fraction, fixed);
  result = IfThenZeroElse(is_below(result, hidden), result);
  result = IfThenElse(is_below(magnitude, one + (7 * hidden)), result, IfThenElseZero(x == magnitude, all(infinity)));
  return replace(is_above(magnitude, infinity), nan, result);
}

HWY_INLINE U32 rcp_unit(U32 x) {
  const U32 magnitude = only(~sign, x);
  const U32 place = ShiftLeft<1>(only(fraction, x));
  U32 result = replace(place == Zero(u32), one, truncated_from_half_to_1(interpolate<detail::rcp_table, 128>(place)));
  result = IfThenZeroElse(is_above(magnitude, one + (126 * hidden)), result + all(one) - only(infinity, x));
  return replace(is_above(magnitude, infinity), nan,
                 Or(only(sign, x), replace(is_below(magnitude, hidden), infinity, result)));
}

/// The results of lg2 and the roots for the inputs that are not positive, normal and finite.
HWY_INLINE U32 with_domain(U32 x, U32 result, U32 at_zero, std::uint32_t at_infinity) {
  result = replace(is_above(Min(x, all(nan)), infinity), nan, replace(x == all(infinity), at_infinity, result));
  return IfThenElse(is_below(only(~sign, x), hidden), at_zero, result);
}

HWY_INLINE U32 root_place(U32 x) { return only(hidden | fraction, x - all(one)); }
HWY_INLINE U32 half_exponent(U32 x) { return only(~fraction, shift_signed<1>(x - all(one))); }

HWY_INLINE U32 rsqrt_unit(U32 x) {
  const U32 reduced = truncated_from_half_to_1(interpolate<detail::rsqrt_table, 128>(root_place(x)));
  const U32 result = replace(root_place(x) == Zero(u32), one, reduced) - half_exponent(x);
  return with_domain(x, result, Or(only(sign, x), all(infinity)), 0);
}

HWY_INLINE U32 sqrt_unit(U32 x) {
  const U32 reduced = truncated_from_1_to_2(interpolate<detail::sqrt_table, 128>(root_place(x)));
  return with_domain(x, reduced + half_exponent(x), only(sign, x), infinity);
}

// The rest need the CPU to round toward zero.

HWY_INLINE U32 lg2_unit(U32 x) {
  const Value value = interpolate<detail::lg2_table, 64>(only(fraction, x));
  const U32 high = only(infinity, x) - all(one) + ShiftRight<8>(value.high);
  const U32 flip = shift_signed<31>(high);
  const U32 low = only((1U << 17) - (1U << lg2_dropped_bits), Xor(low_17_bits(value), flip));
  const U32 result = IfThenZeroElse(x == all(one), Or(truncated(Xor(high, flip), low), only(sign, flip)));
  return with_domain(x, result, all(sign | infinity), infinity);
}

/// `quadrants` is 0 for the sine and 1 for the cosine.
HWY_INLINE U32 sine_of_magnitude(U32 x, std::uint32_t quadrants) {
  // Under 2^-64 an angle is no part of a turn, and a subnormal would slow the product.
  const U32 turns = as_bits(as_float(Max(only(~sign, x), all(one - (64 * hidden)))) * as_float(all(turns_in_a_radian)));
  const U32 significand = Or(only(fraction, turns), all(hidden));
  const U32 exponent = Min(Max(ShiftRight<23>(turns), all(125 - 31)), all(125 + 31));
  const U32 left = Max(exponent, all(125)) - all(125);
  const U32 turn = ((significand >> (all(125) + left - exponent)) << left) + all(quadrants * hidden);
  const Value value =
      interpolate<detail::sin_table, 64>(only(fraction, Xor(turn, shift_signed<31>(ShiftLeft<8>(turn)))));
  const U32 low = only(~0U << sin_dropped_bits, low_17_bits(value));
  return Or(truncated(ShiftRight<8>(value.high), low), only(sign, ShiftLeft<7>(turn)));
}

HWY_INLINE U32 sin_unit(U32 x) {
  return replace(only(infinity, x) == all(infinity), nan, Xor(sine_of_magnitude(x, 0), only(sign, x)));
}

HWY_INLINE U32 cos_unit(U32 x) { return replace(only(infinity, x) == all(infinity), nan, sine_of_magnitude(x, 1)); }

/// For each binade of tanh's table: its first place, plus the fraction bits that it ignores.
struct TanhBinades {
  char32_t words[16]{};

  constexpr TanhBinades() {
    for (std::uint32_t i = 0; tanh_begin + (i * hidden) < tanh_end; ++i) {
      words[i] = tanh_place(tanh_begin + (i * hidden)) + 23 - offset_bits - ((tanh_segment_bits >> (4 * i)) & 15);
    }
  }
};
inline constexpr TanhBinades tanh_binades;

HWY_INLINE U32 tanh_unit(U32 x) {
  const U32 magnitude = only(~sign, x);
  const U32 binade = look_up<16>(tanh_binades.words, only(15, ShiftRight<23>(magnitude - all(tanh_begin))));
  const Value value = interpolate<detail::tanh_table, 64>(only(~31U, binade) + (only(fraction, x) >> only(31, binade)));
  U32 result =
      IfThenElse(is_below(magnitude, tanh_end), truncated(ShiftRight<8>(value.high), low_17_bits(value)), all(one));
  result = IfThenElse(is_below(magnitude, tanh_begin), x, Or(result, only(sign, x)));
  return replace(is_above(magnitude, infinity), nan, result);
}

}  // namespace ptxact::simd::HWY_NAMESPACE::special
HWY_AFTER_NAMESPACE();
