// Arithmetic on packed types, ours or CUDA's in any mixture, with the same bits on host and device.
// Each add, sub, mul and fma is one instruction, and none is ever fused with its neighbour.
#pragma once

#include <cstdint>
#include <ptxact/ptx.hpp>
#include <ptxact/register.hpp>
#include <ptxact/types.hpp>
#include <type_traits>

namespace ptxact {

/// `flush` is `.ftz`.
enum class Subnormals : std::uint8_t { keep, flush };

namespace detail {

/// A plain `float` is left out, so that `using namespace ptxact` never changes which `fma` a call means.
template <class T>
concept arithmetic_register = packed_register<T> && !std::is_arithmetic_v<T>;

template <Op Operation, Rounding Round, Subnormals Tiny, class Result, class Source>
inline constexpr int arithmetic_id = [] {
  constexpr Shape result = register_traits<Result>::shape;
  constexpr Shape source = register_traits<Source>::shape;
  return id_of(spelling_in(op_words, Operation), ".", spelling_in(rounding_words, Round),
               Tiny == Subnormals::flush ? ".ftz." : ".", name_of(result), result == source ? "" : ".",
               result == source ? "" : name_of(source));
}();

template <Op Operation, Rounding Round, Subnormals Tiny, class Result, class First, class... Rest>
PTXACT_INLINE constexpr Result arithmetic(const First& first, const Rest&... rest) {
  constexpr int id = arithmetic_id<Operation, Round, Tiny, Result, First>;
  static_assert(id >= 0, "ptxact: no instruction has this rounding and .ftz for these lanes");
  if constexpr (id >= 0) return execute_as<id, Result>(first, rest...);
}

template <class T>
concept pair_register = packed_register<T> && register_traits<T>::shape.lanes == 2;

template <class T>
using LaneOf = typename OwnType<register_traits<T>::shape.type, 1>::type;

template <class T>
inline constexpr bool is_float16 = false;
template <Type Lane>
inline constexpr bool is_float16<Float16<Lane>> = true;
template <class T>
inline constexpr bool is_pair = false;
template <class Lane>
inline constexpr bool is_pair<Pair<Lane>> = true;

/// It asks for no `register_traits`, which CUTLASS's types may be given after CUTLASS has used them.
template <class T>
concept own_register = is_float16<T> || is_pair<T>;

/// CUDA defines the operators for two of its own types, and those stay CUDA's.
template <class A, class B>
concept own_operands = (own_register<A> || own_register<B>) && register_like<B, A>;

template <class... Types>
concept has_own_register = (own_register<Types> || ...);

template <class D, class... Sources>
concept same_lanes = arithmetic_register<D> && (register_like<Sources, D> && ...);

/// Calls `function` on each lane of two registers, widened to f32, which is exact.
template <class A, class Function>
PTXACT_INLINE constexpr void for_each_lane(const A& a, const register_like<A> auto& b, const Function& function) {
  constexpr Shape shape = register_traits<A>::shape;
  for (int lane = 0; lane < shape.lanes; ++lane) {
    const auto x = static_cast<float>(from_bits<LaneOf<A>>(shape.lane(to_bits(a), lane)));
    const auto y = static_cast<float>(from_bits<LaneOf<A>>(shape.lane(to_bits(b), lane)));
    function(lane, to_bits(x), to_bits(y));
  }
}

template <Comparison Test>
inline constexpr int comparison_id = id_of("setp.", spelling_in(comparison_words, Test), ".f32");

template <Comparison Test, class A>
PTXACT_INLINE constexpr bool holds_in_every_lane(const A& a, const register_like<A> auto& b) {
  bool holds = true;
  for_each_lane(a, b, [&](int /*lane*/, std::uint32_t x, std::uint32_t y) {
    holds = holds && execute<comparison_id<Test>>(x, y) != 0;
  });
  return holds;
}

/// A template, so that only its users pay for the look-up.
template <class>
inline constexpr int quotient_id = id_of("div.rn.f32");

template <Type Lane, int Lanes>
inline constexpr int negation_id = id_of("neg.", name_of(Shape{Lane, Lanes}));

}  // namespace detail

// These return the first operand's type.

template <Rounding Round = Rounding::rn, Subnormals Tiny = Subnormals::keep, detail::arithmetic_register A>
[[nodiscard]] PTXACT_INLINE constexpr A add(const A& a, const register_like<A> auto& b) {
  return detail::arithmetic<Op::add, Round, Tiny, A>(a, b);
}

template <Rounding Round = Rounding::rn, Subnormals Tiny = Subnormals::keep, detail::arithmetic_register A>
[[nodiscard]] PTXACT_INLINE constexpr A sub(const A& a, const register_like<A> auto& b) {
  return detail::arithmetic<Op::sub, Round, Tiny, A>(a, b);
}

template <Rounding Round = Rounding::rn, Subnormals Tiny = Subnormals::keep, detail::arithmetic_register A>
[[nodiscard]] PTXACT_INLINE constexpr A mul(const A& a, const register_like<A> auto& b) {
  return detail::arithmetic<Op::mul, Round, Tiny, A>(a, b);
}

template <Rounding Round = Rounding::rn, Subnormals Tiny = Subnormals::keep, detail::arithmetic_register A>
[[nodiscard]] PTXACT_INLINE constexpr A fma(const A& a, const register_like<A> auto& b,
                                            const register_like<A> auto& c) {
  return detail::arithmetic<Op::fma, Round, Tiny, A>(a, b, c);
}

/// `a * b + c` with one rounding.
template <detail::arithmetic_register A>
[[nodiscard]] PTXACT_INLINE constexpr A mac(const A& a, const register_like<A> auto& b,
                                            const register_like<A> auto& c) {
  return ptxact::fma(a, b, c);
}

// These take the result first. It may be one of the operands. Those with no rounding have just the template
// parameters of CuTe's functions of the same names, so that their constraints choose them where both are in scope.

template <Rounding Round, Subnormals Tiny = Subnormals::keep, detail::arithmetic_register D>
PTXACT_INLINE constexpr void add(D& d, const register_like<D> auto& a, const register_like<D> auto& b) {
  d = detail::arithmetic<Op::add, Round, Tiny, D>(a, b);
}

template <class D, class A, class B>
  requires detail::same_lanes<D, A, B>
PTXACT_INLINE constexpr void add(D& d, const A& a, const B& b) {
  ptxact::add<Rounding::rn>(d, a, b);
}

template <Rounding Round, Subnormals Tiny = Subnormals::keep, detail::arithmetic_register D>
PTXACT_INLINE constexpr void sub(D& d, const register_like<D> auto& a, const register_like<D> auto& b) {
  d = detail::arithmetic<Op::sub, Round, Tiny, D>(a, b);
}

template <class D, class A, class B>
  requires detail::same_lanes<D, A, B>
PTXACT_INLINE constexpr void sub(D& d, const A& a, const B& b) {
  ptxact::sub<Rounding::rn>(d, a, b);
}

template <Rounding Round, Subnormals Tiny = Subnormals::keep, detail::arithmetic_register D>
PTXACT_INLINE constexpr void mul(D& d, const register_like<D> auto& a, const register_like<D> auto& b) {
  d = detail::arithmetic<Op::mul, Round, Tiny, D>(a, b);
}

template <class D, class A, class B>
  requires detail::same_lanes<D, A, B>
PTXACT_INLINE constexpr void mul(D& d, const A& a, const B& b) {
  ptxact::mul<Rounding::rn>(d, a, b);
}

template <Rounding Round, Subnormals Tiny = Subnormals::keep, detail::arithmetic_register D>
PTXACT_INLINE constexpr void fma(D& d, const register_like<D> auto& a, const register_like<D> auto& b,
                                 const register_like<D> auto& c) {
  d = detail::arithmetic<Op::fma, Round, Tiny, D>(a, b, c);
}

template <class D, class A, class B, class C>
  requires detail::same_lanes<D, A, B, C>
PTXACT_INLINE constexpr void fma(D& d, const A& a, const B& b, const C& c) {
  ptxact::fma<Rounding::rn>(d, a, b, c);
}

/// No instruction defines this. It is one fused multiply-add a lane, lane 0 first, each rounded to
/// nearest even in the accumulator's type: that of the lanes, or `float`.
template <detail::pair_register A, class Accumulator>
  requires register_like<Accumulator, detail::LaneOf<A>> || register_like<Accumulator, float>
[[nodiscard]] PTXACT_INLINE constexpr Accumulator dot(const A& a, const register_like<A> auto& b,
                                                      const Accumulator& accumulator) {
  const Pair<detail::LaneOf<A>> left = a;
  const Pair<detail::LaneOf<A>> right = b;
  const auto first =
      detail::arithmetic<Op::fma, Rounding::rn, Subnormals::keep, Accumulator>(left.x, right.x, accumulator);
  return detail::arithmetic<Op::fma, Rounding::rn, Subnormals::keep, Accumulator>(left.y, right.y, first);
}

template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr A operator+(const A& a, const B& b) {
  return ptxact::add(a, b);
}

template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr A operator-(const A& a, const B& b) {
  return ptxact::sub(a, b);
}

template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr A operator*(const A& a, const B& b) {
  return ptxact::mul(a, b);
}

template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr A& operator+=(A& a, const B& b) {
  return a = ptxact::add(a, b);
}

template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr A& operator-=(A& a, const B& b) {
  return a = ptxact::sub(a, b);
}

template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr A& operator*=(A& a, const B& b) {
  return a = ptxact::mul(a, b);
}

/// No instruction divides these types. An f32 quotient has so many more bits that rounding it again gives the
/// nearest 16-bit number to the exact one.
template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr A operator/(const A& a, const B& b) {
  std::uint64_t bits = 0;
  detail::for_each_lane(a, b, [&](int lane, std::uint32_t x, std::uint32_t y) {
    constexpr Shape shape = register_traits<A>::shape;
    const detail::LaneOf<A> quotient(from_bits<float>(detail::execute<detail::quotient_id<A>>(x, y)));
    bits = shape.with_lane(bits, lane, to_bits(quotient));
  });
  return from_bits<A>(bits);
}

template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr A& operator/=(A& a, const B& b) {
  return a = a / b;
}

template <detail::own_register A>
PTXACT_INLINE constexpr A operator+(const A& a) {
  return a;
}

template <detail::own_register A>
PTXACT_INLINE constexpr A operator-(const A& a) {
  constexpr Shape shape = register_traits<A>::shape;
  if constexpr (shape.type == Type::f32) {
    constexpr int id = detail::negation_id<shape.type, 1>;
    return {detail::execute_as<id, float>(a.x), detail::execute_as<id, float>(a.y)};
  } else {
    return detail::execute_as<detail::negation_id<shape.type, shape.lanes>, A>(a);
  }
}

template <detail::own_register A>
PTXACT_INLINE constexpr A& operator++(A& a) {
  return a += A(1.0F);
}

template <detail::own_register A>
PTXACT_INLINE constexpr A operator++(A& a, int) {
  const A before = a;
  ++a;
  return before;
}

template <detail::own_register A>
PTXACT_INLINE constexpr A& operator--(A& a) {
  return a -= A(1.0F);
}

template <detail::own_register A>
PTXACT_INLINE constexpr A operator--(A& a, int) {
  const A before = a;
  --a;
  return before;
}

// As in CUDA, pairs are in order when both lanes are. A NaN is in no order.

template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr bool operator<(const A& a, const B& b) {
  return detail::holds_in_every_lane<Comparison::lt>(a, b);
}

template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr bool operator<=(const A& a, const B& b) {
  return detail::holds_in_every_lane<Comparison::le>(a, b);
}

template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr bool operator>(const A& a, const B& b) {
  return detail::holds_in_every_lane<Comparison::gt>(a, b);
}

template <class A, class B>
  requires detail::own_operands<A, B>
PTXACT_INLINE constexpr bool operator>=(const A& a, const B& b) {
  return detail::holds_in_every_lane<Comparison::ge>(a, b);
}

}  // namespace ptxact

