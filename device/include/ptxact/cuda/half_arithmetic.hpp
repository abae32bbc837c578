// half and bfloat16 arithmetic, scalar and paired.
#pragma once

#include <ptxact/cuda/compositions.hpp>
#include <ptxact/cuda/half_types.hpp>

// NOLINTBEGIN(*-reserved-identifier): as in CUDA.

#define PTXACT_UNARY(T, T2, type, scalar, paired, op)           \
  inline T scalar(T a) { return ptxact::ptx<op "." #type>(a); } \
  inline T2 paired(T2 a) { return ptxact::ptx<op "." #type "x2">(a); }
#define PTXACT_BINARY(T, T2, type, scalar, paired, op)                  \
  inline T scalar(T a, T b) { return ptxact::ptx<op "." #type>(a, b); } \
  inline T2 paired(T2 a, T2 b) { return ptxact::ptx<op "." #type "x2">(a, b); }
#define PTXACT_TERNARY(T, T2, type, scalar, paired, op)                         \
  inline T scalar(T a, T b, T c) { return ptxact::ptx<op "." #type>(a, b, c); } \
  inline T2 paired(T2 a, T2 b, T2 c) { return ptxact::ptx<op "." #type "x2">(a, b, c); }

PTXACT_EACH_FLOAT16(PTXACT_UNARY, __hneg, __hneg2, "neg")
PTXACT_EACH_FLOAT16(PTXACT_UNARY, __habs, __habs2, "abs")
PTXACT_EACH_FLOAT16(PTXACT_UNARY, htanh_approx, h2tanh_approx, "tanh.approx")
PTXACT_EACH_FLOAT16(PTXACT_BINARY, __hadd, __hadd2, "add")
PTXACT_EACH_FLOAT16(PTXACT_BINARY, __hsub, __hsub2, "sub")
PTXACT_EACH_FLOAT16(PTXACT_BINARY, __hmul, __hmul2, "mul")
PTXACT_EACH_FLOAT16(PTXACT_BINARY, __hadd_rn, __hadd2_rn, "add")
PTXACT_EACH_FLOAT16(PTXACT_BINARY, __hsub_rn, __hsub2_rn, "sub")
PTXACT_EACH_FLOAT16(PTXACT_BINARY, __hmul_rn, __hmul2_rn, "mul")
PTXACT_EACH_FLOAT16(PTXACT_BINARY, __hmin, __hmin2, "min")
PTXACT_EACH_FLOAT16(PTXACT_BINARY, __hmax, __hmax2, "max")
PTXACT_EACH_FLOAT16(PTXACT_BINARY, __hmin_nan, __hmin2_nan, "min.NaN")
PTXACT_EACH_FLOAT16(PTXACT_BINARY, __hmax_nan, __hmax2_nan, "max.NaN")
PTXACT_EACH_FLOAT16(PTXACT_TERNARY, __hfma, __hfma2, "fma.rn")
PTXACT_EACH_FLOAT16(PTXACT_TERNARY, __hfma_relu, __hfma2_relu, "fma.rn.relu")
PTXACT_BINARY(__half, __half2, f16, __hadd_sat, __hadd2_sat, "add.sat")
PTXACT_BINARY(__half, __half2, f16, __hsub_sat, __hsub2_sat, "sub.sat")
PTXACT_BINARY(__half, __half2, f16, __hmul_sat, __hmul2_sat, "mul.sat")
PTXACT_TERNARY(__half, __half2, f16, __hfma_sat, __hfma2_sat, "fma.rn.sat")
#undef PTXACT_UNARY
#undef PTXACT_BINARY
#undef PTXACT_TERNARY

namespace ptxact::detail {

/// bfloat16 has no `.sat`. `max` drops a NaN, so this gives +0 for one, as `.sat` does.
inline ::nv_bfloat16 saturate(::nv_bfloat16 a) { return __hmin(__hmax(a, ::nv_bfloat16(0)), ::nv_bfloat16(1)); }
inline ::nv_bfloat162 saturate(::nv_bfloat162 a) { return {saturate(a.x), saturate(a.y)}; }

}  // namespace ptxact::detail

#define PTXACT_SATURATED(T, lanes)                                                                 \
  inline T __hadd##lanes##_sat(T a, T b) { return ptxact::detail::saturate(__hadd##lanes(a, b)); } \
  inline T __hsub##lanes##_sat(T a, T b) { return ptxact::detail::saturate(__hsub##lanes(a, b)); } \
  inline T __hmul##lanes##_sat(T a, T b) { return ptxact::detail::saturate(__hmul##lanes(a, b)); } \
  inline T __hfma##lanes##_sat(T a, T b, T c) { return ptxact::detail::saturate(__hfma##lanes(a, b, c)); }
PTXACT_SATURATED(__nv_bfloat16, )
PTXACT_SATURATED(__nv_bfloat162, 2)
#undef PTXACT_SATURATED

#define PTXACT_COMPOSITES(T, T2, type, ...)                                                            \
  inline T2 __hcmadd(T2 a, T2 b, T2 c) {                                                               \
    return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))}; \
  }                                                                                                    \
  inline T __hdiv(T a, T b) { return ptxact::detail::quotient_in_16_bits(a, b); }                      \
  inline T2 __h2div(T2 a, T2 b) { return {__hdiv(a.x, b.x), __hdiv(a.y, b.y)}; }
PTXACT_EACH_FLOAT16(PTXACT_COMPOSITES, )
#undef PTXACT_COMPOSITES

// NOLINTEND(*-reserved-identifier)
