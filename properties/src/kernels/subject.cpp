// `verify kernels`: whole generated programs, on the executor and on a GPU.
#include "subject.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "comparison.hpp"
#include "pruning.hpp"
#include "recordings.hpp"

namespace ptxact::properties {
namespace {

using namespace kernels;

constexpr const char* family = "kernels";
constexpr std::uint64_t default_programs = 200;
/// One module holds this many, since the driver takes long to start on each.
constexpr std::size_t batch = 10;
constexpr std::size_t batches_at_once = 32;

std::string subject_name(Theme theme) {
  return fmt::format("kernels.{}", theme_names[static_cast<std::size_t>(theme)]);
}

/// A program costs as much as a million cases of a form, so `--cases` can raise their number only if they are named.
std::uint64_t program_count(const VerifyOptions& options) {
  const std::uint64_t wanted = options.cases.value_or(default_programs);
  return options.patterns.empty() ? std::min(wanted, default_programs) : wanted;
}

void fail(Theme theme, const Lines& lines, const Verification& verification, Check& check, Result& result) {
  const std::string replay = verification.replay_command(subject_name(theme));
  check.verdict = Verdict::failed;
  // A vector file has no section for a program, so it holds one as a comment.
  const std::string comment = fmt::format("# {}\n# replay: {}\n", fmt::join(lines, "\n# "), replay);
  result.failures.push_back({check.property, lines, replay, comment});
}

void compare(Trial trial, const Verification& verification, Check& check, Result& result) {
  const std::uint64_t count = program_count(verification.options);
  std::uint64_t unproven = 0;
  while (trial.next < count && check.verdict != Verdict::failed) {
    const std::vector<Drawn> programs =
        trial.draw(std::min<std::uint64_t>(batch * batches_at_once, count - trial.next));
    std::vector<Comparison> found((programs.size() + batch - 1) / batch);
    parallel_for(found.size(), [&](std::size_t index) {
      checkpoint(verification.run);
      const auto rest = std::span(programs).subspan(index * batch);
      found[index] = trial.compare(rest.first(std::min(batch, rest.size())));
    });
    for (const Comparison& comparison : found) unproven += comparison.unproven;
    const auto differing =
        std::ranges::find_if(found, [](const Comparison& made) { return made.difference != nullptr; });
    if (differing != found.end())
      fail(trial.theme, trial.report_on(*differing->difference), verification, check, result);
  }
  check.cases = trial.next - unproven;
  if (unproven != 0) check.note = fmt::format("{} more could not be proven, and were left out", unproven);
  if (check.cases == 0) check.verdict = Verdict::skipped;
}

void compare_recordings(Theme theme, const Verification& verification, Result& result) {
  Check check{.property = "executor = recording", .basis = Basis::recorded, .gpu = std::string(recording_gpu)};
  const Side side = fast_side(default_chip);
  for (const Recording& recording : recordings) {
    if (recording.theme != theme) continue;
    ++check.cases;
    const KernelText kernel{std::string(recording.body), recording.output_columns};
    if (digest_of(side.run({&kernel, 1})[0]) == recording.digest) continue;
    fail(theme, lines_of(kernel), verification, check, result);
    break;
  }
  result.checks.push_back(check);
}

Result verify_theme(Theme theme, const Verification& verification) {
  const std::uint64_t seed = verification.options.seed;
  const Chip chip = verification.options.chip.value_or(default_chip);
  Result result;
  const auto on_gpu = [&](gpu::Gpu& gpu, Check& check) {
    const Chip card{gpu.info().sm};
    if (gpu.info().ptx_is_forced || std::ranges::find(known_chips, card) == std::end(known_chips)) {
      check.verdict = Verdict::skipped;
      check.note = "needs a known chip that runs its own target";
      return;
    }
    compare({proving_side(card, gpu.info().driver), gpu_side(gpu), theme, card, seed}, verification, check, result);
  };
  // This tests the driver's compiler as much as the card, so a plain `verify` of a GPU does not depend on it.
  if (!verification.options.patterns.empty()) check_on_each_gpu(result, "executor = GPU", verification.run, on_gpu);
  if (chip == default_chip) compare_recordings(theme, verification, result);
  Check engines{"fast engine = plain engine"};
  compare({fast_side(chip), plain_side(chip), theme, chip, seed}, verification, engines, result);
  result.checks.push_back(engines);
  return result;
}

}  // namespace

std::vector<Subject> kernel_subjects() {
  std::vector<Subject> subjects;
  for (std::size_t index = 0; index < std::size(theme_names); ++index) {
    const auto theme = static_cast<Theme>(index);
    subjects.push_back({subject_name(theme), family, std::bind_front(verify_theme, theme),
                        [theme](const std::string& pattern) { return pattern == subject_name(theme); }});
  }
  return subjects;
}

}  // namespace ptxact::properties
