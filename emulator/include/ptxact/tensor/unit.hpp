// How each chip sums the products of a tensor form: one row of parameters for each unit.
#pragma once

#include <cstdint>
#include <optional>
#include <ptxact/tensor/rules.hpp>

namespace ptxact {

enum class Summation : std::uint8_t {
  fused,      ///< Steps that align their terms, cut them, add them exactly and round once.
  widened,    ///< ptxas widens FP8 to f16, runs two fused steps from zero, and adds c with an ordinary add.
  f32_ops,    ///< ptxas replaces Volta's instruction by f32 arithmetic.
  fma_chain,  ///< f64: one fused multiply-add after another.
  integer,
};

/// What a unit's parameters rest on.
enum class TensorSource : std::uint8_t {
  measured,         ///< This project ran it.
  published_rows,   ///< A published description, whose published results the model matches.
  published_alone,  ///< A published description with no results to check it by.
  inferred,         ///< sm_90's rule with this chip's parameters. A card's hashes confirm it where the sums are exact.
};

struct TensorUnit {
  Summation summation = Summation::fused;
  /// L: the products in one step. An integer sum wraps or clamps after each step.
  int step = 0;
  /// F: the bits that a term keeps below the shared exponent.
  int fraction_bits = 0;
  /// E0: the shared exponent is never less.
  int least_exponent = 0;
  /// An f32 result has no more fraction bits than this.
  int result_fraction_bits = 23;
  /// How many neighbouring products are added exactly, to make one term.
  int run = 1;
  TensorSource source = TensorSource::measured;

