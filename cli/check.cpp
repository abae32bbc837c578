#include <fmt/core.h>

#include <memory>
#include <ptxact/error.hpp>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/golden/vector_check.hpp>
#include <sstream>

#include "command.hpp"

namespace ptxact::cli {
namespace {

struct CheckArguments {
  std::vector<std::string> files;
  std::string form;
  std::string chip;
  std::string format;
  std::string columns;
  std::string results;
  std::string junit;
  std::string json;
  std::string covergroup;
  bool isa_only = false;
  bool hits = false;
  golden::CheckOptions options;
};

golden::CheckOptions options_of(const CheckArguments& arguments) {
  golden::CheckOptions options = arguments.options;
  if (!arguments.form.empty()) options.read.form = golden::parse_row_form(arguments.form);
  options.read.chip = golden::parse_chip_choice(arguments.chip);
  options.read.format = golden::parse_vector_format(arguments.format);
  std::istringstream columns(arguments.columns);
  for (std::string name; std::getline(columns, name, ',');) options.read.columns.push_back(name);
  options.results = arguments.results;
  if (arguments.hits || !arguments.covergroup.empty()) options.coverage = true;
  if (arguments.isa_only) options.strictness = Strictness::isa_only;
  return options;
}

/// The files in a folder are inputs too.
void guard_folders(const CheckArguments& arguments) {
  std::vector<golden::NamedFile> outputs = {
      {"--junit", arguments.junit}, {"--json", arguments.json}, {"--covergroup", arguments.covergroup}};
  std::erase_if(outputs, [](const golden::NamedFile& output) { return output.path.empty(); });
  if (outputs.empty()) return;
  std::vector<golden::NamedFile> inputs;
  for (const std::string& name : arguments.files) {
    for (const auto& path : golden::files_read_in(name)) inputs.push_back({"a file of " + name, path});
  }
  golden::guard_outputs(outputs, inputs);
}

void write_reports(const CheckArguments& arguments, const golden::CheckReport& report) {
  if (!arguments.junit.empty()) golden::write_file(arguments.junit, golden::report_junit(report));
  if (!arguments.json.empty()) golden::write_file(arguments.json, golden::report_json(report));
  if (!arguments.covergroup.empty())
    golden::write_file(arguments.covergroup, golden::covergroup_module(report.coverage));
}

ExitStatus run_check(const CheckArguments& arguments) {
  guard_folders(arguments);
  golden::CheckReport report;
  try {
    const std::vector<std::filesystem::path> paths(arguments.files.begin(), arguments.files.end());
    report = golden::check_files(paths, options_of(arguments));
  } catch (const InputError& error) {
    // The report of an earlier run must not stand for this one.
    write_reports(arguments, {.error = error.what()});
    throw;
  }
  const auto is_printed = [](const std::string& name) { return !name.empty() && golden::is_standard_output(name); };
  std::FILE* const summary =
      is_printed(arguments.covergroup) || is_printed(arguments.junit) || is_printed(arguments.json) ? stderr : stdout;
  fmt::print(summary, "{}", golden::report_text(report, arguments.hits));
  write_reports(arguments, report);
  return report.mismatches == 0 ? ExitStatus::agree : ExitStatus::mismatch;
}

}  // namespace

Command check_command() {
  const auto arguments = std::make_shared<CheckArguments>();
  golden::ReadOptions& read = arguments->options.read;
  return {
      "check",
      "Compare the results in vector files with the emulator",
      "A row is the sources in PTX order, then the result, in hex. '// instruction: FORM' names the form.\n"
      "Examples: ptxact check results.hex\n"
      "          ./simulation | ptxact check --form fma.rn.f16x2 --count 1000 -\n"
      "          ptxact check vectors.hex --results dump.mem",
      {reads({"files", "", &arguments->files, "Vector files, folders written by gen, or - for standard input", true}),
       {"--form", "FORM", &arguments->form, "The form, for files that do not name theirs"},
       {"--chip", "NAME", &arguments->chip,
        "The chip, such as sm_80 or sm_90,step=8,bits=24, for files that do not name theirs"},
       {"--format", "NAME", &arguments->format, "As in gen. Only bin needs it, unless the file ends in .bin"},
       {"--count", "N", &read.count, "Fail unless each file has exactly N rows"},
       {"--result-column", "NAME", &read.result_column, "The column with the unit's result, or its number from 1"},
       {"--columns", "NAMES", &arguments->columns, "Name the columns, as in time,a,b,-,d; - is passed over"},
       reads({"--results", "FILE", &arguments->results, "Take the results from this file, in the rows' order"}),
       {"--prefix", "TEXT", &read.prefix, "In a log, read only what follows this text in a line"},
       {"--word-a-line", "", &read.word_a_line, "Each column of a row has its own line, as from $writememh"},
       {"--isa-only", "", &arguments->isa_only, "Accept results that differ only where the PTX ISA allows it"},
       {"--coverage", "", &arguments->options.coverage, "Grade the operands, and name the corner cases that they miss"},
       {"--hits", "", &arguments->hits, "As --coverage, with the hits of every class"},
       writes({"--covergroup", "FILE", &arguments->covergroup,
               "As --coverage, and write the classes as a SystemVerilog covergroup"}),
       {"--show", "N", &arguments->options.shown, "Show the first N mismatches in full (default: 10)"},
       writes({"--junit", "FILE", &arguments->junit, "Write JUnit XML, with a case for each form of each file"}),
       writes({"--json", "FILE", &arguments->json, "Write the report as JSON"})},
      [arguments] { return run_check(*arguments); }};
}

}  // namespace ptxact::cli
