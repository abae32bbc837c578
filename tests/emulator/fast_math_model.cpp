#include "fast_math_model.hpp"

#include <ptxact/model.hpp>

#ifndef __FAST_MATH__
#error "This file tests nothing without -ffast-math"
#endif

namespace {

// Flattened, or the linker could pick another file's copy of the model.
template <class Lane>
[[gnu::flatten, gnu::noinline]] std::uint64_t own_copy(const ptxact::Form& form, const ptxact::Operands& inputs) {
  return Lane{}(form, inputs);
}

}  // namespace

std::uint64_t evaluate_with_fast_math(const ptxact::Form& form, const ptxact::Operands& operands) {
  return ptxact::detail::model(form, operands, [](const ptxact::Form& same, const ptxact::Operands& inputs) {
    return ptxact::detail::with_lane_function(same, [&](auto lane) { return own_copy<decltype(lane)>(same, inputs); });
  });
}
