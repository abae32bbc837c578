// One instruction on a block of D, for the one target in HWY_BASELINE_TARGETS.
#pragma once

#include <cstring>

#include "../simd/float_state.hpp"
#include "simd_ordinary_step.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE::tile {

using tensor::Issue;

/// Replaces each vector of sums by `update(products, sums)`. Rows come innermost: they share B's columns, and do not
/// wait for one another.
template <bool Sparse, class Update>
HWY_NOINLINE HWY_FLATTEN void update_sums(const Issue& shared_issue, const Update& shared_update) {
  const Issue issue = shared_issue;
  const Update update = shared_update;
  const std::size_t products = issue.form.products();
  for (std::size_t column = 0; column < issue.columns; column += Lanes(f32)) {
    for (std::size_t row = 0; row < issue.rows; ++row) {
      const std::size_t at = (row * issue.sums_stride) + column;
      store(update(Products<Sparse>(issue, row * products, column), load(f32, issue.sums, at)), issue.sums, at);
    }
  }
}

template <Terms Kind, bool Sparse>
void issue_steps(const Issue& issue, bool has_specials) {
  const TensorUnit unit = issue.unit;
  const SumRounder rounder(ptxact::detail::result_format(issue.form.accumulator, unit));
  if constexpr (Kind == Terms::values) {
    if (unit.summation == Summation::widened) {
      return update_sums<Sparse>(issue, [=](const Products<Sparse>& products, F32 c) HWY_ATTR {
        F32 sum = Zero(f32);
        for (int step = 0; step < 2; ++step)
          sum = fused_step<Kind>(unit, rounder, products, step * unit.step, sum, has_specials);
        return rounder.add(sum, c);
      });
    }
  }
  for (int first = 0; first < issue.form.products(); first += unit.step) {
    update_sums<Sparse>(issue, [=](const Products<Sparse>& products, F32 c) HWY_ATTR {
      return fused_step<Kind>(unit, rounder, products, first, c, has_specials);
    });
  }
}

/// The products of one instruction sum to less than 2^24, so f32 adds them exactly.
template <bool Sparse>
void issue_integers(const Issue& issue) {
  decode_integers(issue.form.a, issue.a);
  decode_integers(issue.form.b, issue.b);
  const int count = issue.unit.step;
  const bool clamps = issue.form.satfinite;
  for (int first = 0; first < issue.form.products(); first += count) {
    update_sums<Sparse>(issue, [=](const Products<Sparse>& products, F32 c_bits) HWY_ATTR {
      const S32 sum = cut_to_integer(products.plain_sum(first, count));
      S32 c = BitCast(s32, c_bits);
      if (clamps) c = Max(Min(c, Set(s32, INT32_MAX) - Max(sum, Zero(s32))), Set(s32, INT32_MIN) - Min(sum, Zero(s32)));
      return BitCast(u32, c) + BitCast(u32, sum);
    });
  }
}

/// The CPU's NaNs are not the GPU's, so the caller works those out again.
HWY_NOINLINE inline void issue_f64(const Issue& issue) {
  const int count = issue.form.k;
  for (std::size_t column = 0; column < issue.columns; column += Lanes(f64)) {
    for (std::size_t row = 0; row < issue.rows; ++row) {
      auto sum = load(f64, issue.sums, (row * issue.sums_stride) + column);
      for (int i = 0; i < count; ++i) {
        double a = 0;
        std::memcpy(&a, issue.a.values + (2 * ((row * count) + i)), sizeof(a));
        sum = MulAdd(Set(f64, a), load(f64, issue.b.values, (i * issue.stride) + column), sum);
      }
      store(sum, issue.sums, (row * issue.sums_stride) + column);
    }
  }
}

template <bool Sparse>
bool issue_floats(const Issue& issue) {
  const bool special_in_a = decode_floats(issue, issue.form.a, issue.a);
  const bool has_specials = decode_floats(issue, issue.form.b, issue.b) || special_in_a;
  if (issue.unit.run > 1) {
    issue_steps<Terms::runs, Sparse>(issue, has_specials);
  } else if (!has_narrow_range(issue.form) && !turn_ordinary_to_values(issue)) {
    issue_steps<Terms::significands, Sparse>(issue, has_specials);
  } else if (has_specials || !has_ordinary_step(issue)) {
    issue_steps<Terms::values, Sparse>(issue, has_specials);
  } else {
    return issue_ordinary(issue);
  }
  return false;
}

inline bool issue_one(const Issue& issue) {
  const FloatState state(issue.form.rounding);
  if (issue.unit.summation == Summation::fma_chain) {
    issue_f64(issue);
  } else if (issue.unit.summation == Summation::integer) {
    issue.form.sparse ? issue_integers<true>(issue) : issue_integers<false>(issue);
  } else {
    return issue.form.sparse ? issue_floats<true>(issue) : issue_floats<false>(issue);
  }
  return false;
}

inline void open_sums(Type accumulator, std::uint32_t* sums, std::size_t count) {
  if (accumulator != Type::f16) return;
  const FloatState state(Rounding::rn);
  const FactorDecoder decode(Type::f16);
  for (std::size_t i = 0; i < count; i += Lanes(f32)) store(value_of(decode(load(s32, sums, i))), sums, i);
}

inline void close_sums(Type accumulator, std::uint32_t* sums, std::size_t count) {
  if (accumulator != Type::f16 && accumulator != Type::f32) return;
  const FloatState state(Rounding::rn);
  const U32 nan = splat(u32, format_of(accumulator).canonical_nan());
  for (std::size_t i = 0; i < count; i += Lanes(f32)) {
    const F32 sum = load(f32, sums, i);
    U32 bits = BitCast(u32, sum);
    if (accumulator == Type::f16)
      bits = PromoteTo(u32, BitCast(narrow<std::uint16_t>, DemoteTo(narrow<hwy::float16_t>, sum)));
    store(IfThenElse(RebindMask(u32, IsNaN(sum)), nan, bits), sums, i);
  }
}

inline constexpr tensor::TileKernels kernels{open_sums, close_sums, issue_one};

}  // namespace ptxact::simd::HWY_NAMESPACE::tile
HWY_AFTER_NAMESPACE();
