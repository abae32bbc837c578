// Makes ptxact's atoms work in `cute::gemm`, and its packed types with CUTLASS's. It needs CUTLASS's headers.
#pragma once

// CuTe's headers would leave a warning turned into an error.
#pragma GCC diagnostic push
#include <cutlass/array.h>
#include <cutlass/numeric_conversion.h>
#include <cutlass/numeric_types.h>

#include <cute/tensor.hpp>
#pragma GCC diagnostic pop

#include <concepts>
#include <cstdint>
#include <ptxact/atoms.hpp>
#include <ptxact/packed.hpp>
#include <ptxact/tensor/layout.hpp>
#include <tuple>
#include <type_traits>

namespace ptxact {

template <>
struct register_traits<cutlass::half_t> : bitwise_register<cutlass::half_t, Type::f16, 1> {};
template <>
struct register_traits<cutlass::bfloat16_t> : bitwise_register<cutlass::bfloat16_t, Type::bf16, 1> {};

template <packed_register Lane>
  requires(register_traits<Lane>::shape.lanes == 1 && sizeof(Lane) <= 4)
struct register_traits<cutlass::Array<Lane, 2>>
    : bitwise_register<cutlass::Array<Lane, 2>, register_traits<Lane>::shape.type, 2> {};

namespace detail {

/// One thread's K lanes of A and of B. B's lanes stand in its register from `FirstByte` up.
template <class Atom, class LaneA, class LaneB, int FirstByte = 0>
struct DotProductTraits {
  static constexpr int k = 4 / sizeof(LaneA);

  using ValTypeD = typename Atom::Accumulator;
  using ValTypeA = LaneA;
  using ValTypeB = LaneB;
  using ValTypeC = ValTypeD;

  using Shape_MNK = cute::Shape<cute::_1, cute::_1, cute::Int<k>>;
  using ThrID = cute::Layout<cute::_1>;
  using ALayout = cute::Layout<cute::Shape<cute::_1, cute::Int<k>>>;
  using BLayout = ALayout;
  using CLayout = cute::Layout<cute::Shape<cute::_1, cute::_1>>;

  template <class D, class A, class B, class C>
  PTXACT_INLINE static constexpr void issue(D& d, const A& a, const B& b, const C& c) {
    std::uint32_t left = 0;
    std::uint32_t right = 0;
    for (int i = 0; i < k; ++i) {
      left |= std::uint32_t{static_cast<std::make_unsigned_t<LaneA>>(a(i))} << (i * 32 / k);
      right |= std::uint32_t{static_cast<std::uint8_t>(b(i))} << (8 * (FirstByte + i));
    }
    Atom::fma(d(0), left, right, c(0));
  }
};

template <Type Lane>
constexpr auto cutlass_type_of() {
  using std::type_identity;
  if constexpr (Lane == Type::f16) return type_identity<cutlass::half_t>();
  if constexpr (Lane == Type::bf16) return type_identity<cutlass::bfloat16_t>();
  if constexpr (Lane == Type::tf32) return type_identity<cutlass::tfloat32_t>();
  if constexpr (Lane == Type::f32) return type_identity<float>();
  if constexpr (Lane == Type::f64) return type_identity<double>();
  if constexpr (Lane == Type::e4m3) return type_identity<cutlass::float_e4m3_t>();
  if constexpr (Lane == Type::e5m2) return type_identity<cutlass::float_e5m2_t>();
  if constexpr (Lane == Type::s32) return type_identity<std::int32_t>();
  if constexpr (Lane == Type::s8) return type_identity<std::int8_t>();
  if constexpr (Lane == Type::u8) return type_identity<std::uint8_t>();
  if constexpr (Lane == Type::s4) return type_identity<cutlass::int4b_t>();
  if constexpr (Lane == Type::u4) return type_identity<cutlass::uint4b_t>();
}

/// `place_of` as a layout, from a thread and its element to `line + Lines * along`. Four threads share a line, and
/// take `Turn` elements in turn.
template <int Lines, int Length, int Turn>
using QuadLayout =
    cute::Layout<cute::Shape<cute::Shape<cute::_4, cute::_8>,
                             cute::Shape<cute::Int<Turn>, cute::Int<Lines / 8>, cute::Int<Length / (4 * Turn)>>>,
                 cute::Stride<cute::Stride<cute::Int<Lines * Turn>, cute::_1>,
                              cute::Stride<cute::Int<Lines>, cute::_8, cute::Int<4 * Lines * Turn>>>>;

template <class Atom>
concept warp_atom = std::is_same_v<decltype(Atom::form), const TensorForm>;

template <class Atom>
struct QuadTraits {
  static constexpr TensorForm form = Atom::form;
  static_assert(Atom::extra_count == 0 && form.kind == TensorKind::none,
                "ptxact: cute::gemm takes no atom with metadata, scales or a .kind; call its fma");
  static constexpr int turn = register_bits(form) / lane_bits(form.a);

  using ValTypeD = typename decltype(cutlass_type_of<form.accumulator>())::type;
  using ValTypeA = typename decltype(cutlass_type_of<form.a>())::type;
  using ValTypeB = typename decltype(cutlass_type_of<form.b>())::type;
  using ValTypeC = ValTypeD;

