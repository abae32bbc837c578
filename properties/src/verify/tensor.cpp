// The properties of a tensor form: against the GPU, recordings, the oracle, and between model and kernels.
#include "tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ptxact/golden/tensor_faults.hpp>
#include <ptxact/properties/tensor_oracle.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <ptxact/tensor/spelling.hpp>
#include <set>

#include "batches.hpp"
#include "captures/card_hashes.hpp"
#include "drawing.hpp"
#include "subjects.hpp"

namespace ptxact::properties {
namespace {

using golden::ElementMatrix;
using golden::TensorTile;
using Evaluate = std::function<std::uint64_t(const DotOperands&)>;

// A result here is up to 64 products, so the defaults are lower than a scalar form's.
constexpr std::uint64_t gpu_results = 1 << 20;
constexpr std::uint64_t kernel_results = 1 << 10;
constexpr std::uint64_t oracle_results = 104;
constexpr std::uint64_t batch_results = 1 << 16;

class TensorVerifier {
 public:
  TensorVerifier(const TensorForm& form, const Verification& verification)
      : form_(form),
        options_(verification.options),
        run_(verification.run),
        replay_(verification.replay_command(form.name)),
        fault_(golden::find_tensor_fault(options_.planted)) {
    for (const golden::Section& section : options_.replay) {
      for (std::size_t i = 0; section.form.is(form) && i < section.operands.size(); ++i)
        replayed_.push_back(section.form.case_at(section.operands, i));
    }
  }

