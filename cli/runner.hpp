// What `verify`, `sweep` and `merge` share: GPUs, shards, stopping, progress and reports.
#pragma once

#include <cstdint>
#include <optional>
#include <ptxact/properties/run.hpp>
#include <string>
#include <vector>

#include "command.hpp"

namespace ptxact::cli {

struct ReportArguments {
  std::string junit;
  std::string json;
  std::string html;
  std::string failures;
  std::string digests;

  void declare(std::vector<Argument>& arguments, bool with_digests);
  /// Fails now, and not after an hour's run, if a file cannot be made.
  void check_writable() const;
  /// So that a run which dies does not leave an earlier one's verdict behind.
  void remove_stale() const;
  /// Writes the files, prints the summary, and gives the exit status. An `answer` takes standard output.
  [[nodiscard]] ExitStatus publish(const properties::Report& report,
                                   const std::optional<std::string>& answer = {}) const;
};

struct RequirementArguments {
  bool gpu = false;
  bool native = false;

  void declare(std::vector<Argument>& arguments);
  [[nodiscard]] bool needs_gpu() const;
};

struct RunArguments {
  RequirementArguments require;
  bool no_gpu = false;
  std::optional<std::uint64_t> device;
  std::optional<std::uint64_t> shard_index;
  std::optional<std::uint64_t> shard_count;
  std::optional<std::uint64_t> time_budget;
  std::optional<std::uint64_t> threads;
  std::string journal;
  bool resume_anywhere = false;
  /// Finds all GPUs, or the one with this index.
  std::function<gpu::Discovery(std::optional<std::uint64_t>)> discover = gpu::discover_gpus;

  void declare(std::vector<Argument>& arguments);
  [[nodiscard]] bool hides_gpus() const;
  /// Finds the GPUs and starts the clock. With none, says so and what is used `instead`. If that is null,
  /// the run wants no GPU.
  [[nodiscard]] properties::RunOptions start(const ReportArguments& reports, const char* instead) const;
};

/// One word of a shell command.
std::string shell_word(const std::string& text);

}  // namespace ptxact::cli
