// Intrinsics that take several instructions. These compile under nvcc too, where the proof runs them beside CUDA's.
#pragma once

#include <ptxact/ptx.hpp>

namespace ptxact::detail {

/// `b^x`, given the base-2 logarithm of `b`.
PTXACT_HOST_DEVICE inline float fast_power(float lg2_of_base, float x) {
  return ptx<"ex2.approx.f32">(ptx<"mul.f32">(lg2_of_base, x));
}

PTXACT_HOST_DEVICE inline float fast_exp(float x) { return fast_power(0x1.715476p0F, x); }
PTXACT_HOST_DEVICE inline float fast_exp10(float x) { return fast_power(0x1.a934fp1F, x); }
PTXACT_HOST_DEVICE inline float fast_log(float x) { return ptx<"mul.f32">(ptx<"lg2.approx.f32">(x), 0x1.62e43p-1F); }
PTXACT_HOST_DEVICE inline float fast_log10(float x) { return ptx<"mul.f32">(ptx<"lg2.approx.f32">(x), 0x1.344136p-2F); }

PTXACT_HOST_DEVICE inline float fast_tan(float x) {
  return ptx<"div.approx.f32">(ptx<"sin.approx.f32">(x), ptx<"cos.approx.f32">(x));
}

/// The f64 result is near enough for every f32. Multiplying by 1 gives a NaN the bits that it has in f32.
PTXACT_HOST_DEVICE inline float rounded_rsqrt(float x) {
  return ptx<"mul.f32">(ptx<"cvt.rn.f32.f64">(ptx<"rsqrt.approx.f64">(ptx<"cvt.f64.f32">(x))), 1.0F);
}

/// An f32 quotient has more than twice the bits of a 16-bit one, so rounding it again does no harm.
template <class Half>
PTXACT_HOST_DEVICE Half quotient_in_16_bits(Half a, Half b) {
  return Half(ptx<"div.rn.f32">(static_cast<float>(a), static_cast<float>(b)));
}

}  // namespace ptxact::detail
