// Integer arithmetic and logic on vectors, for a form that is known at compile time.
#pragma once

#include <ptxact/model.hpp>

#include "../simd/vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

/// The unsigned type of a register of this many bits. A predicate is a byte, and so is a source that is not there.
template <int Bits>
using Register = hwy::UnsignedFromSize<std::max(Bits / 8, 1)>;

/// The C++ type that computes as the shape's values do, or else its bits.
template <Type Kind, int Bits>
using Number = std::conditional_t<
    Kind == Type::f32, float,
    std::conditional_t<Kind == Type::f64, double,
                       std::conditional_t<is_signed_integer(Kind), hwy::MakeSigned<Register<Bits>>, Register<Bits>>>>;

template <class Lane, class Vector>
HWY_INLINE auto reading_as(Vector x) {
  return BitCast(Repartition<Lane, DFromV<Vector>>(), x);
}

/// A count from the width up shifts everything out. 16 bits are shifted as 32.
template <Op Operation, class Values, class Counts>
HWY_INLINE auto shift(Values values, Counts counts) {
  using T = TFromV<Values>;
  using Wide = Register<std::max<int>(8 * sizeof(T), 32)>;
  using Signed = hwy::MakeSigned<Wide>;
  constexpr std::uint32_t most = (8 * sizeof(Wide)) - 1;
  const auto x = resized<Wide>(values);
  if constexpr (std::is_signed_v<T>) {
    return reading_as<Signed>(x) >> reading_as<Signed>(resized<Wide>(Min(counts, Set(DFromV<Counts>(), most))));
  } else {
    const auto count = resized<Wide>(counts);
    const DFromV<decltype(count)> tag;
    const auto within = And(count, Set(tag, most));
    return IfThenElseZero(count == within, Operation == Op::shl ? x << within : x >> within);
  }
}

/// For 16 and 32 bits.
template <class Factors>
HWY_INLINE auto wide_product(Factors x, Factors y) {
  using T = TFromV<Factors>;
  if constexpr (sizeof(T) == 2) {
    return resized<std::uint32_t>(x) * resized<std::uint32_t>(y);
  } else {
    const auto spaced = [](Factors z) HWY_ATTR { return reading_as<T>(resized<std::uint64_t>(z)); };
    return reading_as<std::uint64_t>(MulEven(spaced(x), spaced(y)));
  }
}

/// For 32 bits.
template <class Factors>
HWY_INLINE Factors upper_product(Factors x, Factors y) {
  using T = TFromV<Factors>;
  const auto odd_lanes = [](auto z) HWY_ATTR { return reading_as<T>(ShiftRight<32>(reading_as<std::uint64_t>(z))); };
  return OddEven(reading_as<T>(MulEven(odd_lanes(x), odd_lanes(y))), odd_lanes(MulEven(x, y)));
}

/// Integers under this limit can be divided as f64. A quotient that is no integer is at least `1 / y` from one, which
/// is more than its rounding can cover, so it truncates rightly. Its product with `y` is then exact.
inline constexpr int exact_quotient_bits = 51;

/// For integers of 64 bits whose magnitudes are under the limit.
template <Op Operation, class Integers>
HWY_INLINE Integers divide_as_f64(Integers x, Integers y) {
  const DFromV<Integers> tag;
  // From here up to the next power of two, a double's last place is 1.
  const auto offset = Set(Rebind<double, decltype(tag)>(), 0x1.8p52);
  const auto number = [=](Integers z) HWY_ATTR { return reading_as<double>(z + BitCast(tag, offset)) - offset; };
  const auto quotient = Trunc(number(x) / number(y));
  const auto result = Operation == Op::div ? quotient : NegMulAdd(quotient, number(y), number(x));
  return Or(BitCast(tag, result + offset) - BitCast(tag, offset), VecFromMask(tag, y == Zero(tag)));
}

template <const Form& F, class Values>
HWY_INLINE auto divide(Values x, Values y) {
  const auto dividend = resized<std::uint64_t>(x);
  const auto divisor = resized<std::uint64_t>(y);
  constexpr DFromV<decltype(dividend)> tag;
  if (F.result.bits() == 32 || AllTrue(tag, ShiftRight<exact_quotient_bits>(Or(dividend, divisor)) == Zero(tag)))
    return divide_as_f64<F.op>(dividend, divisor);
  std::uint64_t a[MaxLanes(tag)];
  std::uint64_t b[MaxLanes(tag)];
  StoreU(dividend, tag, a);
  StoreU(divisor, tag, b);
  for (std::size_t i = 0; i < MaxLanes(tag); ++i) a[i] = ptxact::detail::integer_quotient(F, {a[i], b[i]});
  return LoadU(tag, a);
}

template <class Words>
HWY_INLINE Words extract_field(Words x, Words position, Words length) {
  const DFromV<Words> tag;
  const Words above = shift<Op::shl>(Set(tag, ~0U), And(length, Set(tag, 0xff)));
  return AndNot(above, shift<Op::shr>(x, And(position, Set(tag, 0xff))));
}

/// The result's bits are the low ones of each lane.
template <const Form& F, class A, class B, class C>
HWY_INLINE auto integer_result(A a, B b, C c) {
  constexpr Op op = F.op;
  if constexpr (op == Op::mul || op == Op::mad) {
    const auto product = [=]() HWY_ATTR {
      if constexpr (F.mode == Mode::wide) return wide_product(a, b);
      if constexpr (F.mode == Mode::hi) return upper_product(a, b);
      if constexpr (F.mode == Mode::lo) return a * b;
    }();
    if constexpr (op == Op::mul) return product;
    if constexpr (op == Op::mad) return BitCast(DFromV<C>(), product) + c;
  }
  if constexpr (op == Op::add) return a + b;
  if constexpr (op == Op::sub) return a - b;
  if constexpr (op == Op::neg) return Neg(a);
  if constexpr (op == Op::min) return Min(a, b);
  if constexpr (op == Op::max) return Max(a, b);
  if constexpr (op == Op::div || op == Op::rem) return divide<F>(a, b);
  if constexpr (op == Op::bit_and) return And(a, b);
  if constexpr (op == Op::bit_or) return Or(a, b);
  if constexpr (op == Op::bit_xor) return Xor(a, b);
  if constexpr (op == Op::bit_not) return Not(a);
  if constexpr (op == Op::shl || op == Op::shr) return shift<op>(a, b);
  if constexpr (op == Op::bfe) return extract_field(a, b, c);
  if constexpr (op == Op::popc) return PopulationCount(a);
  if constexpr (op == Op::cvt) return a;
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
