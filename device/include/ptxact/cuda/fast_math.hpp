// The fast float functions, which are the GPU's approximate instructions.
#pragma once

#include <math.h>

#include <ptxact/cuda/compositions.hpp>

// NOLINTBEGIN(*-reserved-identifier, *-macro-parentheses): as in CUDA.

// The C library declares some of these names for itself, so the signatures are its. Ours have other names for the
// linker, and so never stand in for the library's own.
#define PTXACT_FUNCTION(T, name, ...)                               \
  extern "C" T name(__VA_ARGS__) noexcept __asm__("ptxact_" #name); \
  extern "C" inline T name(__VA_ARGS__) noexcept

// clang-format off
PTXACT_FUNCTION(float, __expf, float x) { return ptxact::detail::fast_exp(x); }
PTXACT_FUNCTION(float, __exp10f, float x) { return ptxact::detail::fast_exp10(x); }
PTXACT_FUNCTION(float, __logf, float x) { return ptxact::detail::fast_log(x); }
PTXACT_FUNCTION(float, __log2f, float x) { return ptxact::ptx<"lg2.approx.f32">(x); }
PTXACT_FUNCTION(float, __log10f, float x) { return ptxact::detail::fast_log10(x); }
PTXACT_FUNCTION(float, __powf, float x, float y) { return ptxact::detail::fast_power(__log2f(x), y); }
PTXACT_FUNCTION(float, __sinf, float x) { return ptxact::ptx<"sin.approx.f32">(x); }
PTXACT_FUNCTION(float, __cosf, float x) { return ptxact::ptx<"cos.approx.f32">(x); }
PTXACT_FUNCTION(float, __tanf, float x) { return ptxact::detail::fast_tan(x); }
PTXACT_FUNCTION(float, __tanhf, float x) { return ptxact::ptx<"tanh.approx.f32">(x); }
PTXACT_FUNCTION(float, __fdividef, float x, float y) { return ptxact::ptx<"div.approx.f32">(x, y); }
PTXACT_FUNCTION(float, fdividef, float x, float y) { return ptxact::ptx<"div.rn.f32">(x, y); }
PTXACT_FUNCTION(float, rsqrtf, float x) { return ptxact::ptx<"rsqrt.approx.f32">(x); }
PTXACT_FUNCTION(double, rsqrt, double x) { return ptxact::ptx<"rsqrt.approx.f64">(x); }
// clang-format on
PTXACT_FUNCTION(void, __sincosf, float x, float* sine, float* cosine) {
  *sine = __sinf(x);
  *cosine = __cosf(x);
}
#undef PTXACT_FUNCTION

inline float rsqrt(float x) { return rsqrtf(x); }

// NOLINTEND(*-reserved-identifier, *-macro-parentheses)