  using Shape_MNK = cute::Shape<cute::Int<form.m>, cute::Int<form.n>, cute::Int<form.k>>;
  using ThrID = cute::Layout<cute::_32>;
  using ALayout = QuadLayout<form.m, form.k, turn>;
  using BLayout = QuadLayout<form.n, form.k, turn>;
  using CLayout = QuadLayout<form.m, form.n, 2>;
};

/// Volta's eight threads have layouts of their own, which CuTe knows.
template <class Atom>
using VoltaTraits = cute::MMA_Traits<std::tuple_element_t<
    (Atom::form.accumulator == Type::f32 ? 4 : 0) + (Atom::form.a_column_major ? 2 : 0) + Atom::form.b_row_major,
    std::tuple<cute::SM70_8x8x4_F16F16F16F16_TN, cute::SM70_8x8x4_F16F16F16F16_TT, cute::SM70_8x8x4_F16F16F16F16_NN,
               cute::SM70_8x8x4_F16F16F16F16_NT, cute::SM70_8x8x4_F32F16F16F32_TN, cute::SM70_8x8x4_F32F16F16F32_TT,
               cute::SM70_8x8x4_F32F16F16F32_NN, cute::SM70_8x8x4_F32F16F16F32_NT>>>;

template <class Atom>
struct WarpTraits : std::conditional_t<(copies_of(Atom::form) > 1), VoltaTraits<Atom>, QuadTraits<Atom>> {
  template <class D, class A, class B, class C>
  PTXACT_INLINE static void issue(D& d, const A& a, const B& b, const C& c) {
    typename Atom::ARegisters left;
    typename Atom::BRegisters right;
    typename Atom::CRegisters sums;
    for (int i = 0; i < Atom::a_count; ++i) left[i] = cute::recast<typename Atom::Factor>(a)(i);
    for (int i = 0; i < Atom::b_count; ++i) right[i] = cute::recast<typename Atom::Factor>(b)(i);
    for (int i = 0; i < Atom::c_count; ++i) sums[i] = cute::recast<typename Atom::Accumulator>(c)(i);
    Atom::fma(sums, left, right, sums);
    for (int i = 0; i < Atom::c_count; ++i) cute::recast<typename Atom::Accumulator>(d)(i) = sums[i];
  }
};

/// CuTe's own unpacking wants full registers and one plain function `fma`.
template <class Atom, class Traits>
struct Unpacking : Traits {
  template <class TD, class LD, class TA, class LA, class TB, class LB, class TC, class LC>
  PTXACT_INLINE friend constexpr void mma_unpack(const cute::MMA_Traits<Atom>& /*traits*/, cute::Tensor<TD, LD>& d,
                                                 const cute::Tensor<TA, LA>& a, const cute::Tensor<TB, LB>& b,
                                                 const cute::Tensor<TC, LC>& c) {
    Traits::issue(d, a, b, c);
  }
};

template <class Atom, class LaneA, class LaneB, int FirstByte = 0>
using DotProductUnpacking = Unpacking<Atom, DotProductTraits<Atom, LaneA, LaneB, FirstByte>>;

}  // namespace detail
}  // namespace ptxact

namespace cute {

template <class A, class B>
struct MMA_Traits<ptxact::Dp4a<A, B>> : ptxact::detail::DotProductUnpacking<ptxact::Dp4a<A, B>, A, B> {};
template <class A, class B>
struct MMA_Traits<ptxact::Dp2aLo<A, B>> : ptxact::detail::DotProductUnpacking<ptxact::Dp2aLo<A, B>, A, B> {};
template <class A, class B>
struct MMA_Traits<ptxact::Dp2aHi<A, B>> : ptxact::detail::DotProductUnpacking<ptxact::Dp2aHi<A, B>, A, B, 2> {};
template <ptxact::detail::warp_atom Atom>
struct MMA_Traits<Atom> : ptxact::detail::Unpacking<Atom, ptxact::detail::WarpTraits<Atom>> {};

}  // namespace cute

namespace cutlass {

/// The general converter ignores the rounding that it is asked for.
template <ptxact::Type Lane, FloatRoundStyle Round>
struct NumericConverter<ptxact::Float16<Lane>, float, Round> {
  using result_type = ptxact::Float16<Lane>;
  using source_type = float;
  static constexpr FloatRoundStyle round_style = Round;
  static_assert(Round == FloatRoundStyle::round_to_nearest || Round == FloatRoundStyle::round_toward_zero ||
                    Round == FloatRoundStyle::round_indeterminate,
                "ptxact: a 16-bit type is rounded to nearest or toward zero");

  PTXACT_INLINE static constexpr result_type convert(float value) {
    if (Round != FloatRoundStyle::round_toward_zero) return result_type(value);
    if constexpr (Lane == ptxact::Type::f16) return ptxact::ptx<"cvt.rz.f16.f32", result_type>(value);
    if constexpr (Lane == ptxact::Type::bf16) return ptxact::ptx<"cvt.rz.bf16.f32", result_type>(value);
  }
  PTXACT_INLINE constexpr result_type operator()(float value) const { return convert(value); }
};

// The general ones take one whole pair or the other.

template <class Lane, bool PropagateNan>
struct maximum<ptxact::Pair<Lane>, PropagateNan> {
  PTXACT_INLINE ptxact::Pair<Lane> operator()(const ptxact::Pair<Lane>& a, const ptxact::Pair<Lane>& b) const {
    const maximum<float, PropagateNan> choose;
    return {choose(float(a.x), float(b.x)), choose(float(a.y), float(b.y))};
  }
};

template <class Lane, bool PropagateNan>
struct minimum<ptxact::Pair<Lane>, PropagateNan> {
  PTXACT_INLINE ptxact::Pair<Lane> operator()(const ptxact::Pair<Lane>& a, const ptxact::Pair<Lane>& b) const {
    const minimum<float, PropagateNan> choose;
    return {choose(float(a.x), float(b.x)), choose(float(a.y), float(b.y))};
  }
};

}  // namespace cutlass
