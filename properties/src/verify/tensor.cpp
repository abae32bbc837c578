// The properties of a tensor form: against the GPU, recordings, the oracle, and between model and kernels.
#include "tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/golden/tensor_faults.hpp>
#include <ptxact/golden/tensor_rows.hpp>
#include <ptxact/properties/tensor_oracle.hpp>
#include <ptxact/tensor/spelling.hpp>
#include <set>
#include <sstream>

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

struct Sides {
  Chip chip;
  const char* our_label;
  Evaluate ours;
  const char* their_label;
  Evaluate theirs;
};

struct Element {
  std::size_t tile;
  std::size_t row;
  std::size_t column;
};

class TensorVerifier {
 public:
  TensorVerifier(const TensorForm& form, const Verification& verification)
      : form_(form),
        options_(verification.options),
        run_(verification.run),
        replay_(verification.replay_command(form.name)),
        fault_(golden::find_tensor_fault(options_.planted)) {}

  Result verify() {
    check_on_each_gpu(result_, "emulator = device", run_,
                      [this](gpu::Gpu& gpu, Check& check) { against_gpu(gpu, check); });
    for (const TensorCapture& capture : built_in_captures_of(form_)) {
      if (options_.chip.value_or(capture.chip) == capture.chip && find_tensor_unit(form_, capture.chip))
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

  /// `row` has their result. A case that fails by itself is shrunk.
  void fail(Check& check, const Sides& sides, TensorRow row, std::uint64_t ours, const std::string& place = "") {
    const auto fails = [&](const DotOperands& operands) { return sides.ours(operands) != sides.theirs(operands); };
    Failure failure{.property = check.property, .replay = replay_};
    const auto show = [&](std::string_view label, const std::string& text) {
      failure.lines.push_back(fmt::format("{:<8}  {}", label, text));
    };
    if (sides.theirs && fails(row.operands)) {
      row.operands = shrink(form_, row.operands, fails);
      row.result = sides.theirs(row.operands);
      ours = sides.ours(row.operands);
    } else if (sides.theirs) {
      show("note", "it is right when the rest of its tile is zero, so suspect the layout and not the sum");
    }
    show("chip", name_of(sides.chip));
    show("products", fmt::format("{} of {}", products_in(form_, row.operands).size(), form_.products()));
    std::istringstream working(golden::working_text(form_, tensor_unit(form_, sides.chip), row.operands));
    for (std::string line; std::getline(working, line);) failure.lines.push_back(line);
    show(sides.our_label, golden::describe({form_.accumulator, 1}, ours));
    show(sides.their_label, golden::describe({form_.accumulator, 1}, row.result));
    if (!check.gpu.empty()) show("gpu", check.gpu + place);
    const golden::Metadata metadata = {{"chip", name_of(sides.chip)},
                                       {"property", check.property},
                                       {"source", check.gpu.empty() ? sides.their_label : check.gpu}};
    failure.vector = golden::section_header(form_, metadata, 1) + golden::row_text(form_, row.operands, row.result);
    check.verdict = Verdict::failed;
    result_.failures.push_back(std::move(failure));
  }

  static std::optional<Element> first_difference(std::size_t index, const TensorTile& tile, const ElementMatrix& x,
                                                 const ElementMatrix& y) {
    if (x == y) return std::nullopt;
    std::size_t i = 0;
    while (x.get(i / tile.n, i % tile.n) == y.get(i / tile.n, i % tile.n)) ++i;
    return Element{index, i / tile.n, i % tile.n};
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
    on_hardware_.insert(chip);
    // A wider wgmma has more registers, and more of shared memory, to put in the right place.
    TensorForm wide = form_;
    if (form_.op == TensorOp::wgmma) wide.n = 48;
    ptxact::detail::write_name(wide);
    const TwinOnGpu twins[] = {{gpu, form_}, {gpu, wide}};
    const std::uint64_t wanted = options_.cases.value_or(gpu_results);
    for (std::uint64_t batch = 0; check.cases < wanted && check.verdict == Verdict::passed; ++batch) {
      checkpoint(run_);
      compare_batch(twins[batch % 2], chip, draw_batch_start(options_.seed, batch),
                    std::min(batch_results, wanted - check.cases), check);
    }
  }

  void compare_batch(const TwinOnGpu& twin, Chip chip, std::uint64_t first, std::uint64_t results, Check& check) {
    const TensorUnit unit = tensor_unit(form_, chip);
    const std::size_t m = twin.form().m;
    const std::size_t n = twin.form().n;
    std::vector<TensorTile> tiles;
    while (tiles.size() * m * n < results)
      tiles.push_back(golden::aimed_tile(form_, options_.seed, first + tiles.size(), m, n));
    const std::vector<ElementMatrix> theirs = twin.run(tiles);
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      const ElementMatrix ours = by_kernels(unit, tiles[i]);
      check.cases += m * n;
      const std::optional<Element> at = first_difference(i, tiles[i], ours, theirs[i]);
      if (!at) continue;
      const auto alone = [&](const DotOperands& operands) {
        return twin.run_alone(operands, at->tile, at->row, at->column);
      };
      return fail(check, {chip, "emulator", kernels(unit), "device", alone},
                  {dot_operands(form_, tiles[i].matrices(), at->row, at->column), theirs[i].get(at->row, at->column)},
                  ours.get(at->row, at->column),
                  fmt::format(", row {} and column {} of {} by {}", at->row, at->column, m, n));
    }
  }

  void against_capture(const TensorCapture& capture) {
    on_hardware_.insert(capture.chip);
    Check check{.property = "emulator = capture", .basis = Basis::recorded, .gpu = capture.source};
    const Evaluate ours = model(tensor_unit(form_, capture.chip));
    for (auto row = capture.rows.begin(); row != capture.rows.end() && check.verdict == Verdict::passed; ++row) {
      ++check.cases;
      if (ours(row->operands) != row->result)
        fail(check, {capture.chip, "emulator", ours, "recorded"}, *row, ours(row->operands));
    }
    result_.checks.push_back(std::move(check));
  }

  void against_oracle(const ChipGroup& group) {
    Check check{.property = "model = oracle", .basis = Basis::oracle, .note = names_of(group.chips)};
    const Sides sides{group.chips.front(), "model", model(group.unit), "oracle",
                      [&](const DotOperands& operands) { return oracle(form_, group.unit, operands); }};
    const std::uint64_t wanted =
        options_.oracle_cases.value_or(std::min(options_.cases.value_or(oracle_results), oracle_results));
    while (check.cases < std::max<std::uint64_t>(wanted, 1) && check.verdict == Verdict::passed) {
      if (check.cases % 1024 == 0) checkpoint(run_);
      const DotOperands operands = golden::aimed_case(form_, options_.seed, check.cases++);
      const std::uint64_t theirs = sides.theirs(operands);
      if (sides.ours(operands) != theirs) fail(check, sides, {operands, theirs}, sides.ours(operands));
    }
    result_.checks.push_back(std::move(check));
  }

  void against_kernels(const ChipGroup& group) {
    constexpr std::size_t m = 4;
    constexpr std::size_t n = 16;
    Check check{.property = "model = kernels", .note = names_of(group.chips)};
    // Where a GPU judges the kernels on every case, the slower model need not.
    const std::uint64_t asked = options_.cases.value_or(kernel_results);
    const std::uint64_t wanted = run_.gpus.empty() ? asked : std::min(asked, kernel_results);
    for (std::uint64_t index = 0; check.cases < wanted && check.verdict == Verdict::passed; ++index) {
      if (index % 256 == 0) checkpoint(run_);
      const TensorTile tile = golden::aimed_tile(form_, options_.seed, index, m, n);
      const ElementMatrix ours = by_model(group.unit, tile);
      const ElementMatrix theirs = by_kernels(group.unit, tile);
      check.cases += m * n;
      if (const std::optional<Element> at = first_difference(index, tile, ours, theirs)) {
        fail(check, {group.chips.front(), "model", model(group.unit), "kernels", kernels(group.unit)},
             {dot_operands(form_, tile.matrices(), at->row, at->column), theirs.get(at->row, at->column)},
             ours.get(at->row, at->column));
      }
    }
    result_.checks.push_back(std::move(check));
  }

  const TensorForm& form_;
  const VerifyOptions& options_;
  const RunOptions& run_;
  std::string replay_;
  const golden::TensorFault* fault_;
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

std::vector<Subject> tensor_subjects(std::optional<Chip> chip) {
  std::vector<Subject> subjects;
  for (const TensorForm& form : all_tensor_forms()) {
    if (chip && !find_tensor_unit(form, *chip)) continue;
    subjects.push_back(
        {form.name, std::string(family_of(form)),
         [&form](const Verification& verification) { return TensorVerifier(form, verification).verify(); },
         std::bind_front(selects, std::cref(form)), std::bind_front(record_tensor_capture, std::cref(form))});
  }
  return subjects;
}

}  // namespace ptxact::properties
