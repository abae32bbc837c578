// Runs recorded launches on the executor.
#pragma once

#include <map>
#include <memory>
#include <ptxact/executor/observer.hpp>
#include <ptxact/golden/faults.hpp>
#include <ptxact/runtime/settings.hpp>

#include "snapshot.hpp"

namespace ptxact::recordings {

/// An observer that is told where the run has put each region.
struct Probe : executor::Observer {
  std::vector<std::uint64_t> addresses;
};

/// How one run is made.
struct Manner {
  /// The user's checks and traces are for a launch's first run alone.
  bool uses_tools = false;
  bool checks = false;
  /// With `runs_otherwise`, memory has other addresses too.
  Probe* probe = nullptr;
};

/// Gives the PTX a `.target` that the chip accepts, if it has none.
void lower_target(executor::PtxImage& image, Chip chip);

/// The PTX for the chip. Where the code has none, that of the recorded chip, with its `.target` lowered.
std::vector<executor::PtxImage> ptx_on(Chip chip, const Snapshot& snapshot);

/// The executor as one chip. Its runs throw `executor::Fault` and `CannotRun`.
class EmulatedDevice final : public Device {
 public:
  /// `planted` may be null.
  EmulatedDevice(runtime::Settings settings, const golden::Fault* planted);
  ~EmulatedDevice() override;

  Contents run(const Snapshot& snapshot) override { return run(snapshot, {}); }
  Contents run(const Snapshot& snapshot, const Manner& manner);
  [[nodiscard]] std::string name() const override { return "executor"; }

  [[nodiscard]] Chip chip() const { return settings_.chip; }
  /// What the checks have found in any run of the launch's kernel. They tell each place only once.
  std::vector<std::string> findings(const Snapshot& snapshot);
  /// Whether the last run went on with the likeliest rounding.
  [[nodiscard]] bool was_unproven() const { return was_unproven_; }
  [[nodiscard]] std::uint64_t planted_changes() const { return planted_changes_; }

  /// Asked while a kernel runs. True stops it with a fault of the kind `interrupted`.
  std::function<bool()> must_stop;

 private:
  struct Loaded;

  Loaded& load(const Snapshot& snapshot);
  executor::Launch launch_of(const Snapshot& snapshot, const Manner& manner, Loaded& loaded);

  runtime::Settings settings_;
  const golden::Fault* planted_;
  std::uint64_t planted_changes_ = 0;
  std::atomic<bool> was_unproven_ = false;
  std::map<CodeOf<Hash>, std::unique_ptr<Loaded>> loaded_;
};

}  // namespace ptxact::recordings
