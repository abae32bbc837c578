// The C++ types that can stand for a PTX register.
#pragma once

#include <cstdint>
#include <ptxact/form.hpp>
#include <type_traits>

namespace ptxact {

/// The unsigned integer of a register's width.
template <int Bits>
using register_t = std::conditional_t<(Bits <= 16), std::conditional_t<(Bits <= 8), std::uint8_t, std::uint16_t>,
                                      std::conditional_t<(Bits <= 32), std::uint32_t, std::uint64_t>>;

/// Specialise this to pass a type of your own to `ptx<>`: `shape` says what it holds, and
/// `to_bits` and `from_bits` convert without changing a bit.
template <class T>
struct register_traits {};

/// The whole of `register_traits` for a trivially copyable type laid out like the register.
template <class T, Type Lane, int Lanes>
struct bitwise_register {
  static constexpr Shape shape{Lane, Lanes};
  using Bits = register_t<shape.bits()>;
  PTXACT_INLINE static constexpr Bits to_bits(const T& value) { return __builtin_bit_cast(Bits, value); }
  PTXACT_INLINE static constexpr T from_bits(Bits bits) { return __builtin_bit_cast(T, bits); }
};

template <>
struct register_traits<float> : bitwise_register<float, Type::f32, 1> {};

template <>
struct register_traits<double> : bitwise_register<double, Type::f64, 1> {};

template <class T>
concept packed_register = requires { register_traits<T>::shape; };

/// `T` holds `Lanes` lanes of type `Lane`.
template <class T, Type Lane, int Lanes>
concept register_of = packed_register<T> && register_traits<T>::shape == Shape{Lane, Lanes};

/// `T` holds the same lanes as `Other`.
template <class T, class Other>
concept register_like = register_of<T, register_traits<Other>::shape.type, register_traits<Other>::shape.lanes>;

template <packed_register T>
PTXACT_INLINE constexpr auto to_bits(const T& value) {
  return register_traits<T>::to_bits(value);
}

template <packed_register T>
PTXACT_INLINE constexpr T from_bits(register_t<register_traits<T>::shape.bits()> bits) {
  return register_traits<T>::from_bits(bits);
}

}  // namespace ptxact