// CuTe's `fma` and CUTLASS's `multiply_add` are `a * b + c`, which rounds twice on our types. These take their place,
// whether those headers come before this one, after it or not at all.

namespace cute {

template <class D, class A, class B, class C>
  requires ptxact::detail::has_own_register<D, A, B, C> && ptxact::detail::same_lanes<D, A, B, C>
PTXACT_INLINE constexpr void fma(D& d, const A& a, const B& b, const C& c) {
  ptxact::fma(d, a, b, c);
}

template <class D, class A, class B, class C>
  requires(ptxact::detail::has_own_register<D, A, B, C> && !ptxact::detail::same_lanes<D, A, B, C>)
PTXACT_INLINE constexpr void fma(D& d, const A& a, const B& b, const C& c) {
  static_assert(std::is_same_v<D, float> && std::is_same_v<C, float> && ptxact::detail::same_lanes<A, B>,
                "ptxact: fma takes operands with the same lanes, or two 16-bit factors and a float");
  d = ptxact::detail::arithmetic<ptxact::Op::fma, ptxact::Rounding::rn, ptxact::Subnormals::keep, float>(a, b, c);
}

}  // namespace cute

namespace cutlass {

template <class A, class B, class C>
struct multiply_add;

template <class A, class B, class C>
  requires ptxact::detail::has_own_register<A, B, C>
struct multiply_add<A, B, C> {
  PTXACT_INLINE constexpr C operator()(const A& a, const B& b, const C& c) const {
    C d{};
    cute::fma(d, a, b, c);
    return d;
  }
};

template <class A, class B, class C>
struct multiply_add_relu0;

template <class A, class B, class C>
  requires ptxact::detail::has_own_register<A, B, C>
struct multiply_add_relu0<A, B, C> {
  static_assert(sizeof(A) == 0, "ptxact: this would round twice; use an Array, or ptx<> with .relu");
};

}  // namespace cutlass
