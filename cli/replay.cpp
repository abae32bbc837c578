#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <ptxact/error.hpp>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/recordings/replay.hpp>

#include "runner.hpp"

namespace ptxact::cli {
namespace {

struct ReplayArguments {
  std::string folder;
  std::vector<std::string> launches;
  std::string plant;
  bool on_gpu = false;
  recordings::ReplayOptions options;
  RunArguments run;
  ReportArguments reports;
};

std::uint64_t launch_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) throw InputError(fmt::format("'{}' is not a launch's number", text));
  return number;
}

std::string command_for(const ReplayArguments& arguments) {
  const runtime::Settings& settings = arguments.options.settings;
  std::string command = "ptxact replay " + shell_word(arguments.folder);
  if (arguments.on_gpu || arguments.run.require.needs_gpu()) command += " --on-gpu";
  if (const auto& chip = arguments.options.chip) command += " --chip " + name_of(*chip);
  if (!settings.assembler.empty()) command += " --ptxas " + settings.assembler;
  if (settings.allow_unproven) command += " --allow-unproven";
  if (settings.check) command += " --check";
  if (settings.stop_at_nan) command += " --stop-at-nan";
  if (!arguments.plant.empty()) command += " --plant " + shell_word(arguments.plant);
  return command;
}

/// A GPU that is only wanted for narrowing may be missing or broken.
gpu::Gpus gpus_at_hand(const ReplayArguments& arguments) try {
  return arguments.run.hides_gpus() ? gpu::Gpus() : gpu::discover_gpus_for_ptx(arguments.run.device).gpus;
} catch (const gpu::GpuError&) {
  return {};
}

bool has_only_damage(const properties::Report& report) {
  return std::ranges::all_of(report.results, [](const properties::Result& result) {
    return std::ranges::count(result.failures, recordings::soundness, &properties::Failure::property) ==
           std::ssize(result.failures);
  });
}

ExitStatus run_replay(ReplayArguments& arguments) {
  recordings::ReplayOptions& options = arguments.options;
  runtime::Settings& settings = options.settings;
  settings.threads = static_cast<int>(std::min<std::uint64_t>(arguments.run.threads.value_or(0), INT32_MAX));
  settings.validate();
  std::ranges::transform(arguments.launches, std::back_inserter(options.launches), launch_number);
  if (!arguments.plant.empty()) options.planted = &golden::fault_named(arguments.plant);
  const bool needs_live_gpu = arguments.run.require.needs_gpu();
  arguments.run.require.gpu |= arguments.on_gpu;
  options.on_gpu = arguments.run.require.needs_gpu();
  if (options.on_gpu && arguments.run.no_gpu) throw InputError("--no-gpu contradicts --on-gpu and --require-gpu");
  options.on_executor = !arguments.on_gpu || options.chip || options.planted != nullptr || settings.check ||
                        settings.stop_at_nan || settings.print_rewrites || !settings.traced_thread.empty();
  options.gpus_at_hand = [&arguments] { return gpus_at_hand(arguments); };
  arguments.reports.check_writable();
  const recordings::Recording recording(arguments.folder);
  const ReportArguments& reports = arguments.reports;
  for (const std::string& output :
       {reports.junit, reports.json, reports.html, arguments.run.journal, settings.traced_thread})
    recording.guard_against(output);
  if (settings.traced_thread.ends_with(".jsonl")) golden::write_file(settings.traced_thread, "");

  arguments.run.discover = [](std::optional<std::uint64_t> index) { return gpu::discover_gpus_for_ptx(index); };
  properties::RunOptions run = arguments.run.start(arguments.reports, options.on_gpu ? "" : nullptr);
  // The device of `emulate` serves --on-gpu, and the report says so. It never serves --require-gpu.
  if (!run.gpus.empty() && run.gpus.front()->info().is_emulated()) run.require_gpu = needs_live_gpu;
  options.command = command_for(arguments) + run.replay_options;
  const properties::Report report = recordings::replay(recording, options, run);
  const ExitStatus status = arguments.reports.publish(report);
  return status == ExitStatus::mismatch && has_only_damage(report) ? ExitStatus::bad_input : status;
}

}  // namespace

Command replay_command() {
  const auto values = std::make_shared<ReplayArguments>();
  runtime::Settings& settings = values->options.settings;
  std::vector<Argument> arguments = {
      reads({"folder", "", &values->folder, "What ptxact record made", true}),
      {"--on-gpu", "", &values->on_gpu, "Run the launches on each GPU, and not on the CPU"},
      {"--kernel", "GLOB", &values->options.kernels, "Only kernels of such a name; give it once for each"},
      {"--launch", "N", &values->launches, "Only the launch of this number; likewise"},
      {"--chip", "NAME", &values->options.chip, "Compute as this chip, to see where it parts from the recorded one"},
      {"--check", "", &settings.check, "Look for the bugs that a GPU hides"},
      {"--stop-at-nan", "", &settings.stop_at_nan, "Stop a kernel where finite operands give a NaN or an infinity"},
      {"--trace", "BLOCK:THREAD", &settings.traced_thread,
       "Print one thread's instructions and results; or write every thread's to FILE.jsonl"},
      {"--ptxas", "RELEASE", &settings.assembler, "Round as this release of ptxas does; or 'none'"},
      {"--allow-unproven", "", &settings.allow_unproven, "Go on where it cannot be proven how ptxas rounds"},
      {"--print-rewrites", "", &settings.print_rewrites, "Say what is fused or folded"},
      {"--plant", "FAULT", &values->plant, "Give the executor a fault, to see a failing run"}};
  values->run.declare(arguments);
  values->reports.declare(arguments, false);
  // These two are about single forms.
  std::erase_if(arguments, [](const Argument& argument) {
    return argument.names == "--require-native" || argument.names == "--failures";
  });
  return {"replay", "Run a recording's launches again, on the CPU or on a GPU, and compare every byte",
          "A difference names the thread and the line that stored the first wrong byte.\n"
          "Examples: ptxact replay step\n"
          "          ptxact replay --on-gpu --junit ptxact.xml step",
          arguments, [values] { return run_replay(*values); }};
}

}  // namespace ptxact::cli
