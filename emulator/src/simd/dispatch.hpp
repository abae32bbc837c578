// From a form to its kernel, for the one target in HWY_BASELINE_TARGETS.
#pragma once

#include <cstring>
#include <ptxact/detail/sweep_inputs.hpp>

#include "approximation.hpp"
#include "comparison.hpp"
#include "conversion.hpp"
#include "f32_arithmetic.hpp"
#include "f64_arithmetic.hpp"
#include "half_arithmetic.hpp"
#include "integer.hpp"
#include "model_loops.hpp"
#include "ordering.hpp"
#include "stochastic.hpp"
#include "video.hpp"
#include "wide_conversion.hpp"

HWY_BEFORE_NAMESPACE();
// Here, so that its loops get this target's instructions. What it includes came above, and does not.
#include "sweep_loops.hpp"

namespace ptxact::simd::HWY_NAMESPACE {

template <Op Operation, bool InF64 = false>
void arithmetic(const Form& form, const Arrays& arrays) {
  if (form.result.type == Type::f32) return f32_arithmetic<Operation, InF64>(form, arrays);
  if (form.result.type == Type::f64) return f64_arithmetic<Operation>(form, arrays);
  if (form.result.type == Type::bf16) return bf16_arithmetic<Operation, InF64>(form, arrays);
  form.ftz ? f16_arithmetic<Operation, true>(form, arrays) : f16_arithmetic<Operation, false>(form, arrays);
}

template <Op Operation>
void division(const Form& form, const Arrays& arrays) {
  form.result.type == Type::f64 ? f64_arithmetic<Operation>(form, arrays)
                                : f32_arithmetic<Operation, false>(form, arrays);
}

/// The plain fma, and then zero where a factor is out of bounds.
inline void fma_within_bounds(const Form& form, const Arrays& arrays) {
  for_each_chunk(form, arrays, [&form](const Arrays& part) HWY_ATTR {
    arithmetic<Op::fma>(form, part);
    const S16 marker = splat(s16, ptxact::detail::out_of_bounds_nan);
    map_lanes<3>(s16, form, {{part.source[0], part.source[1], part.result}, part.result, part.count},
                 [=](S16 a, S16 b, S16 plain)
                     HWY_ATTR { return IfThenZeroElse(Or(magnitude(a) == marker, magnitude(b) == marker), plain); });
  });
}

HWY_NOINLINE inline void any_conversion(const Form& form, const Arrays& arrays) {
  if (form.rounding == Rounding::rs) return round_stochastically(form, arrays);
  ptxact::detail::converts_within_32_bits(form) ? convert(form, arrays) : convert_widely(form, arrays);
}

inline void evaluate_blocks(const Form& form, const Arrays& arrays) {
  if (const Loop loop = model_loops[form.index]) return loop(arrays);
  if (form.family == Family::fp8 || form.source[0].type == Type::s2f6)
    return scalar_kernels.evaluate_blocks(form, arrays);
  if (form.accuracy != Accuracy::exact) return approximate(form, arrays);
  switch (form.op) {
    case Op::add: return arithmetic<Op::add>(form, arrays);
    case Op::sub: return arithmetic<Op::sub>(form, arrays);
    case Op::mul: return arithmetic<Op::mul>(form, arrays);
    case Op::fma: return form.oob ? fma_within_bounds(form, arrays) : arithmetic<Op::fma>(form, arrays);
    case Op::div: return division<Op::div>(form, arrays);
    case Op::rcp: return division<Op::rcp>(form, arrays);
    case Op::sqrt: return division<Op::sqrt>(form, arrays);
    case Op::neg:
    case Op::abs: return change_sign(form, arrays);
    case Op::min:
    case Op::max: return extremum(form, arrays);
    case Op::set:
    case Op::setp: return form.result.lanes == 2 ? compare(form, arrays) : compare_scalars(form, arrays);
    case Op::selp: return select(form, arrays);
    case Op::cvt: return any_conversion(form, arrays);
    case Op::dp4a:
    case Op::dp2a: return dot_product(form, arrays);
    case Op::prmt: return permute_bytes(form, arrays);
    case Op::lop3: return three_input_logic(form, arrays);
    case Op::shf: return funnel_shift(form, arrays);
    case Op::vadd: return video<Op::vadd>(form, arrays);
    case Op::vsub: return video<Op::vsub>(form, arrays);
    case Op::vavrg: return video<Op::vavrg>(form, arrays);
    case Op::vabsdiff: return video<Op::vabsdiff>(form, arrays);
    case Op::vmin: return video<Op::vmin>(form, arrays);
    case Op::vmax: return video<Op::vmax>(form, arrays);
    case Op::vset: return video<Op::vset>(form, arrays);
    default: return scalar_kernels.evaluate_blocks(form, arrays);
  }
}

inline void multiply_blocks_in_f64(const Form& form, const Arrays& arrays) {
  form.op == Op::mul ? arithmetic<Op::mul, true>(form, arrays) : arithmetic<Op::fma, true>(form, arrays);
}

constexpr ptxact::detail::Kernels kernels_named(const char* name) {
  return {name, evaluate_blocks, multiply_blocks_in_f64, fill_sweep_source, sum_sweep_terms};
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
