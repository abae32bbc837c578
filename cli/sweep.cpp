#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <ptxact/properties/subject.hpp>
#include <ptxact/properties/sweep.hpp>

#include "planting.hpp"
#include "progress.hpp"
#include "runner.hpp"

namespace ptxact::cli {
namespace {

struct SweepArguments {
  std::vector<std::string> patterns;
  std::optional<std::uint64_t> block;
  bool all_inputs = false;
  std::optional<Chip> chip;
  std::string recorded;
  std::string plant;
  std::optional<std::uint64_t> plant_input;
  RunArguments run;
  ReportArguments reports;

  [[nodiscard]] std::vector<int> blocks() const {
    return block ? std::vector{static_cast<int>(std::min<std::uint64_t>(*block, INT32_MAX))} : std::vector<int>{};
  }
};

ExitStatus sweep_all_inputs(const SweepArguments& arguments) {
  if (!arguments.recorded.empty() || !arguments.plant.empty() || arguments.plant_input ||
      !arguments.reports.digests.empty()) {
    throw InputError("--all-inputs has no digests, so it takes no --recorded, --digests, --plant or --plant-input");
  }
  const std::vector<Form> forms = properties::select_subjects(arguments.patterns, arguments.chip).forms;
  if (forms.empty()) throw InputError("--all-inputs is for fma.rn.f16 and fma.rn.bf16");
  const properties::RunOptions run = arguments.run.start(arguments.reports, "");
  return arguments.reports.publish(properties::sweep_all_fma_inputs(forms, arguments.blocks(), run));
}

/// A pattern may take in forms that have no sweep or no recording, but not those alone.
std::vector<Form> forms_to_sweep(const SweepArguments& arguments, std::span<const properties::Capture> named) {
  const auto is_recorded = [&](const Form& form) {
    return std::ranges::any_of(named, [&](const properties::Capture& capture) {
      return capture.section.form.is(form) && !capture.digests.empty();
    });
  };
  for (const std::string& pattern : arguments.patterns) {
    const std::vector<Form> forms = properties::select_subjects({&pattern, 1}, arguments.chip).forms;
    if (std::ranges::none_of(forms, properties::has_sweep)) throw properties::no_sweep_error(pattern);
    if (!arguments.recorded.empty() && std::ranges::none_of(forms, is_recorded))
      throw InputError(fmt::format("{} has no digests of {}", arguments.recorded, pattern));
  }
  std::vector<Form> forms = properties::select_subjects(arguments.patterns, arguments.chip).forms;
  if (const std::size_t wide = std::erase_if(forms, std::not_fn(properties::has_sweep)); wide != 0)
    note(fmt::format("Leaving out {} of the forms, which are too wide to have a sweep.", wide));
  return forms;
}

ExitStatus sweep_digests(const SweepArguments& arguments) {
  if (arguments.plant_input > UINT32_MAX) throw InputError("--plant-input must be below 2^32");
  if (arguments.plant_input && !arguments.plant.empty()) throw InputError("give either --plant or --plant-input");
  std::vector<properties::Capture> captures;
  if (!arguments.recorded.empty()) captures = properties::read_captures(arguments.recorded);
  const std::vector<Form> forms = forms_to_sweep(arguments, captures);
  properties::SweepOptions options{.forms = forms, .blocks = arguments.blocks(), .chip = arguments.chip};
  properties::RunOptions run = arguments.run.start(arguments.reports, "Comparing with recorded digests.");
  if (arguments.chip) run.replay_options += " --chip " + name_of(*arguments.chip);
  if (!arguments.recorded.empty()) {
    options.captures = captures;
    options.binds_all_captures = true;
    run.replay_options += " --recorded " + shell_word(arguments.recorded);
  }
  if (!arguments.plant.empty()) plant_fault(arguments.plant, forms, {}, options, run);
  if (arguments.plant_input) {
    options.emulator = properties::emulator_wrong_at(*arguments.plant_input);
    options.planted = fmt::format("a wrong bit at input {:#010x}", *arguments.plant_input);
    run.replay_options += fmt::format(" --plant-input {:#010x}", *arguments.plant_input);
  }

  const properties::Report report = properties::sweep(options, run);
  if (!arguments.block) return arguments.reports.publish(report);
  std::string digests;
  for (const properties::Result& result : report.results) digests += fmt::format("{} {}\n", result.name, result.digest);
  return arguments.reports.publish(report, digests);
}

}  // namespace

Command sweep_command() {
  const auto values = std::make_shared<SweepArguments>();
  std::vector<Argument> arguments = {
      {"forms", "", &values->patterns, "Forms, globs or family names; '*' is all", true},
      {"--block", "K", &values->block, "Only this block, 0 to 15, and print its digest (--all-inputs: 0 to 255)"},
      {"--all-inputs", "", &values->all_inputs, "All 2^48 inputs of fma.rn.f16 or fma.rn.bf16, on the GPU"},
      {"--chip", "NAME", &values->chip, "Only what this chip has, and hold its recordings to every bit"},
      reads({"--recorded", "FILE", &values->recorded, "Compare with this capture's digests, not the built-in ones"}),
      {"--plant", "FAULT", &values->plant, "Give the emulator a fault, to see a failing run"},
      {"--plant-input", "I", &values->plant_input, "Make the emulator wrong on this one input"}};
  values->run.declare(arguments);
  values->reports.declare(arguments, true);
  return {"sweep", "Compare 2^32 results per form with the GPU's, or with its recorded digests",
          "That is exhaustive for one source, and for each lane of two 16-bit ones; otherwise it is a sample.\n"
          "Examples: ptxact sweep add.rn.f16x2\n"
          "          ptxact sweep fma.rn.f16 --all-inputs --journal fma.journal",
          arguments, [values] {
            values->reports.check_writable();
            return (values->all_inputs ? sweep_all_inputs : sweep_digests)(*values);
          }};
}

}  // namespace ptxact::cli
