// What `check` does with the sections of tensor forms.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/golden/tensor_faults.hpp>
#include <ptxact/golden/tensor_rows.hpp>
#include <ptxact/tensor/matmul.hpp>
#include <utility>

namespace ptxact::golden {
namespace {

/// Another chip, or a fault, that may have given the file's results.
struct Suspect {
  std::string name;
  bool is_chip;
  std::function<std::uint64_t(const DotOperands&)> evaluate;
  std::uint64_t mismatches_given = 0;
  /// It has given every result so far, the right ones too.
  bool fits = true;
};

class TensorChecker final : public WideChecker {
 public:
  TensorChecker(const TensorForm& form, std::optional<Chip> chip, bool grades)
      : form_(form), chip_(chip.value_or(default_chip_of(form))), unit_(tensor_unit(form, chip)) {
    if (grades) coverage_.emplace(form, unit_);
    for (const ChipGroup& group : chip_groups_of(form)) {
      if (group.unit.sums_like(unit_)) continue;
      suspects_.push_back({names_of(group.chips), true, std::bind_front(dot, form, group.unit)});
    }
    for (const TensorFault& fault : all_tensor_faults()) {
      if (fault.applies(form, unit_))
        suspects_.push_back({std::string(fault.name), false, std::bind_front(fault.evaluate, form, unit_)});
    }
  }

  [[nodiscard]] std::string name() const override { return fmt::format("{} on {}", form_.name, name_of(chip_)); }
  [[nodiscard]] std::vector<int> column_bits() const override { return column_bits_of(form_); }

  [[nodiscard]] std::uint64_t expected(std::span<const WideWord> sources) const override {
    return dot(form_, unit_, operands_of(form_, sources));
  }

  [[nodiscard]] std::string explain(std::span<const WideWord> sources, std::uint64_t expected,
                                    std::uint64_t observed) const override {
    const DotOperands operands = operands_of(form_, sources);
    std::string text = fmt::format("expected {}, observed {}", lane_text(form_.accumulator, expected),
                                   lane_text(form_.accumulator, observed));
    for (const Suspect& suspect : suspects_) {
      if (suspect.is_chip && suspect.evaluate(operands) == observed) text += "; that is the result on " + suspect.name;
    }
    return text;
  }

  void observe(std::span<const WideWord> sources, std::uint64_t expected, std::uint64_t observed) override {
    const DotOperands operands = operands_of(form_, sources);
    if (coverage_) coverage_->add(operands);
    if (expected == observed && mismatches_ == 0) {
      // Suspects wait for a mismatch, so that a right file costs nothing more.
      if (++early_rows_ <= kept_rows) early_.emplace_back(operands, observed);
      return;
    }
    for (const auto& [early, result] : std::exchange(early_, {})) try_suspects(early, result, false);
    if (expected != observed) ++mismatches_;
    try_suspects(operands, observed, expected != observed);
  }

  [[nodiscard]] std::string diagnosis() const override {
    const std::string proviso =
        early_rows_ > kept_rows ? fmt::format(" ({} right rows were not tried)", early_rows_ - kept_rows) : "";
    if (const std::vector<std::string> chips = fitting(true); !chips.empty()) {
      return fmt::format(
          "these rows fail for {}, but all of them fit {}{}: name that chip in `// chip:` or --chip if it is meant",
          name_of(chip_), fmt::join(chips, " and "), proviso);
    }
    if (const std::vector<std::string> faults = fitting(false); !faults.empty()) {
      const std::string subject =
          mismatches_ == 1 ? "the mismatch is" : fmt::format("all {} mismatches are", mismatches_);
      return fmt::format("{} explained by: {}{}", subject, fmt::join(faults, "; or: "), proviso);
    }
    std::string text = "no other chip and no known fault gives these results";
    const auto nearest = std::ranges::max_element(suspects_, {}, &Suspect::mismatches_given);
    if (nearest != suspects_.end() && nearest->mismatches_given != 0) {
      text += fmt::format("; the nearest gives {} of the first {} mismatches: {}", nearest->mismatches_given,
                          std::min(mismatches_, ranked_mismatches), nearest->name);
    }
    return text + fmt::format("\n`ptxact eval --explain --chip {}` with a row's form and sources shows its working",
                              name_of(chip_));
  }

  [[nodiscard]] std::vector<CoverageClass> coverage() const override {
    return coverage_ ? coverage_->classes() : std::vector<CoverageClass>{};
  }

 private:
  static constexpr std::uint64_t kept_rows = 4096;
  /// After this many, only suspects that still fit are followed.
  static constexpr std::uint64_t ranked_mismatches = 4096;

  void try_suspects(const DotOperands& operands, std::uint64_t observed, bool is_mismatch) {
    const bool ranks = is_mismatch && mismatches_ <= ranked_mismatches;
    for (Suspect& suspect : suspects_) {
      if (!suspect.fits && !ranks) continue;
      const bool gives_it = suspect.evaluate(operands) == observed;
      suspect.fits = suspect.fits && gives_it;
      if (ranks && gives_it) ++suspect.mismatches_given;
    }
  }

  [[nodiscard]] std::vector<std::string> fitting(bool chips) const {
    std::vector<std::string> names;
    for (const Suspect& suspect : suspects_) {
      if (suspect.fits && suspect.is_chip == chips) names.push_back(suspect.name);
    }
    return names;
  }

  TensorForm form_;
  Chip chip_;
  TensorUnit unit_;
  std::optional<TensorCoverage> coverage_;
  std::vector<Suspect> suspects_;
  /// The right rows before the first mismatch.
  std::vector<std::pair<DotOperands, std::uint64_t>> early_;
  std::uint64_t early_rows_ = 0;
  std::uint64_t mismatches_ = 0;
};

}  // namespace

WideForms tensor_forms() {
  return {is_tensor_spelling, [](const WideSection& section) -> std::unique_ptr<WideChecker> {
            return std::make_unique<TensorChecker>(parse_tensor_form(section.instruction), section.chip,
                                                   section.grades);
          }};
}

}  // namespace ptxact::golden
