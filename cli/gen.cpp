#include <fmt/core.h>

#include <memory>
#include <ptxact/golden/tensor_generator.hpp>
#include <ptxact/golden/tile_vectors.hpp>
#include <ptxact/golden/vector_gen.hpp>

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
  bool quiet = false;
  bool hits = false;
  golden::GenOptions options;
};

ExitStatus run_gen(const GenArguments& arguments) {
  golden::GenOptions options = arguments.options;
  options.format = golden::parse_vector_format(arguments.format);
  options.chip = golden::parse_chip_choice(arguments.chip);
  options.operands = arguments.operands;
  options.operands_format = golden::parse_vector_format(arguments.operands_format);
  options.coverage = arguments.hits || !arguments.quiet;
  if (!arguments.tiles.empty()) {
    golden::generate_tiles(arguments.patterns, arguments.tiles, options, arguments.output);
    return ExitStatus::agree;
  }
  for (const golden::GeneratedFile& file : golden::generate(arguments.patterns, options, arguments.output)) {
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
      {{"forms", "", &arguments->patterns, "A form; or several, globs or families, for a folder", true},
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
       {"--tiles", "ORDER", &arguments->tiles, "Whole tiles of a tensor form, as matrices, fragments or elements"},
       {"--hits", "", &arguments->hits, "List the hits of every coverage class"},
       {"-q,--quiet", "", &arguments->quiet, "Leave out the coverage report"}},
      [arguments] { return run_gen(*arguments); }};
}

}  // namespace ptxact::cli
