#include <memory>
#include <ptxact/properties/subject.hpp>

#include "planting.hpp"
#include "runner.hpp"

namespace ptxact::cli {
namespace {

struct VerifyArguments {
  std::vector<std::string> patterns;
  std::uint64_t seed = 1;
  std::optional<std::uint64_t> cases;
  std::optional<std::uint64_t> oracle_cases;
  std::optional<Chip> chip;
  bool isa_only = false;
  std::string replay;
  std::string plant;
  RunArguments run;
  ReportArguments reports;
};

ExitStatus run_verify(const VerifyArguments& arguments) {
  arguments.reports.check_writable();
  properties::VerifyOptions options{.patterns = arguments.patterns,
                                    .seed = arguments.seed,
                                    .cases = arguments.cases,
                                    .oracle_cases = arguments.oracle_cases,
                                    .strictness = arguments.isa_only ? Strictness::isa_only : Strictness::every_bit,
                                    .chip = arguments.chip};
  properties::RunOptions run =
      arguments.run.start(arguments.reports, "Checking against the oracle and recorded captures.");
  if (!arguments.replay.empty()) {
    options.replay = golden::read_sections(arguments.replay);
    if (options.replay.empty()) throw InputError(arguments.replay + " has no cases to replay");
    run.replay_options += " --replay " + shell_word(arguments.replay);
  }
  if (!arguments.plant.empty()) {
    const properties::Selection selection = properties::select_subjects(arguments.patterns, arguments.chip);
    std::vector<TensorForm> tensor_forms;
    for (const properties::Subject& subject : selection.subjects) {
      if (const auto form = find_tensor_form(subject.name)) tensor_forms.push_back(*form);
    }
    plant_fault(arguments.plant, selection.forms, tensor_forms, options, run);
  }
  return arguments.reports.publish(properties::verify(options, run));
}

}  // namespace

Command verify_command() {
  const auto values = std::make_shared<VerifyArguments>();
  std::vector<Argument> arguments = {
      {"patterns", "", &values->patterns, "Forms, globs, families, or groups such as wrappers (default: all)"},
      {"--seed", "N", &values->seed, "Chooses the random cases (default: 1)"},
      {"--cases", "N", &values->cases, "Cases per form (default: 10,485,760 on a GPU, 32,768 without)"},
      {"--oracle-cases", "N", &values->oracle_cases,
       "Random cases per form for the oracle and the laws (default: 2,000)"},
      {"--isa-only", "", &values->isa_only, "Accept a GPU's other bits where the ISA leaves them open"},
      {"--chip", "NAME", &values->chip, "Only what this chip has, and hold its recordings to every bit"},
      reads({"--replay", "FILE", &values->replay, "Test the operands of this vector file, not generated ones"}),
      {"--plant", "FAULT", &values->plant, "Give the emulator a fault, to see a failing run"}};
  values->run.declare(arguments);
  values->reports.declare(arguments, false);
  return {"verify", "Test the emulator against the GPU, the exact oracle and recorded captures",
          "Every bit is compared, NaN payloads and the sign of zero too. A failure is shrunk and can be replayed.\n"
          "Examples: ptxact verify --require-gpu --junit ptxact.xml\n"
          "          ptxact verify 'fma.*.f16x2' --plant 'rounds twice'",
          arguments, [values] { return run_verify(*values); }};
}

}  // namespace ptxact::cli
