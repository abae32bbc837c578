#include <memory>
#include <ptxact/properties/soak.hpp>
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
  std::optional<std::string> soak;
  RunArguments run;
  ReportArguments reports;
};

ExitStatus run_soak(VerifyArguments arguments) {
  RunArguments& shared = arguments.run;
  const std::pair<const char*, bool> other_options[] = {{"--cases", arguments.cases.has_value()},
                                                        {"--oracle-cases", arguments.oracle_cases.has_value()},
                                                        {"--isa-only", arguments.isa_only},
                                                        {"--replay", !arguments.replay.empty()},
                                                        {"--no-gpu", shared.no_gpu},
                                                        {"--journal", !shared.journal.empty()},
                                                        {"--shard-index", shared.shard_index.value_or(0) != 0},
                                                        {"--shard-count", shared.shard_count.value_or(1) != 1}};
  for (const auto& [name, is_given] : other_options) {
    if (is_given) throw InputError(fmt::format("{} does not go with --soak", name));
  }
  properties::SoakOptions options{properties::parse_duration(arguments.soak.value_or("")), arguments.patterns,
                                  arguments.seed};
  if (!arguments.plant.empty()) options.planted = properties::parse_planted_flip(arguments.plant);
  shared.shard_count = 1;  // Each task of a Slurm array soaks its own cards whole.
  shared.discover = [&](std::optional<std::uint64_t> index) {
    return gpu::discover_gpus_for_ptx(index, arguments.chip);
  };
  properties::RunOptions run = shared.start(arguments.reports, "There is nothing to soak.");
  if (run.gpus.empty() && run.gpu_error.empty()) run.gpu_error = "--soak needs a GPU";
  if (arguments.chip) run.replay_options += " --chip " + name_of(*arguments.chip);
  if (options.planted) run.replay_options += " --plant " + shell_word(arguments.plant);
  return arguments.reports.publish(properties::soak(options, run));
}

ExitStatus run_verify(const VerifyArguments& arguments) {
  arguments.reports.check_writable();
  if (arguments.soak) return run_soak(arguments);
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
      {"--soak", "DURATION", &values->soak, "Keep every multiprocessor at full load for this long, such as 10m"},
      {"--plant", "FAULT", &values->plant,
       "Give the emulator a fault, to see a failing run. With --soak: MULTIPROCESSOR[:PERIOD]"}};
  values->run.declare(arguments);
  values->reports.declare(arguments, false);
  return {"verify", "Test the emulator against the GPU, the exact oracle and recorded captures",
          "Every bit is compared, NaN payloads and the sign of zero too. A failure is shrunk and can be replayed.\n"
          "Examples: ptxact verify --require-gpu --junit ptxact.xml\n"
          "          ptxact verify --soak 10m --html soak.html\n"
          "          ptxact verify 'fma.*.f16x2' --plant 'rounds twice'",
          arguments, [values] { return run_verify(*values); }};
}

}  // namespace ptxact::cli
