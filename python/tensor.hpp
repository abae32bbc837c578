#pragma once

#include <nanobind/nanobind.h>

namespace ptxact::python {

/// Adds the calls behind `matmul`.
void define_tensor_calls(nanobind::module_& module);

}  // namespace ptxact::python
