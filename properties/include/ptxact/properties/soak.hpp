// A burn-in test with an exact reference: every multiprocessor computes known results, at full load, for a set time.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <ptxact/properties/run.hpp>
#include <string>
#include <vector>

namespace ptxact::properties {

using Seconds = std::chrono::duration<double>;

/// One lane of a multiprocessor flips one bit, in one of every `period` results that the multiprocessor computes.
struct PlantedFlip {
  std::uint32_t multiprocessor = 0;
  std::uint64_t period = 1'000'000'000;
};

struct SoakOptions {
  Seconds duration{};
  /// Forms, globs and families. With none, each GPU runs forms that between them use each of its arithmetic units.
  std::vector<std::string> patterns;
  /// Chooses the operands, and the lane and the bit of a planted fault.
  std::uint64_t seed = 1;
  std::optional<PlantedFlip> planted;
};

/// From `90s`, `10m`, `1.5h`, `1h30m` or a number of seconds. Throws `InputError`.
Seconds parse_duration(const std::string& text);

/// From `MULTIPROCESSOR` or `MULTIPROCESSOR:PERIOD`. Throws `InputError`.
PlantedFlip parse_planted_flip(const std::string& text);

/// Loads all of the run's GPUs at once. Each runs each of its forms, however short the duration.
Report soak(const SoakOptions& options, const RunOptions& run);

}  // namespace ptxact::properties
