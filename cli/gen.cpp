#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <ptxact/error.hpp>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/golden/printable.hpp>
#include <ptxact/golden/tensor_generator.hpp>
#include <ptxact/golden/tile_vectors.hpp>
#include <ptxact/golden/vector_gen.hpp>
#include <ptxact/recordings/operands.hpp>

#include "command.hpp"

namespace ptxact::cli {
namespace {

struct GenArguments {
  std::vector<std::string> patterns;
  std::string output = "-";
  std::string format;
  std::string chip;
  std::string operands;
  std::string operands_format;
  std::string tiles;
  std::string recording;
  bool quiet = false;
  bool hits = false;
  golden::GenOptions options;
};

constexpr std::uint64_t default_recorded_rows = 10'000;

void print_note(const std::string& text) { fmt::print(stderr, "note: {}\n", golden::printable(text)); }

void list_recorded_forms(const GenArguments& arguments) {
  const auto counts = recordings::count_forms(recordings::Recording(arguments.recording), print_note);
  if (counts.empty()) throw InputError(fmt::format("no kernel of {} computed anything here", arguments.recording));
  std::vector<std::pair<std::string, std::uint64_t>> forms(counts.begin(), counts.end());
  std::ranges::stable_sort(forms, std::greater{}, &decltype(forms)::value_type::second);
  std::string text;
  for (const auto& [form, count] : forms) text += fmt::format("{:>14}  {}\n", count, form);
  golden::write_file(arguments.output, text);
}

/// Gives what to generate: of several forms, those that the kernels used.
std::vector<std::string> take_recorded_operands(const GenArguments& arguments, golden::GenOptions& options) {
  if (options.exhaustive || options.generator || !arguments.operands.empty() || !arguments.tiles.empty())
    throw InputError("--from goes with none of --exhaustive, --generator, --operands and --tiles");
  if (options.count == 0U) throw InputError("the count must be at least 1");
  const std::vector<golden::RowForm> forms = golden::select_row_forms(arguments.patterns, options.chip);
  std::vector<golden::Batch> batches = recordings::sample_operands(
      recordings::Recording(arguments.recording), forms, options.count.value_or(default_recorded_rows),
      options.seed.value_or(golden::default_vector_seed), print_note);
  std::vector<std::string> names;
  std::map<std::string, golden::Batch, std::less<>> used;
  for (std::size_t i = 0; i < forms.size(); ++i) {
    if (batches[i].size() != 0) used.emplace(names.emplace_back(forms[i].name()), std::move(batches[i]));
  }
  if (used.empty())
    throw InputError(
        fmt::format("no kernel of {0} used that; `ptxact gen --from {0}` lists what they used", arguments.recording));
  // A pattern makes a folder, even if one form is left of it.
  const bool is_one_form = arguments.patterns.size() == 1 && golden::find_row_form(arguments.patterns[0]);
  if (!is_one_form) names.push_back(names.front());
  options.recorded = [used = std::move(used)](const golden::RowForm& form) { return used.find(form.name())->second; };
  return names;
}

ExitStatus run_gen(const GenArguments& arguments) {
  if (!arguments.recording.empty()) recordings::Recording(arguments.recording).guard_against(arguments.output);
  if (arguments.patterns.empty() && !arguments.recording.empty()) {
    list_recorded_forms(arguments);
    return ExitStatus::agree;
  }
  if (arguments.patterns.empty()) throw InputError("name a form, as in: ptxact gen fma.rn.f16x2");
  golden::GenOptions options = arguments.options;
  options.format = golden::parse_vector_format(arguments.format);
  options.chip = golden::parse_chip_choice(arguments.chip);
  options.operands = arguments.operands;
  options.operands_format = golden::parse_vector_format(arguments.operands_format);
  options.coverage = arguments.hits || !arguments.quiet;
  const std::vector<std::string> patterns =
      arguments.recording.empty() ? arguments.patterns : take_recorded_operands(arguments, options);
  if (!arguments.tiles.empty()) {
    golden::generate_tiles(arguments.patterns, arguments.tiles, options, arguments.output);
    return ExitStatus::agree;
  }
  for (const golden::GeneratedFile& file : golden::generate(patterns, options, arguments.output)) {
    for (const std::string& note : file.notes) fmt::print(stderr, "note: {}\n", note);
    if (const auto& coverage = file.coverage; coverage)
      fmt::print(stderr, "{}", golden::coverage_text(*coverage, arguments.hits));
  }
  return ExitStatus::agree;
}

}  // namespace

Command gen_command() {
  const auto arguments = std::make_shared<GenArguments>();
  golden::GenOptions& options = arguments->options;
  return {
      "gen",
      "Write golden vectors: directed cases first, then seeded random ones",
      "The same seed and generator give the same bytes everywhere. Coverage goes to standard error.\n"
      "Examples: ptxact gen fma.rn.f16x2 -o fma.hex\n"
      "          ptxact gen 'dp*' --format csv -o vectors",
      {{"forms", "", &arguments->patterns, "A form; or several, globs or families, for a folder"},
       writes({"-o,--output", "PATH", &arguments->output, "The file or folder (default: standard output)"}),
       {"--format", "NAME", &arguments->format,
        fmt::format("{} (default: by the output's extension, or hex)", golden::vector_format_list())},
       {"--chip", "NAME", &arguments->chip, "The chip whose bits are meant, such as sm_80 or sm_90,step=8,bits=24"},
       {"--count", "N", &options.count, "Rows per form (default: what the form needs, up to about 10000)"},
       {"--seed", "N", &options.seed, fmt::format("For the random rows (default: {})", golden::default_vector_seed)},
       {"--generator", "N", &options.generator,
        fmt::format("The generator's version (default: the latest, {}, or {} for tensor forms)",
                    golden::latest_generator, golden::latest_tensor_generator)},
       {"--exhaustive", "", &options.exhaustive,
        fmt::format("Every input, for forms with up to {} bits of sources", golden::max_exhaustive_bits)},
       reads({"--operands", "FILE", &arguments->operands,
              "Fill in the results for your own operands; - is standard input"}),
       {"--operands-format", "NAME", &arguments->operands_format, "Only bin needs it, unless the file ends in .bin"},
       reads({"--from", "FOLDER", &arguments->recording,
              "Sample the operands that a recording's kernels gave the form; with no form, list what they used"}),
       {"--tiles", "ORDER", &arguments->tiles, "Whole tiles of a tensor form, as matrices, fragments or elements"},
       {"--hits", "", &arguments->hits, "List the hits of every coverage class"},
       {"-q,--quiet", "", &arguments->quiet, "Leave out the coverage report"}},
      [arguments] { return run_gen(*arguments); }};
}

}  // namespace ptxact::cli
