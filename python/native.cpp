// The calls behind the Python package. They trade in plain values and bytes; ptxact/ gives those their types.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <ptxact/ptxact.h>

#include <ptxact/array.hpp>
#include <ptxact/catalogue.hpp>
#include <ptxact/golden/vector_check.hpp>
#include <ptxact/golden/vector_gen.hpp>
#include <ptxact/lookup.hpp>

#include "tensor.hpp"

namespace ptxact::python {
namespace {

namespace nb = nanobind;
namespace fs = std::filesystem;

using Number = std::optional<std::uint64_t>;
template <class Byte>
using Bytes = nb::ndarray<Byte, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

auto without_gil(const auto& work) {
  const nb::gil_scoped_release released;
  return work();
}

/// Messages quote file names, which need not be UTF-8.
nb::object text_of(const std::string& text) { return nb::steal(PyUnicode_DecodeFSDefault(text.c_str())); }

nb::tuple fields_of(Shape shape) { return nb::make_tuple(name_of(shape), shape.lanes, shape.bits()); }

nb::tuple describe(const std::string& spelling) {
  const Form form = parse_form(spelling);
  nb::list sources;
  for (int i = 0; i < form.source_count; ++i) sources.append(fields_of(form.source[i]));
  return nb::make_tuple(std::string(form.name), name_of(form.family), sources, fields_of(form.result),
                        name_of(form.lowest_target));
}

std::vector<std::string> select(const std::vector<std::string>& patterns) {
  std::vector<std::string> names;
  for (const Form& form : select_forms(patterns)) names.emplace_back(form.name);
  return names;
}

void eval_array(const std::string& spelling, const std::vector<Bytes<const std::uint8_t>>& sources,
                const Bytes<std::uint8_t>& results) {
  const Form form = parse_form(spelling);
  const std::size_t count = results.size() / (form.result.bits() / 8);
  const void* data[max_sources]{};
  for (int i = 0; i < form.source_count; ++i) {
    if (sources.at(i).size() != count * (form.source[i].bits() / 8)) throw InputError("the arrays differ in length");
    data[i] = sources[i].data();
  }
  without_gil([&] { evaluate_arrays(form, data, results.data(), count); });
}

nb::tuple gen(const std::string& spelling, Number count, Number seed, Number generator, bool exhaustive) {
  const golden::Section section =
      without_gil([&] { return golden::generate_section(parse_form(spelling), {count, seed, generator, exhaustive}); });
  const auto bytes_of = [](const golden::Column& column) {
    return nb::bytearray(column.data(), column.size() * column.width());
  };
  nb::list sources;
  for (int i = 0; i < section.form.source_count; ++i) sources.append(bytes_of(section.operands.sources[i]));
  return nb::make_tuple(sources, bytes_of(section.results), section.metadata);
}

std::vector<fs::path> gen_files(const std::vector<std::string>& patterns, const fs::path& output, Number count,
                                Number seed, Number generator, bool exhaustive, const std::optional<fs::path>& operands,
                                const std::string& format) {
  const golden::GenOptions options{
      count, seed, generator, exhaustive, operands.value_or(""), std::nullopt, golden::parse_vector_format(format)};
  std::vector<fs::path> paths;
  for (const auto& file : without_gil([&] { return golden::generate(patterns, options, output); })) {
    paths.push_back(file.path);
  }
  return paths;
}

nb::tuple fields_of(const golden::Mismatch& mismatch) {
  nb::list operands;
  for (const std::string& bits : mismatch.sources)
    operands.append(nb::steal(PyLong_FromString(bits.c_str(), nullptr, 16)));
  const nb::object observed = mismatch.unknown_digits.empty() ? nb::cast(mismatch.observed) : nb::none();
  return nb::make_tuple(text_of(mismatch.file), mismatch.line, mismatch.instruction, nb::tuple(operands),
                        mismatch.expected, observed);
}

nb::tuple check(const std::vector<fs::path>& paths, const std::string& form, const std::string& format, Number count,
                bool isa_only, std::uint64_t show, bool coverage) {
  const bool is_wide = golden::tensor_forms().claims(form);
  const golden::CheckOptions options{{.form = form.empty() || is_wide ? std::nullopt : std::optional(parse_form(form)),
                                      .format = golden::parse_vector_format(format),
                                      .count = count,
                                      .wide_form = is_wide ? form : ""},
                                     isa_only ? Strictness::isa_only : Strictness::every_bit,
                                     show,
                                     coverage};
  const golden::CheckReport report = without_gil([&] { return golden::check_files(paths, options); });
  nb::list mismatches;
  for (const golden::Mismatch& mismatch : report.first_mismatches) mismatches.append(fields_of(mismatch));
  return nb::make_tuple(report.rows, report.mismatches, report.excused, mismatches, text_of(report_text(report)));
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
  define_tensor_calls(module);
  module.def("describe", describe);
  module.def("select", select);
  module.def("find", ptxact_find);
  module.def("eval", ptxact_eval5);
  module.def("require_on",
             [](const std::string& chip, const std::string& form) { parse_form_for(parse_chip(chip), form); });
  module.def("eval_array", eval_array, nb::arg(), nb::arg().noconvert(), nb::arg().noconvert());
  module.def("gen", gen, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg());
  module.def("gen_files", gen_files, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(),
             nb::arg(), nb::arg().none(), nb::arg());
  module.def("check", check, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace
}  // namespace ptxact::python

NB_MODULE(_native, module) { ptxact::python::define(module); }