  /// Whether the two give the same bits.
  constexpr bool sums_like(const TensorUnit& other) const {
    return summation == other.summation && step == other.step && fraction_bits == other.fraction_bits &&
           least_exponent == other.least_exponent && result_fraction_bits == other.result_fraction_bits &&
           run == other.run;
  }
  /// Whether its steps align and cut their terms.
  constexpr bool has_steps() const { return summation == Summation::fused || summation == Summation::widened; }
};

namespace detail {

struct UnitRow {
  Chip chip;
  TensorOp op;
  TypeSet inputs;
  Summation summation;
  int step;
  int fraction_bits;
  /// F for f16 inputs, which sets E0.
  int f16_fraction_bits;
  TensorSource source;
  /// The row is for Volta's m8n8k4, and for nothing else.
  bool volta = false;
};

namespace tensor_rules {

using enum Summation;
using enum TensorSource;

inline constexpr TypeSet half = type_set<Type::f16, Type::bf16>;

// clang-format off
inline constexpr UnitRow units[] = {
    // chip op       inputs  summation L   F   F of f16
    {{70},  mma,     f16,    fused,    4,  23, 23, published_rows, true},
    {{75},  mma,     f16,    fused,    4,  23, 23, published_alone, true},
    {{75},  mma,     f16,    fused,    8,  24, 24, published_alone},
    {{80},  mma,     half,   fused,    8,  24, 24, published_rows},
    {{80},  mma,     tf32,   fused,    4,  24, 24, published_rows},
    {{86},  mma,     half,   fused,    8,  24, 24, published_rows},
    {{86},  mma,     tf32,   fused,    4,  24, 24, published_rows},
    {{86},  mma,     f16,    f32_ops,  4,  0,  0,  inferred, true},
    {{89},  mma,     f16,    f32_ops,  4,  0,  0,  inferred, true},
    {{89},  mma,     half,   fused,    8,  24, 24, published_rows},
    {{89},  mma,     tf32,   fused,    4,  24, 24, published_rows},
    {{89},  mma,     fp8,    fused,    16, 13, 24, published_rows},
    {{90},  mma,     f16,    f32_ops,  4,  0,  0,  measured, true},
    {{90},  mma,     half,   fused,    16, 25, 25, measured},
    {{90},  mma,     tf32,   fused,    8,  25, 25, measured},
    {{90},  mma,     fp8,    widened,  16, 25, 25, measured},
    {{90},  wgmma,   half,   fused,    16, 25, 25, measured},
    {{90},  wgmma,   tf32,   fused,    8,  25, 25, measured},
    {{90},  wgmma,   fp8,    fused,    32, 13, 25, measured},
    {{100}, mma,     half,   fused,    16, 25, 25, published_rows},
    {{100}, mma,     tf32,   fused,    8,  25, 25, published_rows},
    {{100}, mma,     fp8,    widened,  16, 25, 25, published_rows},
    {{100}, tcgen05, half,   fused,    16, 25, 25, published_rows},
    {{100}, tcgen05, tf32,   fused,    8,  25, 25, published_rows},
    {{100}, tcgen05, f8f6f4, fused,    32, 25, 25, published_rows},
    {{103}, mma,     half,   fused,    16, 25, 25, published_alone},
    {{103}, mma,     tf32,   fused,    8,  25, 25, published_alone},
    {{103}, tcgen05, half,   fused,    16, 25, 25, published_alone},
    {{103}, tcgen05, tf32,   fused,    8,  25, 25, published_alone},
    {{103}, tcgen05, f8f6f4, fused,    32, 25, 25, published_alone},
    {{120}, mma,     f16,    f32_ops,  4,  0,  0,  inferred, true},
    {{120}, mma,     half,   fused,    16, 25, 25, published_alone},
    {{120}, mma,     tf32,   fused,    8,  25, 25, published_alone},
    {{120}, mma,     f8f6f4, fused,    32, 25, 25, published_alone},
};
// clang-format on

}  // namespace tensor_rules

constexpr TensorUnit unit_from(const UnitRow& row, const TensorForm& form) {
  // Nobody has published results of sparse `tcgen05.mma`, only its rule.
  const TensorSource if_sparse = form.op == TensorOp::mma ? TensorSource::inferred : TensorSource::published_alone;
  const TensorSource source = form.sparse && row.source != TensorSource::measured ? if_sparse : row.source;
  if (form.kind == TensorKind::mxf4 || form.kind == TensorKind::mxf4nvf4) {
    return {.step = 64, .fraction_bits = 35, .least_exponent = -139, .run = 16, .source = source};
  }
  const int most = row.summation == Summation::widened ? form.products() / 2 : form.products();
  return {.summation = row.summation,
          .step = row.step < most ? row.step : most,
          .fraction_bits = row.fraction_bits,
          .least_exponent = (form.accumulator == Type::f16 ? 4 : -108) - row.f16_fraction_bits,
          .result_fraction_bits = row.fraction_bits == 13 ? 13 : 23,
          .source = source};
}

/// The ISA clamps once. An RTX 3060 and an L40S clamp the dense m16n8k32 of 8-bit integers after each half.
/// That shows only where a product can be negative.
constexpr int exact_step_of(const TensorForm& form, Chip chip) {
  const bool has_signed_bytes = form.a == Type::s8 || form.b == Type::s8;
  return (chip.sm == 86 || chip.sm == 89) && form.satfinite && !form.sparse && has_signed_bytes ? 16 : form.products();
}

}  // namespace detail

/// Nothing if the chip lacks the form, or if nobody knows its bits there.
constexpr std::optional<TensorUnit> find_tensor_unit(const TensorForm& form, Chip chip) {
  if (!form.chips.has(chip)) return std::nullopt;
  if (form.accumulator == Type::s32 || form.accumulator == Type::f64) {
    return TensorUnit{.summation = form.accumulator == Type::s32 ? Summation::integer : Summation::fma_chain,
                      .step = detail::exact_step_of(form, chip),
                      .source = chip.sm == 90 ? TensorSource::measured : TensorSource::published_alone};
  }
  for (const detail::UnitRow& row : detail::tensor_rules::units) {
    if (row.chip.sm != chip.sm || row.op != form.op || !row.inputs.has(form.a) || row.volta != (form.m == 8)) continue;
    const bool has_sparse_hashes = chip.sm == 120 || ((chip.sm == 86 || chip.sm == 89) && lane_bits(form.a) >= 16);
    if (form.sparse && form.op == TensorOp::mma && row.source != TensorSource::measured && !has_sparse_hashes)
      return std::nullopt;
    return detail::unit_from(row, form);
  }
  return std::nullopt;
}

}  // namespace ptxact
