// The fused step on a vector of neighbouring columns. It runs with rounding to nearest, and every floating-point
// operation in it is exact unless a comment says what is done about that.
#pragma once

#include <algorithm>
#include <ptxact/tensor/step.hpp>

#include "simd_decode.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE::tile {

/// Some products of one row of A with a vector of columns of B.
template <bool Sparse>
struct Products {
  const std::uint32_t* a_values;
  const std::uint32_t* a_exponents;
  const std::uint32_t* b_values;
  const std::uint32_t* b_exponents;
  const std::uint32_t* partners;
  std::size_t stride;

  Products(const tensor::Issue& issue, std::size_t row_start, std::size_t column)
      : a_values(issue.a.values + row_start),
        a_exponents(issue.a.exponents + row_start),
        b_values(issue.b.values + column),
        b_exponents(issue.b.exponents + column),
        partners(issue.partners + row_start),
        stride(issue.stride) {}

  HWY_INLINE std::size_t partner(int i) const { return Sparse ? partners[i] : i * stride; }
  HWY_INLINE F32 value(int i) const { return splat(f32, a_values[i]) * load(f32, b_values, partner(i)); }
  HWY_INLINE S32 exponent(int i) const { return splat(s32, a_exponents[i]) + load(s32, b_exponents, partner(i)); }

  /// Counts are multiples of four here and below.
  HWY_INLINE S32 largest_exponent(int first, int count) const {
    S32 largest = Set(s32, absent);
    for (int i = first; i < first + count; i += 4) {
      largest = Max(largest, Max(Max(exponent(i), exponent(i + 1)), Max(exponent(i + 2), exponent(i + 3))));
    }
    return largest;
  }

  /// Exact for integers and for e2m1. Otherwise it is finite just when all the products are, and if not it is their
  /// sum.
  HWY_INLINE F32 plain_sum(int first, int count) const {
    F32 sum = Zero(f32);
    for (int i = first; i < first + count; i += 4) sum += (value(i) + value(i + 1)) + (value(i + 2) + value(i + 3));
    return sum;
  }
};

/// `high * 2^24 + low`, under 2^48 in all.
struct WideSum {
  S32 high;
  S32 low;

  HWY_INLINE void add(S32 part) {
    high += ShiftRight<24>(part);
    low += And(part, Set(s32, 0xffffff));
  }
  /// Adds the value, cut toward zero.
  HWY_INLINE void add_cut(F32 value) {
    const S32 upper = cut_to_integer(value * Set(f32, 0x1p-24F));
    high += upper;
    low += cut_to_integer(NegMulAdd(ConvertTo(f32, upper), Set(f32, 0x1p24F), value));
  }
};

/// Rounds to the accumulator's format, and holds the result as an f32.
class SumRounder {
 public:
  explicit SumRounder(Format format) : least_exponent(1 - format.bias()), kept_bits_(format.precision() - 1) {}

  /// `value * 2^place`. f32's own overflow gives infinity from 2^128 on, and the added zero turns -0 into +0.
  HWY_INLINE F32 round(F32 value, S32 place) const {
    const S32 last = Max(Max(exponent_of(value), Zero(s32)), Set(s32, least_exponent) - place) - Set(s32, kept_bits_);
    const F32 in_last_places = value * power_of_two(Neg(last));
    const S32 exponent = Min(last + place, Set(s32, 254));
    if (!is_f16()) return scale_by(Trunc(in_last_places), exponent) + Zero(f32);
    return overflow_f16(scale_by(Round(in_last_places), exponent)) + Zero(f32);
  }

