// What the kernels are timed against. Each function gives a loop that does a form's job, or null if it has none.
#pragma once

#include <cstddef>
#include <ptxact/detail/kernels.hpp>

namespace ptxact::benchmarks {

using Loop = void (*)(const Form& form, const detail::Arrays& arrays);

/// One `ptx<>` call a register.
Loop scalar_call_loop(const Form& form);
Loop cuda_host_loop(const Form& form);
Loop mpfr_loop(const Form& form);
/// The C library's scalar `exp2f`, for `ex2.approx.ftz.f32`.
Loop libm_loop(const Form& form);

/// The least that SIMD code can do: convert, operate, convert, with no care for the GPU's bits.
Loop bare_loop_AVX2(const Form& form);
Loop bare_loop_AVX3(const Form& form);
Loop bare_loop_NEON(const Form& form);

/// `result[i] = Function(a[i], b[i], c[i])`.
template <class Result, class Source, auto Function>
void each_register(const Form& /*form*/, const detail::Arrays& arrays) {
  const auto* const a = static_cast<const Source*>(arrays.source[0]);
  const auto* const b = static_cast<const Source*>(arrays.source[1]);
  const auto* const c = static_cast<const Source*>(arrays.source[2]);
  auto* const result = static_cast<Result*>(arrays.result);
  for (std::size_t i = 0, count = arrays.count; i < count; ++i) result[i] = Function(a[i], b[i], c[i]);
}

}  // namespace ptxact::benchmarks
