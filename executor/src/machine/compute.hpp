// What steps of arithmetic and copies run.
#pragma once

#include <ptxact/detail/warp_kernels.hpp>
#include <ptxact/executor/program.hpp>

#include "code.hpp"

namespace ptxact::executor {

/// A form's kernels, by the index of the instruction set in `detail::runnable_kernels()`. Some may be null.
using KernelsBySet = std::array<detail::FormKernels, 3>;

Step::Run arithmetic_step(const Form& form, Engine engine);
/// Null if the form has only array kernels.
const KernelsBySet* warp_kernels_of(const Form& form);
Step::Run copy_step(Engine engine);
/// The catalogue's scalar model.
std::uint64_t evaluate_scalar(const Form& form, std::span<const std::uint64_t> sources);
inline std::uint64_t evaluate_scalar(const Form& form, std::uint64_t a, std::uint64_t b) {
  return evaluate_scalar(form, std::array{a, b});
}

}  // namespace ptxact::executor
