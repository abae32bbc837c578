// Comparing two implementations over batches of cases.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ptxact/golden/operands.hpp>
#include <ptxact/golden/vector_sections.hpp>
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

/// Both call a function on each case.
Implementation case_by_case(std::string label, std::function<std::uint64_t(const Operands&)> function);
Implementation case_by_case(std::string label, const TensorForm& form,
                            std::function<std::uint64_t(const DotOperands&)> function);

struct Comparand {
  golden::RowForm form;
  Implementation ours;
  Implementation theirs;
  /// Under `isa_only`, a result of theirs that the ISA allows is accepted, provided that ours is the model's.
  Strictness strictness = Strictness::every_bit;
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

/// For a scalar form: over `count` generated cases, or once over every input if there are no more than that.
/// Batches run in parallel, so one's generation overlaps another's transfer.
Tally compare_generated(const Comparand& sides, std::uint64_t seed, std::uint64_t count, const RunOptions& run);

/// Adds the tally to the check, and its mismatch, shrunk, to the result.
void add_tally(Result& result, Check& check, const Comparand& sides, const Tally& tally, const std::string& replay);

/// Compares with a GPU's recorded rows, which cannot be shrunk.
void compare_capture(Result& result, Check& check, const golden::Section& rows, Implementation ours,
                     Strictness strictness, const std::string& replay);

}  // namespace ptxact::properties
