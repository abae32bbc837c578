// How `verify` and `sweep` work through their units: in parallel, in shards, resumably.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <ptxact/gpu/gpu.hpp>
#include <ptxact/properties/report.hpp>
#include <string>

namespace ptxact::properties {

struct RunOptions {
  gpu::Gpus gpus;
  /// A composed or skipped form is then an unmet requirement.
  bool require_native = false;
  Shard shard;
  /// Empty for none.
  std::filesystem::path journal;
  /// 0 for every core.
  std::size_t threads = 0;
  /// Asked often, from any thread. A reason ends the run with the units that are finished.
  std::function<std::optional<std::string>()> stop_reason = [] { return std::nullopt; };
  /// Called after each unit, by one thread at a time.
  std::function<void(std::size_t done, std::size_t total)> on_progress = [](std::size_t, std::size_t) {};
  /// The options that a replay command needs besides the forms, such as ` --device 1`.
  std::string replay_options;
  /// A GPU that is unusable, or that runs none of the work, is then an unmet requirement.
  bool require_gpu = false;
  /// Visible GPUs that are not among `gpus`, each with the reason.
  std::vector<std::string> unusable_gpus;
  /// If not empty, why the run cannot have the GPU that it needs. Nothing runs, and the report says this.
  std::string gpu_error;
  /// Called once the job and the journal have been accepted, before any work.
  std::function<void()> on_start = [] {};
  /// Hears what the user should know now, and not only from the report.
  std::function<void(const std::string&)> on_note = [](const std::string&) {};
  /// The journal's results may be those of another host, or of another card of the same model.
  bool resumes_anywhere = false;
};

/// Calls `body(i)` for each `i` below `count`, on the threads of the run that it is part of.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

/// Long units call this between steps. It throws if the run is to stop, which drops the unit.
void checkpoint(const RunOptions& options);

/// A report with no results yet, which names this machine. It has failed already if there is a `gpu_error`.
Report begin_report(Job job, const RunOptions& options);

/// Runs `work(index into job.names, block)` for each unit of the shard that the journal lacks.
/// A `GpuError` ends the run with a partial report. `in_turn` suits units that are parallel inside.
Report run_job(Job job, const RunOptions& options, bool in_turn, const std::function<Result(std::size_t, int)>& work);

/// The shard that a journal was begun for; nothing if there is no such journal.
std::optional<Shard> shard_of_journal(const std::filesystem::path& path);

/// How a GPU is named in a check: with its index if there are several.
std::string gpu_label(const gpu::Gpus& gpus, const gpu::Gpu& gpu);

/// A live check, in which `body` counts the cases, or fails or skips. If one GPU of several throws `GpuError`,
/// its check is skipped so that the others can go on.
Check check_on_gpu(gpu::Gpu& gpu, const std::string& property, const RunOptions& run,
                   const std::function<void(gpu::Gpu&, Check&)>& body);

/// Adds that check for each GPU to `result`, or a skipped one if there is none.
void check_on_each_gpu(Result& result, const std::string& property, const RunOptions& run,
                       const std::function<void(gpu::Gpu&, Check&)>& body);

/// What to do if the card has the form and `support` is none; otherwise empty.
std::string remedy_for(const Form& form, Support support, const gpu::GpuInfo& gpu);

/// Whether the emulator knows the bits that this chip gives for a form that it has. If not, skips the check with the
/// reason.
bool can_judge(Check& check, const Form& form, Chip chip);

/// Whether a live check of `form` can go ahead, given how the GPU's code runs it. If not, skips it with the reason.
bool admit(Check& check, const Form& form, Support support, const gpu::GpuInfo& gpu);

}  // namespace ptxact::properties
