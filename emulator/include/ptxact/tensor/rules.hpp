// Every tensor form that the emulator has. A rule stands for all its depths, types and modifiers.
#pragma once

#include <cstdint>
#include <ptxact/tensor/form.hpp>

namespace ptxact::detail {

struct TypeSet {
  std::uint64_t members = 0;

  constexpr bool has(Type type) const { return ((members >> static_cast<int>(type)) & 1) != 0; }
};

template <Type... Members>
inline constexpr TypeSet type_set{((std::uint64_t{1} << static_cast<int>(Members)) | ...)};

struct TensorRule {
  TensorOp op;
  int m;
  /// Each set bit is a value of k.
  int depths;
  /// A and B each take any of these.
  TypeSet inputs;
  TypeSet accumulators;
  ChipRange chips;
  bool sparse = false;
  TensorKind kind = TensorKind::none;
  int scale_count = 0;
  Type scale = Type::ue8m0;
  BitCount bit_count = BitCount::none;

  constexpr bool takes_satfinite() const {
    return accumulators.has(Type::s32) && op != TensorOp::tcgen05 && bit_count == BitCount::none;
  }
  constexpr bool takes_rounding() const { return accumulators.has(Type::f64); }
  constexpr bool takes_layouts() const { return m == 8 && inputs.has(Type::f16); }
  constexpr bool takes_ordered_metadata() const { return sparse && op == TensorOp::mma; }
  constexpr bool needs_ordered_metadata() const { return takes_ordered_metadata() && kind != TensorKind::none; }
};

namespace tensor_rules {

using enum TensorOp;
using Kind = TensorKind;

inline constexpr TypeSet f16 = type_set<Type::f16>;
inline constexpr TypeSet bf16 = type_set<Type::bf16>;
inline constexpr TypeSet tf32 = type_set<Type::tf32>;
inline constexpr TypeSet f32 = type_set<Type::f32>;
inline constexpr TypeSet f64 = type_set<Type::f64>;
inline constexpr TypeSet s32 = type_set<Type::s32>;
inline constexpr TypeSet f16_f32 = type_set<Type::f16, Type::f32>;
inline constexpr TypeSet fp8 = type_set<Type::e4m3, Type::e5m2>;
inline constexpr TypeSet fp4 = type_set<Type::e2m1>;
inline constexpr TypeSet f8f6f4 = type_set<Type::e4m3, Type::e5m2, Type::e3m2, Type::e2m3, Type::e2m1>;
inline constexpr TypeSet int8 = type_set<Type::s8, Type::u8>;
inline constexpr TypeSet int4 = type_set<Type::s4, Type::u4>;

inline constexpr ChipRange hopper{90, 90};
inline constexpr ChipRange datacentre_blackwell{100, 110};
inline constexpr ChipRange desktop_blackwell{120, 121};

inline constexpr bool dense = false;
inline constexpr bool sparse = true;

/// `depths` counts bytes.
constexpr TensorRule of_bits(TensorOp op, int m, int depths, ChipRange chips, BitCount count) {
  return {.op = op,
          .m = m,
          .depths = depths,
          .inputs = type_set<Type::u8>,
          .accumulators = s32,
          .chips = chips,
          .bit_count = count};
}

// clang-format off
inline constexpr TensorRule all[] = {
    // op    m   k           A, B    C, D     chips
    {mma,     8, 4,          f16,    f16_f32, {70}},
    {mma,    16, 8,          f16,    f16_f32, {75}},
    {mma,    16, 16,         f16,    f16_f32, {80}},
    {mma,    16, 8 | 16,     bf16,   f32,     {80}},
    {mma,    16, 4 | 8,      tf32,   f32,     {80}},
    {mma,    16, 16 | 32,    fp8,    f16_f32, {89}},
    {mma,     8, 4,          f64,    f64,     {80}},
    {mma,    16, 4 | 8 | 16, f64,    f64,     {90}},
    {mma,     8, 16,         int8,   s32,     {75}},
    {mma,    16, 16 | 32,    int8,   s32,     {80}},
    {mma,     8, 32,         int4,   s32,     {75}},
    {mma,    16, 32 | 64,    int4,   s32,     {80}},
    {mma,    16, 32,         f8f6f4, f16_f32, desktop_blackwell, dense, Kind::f8f6f4},
    {mma,    16, 32,         f8f6f4, f32,     desktop_blackwell, dense, Kind::mxf8f6f4, 1},
    {mma,    16, 64,         fp4,    f32,     desktop_blackwell, dense, Kind::mxf4, 2},
    {mma,    16, 64,         fp4,    f32,     desktop_blackwell, dense, Kind::mxf4nvf4, 2},
    {mma,    16, 64,         fp4,    f32,     desktop_blackwell, dense, Kind::mxf4nvf4, 4},
    {mma,    16, 64,         fp4,    f32,     desktop_blackwell, dense, Kind::mxf4nvf4, 4, Type::ue4m3},

    {mma,    16, 16 | 32,    f16,    f16_f32, {80}, sparse},
    {mma,    16, 16 | 32,    bf16,   f32,     {80}, sparse},
    {mma,    16, 8 | 16,     tf32,   f32,     {80}, sparse},
    {mma,    16, 64,         fp8,    f32,     {89}, sparse},
    {mma,    16, 32 | 64,    int8,   s32,     {80}, sparse},
    {mma,    16, 64 | 128,   int4,   s32,     {80}, sparse},

    {wgmma,  64, 16,         f16,    f16_f32, hopper},
    {wgmma,  64, 16,         bf16,   f32,     hopper},
    {wgmma,  64, 8,          tf32,   f32,     hopper},
    {wgmma,  64, 32,         fp8,    f16_f32, hopper},
    {wgmma,  64, 32,         int8,   s32,     hopper},
    {wgmma,  64, 32,         f16,    f16_f32, hopper, sparse},
    {wgmma,  64, 32,         bf16,   f32,     hopper, sparse},
    {wgmma,  64, 16,         tf32,   f32,     hopper, sparse},
    {wgmma,  64, 64,         fp8,    f16_f32, hopper, sparse},
    {wgmma,  64, 64,         int8,   s32,     hopper, sparse},

    {tcgen05, 0, 16,         f16,    f16_f32, datacentre_blackwell, dense,  Kind::f16},
    {tcgen05, 0, 16,         bf16,   f32,     datacentre_blackwell, dense,  Kind::f16},
    {tcgen05, 0, 8,          tf32,   f32,     datacentre_blackwell, dense,  Kind::tf32},
    {tcgen05, 0, 32,         int8,   s32,     {100, 110, 103},      dense,  Kind::i8},
    {tcgen05, 0, 32,         f8f6f4, f16_f32, datacentre_blackwell, dense,  Kind::f8f6f4},
    {tcgen05, 0, 32,         f8f6f4, f32,     datacentre_blackwell, dense,  Kind::mxf8f6f4, 1},
    {tcgen05, 0, 64,         fp4,    f32,     datacentre_blackwell, dense,  Kind::mxf4, 2},
    {tcgen05, 0, 64,         fp4,    f32,     datacentre_blackwell, dense,  Kind::mxf4nvf4, 2},
    {tcgen05, 0, 64,         fp4,    f32,     datacentre_blackwell, dense,  Kind::mxf4nvf4, 4},
    {tcgen05, 0, 64,         fp4,    f32,     datacentre_blackwell, dense,  Kind::mxf4nvf4, 4, Type::ue4m3},
    {tcgen05, 0, 32,         f16,    f16_f32, datacentre_blackwell, sparse, Kind::f16},
    {tcgen05, 0, 32,         bf16,   f32,     datacentre_blackwell, sparse, Kind::f16},
    {tcgen05, 0, 16,         tf32,   f32,     datacentre_blackwell, sparse, Kind::tf32},
    {tcgen05, 0, 64,         int8,   s32,     {100, 110, 103},      sparse, Kind::i8},
    {tcgen05, 0, 64,         f8f6f4, f16_f32, datacentre_blackwell, sparse, Kind::f8f6f4},
    {tcgen05, 0, 64,         f8f6f4, f32,     datacentre_blackwell, sparse, Kind::mxf8f6f4, 1},
    {tcgen05, 0, 128,        fp4,    f32,     datacentre_blackwell, sparse, Kind::mxf4, 2},
    {tcgen05, 0, 128,        fp4,    f32,     datacentre_blackwell, sparse, Kind::mxf4nvf4, 2},
    {tcgen05, 0, 128,        fp4,    f32,     datacentre_blackwell, sparse, Kind::mxf4nvf4, 4},
    {tcgen05, 0, 128,        fp4,    f32,     datacentre_blackwell, sparse, Kind::mxf4nvf4, 4, Type::ue4m3},

    {mma,    16, 64,         f8f6f4, f16_f32, desktop_blackwell, sparse, Kind::f8f6f4},
    {mma,    16, 64,         f8f6f4, f32,     desktop_blackwell, sparse, Kind::mxf8f6f4, 1},
    {mma,    16, 128,        fp4,    f32,     desktop_blackwell, sparse, Kind::mxf4, 2},
    {mma,    16, 128,        fp4,    f32,     desktop_blackwell, sparse, Kind::mxf4nvf4, 2},
    {mma,    16, 128,        fp4,    f32,     desktop_blackwell, sparse, Kind::mxf4nvf4, 4},
    {mma,    16, 128,        fp4,    f32,     desktop_blackwell, sparse, Kind::mxf4nvf4, 4, Type::ue4m3},

    of_bits(mma,    8, 16,      {75},   BitCount::differing),
    of_bits(mma,    8, 16,      {80},   BitCount::both_set),
    of_bits(mma,   16, 16 | 32, {80},   BitCount::differing),
    of_bits(mma,   16, 16 | 32, {80},   BitCount::both_set),
    of_bits(wgmma, 64, 32,      hopper, BitCount::both_set),
};
// clang-format on

}  // namespace tensor_rules

/// The values of n that go with a rule.
constexpr bool is_valid_width(const TensorRule& rule, int n) {
  if (rule.op != TensorOp::wgmma) return n == (rule.op == TensorOp::mma ? 8 : 0);
  return n >= 8 && n <= 256 && n % (rule.accumulators.has(Type::s32) && n > 32 ? 16 : 8) == 0;
}

/// Whether the rule allows the form. A k of 0 stands for the rule's own.
constexpr bool allows(const TensorRule& rule, const TensorForm& form) {
  const bool shape =
      form.m == rule.m && is_valid_width(rule, form.n) && (form.k & (form.k - 1)) == 0 && (form.k & ~rule.depths) == 0;
  const bool types = rule.inputs.has(form.a) && rule.inputs.has(form.b) && rule.accumulators.has(form.accumulator);
  const bool scales = form.scale_count == rule.scale_count && form.scale == rule.scale;
  const bool modifiers = (rule.takes_satfinite() || !form.satfinite) &&
                         (rule.takes_layouts() || !(form.a_column_major || form.b_row_major)) &&
                         (form.ordered_metadata ? rule.takes_ordered_metadata() : !rule.needs_ordered_metadata()) &&
                         form.bit_count == rule.bit_count;
  return form.op == rule.op && form.kind == rule.kind && form.sparse == rule.sparse && shape && types && scales &&
         modifiers;
}

}  // namespace ptxact::detail
