// f64 arithmetic, division and roots. These are IEEE 754's operations, so the CPU's own are exact in the
// form's rounding mode, and only the choice of NaN is the GPU's.
#pragma once

#include "float_state.hpp"
#include "operations.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

template <Op Operation, class Doubles>
HWY_INLINE Doubles operate_on_f64(Doubles x, Doubles y, Doubles z) {
  const DFromV<Doubles> tag;
  const Doubles result = operate<Operation>(x, y, z);
  if (HWY_LIKELY(AllFalse(tag, IsNaN(result)))) return result;

  const auto before = [](Doubles operand, Doubles later)
                          HWY_ATTR { return IfThenElse(IsNaN(operand), operand, later); };
  const Doubles invalid = splat(tag, ptxact::detail::f64_invalid);
  const Doubles nan = Operation == Op::div ? before(x, before(y, invalid)) : before(y, before(z, before(x, invalid)));
  return IfThenElse(IsNaN(result), Or(nan, splat(tag, ptxact::detail::quieted(format_of(Type::f64), 0))), result);
}

template <Op Operation>
void f64_arithmetic(const Form& form, const Arrays& arrays) {
  const FloatState state(form.rounding);
  for_each_vector(form, arrays, [](const void* a, const void* b, const void* c, std::size_t lane) HWY_ATTR {
    const F64 x = load(f64, a, lane);
    const F64 y = Operation == Op::rcp || Operation == Op::sqrt ? x : load(f64, b, lane);
    return operate_on_f64<Operation>(x, y, Operation == Op::fma ? load(f64, c, lane) : x);
  });
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
