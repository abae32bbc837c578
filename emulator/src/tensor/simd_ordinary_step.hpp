// A short cut for the fused step of a dense form into f32, where the panels hold values of ordinary size.
//
// Every product is then zero or has an exponent from `least_ordinary` to `most_ordinary`. So one power of two aligns
// all the terms and c, and another scales the sum back, with nothing subnormal and no overflow. What is left of the
// rounding is to cut the sum to the result's bits. A vector goes to `fused_step` if a c is not finite or is under
// 2^least_ordinary, or if a sum might not fit in 32 bits.
#pragma once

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

/// One step of `Count` products, on a vector of columns. Their part of B stays in registers, as far as there is room.
template <int Count>
class OrdinaryStep {
 public:
  HWY_INLINE OrdinaryStep(const tensor::Issue& issue, int first, std::size_t column)
      : a_values_(issue.a.values + first),
        a_exponents_(issue.a.paired_exponents + (first / 2)),
        fraction_bits_(Set(s32, issue.unit.fraction_bits << 23)),
        result_bits_(splat(f32, ~0U << (23 - issue.unit.result_fraction_bits))) {
#pragma GCC unroll 32
    for (int i = 0; i < Count; ++i) b_values_[i] = load(f32, issue.b.values, ((first + i) * issue.stride) + column);
#pragma GCC unroll 32
    for (int i = 0; i < Count / 2; ++i)
      b_exponents_[i] = BitCast(s16, load(s32, issue.b.paired_exponents, (((first / 2) + i) * issue.stride) + column));
  }

  /// `row_start` is where the row starts in A's panel. Returns false, and leaves c, if the short cut does not apply.
  HWY_INLINE bool add_to(F32& c, std::size_t row_start) const {
    // Exponents stand where an f32 has its own, with its bias.
    const S32 c_size = BitCast(s32, Abs(c));
    const S32 shared = Max(And(c_size, Set(s32, 0x7f800000)), largest_exponent(row_start));
    const S32 last_place = shared - fraction_bits_;
    const F32 scale = BitCast(f32, Set(s32, 254 << 23) - last_place);

    // A term is under 2^27, so a part fits in 32 bits. c is under 2^26.
    constexpr int part_size = std::min(Count, 16);
    constexpr int room = (INT32_MAX - (1 << 27)) / (Count / part_size);
    auto is_rare = Or(c_size > Set(s32, 0x7f7fffff), And(c_size > Zero(s32), c_size < Set(s32, least_field << 23)));
    S32 sum = cut_to_integer(c * scale);
#pragma GCC unroll 32
    for (int first = 0; first < Count; first += part_size) {
      const auto term = [&](int i) HWY_ATTR {
        return cut_to_integer(splat(f32, a_values_[row_start + i]) * b_values_[i] * scale);
      };
      S32 part = Zero(s32);
#pragma GCC unroll 32
      for (int i = first; i < first + part_size; i += 4) part += (term(i) + term(i + 1)) + (term(i + 2) + term(i + 3));
      if constexpr (Count >= 16) is_rare = Or(is_rare, Abs(part) > Set(s32, room));
      sum = BitCast(s32, BitCast(u32, sum) + BitCast(u32, part));
    }
    if (HWY_UNLIKELY(!AllFalse(s32, is_rare))) return false;
    c = And(cut_to_float(sum), result_bits_) * BitCast(f32, last_place);
    return true;
  }

 private:
  static constexpr int least_field = least_ordinary + 127;

  /// Never under `least_ordinary`, which only products of zero are.
  HWY_INLINE S32 largest_exponent(std::size_t row_start) const {
    const auto pair = [&](int i) HWY_ATTR {
      return BitCast(s16, splat(s32, a_exponents_[(row_start / 2) + i])) + b_exponents_[i];
    };
    S16 largest = Set(s16, least_ordinary);
#pragma GCC unroll 32
    for (int i = 0; i < Count / 2; i += 2) largest = Max(largest, Max(pair(i), pair(i + 1)));
    const S32 pairs = BitCast(s32, largest);
    return ShiftLeft<23>(BitCast(s32, Max(largest, BitCast(s16, ShiftRight<16>(pairs)))) + Set(s32, 127));
  }

  const std::uint32_t* a_values_;
  const std::uint32_t* a_exponents_;
  S32 fraction_bits_;
  F32 result_bits_;
  F32 b_values_[Count];
  S16 b_exponents_[Count / 2];
};

/// Adds a step's products to a column of vectors of sums, `stride` lanes apart, from `row` on. Returns the first row
/// that it has left, or the number of rows.
template <int Count>
HWY_NOINLINE HWY_FLATTEN std::size_t add_ordinary_rows(const tensor::Issue& issue, int first, std::size_t column,
                                                       std::size_t row, std::uint32_t* sums, std::size_t stride) {
  const OrdinaryStep<Count> step(issue, first, column);
  const std::size_t products = issue.form.k;
  for (const std::size_t rows = issue.rows; row < rows; ++row) {
    F32 c = load(f32, sums, row * stride);
    if (!step.add_to(c, row * products)) break;
    store(c, sums, row * stride);
  }
  return row;
}

HWY_NOINLINE HWY_FLATTEN inline void add_ordinary_step(const tensor::Issue& issue, int first, std::size_t column,
                                                       std::uint32_t* sums, std::size_t stride) {
  const int count = issue.unit.step;
  const auto add_rows = count == 16   ? add_ordinary_rows<16>
                        : count == 32 ? add_ordinary_rows<32>
                        : count == 8  ? add_ordinary_rows<8>
                                      : add_ordinary_rows<4>;
  for (std::size_t row = 0; (row = add_rows(issue, first, column, row, sums, stride)) < issue.rows; ++row) {
    const SumRounder rounder(ptxact::detail::result_format(Type::f32, issue.unit));
    const Products<false> products(issue, row * issue.form.k, column);
    store(fused_step<Terms::values>(issue.unit, rounder, products, first, load(f32, sums, row * stride), false), sums,
          row * stride);
  }
}

inline bool has_ordinary_step(const tensor::Issue& issue) {
  const TensorUnit& unit = issue.unit;
  return !issue.form.sparse && issue.form.accumulator == Type::f32 && unit.fraction_bits <= 25 &&
         unit.least_exponent <= least_ordinary &&
         (unit.step == 4 || unit.step == 8 || unit.step == 16 || unit.step == 32);
}

/// For finite elements alone.
inline void issue_ordinary(const tensor::Issue& issue) {
  pair_exponents(issue);
  for (std::size_t column = 0; column < issue.columns; column += Lanes(f32)) {
    std::uint32_t* const sums = issue.sums + column;
    if (issue.unit.summation != Summation::widened) {
      for (int first = 0; first < issue.form.k; first += issue.unit.step)
        add_ordinary_step(issue, first, column, sums, issue.stride);
      continue;
    }
    std::uint32_t from_zero[tensor::block_size * tensor::column_group];
    std::fill_n(from_zero, issue.rows * Lanes(f32), 0);
    for (int step = 0; step < 2; ++step)
      add_ordinary_step(issue, step * issue.unit.step, column, from_zero, Lanes(f32));
    for (std::size_t row = 0; row < issue.rows; ++row)
      store(load(f32, from_zero, row * Lanes(f32)) + load(f32, sums, row * issue.stride), sums, row * issue.stride);
  }
}

}  // namespace ptxact::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();
