// RapidCheck's part: it draws single cases and the seeds of batches, and shrinks what fails.
#pragma once

#include <array>
#include <cstdint>
#include <ptxact/golden/operands.hpp>
#include <vector>

#include "disagreement.hpp"

namespace ptxact::properties {

/// Every directed case, and then `count` drawn ones.
std::vector<Operands> draw_cases(const golden::OperandGenerator& generator, std::uint64_t seed, std::uint64_t count);

/// The generator index at which a batch starts. Batch 0 starts with the directed cases.
std::uint64_t draw_batch_start(std::uint64_t seed, std::uint64_t batch);

/// Each clears bits or moves a lane down, so shrinking ends. The boldest come first.
std::vector<golden::Case> simpler_cases(const golden::RowForm& form, const golden::Case& row);

/// The probe's finding on a case from which no lane, product or bit can be cleared. If the probe passes the
/// case, as with a fault that comes and goes, the answer is `found` itself.
Disagreement shrink(const golden::RowForm& form, const Disagreement& found, const Probe& probe);

/// Three sizes from 1 to these limits.
std::array<unsigned, 3> draw_sizes(std::uint64_t seed, std::uint64_t draw, std::array<unsigned, 3> limits);

}  // namespace ptxact::properties
