// half and bfloat16: conversions, bit casts and lane moves. `name` is `half` or `bfloat16`.
#pragma once

#include <ptxact/cuda/half_types.hpp>

#define PTXACT_ROUNDED_CONVERSIONS(suffix, mode, name, T, type)                                            \
  inline T __float2##name##_##suffix(float a) { return ptxact::ptx<"cvt." #mode "." #type ".f32", T>(a); } \
  PTXACT_INTEGER_CONVERSIONS(suffix, mode, name, T, type)                                                  \
  PTXACT_INTEGER_CONVERSION(suffix, mode, name, T, type, short, short, s16)                                \
  PTXACT_INTEGER_CONVERSION(suffix, mode, name, T, type, ushort, unsigned short, u16)

#define PTXACT_CONVERSIONS(name, T, T2, type)                                    \
  PTXACT_EACH_ROUNDING(PTXACT_ROUNDED_CONVERSIONS, name, T, type)                \
  inline T __float2##name(float a) { return __float2##name##_rn(a); }            \
  inline T __double2##name(double a) { return a; }                               \
  inline float __##name##2float(T a) { return a; }                               \
  inline signed char __##name##2char_rz(T a) { return a; }                       \
  inline unsigned char __##name##2uchar_rz(T a) { return a; }                    \
  inline T2 __floats2##name##2_rn(float low, float high) { return {low, high}; } \
  inline T2 __float2##name##2_rn(float a) { return {a, a}; }                     \
  inline T2 __float22##name##2_rn(float2 a) { return {a.x, a.y}; }               \
  inline float2 __##name##22float2(T2 a) { return {a.x, a.y}; }                  \
  inline float __low2float(T2 a) { return a.x; }                                 \
  inline float __high2float(T2 a) { return a.y; }

#define PTXACT_MOVES(name, T, T2)                                                                      \
  constexpr short __##name##_as_short(T a) { return __builtin_bit_cast(short, a); }                    \
  constexpr unsigned short __##name##_as_ushort(T a) { return __builtin_bit_cast(unsigned short, a); } \
  constexpr T __short_as_##name(short a) { return __builtin_bit_cast(T, a); }                          \
  constexpr T __ushort_as_##name(unsigned short a) { return __builtin_bit_cast(T, a); }                \
  constexpr T2 make_##name##2(T low, T high) { return {low, high}; }                                   \
  constexpr T2 __halves2##name##2(T low, T high) { return {low, high}; }                               \
  constexpr T2 __##name##2##name##2(T a) { return {a, a}; }                                            \
  constexpr T __low2##name(T2 a) { return a.x; }                                                       \
  constexpr T __high2##name(T2 a) { return a.y; }                                                      \
  constexpr T2 __low2##name##2(T2 a) { return {a.x, a.x}; }                                            \
  constexpr T2 __high2##name##2(T2 a) { return {a.y, a.y}; }                                           \
  constexpr T2 __lows2##name##2(T2 a, T2 b) { return {a.x, b.x}; }                                     \
  constexpr T2 __highs2##name##2(T2 a, T2 b) { return {a.y, b.y}; }                                    \
  constexpr T2 __lowhigh2highlow(T2 a) { return {a.y, a.x}; }

PTXACT_CONVERSIONS(half, __half, __half2, f16)
PTXACT_CONVERSIONS(bfloat16, __nv_bfloat16, __nv_bfloat162, bf16)
PTXACT_MOVES(half, __half, __half2)
PTXACT_MOVES(bfloat16, __nv_bfloat16, __nv_bfloat162)
#undef PTXACT_ROUNDED_CONVERSIONS
#undef PTXACT_CONVERSIONS
#undef PTXACT_MOVES
