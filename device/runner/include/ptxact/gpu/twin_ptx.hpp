// PTX for the driver to compile: a kernel for each form. So the program holds no code for forms times targets.
#pragma once

#include <ptxact/form.hpp>
#include <span>
#include <string>

namespace ptxact::gpu {

/// The opening lines of a module. `isa` is the PTX version times ten.
std::string module_header(Target target, int isa);

/// The instruction on registers `d` and `s0` to `s4`.
std::string instruction_text(const Form& form);

/// Their declarations.
std::string register_declarations(const Form& form);

std::string twin_kernel_name(const Form& form);

/// A `(KernelArrays)` kernel for each of the forms that the target runs, natively or composed.
std::string twin_kernels(std::span<const Form> forms, Target target);

}  // namespace ptxact::gpu
