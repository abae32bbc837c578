#include <fmt/format.h>

#include <memory>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/golden/tensor_working.hpp>
#include <utility>

#include "command.hpp"

namespace ptxact::cli {
namespace {

struct EvalOptions {
  std::string form;
  std::vector<std::string> operands;
  std::string chip;
  bool explain = false;
};

/// The parser takes all that follows the form for operands, so that `-inf` is one. No operand starts with `--`.
EvalOptions with_late_options(EvalOptions options) {
  const std::vector<std::string> words = std::exchange(options.operands, {});
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--explain") {
      options.explain = true;
    } else if (*word == "--chip") {
      if (++word == words.end()) throw InputError("--chip needs a name, such as sm_80");
      options.chip = *word;
    } else if (word->starts_with("--chip=")) {
      options.chip = word->substr(word->find('=') + 1);
    } else {
      options.operands.push_back(*word);
    }
  }
  return options;
}

ExitStatus run_eval(const EvalOptions& options) {
  const golden::RowForm form = golden::parse_row_form(options.form).on(golden::parse_chip_choice(options.chip));
  form.require_known_bits();
  if (options.explain && form.tensor() == nullptr)
    throw InputError(fmt::format("--explain is for tensor forms; {} is a single step", form.name()));
  const golden::ChipChoice chip = form.chip().value_or(default_chip);
  if (options.explain && (chip.terms || chip.sum))
    throw InputError("--explain shows NVIDIA's roundings only, so its chip takes neither terms= nor sum=");
  const golden::Case row = form.parse_case(options.operands);
  fmt::print("{}\n", golden::describe(form.result(), form.evaluate(row)));
  if (!options.explain) return ExitStatus::agree;
  const auto& operands = std::get<DotOperands>(row);
  fmt::print("\nOn {}:\n{}\nOn each chip:\n{}", chip.name(),
             golden::working_text(*form.tensor(), form.unit().unit, operands),
             golden::chips_text(*form.tensor(), operands));
  return ExitStatus::agree;
}

}  // namespace

Command eval_command() {
  const auto options = std::make_shared<EvalOptions>();
  return {"eval",
          "Compute one result: its bits, then its lanes",
          "Decimals are rounded once, to nearest even; inf and nan work too.\n"
          "Examples: ptxact eval fma.rn.f16x2 1.5,-2 0x40004000 0.25,inf\n"
          "          ptxact eval --explain mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 1,0.001 3,0.001 -3",
          {{"form", "", &options->form, "The instruction with its modifiers", true},
           {"operands", "", &options->operands, "The sources in PTX order: 0x bits, or lane values from lane 0 up"},
           {"--chip", "NAME", &options->chip,
            "The chip whose bits are meant (default: sm_90, or the lowest that has the form)"},
           {"--explain", "", &options->explain, "For a tensor form: show the working, and the result on each chip"}},
          [options] { return run_eval(with_late_options(*options)); },
          true};
}

}  // namespace ptxact::cli
