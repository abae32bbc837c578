// Comparing two implementations over batches of cases.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ptxact/golden/operands.hpp>
#include <ptxact/isa.hpp>
#include <ptxact/properties/run.hpp>
#include <string>
#include <vector>

#include "disagreement.hpp"

namespace ptxact::properties {

struct Implementation {
  std::string label;
  std::function<void(const golden::Batch&, golden::Column&)> run;
  bool is_hardware = false;
};

/// Calls a scalar function on each case.
Implementation case_by_case(std::string label, std::function<std::uint64_t(const Operands&)> function);

struct Comparand {
  Form form;
  Implementation ours;
  Implementation theirs;
  /// The caveat under which to accept a result of theirs that differs from ours, or null.
  std::function<const Caveat*(const Operands&, std::uint64_t ours, std::uint64_t theirs)> excuses;
};

struct Tally {
  std::uint64_t cases = 0;
  std::uint64_t excused = 0;
  /// The first, in the order of the cases, whatever the number of threads.
  std::optional<Disagreement> mismatch;
  /// Behind the first excused case.
  const Caveat* caveat = nullptr;
  bool exhaustive = false;
};

Tally compare_batch(const Comparand& sides, const golden::Batch& batch);

/// Over `count` generated cases, or once over every input if there are no more than that.
/// Batches run in parallel, so one's generation overlaps another's transfer.
Tally compare_generated(const Comparand& sides, std::uint64_t seed, std::uint64_t count, const RunOptions& run);

/// The comparison on a single case, for shrinking. It refers to `sides`.
Probe probe_of(const Comparand& sides);

}  // namespace ptxact::properties
