#include "batches.hpp"

#include <algorithm>

#include "cases.hpp"
#include "drawing.hpp"

namespace ptxact::properties {
namespace {

constexpr std::uint64_t batch_cases = 1 << 17;
/// The batches that run before the tallies are looked at.
constexpr std::uint64_t wave_batches = 256;

void count(Check& check, const Tally& tally) {
  check.cases += tally.cases;
  check.excused += tally.excused;
  check.exhaustive = tally.exhaustive;
  if (tally.caveat != nullptr) check.note = tally.caveat->explanation;
}

}  // namespace

Implementation case_by_case(std::string label, std::function<std::uint64_t(const Operands&)> function) {
  return {std::move(label), [function = std::move(function)](const golden::Batch& batch, golden::Column& results) {
            results.resize(batch.size());
            for (std::size_t i = 0; i < batch.size(); ++i) results.set(i, function(batch[i]));
          }};
}

Implementation case_by_case(std::string label, const TensorForm& form,
                            std::function<std::uint64_t(const DotOperands&)> function) {
  return {std::move(label), [rows = golden::RowForm(form), function = std::move(function)](const golden::Batch& batch,
                                                                                           golden::Column& results) {
            results.resize(batch.size());
            for (std::size_t i = 0; i < batch.size(); ++i)
              results.set(i, function(std::get<DotOperands>(rows.case_at(batch, i))));
          }};
}

Tally compare_batch(const Comparand& sides, const golden::Batch& batch) {
  golden::Column ours(sides.form.result());
  golden::Column theirs(sides.form.result());
  sides.ours.run(batch, ours);
  sides.theirs.run(batch, theirs);
  Tally tally{batch.size()};
  if (ours == theirs) return tally;
  for (std::size_t i = 0; i < batch.size() && !tally.mismatch; ++i) {
    if (ours[i] == theirs[i]) continue;
    const golden::Case row = sides.form.case_at(batch, i);
    const bool may_excuse = sides.strictness == Strictness::isa_only && ours[i] == sides.form.evaluate(row);
    if (const Caveat* const caveat = may_excuse ? sides.form.excuse(row, theirs[i]) : nullptr) {
      if (tally.excused++ == 0) tally.caveat = caveat;
    } else {
      tally.mismatch = {row, {sides.ours.label, ours[i]}, {sides.theirs.label, theirs[i]}, sides.theirs.is_hardware};
      tally.cases = i + 1;
    }
  }
  return tally;
}

Tally compare_generated(const Comparand& sides, std::uint64_t seed, std::uint64_t count, const RunOptions& run) {
  const Form& form = *sides.form.scalar();
  const std::optional<std::uint64_t> inputs = input_count(form);
  std::optional<golden::OperandGenerator> generator;
  if (inputs && *inputs <= count) {
    count = *inputs;
  } else {
    generator.emplace(form, seed);
  }
  const std::uint64_t batches = ((count - 1) / batch_cases) + 1;
  Tally total;
  // The first wave is the one batch with the directed cases, where most faults show.
  for (std::uint64_t first = 0; first < batches;) {
    std::vector<Tally> wave(first == 0 ? 1 : std::min(wave_batches, batches - first));
    parallel_for(wave.size(), [&](std::size_t i) {
      checkpoint(run);
      const std::uint64_t start = (first + i) * batch_cases;
      golden::Batch batch(form, std::min(batch_cases, count - start));
      if (generator) generator->fill(draw_batch_start(seed, first + i), batch);
      for (std::size_t k = 0; !generator && k < batch.size(); ++k) batch.set(k, input_at(form, start + k));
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

void add_tally(Result& result, Check& check, const Comparand& sides, const Tally& tally, const std::string& replay) {
  count(check, tally);
  if (!tally.mismatch) return;
  const auto probe = [&](const golden::Case& row) {
    return compare_batch(sides, sides.form.batch_of({&row, 1})).mismatch;
  };
  record_failure(result, check, sides.form, shrink(sides.form, *tally.mismatch, probe), replay);
}

void compare_capture(Result& result, Check& check, const golden::Section& rows, Implementation ours,
                     Strictness strictness, const std::string& replay) {
  const auto recorded = [&](const golden::Batch& /*its own*/, golden::Column& results) { results = rows.results; };
  const Tally tally =
      compare_batch({rows.form, std::move(ours), {"recorded", recorded, true}, strictness}, rows.operands);
  count(check, tally);
  if (tally.mismatch) record_failure(result, check, rows.form, *tally.mismatch, replay);
}

}  // namespace ptxact::properties