  Result verify() {
    check_on_each_gpu(result_, "emulator = device", run_,
                      [this](gpu::Gpu& gpu, Check& check) { against_gpu(gpu, check); });
    for (const Capture& capture : options_.captures) {
      if (capture.section.form.is(form_) && options_.chip.value_or(capture.chip) == capture.chip &&
          find_tensor_unit(form_, capture.chip))
        against_capture(capture);
    }
    const auto as_read = [this](const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
      return (is_faulty(unit) ? fault_->evaluate : dot)(form, unit, operands);
    };
    check_card_hashes(form_, as_read, options_.chip, replay_, result_);
    std::vector<Chip> unchecked;
    for (ChipGroup& group : chip_groups_of(form_)) {
      std::erase_if(group.chips, [this](Chip chip) { return options_.chip.value_or(chip) != chip; });
      if (group.chips.empty()) continue;
      against_oracle(group);
      against_kernels(group);
      std::ranges::copy_if(group.chips, std::back_inserter(unchecked), [this](Chip chip) {
        return !on_hardware_.contains(chip) && tensor_unit(form_, chip).source != TensorSource::measured;
      });
    }
    if (!unchecked.empty()) {
      std::ranges::sort(unchecked);
      result_.checks.push_back({.property = "emulator = other chips",
                                .basis = Basis::published,
                                .verdict = Verdict::skipped,
                                .note = names_of(unchecked)});
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_faulty(const TensorUnit& unit) const {
    return fault_ != nullptr && fault_->applies(form_, unit);
  }

  [[nodiscard]] Evaluate model(const TensorUnit& unit) const {
    return std::bind_front(is_faulty(unit) ? fault_->evaluate : dot, form_, unit);
  }

  [[nodiscard]] ElementMatrix by_model(const TensorUnit& unit, const TensorTile& tile) const {
    const Evaluate evaluate = model(unit);
    ElementMatrix d(form_.accumulator, tile.m, tile.n);
    for (std::size_t i = 0; i < tile.m * tile.n; ++i)
      d.set(i / tile.n, i % tile.n, evaluate(dot_operands(form_, tile.matrices(), i / tile.n, i % tile.n)));
    return d;
  }

  [[nodiscard]] ElementMatrix by_kernels(const TensorUnit& unit, const TensorTile& tile) const {
    if (is_faulty(unit)) return by_model(unit, tile);
    ElementMatrix d(form_.accumulator, tile.m, tile.n);
    multiply_tile(form_, unit, tile.matrices(&d));
    return d;
  }

  [[nodiscard]] Evaluate kernels(const TensorUnit& unit) const {
    return [this, unit](const DotOperands& operands) {
      TensorTile tile(form_, 1, 1);
      tile.set_row(form_, 0, operands);
      tile.set_column(form_, 0, operands);
      tile.c.set(0, 0, operands.c);
      return by_kernels(unit, tile).get(0, 0);
    };
  }

  [[nodiscard]] Comparand sides_on(Chip chip, const char* our_label, Evaluate ours, const char* their_label,
                                   Evaluate theirs) const {
    return {golden::RowForm(form_).on(chip), case_by_case(our_label, form_, std::move(ours)),
            case_by_case(their_label, form_, std::move(theirs))};
  }

  void compare_cases(Check& check, const Comparand& sides, std::span<const golden::Case> cases) {
    add_tally(result_, check, sides, compare_batch(sides, sides.form.batch_of(cases)), replay_);
  }

  /// Compares two results of a tile. `alone(row, column)` gives the same comparison of one element, with all else zero.
  void compare_tile(Check& check, const TensorTile& tile, const ElementMatrix& ours, const ElementMatrix& theirs,
                    const std::function<Comparand(std::size_t, std::size_t)>& alone) {
    check.cases += tile.m * tile.n;
    if (ours == theirs) return;
    for (std::size_t i = 0; i < tile.m * tile.n && check.verdict == Verdict::passed; ++i) {
      const std::size_t row = i / tile.n;
      const std::size_t column = i % tile.n;
      if (ours.get(row, column) == theirs.get(row, column)) continue;
      const Comparand sides = alone(row, column);
      const golden::Case operands = dot_operands(form_, tile.matrices(), row, column);
      const Side our_side{sides.ours.label, ours.get(row, column)};
      const Side their_side{sides.theirs.label, theirs.get(row, column)};
      if (sides.strictness == Strictness::isa_only && our_side.bits == sides.form.evaluate(operands) &&
          sides.form.excuse(operands, their_side.bits) != nullptr) {
        ++check.excused;
        continue;
      }
      const Tally tally = compare_batch(sides, sides.form.batch_of({&operands, 1}));
      add_tally(result_, check, sides,
                {.mismatch = tally.mismatch.value_or(Disagreement{operands, our_side, their_side})}, replay_);
      result_.failures.back().lines.push_back(fmt::format(
          "This is row {} and column {} of {} by {}.{}", row, column, tile.m, tile.n,
          tally.mismatch ? ""
                         : " It is right when the rest of its tile is zero, so suspect the layout and not the sum."));
    }
  }

  [[nodiscard]] Comparand device_sides(const TwinOnGpu& twin, Chip chip, std::size_t tile, std::size_t row,
                                       std::size_t column) const {
    Comparand sides =
        sides_on(chip, "emulator", kernels(tensor_unit(form_, chip)), "device",
                 [=, &twin](const DotOperands& operands) { return twin.run_alone(operands, tile, row, column); });
    sides.theirs.is_hardware = true;
    sides.strictness = options_.strictness;
    return sides;
  }

  void against_gpu(gpu::Gpu& gpu, Check& check) {
    const Chip chip{gpu.info().sm};
    std::optional<std::string> lack = TwinOnGpu::lack(gpu, form_);
    if (!lack && !find_tensor_unit(form_, chip))
      lack = "its bits on " + name_of(chip) + " are unknown; `ptxact capture` records them";
    if (lack) {
      check.verdict = Verdict::skipped;
      check.note = *lack;
      return;
    }
    if (check.basis == Basis::live) on_hardware_.insert(chip);
    // A wider wgmma has more registers, and more of shared memory, to put in the right place.
    TensorForm wide = form_;
    if (form_.op == TensorOp::wgmma) wide.n = 48;
    ptxact::detail::write_name(wide);
    const TwinOnGpu twins[] = {{gpu, form_}, {gpu, wide}};
    if (!replayed_.empty()) return compare_cases(check, device_sides(twins[0], chip, 0, 0, 0), replayed_);
    const std::uint64_t wanted = options_.cases.value_or(gpu_results);
    for (std::uint64_t batch = 0; check.cases < wanted && check.verdict == Verdict::passed; ++batch) {
      checkpoint(run_);
      compare_tiles(twins[batch % 2], chip, draw_batch_start(options_.seed, batch),
                    std::min(batch_results, wanted - check.cases), check);
    }
  }

  void compare_tiles(const TwinOnGpu& twin, Chip chip, std::uint64_t first, std::uint64_t results, Check& check) {
    const TensorUnit unit = tensor_unit(form_, chip);
    const std::size_t m = twin.form().m;
    const std::size_t n = twin.form().n;
    std::vector<TensorTile> tiles;
    while (tiles.size() * m * n < results)
      tiles.push_back(golden::aimed_tile(form_, options_.seed, first + tiles.size(), m, n));
    const std::vector<ElementMatrix> theirs = twin.run(tiles);
    for (std::size_t i = 0; i < tiles.size() && check.verdict == Verdict::passed; ++i) {
      compare_tile(check, tiles[i], by_kernels(unit, tiles[i]), theirs[i],
                   [&](std::size_t row, std::size_t column) { return device_sides(twin, chip, i, row, column); });
    }
  }

  void against_capture(const Capture& capture) {
    on_hardware_.insert(capture.chip);
    Check check{.property = "emulator = capture", .basis = Basis::recorded, .gpu = capture.source};
    compare_capture(result_, check, capture.section,
                    case_by_case("emulator", form_, model(tensor_unit(form_, capture.chip))), options_.strictness,
                    replay_);
    result_.checks.push_back(std::move(check));
  }

  void against_oracle(const ChipGroup& group) {
    constexpr std::uint64_t batch = 1024;
    Check check{.property = "model = oracle", .basis = Basis::oracle, .note = names_of(group.chips)};
    const Comparand sides = sides_on(group.chips.front(), "model", model(group.unit), "oracle",
                                     [&](const DotOperands& operands) { return oracle(form_, group.unit, operands); });
    const std::uint64_t wanted = std::max<std::uint64_t>(
        options_.oracle_cases.value_or(std::min(options_.cases.value_or(oracle_results), oracle_results)), 1);
    if (!replayed_.empty()) compare_cases(check, sides, replayed_);
    while (replayed_.empty() && check.cases < wanted && check.verdict == Verdict::passed) {
      checkpoint(run_);
      std::vector<golden::Case> cases(std::min(batch, wanted - check.cases));
      for (std::size_t i = 0; i < cases.size(); ++i)
        cases[i] = golden::aimed_case(form_, options_.seed, check.cases + i);
      compare_cases(check, sides, cases);
    }
    result_.checks.push_back(std::move(check));
  }

  void against_kernels(const ChipGroup& group) {
    Check check{.property = "model = kernels", .note = names_of(group.chips)};
    const Comparand sides = sides_on(group.chips.front(), "model", model(group.unit), "kernels", kernels(group.unit));
    // Where a GPU judges the kernels on every case, the slower model need not.
    const std::uint64_t asked = options_.cases.value_or(kernel_results);
    const std::uint64_t wanted = run_.gpus.empty() ? asked : std::min(asked, kernel_results);
    if (!replayed_.empty()) compare_cases(check, sides, replayed_);
    for (std::uint64_t index = 0; replayed_.empty() && check.cases < wanted && check.verdict == Verdict::passed;
         ++index) {
      if (index % 256 == 0) checkpoint(run_);
      const TensorTile tile = golden::aimed_tile(form_, options_.seed, index, 4, 16);
      compare_tile(check, tile, by_model(group.unit, tile), by_kernels(group.unit, tile),
                   [&](std::size_t /*row*/, std::size_t /*column*/) { return Comparand(sides); });
    }
    result_.checks.push_back(std::move(check));
  }

  const TensorForm& form_;
  const VerifyOptions& options_;
  const RunOptions& run_;
  std::string replay_;
  const golden::TensorFault* fault_;
  /// If there are any, they take the place of generated cases.
  std::vector<golden::Case> replayed_;
  std::set<Chip> on_hardware_;
  Result result_;
};

bool selects(const TensorForm& form, const std::string& pattern) {
  // A misspelt name is better explained here than among the scalar forms.
  if (is_tensor_spelling(pattern) && pattern.find_first_of("*?[") == std::string::npos &&
      pattern.find('.') != std::string::npos) {
    parse_tensor_form(pattern);
  }
  return matches(form, pattern);
}

}  // namespace

Result verify_form(const TensorForm& form, const Verification& verification) {
  return TensorVerifier(form, verification).verify();
}

std::vector<Subject> tensor_subjects(std::optional<Chip> chip) {
  std::vector<Subject> subjects;
  for (const TensorForm& form : all_tensor_forms()) {
    if (chip && !find_tensor_unit(form, *chip)) continue;
    subjects.push_back({form.name, std::string(family_of(form)),
                        [&form](const Verification& verification) { return verify_form(form, verification); },
                        std::bind_front(selects, std::cref(form)),
                        std::bind_front(record_tensor_capture, std::cref(form))});
  }
  return subjects;
}

}  // namespace ptxact::properties