  HWY_INLINE F32 round(const WideSum& sum, S32 place) const {
    const F32 high = ConvertTo(f32, sum.high + ShiftRight<24>(sum.low)) * Set(f32, 0x1p24F);
    const F32 low = ConvertTo(f32, And(sum.low, Set(s32, 0xffffff)));
    // This add rounds, and `error` is what it lost. Stepping back makes it a cut; f16 also needs the sticky bit.
    const F32 nearest = high + low;
    const F32 error = (high - nearest) + low;
    S32 bits = BitCast(s32, nearest) + BitCast(s32, VecFromMask(f32, error * nearest < Zero(f32)));
    if (is_f16()) bits = Or(bits, IfThenElseZero(RebindMask(s32, error != Zero(f32)), Set(s32, 1)));
    return round(BitCast(f32, bits), place);
  }

  /// An ordinary add. f32 has more than twice f16's precision, so rounding twice gives what rounding once does.
  HWY_INLINE F32 add(F32 x, F32 y) const {
    const F32 sum = x + y;
    return is_f16() ? PromoteTo(f32, DemoteTo(narrow<hwy::float16_t>, sum)) : sum;
  }

  int least_exponent;

 private:
  [[nodiscard]] bool is_f16() const { return least_exponent == -14; }
  static HWY_INLINE F32 overflow_f16(F32 value) { return value * Set(f32, 0x1p112F) * Set(f32, 0x1p-112F); }

  int kept_bits_;
};

/// What a panel holds, and so how its products are aligned.
enum class Terms : std::uint8_t { values, significands, runs };

/// A shift that leaves nothing of any term, and yet makes no subnormal, which is slow on some CPUs.
inline constexpr int vanishing_shift = -60;

template <Terms Kind, bool Sparse>
HWY_INLINE F32 fused_step(const TensorUnit& unit, const SumRounder& rounder, const Products<Sparse>& products,
                          int first, F32 c, bool has_specials) {
  constexpr int run = 16;
  const S32 c_exponent = IfThenElse(RebindMask(s32, c == Zero(f32)), Set(s32, absent),
                                    Max(exponent_of(c), Set(s32, rounder.least_exponent)));
  S32 shared = Max(c_exponent, Set(s32, unit.least_exponent));
  S32 run_exponents[4];
  if constexpr (Kind == Terms::runs) {
    for (int i = 0; i < 4; ++i) shared = Max(shared, run_exponents[i] = products.largest_exponent(i * run, run));
  } else {
    shared = Max(shared, products.largest_exponent(first, unit.step));
  }
  const S32 shift = Set(s32, unit.fraction_bits) - shared;
  const F32 aligned_c = scale_by(c, Max(shift, Set(s32, -252)));
  const S32 least_shift = Set(s32, vanishing_shift);

  WideSum sum{Zero(s32), Zero(s32)};
  if constexpr (Kind == Terms::runs) {
    sum.add_cut(aligned_c);
    for (int i = 0; i < 4; ++i) {
      sum.add_cut(products.plain_sum(i * run, run) * power_of_two(Max(run_exponents[i] + shift, least_shift)));
    }
  } else {
    sum.low = cut_to_integer(aligned_c);
    // The shift is over 127 only where every product is zero.
    const F32 scale = power_of_two(Min(Max(shift, least_shift), Set(s32, 127)));
    const S32 biased_shift = shift + Set(s32, 127);
    const auto term = [&](int i) HWY_ATTR {
      if constexpr (Kind == Terms::values) return cut_to_integer(products.value(i) * scale);
      const S32 field = Max(products.exponent(i) + biased_shift, Set(s32, 127 + vanishing_shift));
      return cut_to_integer(products.value(i) * BitCast(f32, ShiftLeft<23>(field)));
    };
    // A term is under 2^27, so sixteen fit in 32 bits.
    for (int i = first; i < first + unit.step;) {
      S32 part = Zero(s32);
      for (const int end = std::min(i + 16, first + unit.step); i < end; i += 4) {
        part += (term(i) + term(i + 1)) + (term(i + 2) + term(i + 3));
      }
      sum.add(part);
    }
  }
  const F32 special = has_specials ? c + products.plain_sum(first, unit.step) : c;
  return IfThenElse(IsFinite(special), rounder.round(sum, Neg(shift)), special);
}

}  // namespace ptxact::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();
