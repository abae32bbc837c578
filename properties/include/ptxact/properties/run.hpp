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
};

/// Calls `body(i)` for each `i` below `count`, on the threads of the run that it is part of.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

/// Long units call this between steps. It throws if the run is to stop, which drops the unit.
void checkpoint(const RunOptions& options);

/// Runs `work(index into job.names, block)` for each unit of the shard that the journal lacks.
/// A `GpuError` ends the run with a partial report. `in_turn` suits units that are parallel inside.
Report run_job(Job job, const RunOptions& options, bool in_turn, const std::function<Result(std::size_t, int)>& work);

/// How a GPU is named in a check: with its index if there are several.
std::string gpu_label(const gpu::Gpus& gpus, const gpu::Gpu& gpu);

/// Adds a live check for each GPU to `result`, or a skipped one if there is none. `body` counts its cases, or
/// fails or skips it. If one GPU of several throws `GpuError`, its check is skipped and the others go on.
void check_on_each_gpu(Result& result, const std::string& property, const RunOptions& run,
                       const std::function<void(gpu::Gpu&, Check&)>& body);

/// The start of a live check of `form`: skipped, with the reason, if this GPU cannot run it.
Check live_check(std::string property, const Form& form, const gpu::Gpus& gpus, const gpu::Gpu& gpu);

}  // namespace ptxact::properties
