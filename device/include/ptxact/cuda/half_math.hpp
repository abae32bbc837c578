// half and bfloat16 functions of one argument.
#pragma once

#include <cstdint>
#include <ptxact/cuda/float.hpp>
#include <ptxact/cuda/half_types.hpp>

#define PTXACT_INTEGRAL(T, T2, type, name, mode)                                    \
  inline T h##name(T a) { return ptxact::ptx<"cvt." mode "." #type "." #type>(a); } \
  inline T2 h2##name(T2 a) { return {h##name(a.x), h##name(a.y)}; }
PTXACT_EACH_FLOAT16(PTXACT_INTEGRAL, rint, "rni")
PTXACT_EACH_FLOAT16(PTXACT_INTEGRAL, trunc, "rzi")
PTXACT_EACH_FLOAT16(PTXACT_INTEGRAL, floor, "rmi")
PTXACT_EACH_FLOAT16(PTXACT_INTEGRAL, ceil, "rpi")
#undef PTXACT_INTEGRAL

namespace ptxact::detail {

/// Rounds the host's double result, which decides every one of a function's 65,536 cases with room to spare.
template <class T>
T correctly_rounded(T a, double (*function)(double)) {
  const double result = function(ptx<"cvt.f64.f32">(static_cast<float>(a)));
  return format_of(Type::f64).is_nan(raw_bits(result)) ? from_raw_bits<T>(0x7fff) : T(result);
}

}  // namespace ptxact::detail

// On sm_90, each of these is correctly rounded for every input.
#define PTXACT_FUNCTION(T, T2, type, name, value) \
  inline T h##name(T a) { return value; }         \
  inline T2 h2##name(T2 a) { return {h##name(a.x), h##name(a.y)}; }
#define PTXACT_TRANSCENDENTAL(name, value) \
  PTXACT_EACH_FLOAT16(PTXACT_FUNCTION, name, ptxact::detail::correctly_rounded(a, [](double x) { return value; }))
PTXACT_EACH_FLOAT16(PTXACT_FUNCTION, rcp, __frcp_rn(a))
PTXACT_EACH_FLOAT16(PTXACT_FUNCTION, sqrt, __fsqrt_rn(a))
PTXACT_EACH_FLOAT16(PTXACT_FUNCTION, rsqrt, __frsqrt_rn(a))
PTXACT_TRANSCENDENTAL(exp, __builtin_exp(x))
PTXACT_TRANSCENDENTAL(exp2, __builtin_exp2(x))
PTXACT_TRANSCENDENTAL(exp10, __builtin_pow(10, x))
PTXACT_TRANSCENDENTAL(log, __builtin_log(x))
PTXACT_TRANSCENDENTAL(log2, __builtin_log2(x))
PTXACT_TRANSCENDENTAL(log10, __builtin_log10(x))
PTXACT_TRANSCENDENTAL(sin, __builtin_sin(x))
PTXACT_TRANSCENDENTAL(cos, __builtin_cos(x))
PTXACT_TRANSCENDENTAL(tanh, __builtin_tanh(x))
#undef PTXACT_TRANSCENDENTAL
#undef PTXACT_FUNCTION
