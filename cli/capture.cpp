#include <fmt/format.h>

#include <memory>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/properties/subject.hpp>

#include "command.hpp"
#include "progress.hpp"

namespace ptxact::cli {
namespace {

struct CaptureArguments {
  std::vector<std::string> patterns;
  std::string output = "-";
  properties::CaptureOptions options;
  bool no_digests = false;
  bool approximation_tables = false;
  std::optional<std::uint64_t> device;
};

void write_bundle(gpu::Gpu& gpu, const properties::Selection& selection, const CaptureArguments& arguments) {
  properties::CaptureOptions options = arguments.options;
  options.digests = !arguments.no_digests;
  golden::AtomicFile file(arguments.output);
  const std::size_t total = selection.forms.size() + selection.subjects.size();
  std::size_t done = 0;
  std::size_t recorded = 0;
  std::string remedy;
  const auto add = [&](const std::string& sections) {
    file.write(sections);
    if (!sections.empty()) ++recorded;
    show_progress(++done, total);
  };
  for (const Form& form : selection.forms) {
    const Support support = gpu.support(form);
    if (remedy.empty()) remedy = properties::remedy_for(form, support, gpu.info());
    add(support == Support::none ? "" : properties::record_capture(gpu, form, options));
  }
  for (const properties::Subject& subject : selection.subjects) add(subject.record(gpu, options));
  const std::string label = gpu.info().label();
  if (recorded != 0) {
    file.commit();
    note(fmt::format("Recorded {} forms on {}; skipped {} that it cannot run.", recorded, label, total - recorded));
  }
  if (!remedy.empty()) throw gpu::GpuError(label + ": " + remedy);
  if (recorded == 0) throw gpu::GpuError(label + " can run none of these forms; `ptxact list` shows what they need");
}

ExitStatus run_capture(const CaptureArguments& arguments) {
  constexpr std::uint64_t most_rows = 10'000'000;
  if (arguments.options.rows == 0 || arguments.options.rows > most_rows)
    throw InputError(fmt::format("--count must be from 1 to {}", most_rows));
  properties::Selection selection = properties::select_subjects(arguments.patterns, std::nullopt);
  std::erase_if(selection.subjects, [](const properties::Subject& subject) { return !subject.record; });
  if (selection.forms.empty() && selection.subjects.empty())
    throw InputError("these are checked on a live GPU alone, and have nothing to record");
  const gpu::Discovery found = gpu::discover_gpus(arguments.device);
  if (found.gpus.empty()) throw gpu::GpuError("capture needs a GPU, but " + found.why_none);
  if (found.gpus.front()->info().is_emulated()) throw gpu::GpuError("capture needs a GPU, and this one is emulated");
  for (const std::string& unusable : found.unusable) note("Going on without " + unusable);
  if (arguments.approximation_tables) {
    golden::write_file(arguments.output, properties::record_approximation_tables(*found.gpus.front()));
  } else {
    write_bundle(*found.gpus.front(), selection, arguments);
  }
  return ExitStatus::agree;
}

}  // namespace

Command capture_command() {
  const auto values = std::make_shared<CaptureArguments>();
  return {
      "capture",
      "Record what the GPU gives: vectors and sweep digests, with their provenance",
      "Any machine can then run `ptxact check FILE` and `ptxact sweep FORM --recorded FILE`.\n"
      "Example: ptxact capture -o my-gpu.hex",
      {{"patterns", "", &values->patterns, "Forms, globs or family names (default: all that the GPU can run)"},
       writes({"-o,--output", "FILE", &values->output, "Where to write (default: standard output)"}),
       {"--count", "N", &values->options.rows, "Rows per form (default: 256)"},
       {"--seed", "N", &values->options.seed, "Chooses the random rows (default: 1)"},
       {"--no-digests", "", &values->no_digests, "Record rows only, which is much quicker"},
       {"--approximation-tables", "", &values->approximation_tables, "Fit the model's special-function tables instead"},
       {"--device", "N", &values->device, "The GPU to use (default: the first that is usable)"}},
      [values] { return run_capture(*values); }};
}

}  // namespace ptxact::cli
