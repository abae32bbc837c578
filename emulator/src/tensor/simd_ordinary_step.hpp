// A short cut for the fused step of a dense form into f32, where the panels hold values of ordinary size.
//
// Every product is then zero or has an exponent from `least_ordinary` to `most_ordinary`. So one power of two aligns
// all the terms and c, and another scales the sum back, with nothing subnormal and no overflow. What is left of the
// rounding is to cut the sum to the result's bits. A vector goes to `fused_step` if a c is not finite or is under
// 2^least_ordinary, or if a sum might not fit in 32 bits.
#pragma once

#include <bit>

#include "simd_steps.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE::tile {

/// For integers under 2^31 - 2^7 in size.
HWY_INLINE F32 cut_to_float(S32 integer) {
#if HWY_TARGET == HWY_AVX3
  return F32{_mm512_maskz_cvt_roundepi32_ps(0xffff, integer.raw, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC)};
#else
  const F32 nearest = ConvertTo(f32, integer);
  return BitCast(f32, BitCast(s32, nearest) + VecFromMask(s32, Abs(cut_to_integer(nearest)) > Abs(integer)));
#endif
}

/// Two neighbours along k share a lane, so that the search for the largest takes half the instructions.
inline void pair_exponents(const tensor::Issue& issue) {
  for (std::size_t i = 0; i < issue.a.count; i += Lanes(s32)) {
    store(DemoteTo(narrow<std::int16_t>, load(s32, issue.a.exponents, i)), issue.a.paired_exponents, i);
  }
  for (int k = 0; k < issue.form.k; k += 2) {
    for (std::size_t column = 0; column < issue.columns; column += Lanes(s32)) {
      const S32 even = And(load(s32, issue.b.exponents, (k * issue.stride) + column), Set(s32, 0xffff));
      const S32 odd = ShiftLeft<16>(load(s32, issue.b.exponents, ((k + 1) * issue.stride) + column));
      store(Or(even, odd), issue.b.paired_exponents, (k / 2 * issue.stride) + column);
    }
  }
}

/// One step of `Count` products on some rows of a vector of columns. It takes two passes, since each then has room for
/// its part of B in registers, and chains short enough for the CPU to overlap its rows.
template <int Count>
class OrdinaryStep {
 public:
  static constexpr std::size_t most_rows = 64;

  HWY_INLINE OrdinaryStep(const tensor::Issue& issue, int first, std::size_t column, std::size_t first_row)
      : issue_(issue),
        first_(first),
        column_(column),
        first_row_(first_row),
        rows_(std::min(most_rows, issue.rows - first_row)) {}

  /// Returns a bit for each row that the short cut does not serve, and has left.
  HWY_INLINE std::uint64_t add_to(std::uint32_t* sums, std::size_t stride) const {
    F32 scales[most_rows];
    find_scales(sums, stride, scales);
    return add_terms(sums, stride, scales);
  }

 private:
  /// What turns the terms into integers: 2^(F - shared exponent).
  HWY_INLINE void find_scales(const std::uint32_t* sums, std::size_t stride, F32* scales) const {
    S16 b[Count / 2];
#pragma GCC unroll 16
    for (int i = 0; i < Count / 2; ++i)
      b[i] = BitCast(s16, load(s32, issue_.b.paired_exponents, (((first_ / 2) + i) * issue_.stride) + column_));
    const std::size_t a_stride = issue_.form.k / 2;
    const std::uint32_t* a = issue_.a.paired_exponents + (first_row_ * a_stride) + (first_ / 2);
    const S32 for_zero = Set(s32, issue_.unit.fraction_bits + 127);
    for (std::size_t row = 0; row < rows_; ++row, a += a_stride, sums += stride) {
      const auto pair = [&](int i) HWY_ATTR { return BitCast(s16, splat(s32, a[i])) + b[i]; };
      S16 largest = Set(s16, least_ordinary);
#pragma GCC unroll 16
      for (int i = 0; i < Count / 2; i += 2) largest = Max(largest, Max(pair(i), pair(i + 1)));
      const S32 of_products =
          ShiftRight<16>(BitCast(s32, Max(largest, BitCast(s16, ShiftLeft<16>(BitCast(s32, largest))))));
      scales[row] = BitCast(f32, ShiftLeft<23>(for_zero - Max(of_products, exponent_of(load(f32, sums, 0)))));
    }
  }

