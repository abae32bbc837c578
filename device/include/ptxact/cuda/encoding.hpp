// Bit casts, and the model's `cvt` for types that are chosen at run time or by a template.
#pragma once

#include <cstdint>
#include <ptxact/ptx.hpp>
#include <type_traits>

/// Calls `macro(suffix, mode, ...)` with CUDA's and PTX's name of each rounding mode.
#define PTXACT_EACH_ROUNDING(macro, ...) \
  macro(rn, rn, __VA_ARGS__) macro(rz, rz, __VA_ARGS__) macro(rd, rm, __VA_ARGS__) macro(ru, rp, __VA_ARGS__)

namespace ptxact::detail {

template <class T>
constexpr auto raw_bits(const T& value) {
  return __builtin_bit_cast(register_t<8 * sizeof(T)>, value);
}

template <class T>
constexpr T from_raw_bits(std::uint64_t bits) {
  return __builtin_bit_cast(T, static_cast<register_t<8 * sizeof(T)>>(bits));
}

/// One lane of `cvt`, also for the pairs of types and the modes that CUDA converts in software.
PTXACT_INLINE constexpr std::uint64_t convert(Type to, Type from, std::uint64_t bits, Rounding rounding = Rounding::rn,
                                              bool satfinite = false) {
  Form form{.op = Op::cvt, .rounding = rounding, .integral = !is_float(to), .satfinite = satfinite};
  form.source[0] = {from, 1};
  form.result = {to, 1};
  return conversion_lane(form, {bits});
}

template <class Integer>
constexpr Type integer_type() {
  constexpr bool is_signed = std::is_signed_v<Integer>;
  if (sizeof(Integer) == 1) return is_signed ? Type::s8 : Type::u8;
  if (sizeof(Integer) == 2) return is_signed ? Type::s16 : Type::u16;
  if (sizeof(Integer) == 4) return is_signed ? Type::s32 : Type::u32;
  return is_signed ? Type::s64 : Type::u64;
}

template <class Integer>
constexpr std::uint64_t from_integer(Type to, Integer value, Rounding rounding) {
  return convert(to, integer_type<Integer>(), static_cast<register_t<8 * sizeof(Integer)>>(value), rounding);
}

template <class Integer>
constexpr Integer truncated_to(Type from, std::uint64_t bits) {
  return static_cast<Integer>(convert(integer_type<Integer>(), from, bits, Rounding::rz));
}

}  // namespace ptxact::detail

/// One rounding mode's conversion from `T` to an integer type, and back.
#define PTXACT_TO_INTEGER(suffix, mode, name, T, type, integer_name, Integer, integer) \
  inline Integer __##name##2##integer_name##_##suffix(T a) {                           \
    return ptxact::ptx<"cvt." #mode "i." #integer "." #type>(a);                       \
  }
#define PTXACT_FROM_INTEGER(suffix, mode, name, T, type, integer_name, Integer, integer) \
  inline T __##integer_name##2##name##_##suffix(Integer a) {                             \
    return ptxact::ptx<"cvt." #mode "." #type "." #integer, T>(a);                       \
  }
#define PTXACT_INTEGER_CONVERSION(...) PTXACT_TO_INTEGER(__VA_ARGS__) PTXACT_FROM_INTEGER(__VA_ARGS__)

/// Both directions, for the 32- and 64-bit integers.
#define PTXACT_INTEGER_CONVERSIONS(...)                       \
  PTXACT_INTEGER_CONVERSION(__VA_ARGS__, int, int, s32)       \
  PTXACT_INTEGER_CONVERSION(__VA_ARGS__, uint, unsigned, u32) \
  PTXACT_INTEGER_CONVERSION(__VA_ARGS__, ll, long long, s64)  \
  PTXACT_INTEGER_CONVERSION(__VA_ARGS__, ull, unsigned long long, u64)
