#include <cmath>
#include <cstdint>
#include <ptxact/ptx.hpp>

#include "contenders.hpp"

namespace ptxact::benchmarks {
namespace {

template <FormName Name, class Register>
Register call(Register a, Register b, Register c) {
  if constexpr (detail::form_constant<detail::named_id<Name>>.source_count == 3) {
    return ptx<Name>(a, b, c);
  } else {
    return ptx<Name>(a, b);
  }
}

template <class Register, FormName... Names>
Loop loop_among(const Form& form) {
  Loop found = nullptr;
  ((found = form.id() == detail::named_id<Names> ? each_register<Register, Register, call<Names, Register>> : found),
   ...);
  return found;
}

float power_of_two(float a, float /*b*/, float /*c*/) { return std::exp2(a); }

}  // namespace

Loop libm_loop(const Form& form) {
  return form.id() == detail::named_id<"ex2.approx.ftz.f32"> ? each_register<float, float, power_of_two> : nullptr;
}

Loop scalar_call_loop(const Form& form) {
  return form.result.bits() == 64 ? loop_among<std::uint64_t, "add.f32x2", "mul.f32x2", "fma.rn.f32x2">(form)
                                  : loop_among<std::uint32_t, "add.f16x2", "mul.f16x2", "fma.rn.f16x2">(form);
}

}  // namespace ptxact::benchmarks
