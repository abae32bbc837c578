#include "batches.hpp"

#include <algorithm>

#include "cases.hpp"
#include "drawing.hpp"

namespace ptxact::properties {
namespace {

constexpr std::uint64_t batch_cases = 1 << 17;
/// The batches that run before the tallies are looked at.
constexpr std::uint64_t wave_batches = 256;

}  // namespace

Implementation case_by_case(std::string label, std::function<std::uint64_t(const Operands&)> function) {
  return {std::move(label), [function = std::move(function)](const golden::Batch& batch, golden::Column& results) {
            results.resize(batch.size());
            for (std::size_t i = 0; i < batch.size(); ++i) results.set(i, function(batch[i]));
          }};
}

Tally compare_batch(const Comparand& sides, const golden::Batch& batch) {
  golden::Column ours(sides.form.result);
  golden::Column theirs(sides.form.result);
  sides.ours.run(batch, ours);
  sides.theirs.run(batch, theirs);
  Tally tally{batch.size()};
  if (ours == theirs) return tally;
  for (std::size_t i = 0; i < batch.size() && !tally.mismatch; ++i) {
    if (ours[i] == theirs[i]) continue;
    if (const Caveat* const caveat = sides.excuses ? sides.excuses(batch[i], ours[i], theirs[i]) : nullptr) {
      if (tally.excused++ == 0) tally.caveat = caveat;
    } else {
      tally.mismatch = {
          batch[i], {sides.ours.label, ours[i]}, {sides.theirs.label, theirs[i]}, sides.theirs.is_hardware};
      tally.cases = i + 1;
    }
  }
  return tally;
}

Tally compare_generated(const Comparand& sides, std::uint64_t seed, std::uint64_t count, const RunOptions& run) {
  const std::optional<std::uint64_t> inputs = input_count(sides.form);
  std::optional<golden::OperandGenerator> generator;
  if (inputs && *inputs <= count) {
    count = *inputs;
  } else {
    generator.emplace(sides.form, seed);
  }
  const std::uint64_t batches = ((count - 1) / batch_cases) + 1;
  Tally total;
  // The first wave is the one batch with the directed cases, where most faults show.
  for (std::uint64_t first = 0; first < batches;) {
    std::vector<Tally> wave(first == 0 ? 1 : std::min(wave_batches, batches - first));
    parallel_for(wave.size(), [&](std::size_t i) {
      checkpoint(run);
      const std::uint64_t start = (first + i) * batch_cases;
      golden::Batch batch(sides.form, std::min(batch_cases, count - start));
      if (generator) generator->fill(draw_batch_start(seed, first + i), batch);
      for (std::size_t k = 0; !generator && k < batch.size(); ++k) batch.set(k, input_at(sides.form, start + k));
      wave[i] = compare_batch(sides, batch);
    });
    for (const Tally& tally : wave) {
      total = {total.cases + tally.cases, total.excused + tally.excused, tally.mismatch,
               total.caveat != nullptr ? total.caveat : tally.caveat};
      if (total.mismatch) return total;
    }
    first += wave.size();
  }
  total.exhaustive = !generator;
  return total;
}

Probe probe_of(const Comparand& sides) {
  return [&sides](const Operands& operands) { return compare_batch(sides, batch_of(sides.form, {operands})).mismatch; };
}

}  // namespace ptxact::properties
