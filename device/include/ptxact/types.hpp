// The packed types: half, bfloat16, and pairs of those and of float. <ptxact/packed.hpp> has their arithmetic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ptxact/detail/cuda_registers.hpp>
#include <ptxact/detail/execute.hpp>
#include <ptxact/register.hpp>
#include <type_traits>

namespace ptxact {

template <Type Lane>
struct Float16;
template <class Lane>
struct Pair;

template <Type Lane>
struct register_traits<Float16<Lane>> : bitwise_register<Float16<Lane>, Lane, 1> {};
template <class Lane>
struct register_traits<Pair<Lane>> : bitwise_register<Pair<Lane>, register_traits<Lane>::shape.type, 2> {};

namespace detail {

template <Type Lane>
inline constexpr int narrowing_id = id_of("cvt.rn.", name_of(Shape{Lane, 1}), ".f32");
template <Type Lane>
inline constexpr int widening_id = id_of("cvt.f32.", name_of(Shape{Lane, 1}));

/// IEEE equality, from the bits so that no floating-point flag can reach it.
template <class Lane>
PTXACT_INLINE constexpr bool equal_values(const Lane& x, const Lane& y) {
  constexpr Format format = format_of(register_traits<Lane>::shape.type);
  return to_bits(x) == to_bits(y) ? !format.is_nan(to_bits(x)) : format.is_zero(to_bits(x) | to_bits(y));
}

}  // namespace detail

// NOLINTBEGIN(*-explicit-*): a conversion between types with the same lanes changes no bit.

template <Type Lane>
struct Float16 {
  std::uint16_t bits;

  Float16() = default;
  /// Rounds to nearest even.
  PTXACT_INLINE constexpr explicit Float16(float value)
      : bits(detail::execute<detail::narrowing_id<Lane>>(to_bits(value))) {}
  template <register_like<Float16> Other>
  PTXACT_INLINE constexpr Float16(const Other& other) : bits(to_bits(other)) {}

  PTXACT_INLINE constexpr explicit operator float() const {
    return from_bits<float>(detail::execute<detail::widening_id<Lane>>(bits));
  }
  template <register_like<Float16> Other>
  PTXACT_INLINE constexpr operator Other() const {
    return from_bits<Other>(bits);
  }

  PTXACT_INLINE friend constexpr bool operator==(Float16 a, Float16 b) { return detail::equal_values(a, b); }
};

/// An array of two lanes in one register. `x` is lane 0.
template <class Lane>
struct alignas(2 * sizeof(Lane)) Pair {
  using value_type = Lane;

  Lane x;
  Lane y;

  Pair() = default;
  template <class X, class Y>
    requires std::is_constructible_v<Lane, X> && std::is_constructible_v<Lane, Y>
  PTXACT_INLINE constexpr Pair(const X& lane0, const Y& lane1) : x(lane0), y(lane1) {}
  template <class X>
    requires std::is_constructible_v<Lane, X>
  PTXACT_INLINE constexpr explicit Pair(const X& both) : x(both), y(both) {}
  template <register_like<Pair> Other>
  PTXACT_INLINE constexpr Pair(const Other& other) : Pair(from_bits<Pair>(to_bits(other))) {}

  template <register_like<Pair> Other>
  PTXACT_INLINE constexpr operator Other() const {
    return from_bits<Other>(to_bits(*this));
  }

  PTXACT_INLINE static constexpr std::size_t size() { return 2; }
  PTXACT_INLINE constexpr Lane& operator[](std::size_t lane) { return lane == 0 ? x : y; }
  PTXACT_INLINE constexpr const Lane& operator[](std::size_t lane) const { return lane == 0 ? x : y; }

  PTXACT_INLINE friend constexpr bool operator==(Pair a, Pair b) {
    return detail::equal_values(a.x, b.x) && detail::equal_values(a.y, b.y);
  }
};

// NOLINTEND(*-explicit-*)

using half = Float16<Type::f16>;
using bfloat16 = Float16<Type::bf16>;
using float2 = Pair<float>;
using half2 = Pair<half>;
using bfloat162 = Pair<bfloat16>;

namespace detail {

/// Our type for these lanes, or the register's bits where we have none.
template <Type Lane, int Lanes>
struct OwnType : std::type_identity<register_t<Shape{Lane, Lanes}.bits()>> {};
template <>
struct OwnType<Type::f32, 1> : std::type_identity<float> {};
template <>
struct OwnType<Type::f64, 1> : std::type_identity<double> {};
template <Type Lane>
  requires(Lane == Type::f16 || Lane == Type::bf16)
struct OwnType<Lane, 1> : std::type_identity<Float16<Lane>> {};
template <Type Lane>
  requires packed_register<typename OwnType<Lane, 1>::type>
struct OwnType<Lane, 2> : std::type_identity<Pair<typename OwnType<Lane, 1>::type>> {};

}  // namespace detail
}  // namespace ptxact