  HWY_INLINE std::uint64_t add_terms(std::uint32_t* sums, std::size_t stride, const F32* scales) const {
    // A term is under 2^27, so a part fits in 32 bits. c is under 2^26.
    constexpr int part_size = std::min(Count, 16);
    constexpr int room = (INT32_MAX - (1 << 27)) / (Count / part_size);
    F32 b[Count];
#pragma GCC unroll 32
    for (int i = 0; i < Count; ++i) b[i] = load(f32, issue_.b.values, ((first_ + i) * issue_.stride) + column_);
    const std::size_t a_stride = issue_.form.k;
    const std::uint32_t* a = issue_.a.values + (first_row_ * a_stride) + first_;
    const F32 result_bits = splat(f32, ~0U << (23 - issue_.unit.result_fraction_bits));
    std::uint64_t left = 0;
    for (std::size_t row = 0; row < rows_; ++row, a += a_stride, sums += stride) {
      const F32 c = load(f32, sums, 0);
      const F32 scale = scales[row];
      const auto term = [&](int i) HWY_ATTR { return cut_to_integer(splat(f32, a[i]) * b[i] * scale); };
      const S32 size = BitCast(s32, Abs(c));
      auto is_rare =
          Or(size > Set(s32, 0x7f7fffff), And(size > Zero(s32), size < Set(s32, (least_ordinary + 127) << 23)));
      U32 sum = BitCast(u32, cut_to_integer(c * scale));
#pragma GCC unroll 2
      for (int first = 0; first < Count; first += part_size) {
        S32 part = Zero(s32);
#pragma GCC unroll 4
        for (int i = first; i < first + part_size; i += 4)
          part += (term(i) + term(i + 1)) + (term(i + 2) + term(i + 3));
        if constexpr (Count >= 16) is_rare = Or(is_rare, Abs(part) > Set(s32, room));
        sum += BitCast(u32, part);
      }
      const F32 last_place = BitCast(f32, Set(s32, 254 << 23) - BitCast(s32, scale));
      if (HWY_LIKELY(AllFalse(s32, is_rare))) {
        store(And(cut_to_float(BitCast(s32, sum)), result_bits) * last_place, sums, 0);
      } else {
        left |= std::uint64_t{1} << row;
      }
    }
    return left;
  }

  const tensor::Issue& issue_;
  int first_;
  std::size_t column_;
  std::size_t first_row_;
  std::size_t rows_;
};

HWY_NOINLINE HWY_FLATTEN inline void add_in_full(const tensor::Issue& issue, int first, std::size_t column,
                                                 std::size_t row, std::uint32_t* sums) {
  const SumRounder rounder(ptxact::detail::result_format(Type::f32, issue.unit));
  const Products<false> products(issue, row * issue.form.k, column);
  store(fused_step<Terms::values>(issue.unit, rounder, products, first, load(f32, sums, 0), false), sums, 0);
}

/// Adds a step's products to a column of vectors of sums, `stride` lanes apart. Returns whether the short cut served
/// them all.
template <int Count>
HWY_NOINLINE bool add_ordinary_step(const tensor::Issue& issue, int first, std::size_t column, std::uint32_t* sums,
                                    std::size_t stride) {
  bool served_all = true;
  for (std::size_t row = 0; row < issue.rows; row += OrdinaryStep<Count>::most_rows) {
    std::uint64_t left = OrdinaryStep<Count>(issue, first, column, row).add_to(sums + (row * stride), stride);
    served_all &= left == 0;
    for (; left != 0; left &= left - 1) {
      const std::size_t rare = row + std::countr_zero(left);
      add_in_full(issue, first, column, rare, sums + (rare * stride));
    }
  }
  return served_all;
}

inline bool has_ordinary_step(const tensor::Issue& issue) {
  const TensorUnit& unit = issue.unit;
  return !issue.form.sparse && issue.form.accumulator == Type::f32 && unit.fraction_bits <= 25 &&
         unit.least_exponent <= least_ordinary &&
         (unit.step == 4 || unit.step == 8 || unit.step == 16 || unit.step == 32);
}

/// For finite elements alone. Returns true only if every sum is finite.
inline bool issue_ordinary(const tensor::Issue& issue) {
  const int count = issue.unit.step;
  const auto add_step = count == 16   ? add_ordinary_step<16>
                        : count == 32 ? add_ordinary_step<32>
                        : count == 8  ? add_ordinary_step<8>
                                      : add_ordinary_step<4>;
  pair_exponents(issue);
  bool are_finite = issue.unit.summation != Summation::widened;
  for (std::size_t column = 0; column < issue.columns; column += Lanes(f32)) {
    std::uint32_t* const sums = issue.sums + column;
    if (issue.unit.summation != Summation::widened) {
      for (int first = 0; first < issue.form.k; first += count)
        are_finite &= add_step(issue, first, column, sums, issue.sums_stride);
      continue;
    }
    std::uint32_t from_zero[tensor::block_size * tensor::column_group];
    std::fill_n(from_zero, issue.rows * Lanes(f32), 0);
    for (int step = 0; step < 2; ++step) add_step(issue, step * count, column, from_zero, Lanes(f32));
    for (std::size_t row = 0; row < issue.rows; ++row)
      store(load(f32, from_zero, row * Lanes(f32)) + load(f32, sums, row * issue.sums_stride), sums,
            row * issue.sums_stride);
  }
  return are_finite;
}

}  // namespace ptxact::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();
