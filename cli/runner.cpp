#include "runner.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <atomic>
#include <cctype>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <ptxact/error.hpp>
#include <ptxact/golden/printable.hpp>
#include <ptxact/properties/report_formats.hpp>

#include "progress.hpp"

namespace ptxact::cli {
namespace {

std::atomic<bool> interrupted = false;

/// The handler stays: `timeout` and batch systems often send the same signal twice.
void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { interrupted = true; });
}

std::optional<std::uint64_t> environment_number(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  const std::string_view text = value;
  std::uint64_t number = 0;
  const auto read = std::from_chars(text.begin(), text.end(), number);
  if (read.ec != std::errc{} || read.ptr != text.end())
    throw InputError(fmt::format("{} is '{}', not a whole number", name, text));
  return number;
}

/// Such a machine is meant to have a card, and one that has fallen off the bus must not turn its job green.
bool has_nvidia_driver() { return dlopen("libcuda.so.1", RTLD_LAZY) != nullptr; }

properties::Shard shard_of(std::optional<std::uint64_t> index, std::optional<std::uint64_t> count) {
  if (!count) count = environment_number("SLURM_ARRAY_TASK_COUNT");
  if (count == 1U && !index) return {};
  if (const auto task = environment_number("SLURM_ARRAY_TASK_ID"); task && !index) {
    // With the count given, the ids are the indices, so that a few tasks can be submitted again.
    index = task;
  }
  if (index.has_value() != count.has_value()) throw InputError("--shard-index and --shard-count go together");
  if (!index || !count) return {};
  if (*index >= *count) {
    throw InputError(fmt::format("shard {} is not among {} shards, which are numbered from 0", *index, *count));
  }
  return {*index, *count};
}

/// Slurm's task ids may start anywhere and go in steps. An array that is submitted again may hold only some of the
/// tasks, so a task that has a journal keeps the shard that it began.
properties::Shard slurm_shard(const std::string& journal) {
  const auto task = environment_number("SLURM_ARRAY_TASK_ID");
  if (!task) return {};
  if (const auto begun = properties::shard_of_journal(journal)) return *begun;
  const std::uint64_t first = environment_number("SLURM_ARRAY_TASK_MIN").value_or(0);
  const std::uint64_t step = std::max<std::uint64_t>(environment_number("SLURM_ARRAY_TASK_STEP").value_or(1), 1);
  const auto count = environment_number("SLURM_ARRAY_TASK_COUNT");
  if (count == 1U) return {};
  if (const auto last = environment_number("SLURM_ARRAY_TASK_MAX");
      last && count && ((*last - first) / step) + 1 != count) {
    throw InputError(
        "Slurm's array has gaps, so it does not say how the work is split. Give --shard-count N, and each task does "
        "the shard of its own number; --shard-count 1 does all the work");
  }
  const properties::Shard shard = shard_of((*task - first) / step, count);
  note(fmt::format("Slurm's array makes this shard {} of {}; --shard-count 1 does all the work.", shard.index,
                   shard.count));
  return shard;
}

}  // namespace

void RequirementArguments::declare(std::vector<Argument>& arguments) {
  arguments.insert(arguments.end(),
                   {{"--require-gpu", "", &gpu, "No GPU, or an unusable one, is status 3 (also PTXACT_REQUIRE_GPU=1)"},
                    {"--require-native", "", &native, "So is a composed or skipped form"}});
}

bool RequirementArguments::needs_gpu() const {
  return gpu || native || environment_number("PTXACT_REQUIRE_GPU").value_or(0) != 0;
}

void RunArguments::declare(std::vector<Argument>& arguments) {
  require.declare(arguments);
  arguments.insert(
      arguments.end(),
      {{"--no-gpu", "", &no_gpu, "Leave the GPUs alone (also PTXACT_NO_GPU=1)"},
       {"--device", "N", &device, "Use this GPU alone (default: all that CUDA_VISIBLE_DEVICES shows)"},
       {"--shard-index", "N", &shard_index, "Do this share of the work, from 0 (default: Slurm's array task)"},
       {"--shard-count", "N", &shard_count, "The number of shares (default: the size of Slurm's array)"},
       writes({"--journal", "FILE", &journal, "Keep finished work here, and skip what is there already"}),
       {"--resume-anywhere", "", &resume_anywhere,
        "Accept a journal of another host, or of another card of this model"},
       {"--time-budget", "SECONDS", &time_budget, "Stop after this long, with a partial report and status 4"},
       {"--threads", "N", &threads, "Use at most this many (default: one a core)"}});
}

bool RunArguments::hides_gpus() const { return no_gpu || environment_number("PTXACT_NO_GPU").value_or(0) != 0; }

properties::RunOptions RunArguments::start(const ReportArguments& reports, const char* instead) const {
  const bool needs_gpu = require.needs_gpu();
  if (no_gpu && (needs_gpu || device))
    throw InputError("--no-gpu contradicts --device, --require-gpu, --require-native and PTXACT_REQUIRE_GPU");
  if (threads == 0U) throw InputError("--threads must be at least 1");
  properties::RunOptions run{
      .require_native = require.native,
      .shard = shard_index || shard_count ? shard_of(shard_index, shard_count) : slurm_shard(journal),
      .journal = journal,
      .threads = threads.value_or(0),
      .on_progress = show_progress,
      .require_gpu = needs_gpu,
      .on_start = [&reports] { reports.remove_stale(); },
      .on_note = note,
      .resumes_anywhere = resume_anywhere};

  catch_interrupts();
  run.stop_reason = [started = std::chrono::steady_clock::now(), budget = time_budget]() -> std::optional<std::string> {
    if (interrupted) return "interrupted";
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started;
    if (budget && elapsed.count() >= static_cast<double>(*budget))
      return fmt::format("the time budget of {} s ran out", *budget);
    return std::nullopt;
  };

  if (instead == nullptr) return run;
  try {
    const bool is_hidden = hides_gpus();
    const gpu::Discovery found =
        is_hidden ? gpu::Discovery{{}, no_gpu ? "--no-gpu was given" : "PTXACT_NO_GPU is set"} : discover(device);
    if (found.gpus.empty() && (needs_gpu || device)) {
      run.gpu_error = "a GPU is required, but " + found.why_none;
    } else if (found.gpus.empty() && !is_hidden && has_nvidia_driver()) {
      run.gpu_error = "NVIDIA's driver is installed, but " + found.why_none + ". Give --no-gpu to check without one";
    } else if (found.gpus.empty()) {
      note(fmt::format("No GPU: {}. {}", found.why_none, instead));
    }
    for (const std::string& unusable : found.unusable) note("Going on without " + unusable);
    run.gpus = found.gpus;
    run.unusable_gpus = found.unusable;
  } catch (const gpu::GpuError& error) {
    run.gpu_error = error.what();
  }
  if (device) run.replay_options += fmt::format(" --device {}", *device);
  if (no_gpu) run.replay_options += " --no-gpu";
  return run;
}

std::string shell_word(const std::string& text) {
  const bool is_plain = golden::printable(text) == text && text.find('\n') == std::string::npos;
  std::string word = is_plain ? "'" : "$'";
  for (const unsigned char byte : text) {
    if (is_plain && byte == '\'') {
      word += "'\\''";
    } else if (!is_plain && (std::isprint(byte) == 0 || byte == '\'' || byte == '\\')) {
      word += fmt::format("\\x{:02x}", byte);
    } else {
      word += static_cast<char>(byte);
    }
  }
  return word + "'";
}

}  // namespace ptxact::cli
