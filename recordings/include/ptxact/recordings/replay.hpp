// Runs a recording's launches again, and compares every byte.
#pragma once

#include <ptxact/golden/faults.hpp>
#include <ptxact/properties/run.hpp>
#include <ptxact/recordings/format.hpp>
#include <ptxact/runtime/settings.hpp>

namespace ptxact::recordings {

struct ReplayOptions {
  /// As for `is_selected`.
  std::vector<std::string> kernels;
  /// Empty for all.
  std::vector<std::uint64_t> launches;
  /// If not the recorded one.
  std::optional<Chip> chip;
  /// The executor's, but for the chip.
  runtime::Settings settings;
  const golden::Fault* planted = nullptr;
  bool on_executor = true;
  /// On each of the run's GPUs.
  bool on_gpu = false;
  /// Asked once, at the first difference on the executor, for a GPU with which to narrow it.
  std::function<gpu::Gpus()> gpus_at_hand = [] { return gpu::Gpus(); };
  /// What repeats the replay, but for the choice of launches.
  std::string command;
};

/// The property of a check that failed because the recording is damaged.
inline constexpr std::string_view soundness = "the recording is whole";

/// Throws `InputError`.
properties::Report replay(const Recording& recording, const ReplayOptions& options, const properties::RunOptions& run);

}  // namespace ptxact::recordings
