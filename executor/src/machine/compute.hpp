// What steps of arithmetic and copies run.
#pragma once

#include <ptxact/executor/program.hpp>

#include "code.hpp"

namespace ptxact::executor {

Step::Run arithmetic_step(const Form& form, Engine engine);
Step::Run copy_step(Engine engine);
/// The catalogue's scalar model.
std::uint64_t evaluate_scalar(const Form& form, std::span<const std::uint64_t> sources);
inline std::uint64_t evaluate_scalar(const Form& form, std::uint64_t a, std::uint64_t b) {
  return evaluate_scalar(form, std::array{a, b});
}

}  // namespace ptxact::executor
