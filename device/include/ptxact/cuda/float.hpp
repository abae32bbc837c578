// f32, f32x2 and f64 arithmetic with a stated rounding, conversions, and bit casts.
#pragma once

#include <cstdint>
#include <ptxact/cuda/compositions.hpp>
#include <ptxact/cuda/encoding.hpp>
#include <ptxact/cuda/vector_types.hpp>

// NOLINTBEGIN(*-reserved-identifier): as in CUDA.

constexpr int __float_as_int(float a) { return __builtin_bit_cast(int, a); }
constexpr unsigned __float_as_uint(float a) { return __builtin_bit_cast(unsigned, a); }
constexpr float __int_as_float(int a) { return __builtin_bit_cast(float, a); }
constexpr float __uint_as_float(unsigned a) { return __builtin_bit_cast(float, a); }
constexpr long long __double_as_longlong(double a) { return __builtin_bit_cast(long long, a); }
constexpr double __longlong_as_double(long long a) { return __builtin_bit_cast(double, a); }
constexpr int __double2hiint(double a) { return static_cast<int>(__double_as_longlong(a) >> 32); }
constexpr int __double2loint(double a) { return static_cast<int>(__double_as_longlong(a)); }
constexpr double __hiloint2double(int high, int low) {
  return __longlong_as_double((static_cast<long long>(high) << 32) | static_cast<unsigned>(low));
}

#define PTXACT_ARITHMETIC(suffix, mode, lanes, T, type)                                            \
  inline T __fadd##lanes##_##suffix(T a, T b) { return ptxact::ptx<"add." #mode "." type>(a, b); } \
  inline T __fmul##lanes##_##suffix(T a, T b) { return ptxact::ptx<"mul." #mode "." type>(a, b); }
PTXACT_EACH_ROUNDING(PTXACT_ARITHMETIC, , float, "f32")
PTXACT_EACH_ROUNDING(PTXACT_ARITHMETIC, 2, float2, "f32x2")
#undef PTXACT_ARITHMETIC

#define PTXACT_ARITHMETIC(suffix, mode, ...)                                                                           \
  inline float __fsub_##suffix(float a, float b) { return ptxact::ptx<"sub." #mode ".f32">(a, b); }                    \
  inline float __fmaf_##suffix(float a, float b, float c) { return ptxact::ptx<"fma." #mode ".f32">(a, b, c); }        \
  inline float __fmaf_ieee_##suffix(float a, float b, float c) { return __fmaf_##suffix(a, b, c); }                    \
  inline float2 __ffma2_##suffix(float2 a, float2 b, float2 c) { return ptxact::ptx<"fma." #mode ".f32x2">(a, b, c); } \
  inline float __fdiv_##suffix(float a, float b) { return ptxact::ptx<"div." #mode ".f32">(a, b); }                    \
  inline float __frcp_##suffix(float a) { return ptxact::ptx<"rcp." #mode ".f32">(a); }                                \
  inline float __fsqrt_##suffix(float a) { return ptxact::ptx<"sqrt." #mode ".f32">(a); }
PTXACT_EACH_ROUNDING(PTXACT_ARITHMETIC, )
#undef PTXACT_ARITHMETIC

PTXACT_EACH_ROUNDING(PTXACT_INTEGER_CONVERSIONS, float, float, f32)

#define PTXACT_DOUBLE(suffix, mode, ...)                                                                           \
  inline double __dadd_##suffix(double a, double b) { return ptxact::ptx<"add." #mode ".f64">(a, b); }             \
  inline double __dsub_##suffix(double a, double b) { return ptxact::ptx<"sub." #mode ".f64">(a, b); }             \
  inline double __dmul_##suffix(double a, double b) { return ptxact::ptx<"mul." #mode ".f64">(a, b); }             \
  inline double __ddiv_##suffix(double a, double b) { return ptxact::ptx<"div." #mode ".f64">(a, b); }             \
  inline double __fma_##suffix(double a, double b, double c) { return ptxact::ptx<"fma." #mode ".f64">(a, b, c); } \
  inline double __drcp_##suffix(double a) { return ptxact::ptx<"rcp." #mode ".f64">(a); }                          \
  inline double __dsqrt_##suffix(double a) { return ptxact::ptx<"sqrt." #mode ".f64">(a); }                        \
  inline float __double2float_##suffix(double a) { return ptxact::ptx<"cvt." #mode ".f32.f64">(a); }               \
  PTXACT_TO_INTEGER(suffix, mode, double, double, f64, int, int, s32)                                              \
  PTXACT_TO_INTEGER(suffix, mode, double, double, f64, uint, unsigned, u32)                                        \
  PTXACT_INTEGER_CONVERSION(suffix, mode, double, double, f64, ll, long long, s64)                                 \
  PTXACT_INTEGER_CONVERSION(suffix, mode, double, double, f64, ull, unsigned long long, u64)
PTXACT_EACH_ROUNDING(PTXACT_DOUBLE, )
#undef PTXACT_DOUBLE
PTXACT_FROM_INTEGER(rn, rn, double, double, f64, int, int, s32)
PTXACT_FROM_INTEGER(rn, rn, double, double, f64, uint, unsigned, u32)

inline float __frsqrt_rn(float a) { return ptxact::detail::rounded_rsqrt(a); }
inline float __saturatef(float a) { return ptxact::ptx<"cvt.sat.f32.f32">(a); }

#define PTXACT_EXTREMUM(op)                                                            \
  inline float op(float a, float b) { return ptxact::ptx<#op ".f32">(a, b); }          \
  inline double op(double a, double b) { return ptxact::ptx<#op ".f64">(a, b); }       \
  inline double op(float a, double b) { return op(ptxact::ptx<"cvt.f64.f32">(a), b); } \
  inline double op(double a, float b) { return op(a, ptxact::ptx<"cvt.f64.f32">(b)); }
PTXACT_EXTREMUM(min)
PTXACT_EXTREMUM(max)
#undef PTXACT_EXTREMUM

// NOLINTEND(*-reserved-identifier)
