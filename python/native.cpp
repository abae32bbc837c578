// The calls behind the Python package. They trade in plain values and bytes; ptxact/ gives those their types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <ptxact/ptxact.h>

#include <ptxact/golden/row_form.hpp>
#include <ptxact/lookup.hpp>

#include "calls.hpp"

namespace ptxact::python {
namespace {

namespace nb = nanobind;

nb::tuple fields_of(Shape shape) { return nb::make_tuple(golden::shape_text(shape), shape.lanes, shape.bits()); }

nb::tuple describe(const std::string& spelling, const std::string& chip) {
  const golden::RowForm form = form_on(spelling, chip);
  nb::list sources;
  for (const Shape shape : form.sources()) sources.append(fields_of(shape));
  const Target lowest = form.scalar() != nullptr ? form.scalar()->lowest_target : Target{form.tensor()->chips.lowest};
  return nb::make_tuple(std::string(form.name()), std::string(form.family()), sources, fields_of(form.result()),
                        name_of(lowest));
}

std::vector<std::string> select(const std::vector<std::string>& patterns) {
  std::vector<std::string> names;
  for (const Form& form : select_forms(patterns)) names.emplace_back(form.name);
  return names;
}

void raise_input_error(const std::exception_ptr& thrown, void* type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetObject(static_cast<PyObject*>(type), text_of(error.what()).ptr());
  }
}

void define(nb::module_& module) {
  PyObject* const error = PyErr_NewExceptionWithDoc(
      "ptxact.InputError", "Bad usage or input. The message names the cause and the place.", PyExc_ValueError, nullptr);
  module.attr("InputError") = nb::handle(error);
  nb::register_exception_translator(raise_input_error, error);
  module.attr("version") = ptxact_version();
  define_array_calls(module);
  define_tensor_calls(module);
  define_vector_calls(module);
  module.def("describe", describe);
  module.def("select", select);
  module.def("find", ptxact_find);
  module.def("eval", ptxact_eval5);
}

}  // namespace
}  // namespace ptxact::python

NB_MODULE(_native, module) { ptxact::python::define(module); }
