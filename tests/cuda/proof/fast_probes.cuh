// The fast float functions, and double arithmetic with a stated rounding.
#pragma once

#include "probe.cuh"

__device__ inline void fast_functions(Probes& probes) {
  const auto a = from_bits<float>(probes.in.f32[0]);
  const auto b = from_bits<float>(probes.in.f32[1]);
  float2 both{};
  PROBE(__expf(a));
  PROBE(__exp10f(a));
  PROBE(__logf(a));
  PROBE(__log2f(a));
  PROBE(__log10f(a));
  PROBE(__powf(a, b));
  PROBE(__sinf(a));
  PROBE(__cosf(a));
  PROBE(__sincosf(a, &both.x, &both.y), both);
  PROBE(__tanf(a));
  PROBE(__tanhf(a));
  PROBE(__fdividef(a, b));
  PROBE(fdividef(a, b));
  PROBE(rsqrtf(a));
  PROBE(rsqrt(a));
  PROBE(rsqrt(from_bits<double>(probes.in.f64[0])));
}

__device__ inline void doubles(Probes& probes) {
  // Which of two NaNs comes back is up to nvcc, which may swap operands, so they take turns to be one.
  const auto operand = [&](unsigned i) {
    const std::uint64_t bits = probes.in.f64[i];
    return (bits << 1) > 0xffe0000000000000 && probes.index % 3 != i ? 1 : from_bits<double>(bits);
  };
  const double a = operand(0);
  const double b = operand(1);
  const double c = operand(2);
  const auto word = probes.in.word[0];
  const auto wide = probes.in.wide[0];
  PROBE_ROUNDINGS(__dadd, a, b);
  PROBE_ROUNDINGS(__dsub, a, b);
  PROBE_ROUNDINGS(__dmul, a, b);
  PROBE_ROUNDINGS(__ddiv, a, b);
  PROBE_ROUNDINGS(__fma, a, b, c);
  PROBE_ROUNDINGS(__drcp, a);
  PROBE_ROUNDINGS(__dsqrt, a);
  PROBE_ROUNDINGS(__double2float, a);
  PROBE_ROUNDINGS(__double2int, a);
  PROBE_ROUNDINGS(__double2uint, a);
  PROBE_ROUNDINGS(__double2ll, a);
  PROBE_ROUNDINGS(__double2ull, a);
  PROBE_ROUNDINGS(__ll2double, wide);
  PROBE_ROUNDINGS(__ull2double, wide);
  PROBE(__int2double_rn(word));
  PROBE(__uint2double_rn(word));
}
