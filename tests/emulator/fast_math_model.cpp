#include "fast_math_model.hpp"

#include <ptxact/model.hpp>

#ifndef __FAST_MATH__
#error "This file tests nothing without -ffast-math"
#endif

// Flattened, or the linker could pick another file's copy of the model.
[[gnu::flatten]] std::uint64_t evaluate_with_fast_math(const ptxact::Form& form, const ptxact::Operands& operands) {
  return ptxact::detail::model(form, operands, [](const ptxact::Form& same, const ptxact::Operands& inputs) {
    return ptxact::detail::with_lane_function(same, [&](auto lane) { return lane(same, inputs); });
  });
}
