// f64 arithmetic, division and roots. These are IEEE 754's operations, so the CPU's own are exact in the
// form's rounding mode, and only the choice of NaN is the GPU's.
#pragma once

#include "float_state.hpp"
#include "operations.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

template <Op Operation>
void f64_arithmetic(const Form& form, const Arrays& arrays) {
  const FloatState state(form.rounding);
  for_each_vector(form, arrays, [](const void* a, const void* b, const void* c, std::size_t lane) HWY_ATTR {
    const F64 x = load(f64, a, lane);
    const F64 y = Operation == Op::rcp || Operation == Op::sqrt ? x : load(f64, b, lane);
    const F64 z = Operation == Op::fma ? load(f64, c, lane) : x;
    const F64 result = operate<Operation>(x, y, z);
    if (HWY_LIKELY(AllFalse(f64, IsNaN(result)))) return result;

    const auto before = [](F64 operand, F64 later) HWY_ATTR { return IfThenElse(IsNaN(operand), operand, later); };
    const F64 invalid = splat(f64, ptxact::detail::f64_invalid);
    const F64 nan = Operation == Op::div ? before(x, before(y, invalid)) : before(y, before(z, before(x, invalid)));
    return IfThenElse(IsNaN(result), Or(nan, splat(f64, ptxact::detail::quieted(format_of(Type::f64), 0))), result);
  });
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
