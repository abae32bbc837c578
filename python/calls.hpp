// What the parts of the module _native share.
#pragma once

#include <nanobind/nanobind.h>

#include <ptxact/golden/row_form.hpp>
#include <string>

namespace ptxact::python {

/// Throws if the form's bits on that chip are not known. An empty chip is the default.
golden::RowForm form_on(const std::string& spelling, const std::string& chip);

/// Adds the call behind `eval` of arrays.
void define_array_calls(nanobind::module_& module);

/// Adds the calls behind `matmul`.
void define_tensor_calls(nanobind::module_& module);

/// Adds the calls behind `gen`, `gen_files` and `check`.
void define_vector_calls(nanobind::module_& module);

auto without_gil(const auto& work) {
  const nanobind::gil_scoped_release released;
  return work();
}

/// Messages quote file names, which need not be UTF-8.
inline nanobind::object text_of(const std::string& text) {
  return nanobind::steal(PyUnicode_DecodeFSDefault(text.c_str()));
}

}  // namespace ptxact::python
