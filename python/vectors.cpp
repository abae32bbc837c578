// The calls behind ptxact/_vectors.py. Options come by name, and one that is None has the command's default.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <ptxact/error.hpp>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/golden/tile_vectors.hpp>
#include <ptxact/golden/vector_check.hpp>
#include <ptxact/golden/vector_gen.hpp>

#include "calls.hpp"

namespace ptxact::python {
namespace {

namespace nb = nanobind;
namespace fs = std::filesystem;

template <class Value>
std::optional<Value> option(const nb::kwargs& given, const char* name) {
  if (!given.contains(name) || given[name].is_none()) return std::nullopt;
  Value value{};
  if (!nb::try_cast(given[name], value)) {
    throw nb::type_error((std::string(name) + " cannot be " + nb::repr(given[name]).c_str()).c_str());
  }
  return value;
}

std::string text(const nb::kwargs& given, const char* name) { return option<std::string>(given, name).value_or(""); }

bool flag(const nb::kwargs& given, const char* name) { return option<bool>(given, name).value_or(false); }

golden::GenOptions gen_options(const nb::kwargs& given) {
  golden::GenOptions options;
  options.count = option<std::uint64_t>(given, "count");
  options.seed = option<std::uint64_t>(given, "seed");
  options.generator = option<std::uint64_t>(given, "generator");
  options.exhaustive = flag(given, "exhaustive");
  options.operands = option<fs::path>(given, "operands").value_or("");
  options.operands_format = golden::parse_vector_format(text(given, "operands_format"));
  options.format = golden::parse_vector_format(text(given, "format"));
  options.chip = golden::parse_chip_choice(text(given, "chip"));
  return options;
}

nb::tuple gen(const std::string& spelling, const nb::kwargs& given) {
  const golden::GenOptions options = gen_options(given);
  const golden::Section section =
      without_gil([&] { return golden::generate_section(golden::parse_row_form(spelling), options); });
  const auto bytes_of = [](const golden::Column& column) {
    return nb::bytearray(column.data(), column.size() * column.width());
  };
  nb::list sources;
  for (int i = 0; i < section.form.source_count(); ++i) sources.append(bytes_of(section.operands.sources[i]));
  return nb::make_tuple(sources, bytes_of(section.results), section.metadata);
}

std::vector<fs::path> gen_files(const std::vector<std::string>& patterns, const fs::path& output,
                                const nb::kwargs& given) {
  const golden::GenOptions options = gen_options(given);
  if (const auto order = option<std::string>(given, "tiles")) {
    const nb::gil_scoped_release unlocked;
    golden::generate_tiles(patterns, *order, options, output);
    return {output};
  }
  std::vector<fs::path> paths;
  for (const auto& file : without_gil([&] { return golden::generate(patterns, options, output); })) {
    paths.push_back(file.path);
  }
  return paths;
}

golden::CheckOptions check_options(const nb::kwargs& given) {
  golden::CheckOptions options;
  golden::ReadOptions& read = options.read;
  if (const std::string form = text(given, "form"); !form.empty()) read.form = golden::parse_row_form(form);
  read.chip = golden::parse_chip_choice(text(given, "chip"));
  read.format = golden::parse_vector_format(text(given, "format"));
  read.count = option<std::uint64_t>(given, "count");
  read.result_column = text(given, "result_column");
  read.columns = option<std::vector<std::string>>(given, "columns").value_or(read.columns);
  read.prefix = text(given, "prefix");
  read.word_a_line = flag(given, "word_a_line");
  options.results = option<fs::path>(given, "results").value_or("");
  options.strictness = flag(given, "isa_only") ? Strictness::isa_only : Strictness::every_bit;
  options.shown = option<std::uint64_t>(given, "show").value_or(options.shown);
  options.coverage = flag(given, "coverage") || flag(given, "hits") || option<fs::path>(given, "covergroup");
  return options;
}

nb::tuple fields_of(const golden::Mismatch& mismatch) {
  nb::list operands;
  for (const std::string& bits : mismatch.sources)
    operands.append(nb::steal(PyLong_FromString(bits.c_str(), nullptr, 16)));
  const nb::object observed = mismatch.unknown_digits.empty() ? nb::cast(mismatch.observed) : nb::none();
  return nb::make_tuple(text_of(mismatch.file), mismatch.line, mismatch.instruction, nb::tuple(operands),
                        mismatch.expected, observed);
}

/// The files that one check writes.
class Reports {
 public:
  Reports(const std::vector<fs::path>& paths, const nb::kwargs& given)
      : junit_(option<fs::path>(given, "junit")),
        json_(option<fs::path>(given, "json")),
        covergroup_(option<fs::path>(given, "covergroup")) {
    std::vector<golden::NamedFile> outputs;
    if (junit_) outputs.push_back({"junit", *junit_});
    if (json_) outputs.push_back({"json", *json_});
    if (covergroup_) outputs.push_back({"covergroup", *covergroup_});
    if (outputs.empty()) return;
    std::vector<golden::NamedFile> inputs;
    if (const auto results = option<fs::path>(given, "results")) inputs.push_back({"results", *results});
    for (const fs::path& path : paths) {
      inputs.push_back({"a file to check", path});
      for (const fs::path& file : golden::files_read_in(path)) inputs.push_back({"a file to check", file});
    }
    golden::guard_outputs(outputs, inputs);
  }

  void write(const golden::CheckReport& report) const {
    if (junit_) golden::write_file(*junit_, golden::report_junit(report));
    if (json_) golden::write_file(*json_, golden::report_json(report));
    if (covergroup_) golden::write_file(*covergroup_, golden::covergroup_module(report.coverage));
  }

 private:
  std::optional<fs::path> junit_;
  std::optional<fs::path> json_;
  std::optional<fs::path> covergroup_;
};

nb::tuple check(const std::vector<fs::path>& paths, const nb::kwargs& given) {
  const Reports reports(paths, given);
  golden::CheckReport report;
  try {
    const golden::CheckOptions options = check_options(given);
    report = without_gil([&] { return golden::check_files(paths, options); });
  } catch (const InputError& error) {
    reports.write({.error = error.what()});  // An earlier run's report must not stand for this one.
    throw;
  }
  reports.write(report);
  nb::list mismatches;
  for (const golden::Mismatch& mismatch : report.first_mismatches) mismatches.append(fields_of(mismatch));
  return nb::make_tuple(report.rows, report.mismatches, report.excused, mismatches,
                        text_of(report_text(report, flag(given, "hits"))));
}

}  // namespace

void define_vector_calls(nb::module_& module) {
  module.def("gen", gen);
  module.def("gen_files", gen_files);
  module.def("check", check);
}

}  // namespace ptxact::python
