#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ptxact/golden/tensor_generator.hpp>
#include <ptxact/golden/tensor_positions.hpp>

#include "../steps.hpp"
#include "row.hpp"

namespace ptxact::golden {
namespace {

using namespace tensor;
using Key = PositionCoverage::Key;

enum Group : std::uint8_t { special, lone_bit, near_special, leader, shift, leading_bit, scale_code, metadata_code };

constexpr const char* group_names[] = {
    "each special product alone, at each k",
    "each bit alone in each element",
    "each element one bit from infinity or NaN",
    "each term alone sets the shared exponent",
    "each term at each distance under the shared exponent",
    "each leading bit of a sum",
    "each code of each scale",
    "each code of each chunk of metadata",
};

/// The position of c among the terms.
constexpr int position_of_c = 1000;

class Grader {
 public:
  Grader(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands)
      : form_(form), unit_(unit), operands_(operands) {
    for (int k = 0; k < form.products(); ++k) {
      factors_.push_back({operands.a.get(form.a, k), operands.b.get(form.b, partner_in_b(form, operands.metadata, k))});
    }
    const int specials = count_specials();
    for (int k = 0; k < form.products(); ++k) {
      // A special value hides all else in its row.
      if (specials == (is_special(k) ? 1 : 0)) grade_product(k);
    }
    if (specials <= 1) grade_scales(specials);
    if (specials != 0) return;
    for (int chunk = 0; chunk < form.chunks(); ++chunk) grade_chunk(chunk);
    if (!unit.has_steps()) return;
    int number = 0;
    visit_steps(form, unit, operands, [&](const Step& step) { grade_step(step, number++); });
  }

  std::vector<Key> keys;

 private:
  [[nodiscard]] Type type(int side) const { return side == 0 ? form_.a : form_.b; }
  [[nodiscard]] ValueKind kind(int side, int k) const {
    if (is_float(type(side))) return kind_of(type(side), factors_[k][side]);
    return factors_[k][side] == 0 ? ValueKind::zero : ValueKind::normal;
  }
  [[nodiscard]] bool is_special(int k) const { return std::max(kind(0, k), kind(1, k)) >= ValueKind::infinite; }
  [[nodiscard]] bool has_product(int first, int count) const {
    for (int k = first; k < first + count; ++k) {
      if (std::min(kind(0, k), kind(1, k)) != ValueKind::zero) return true;
    }
    return false;
  }
  [[nodiscard]] int scale(int side, int block) const {
    return static_cast<int>(
        format_of(form_.scale).magnitude((side == 0 ? operands_.scale_a : operands_.scale_b) >> (8 * block)));
  }

  [[nodiscard]] int count_specials() const {
    int count = is_float(form_.accumulator) && !format_of(form_.accumulator).is_finite(operands_.c) ? 1 : 0;
    for (int k = 0; k < form_.products(); ++k) count += is_special(k) ? 1 : 0;
    for (int i = 0; i < 2 * form_.scale_count; ++i) count += format_of(form_.scale).is_nan(scale(i % 2, i / 2)) ? 1 : 0;
    return count;
  }

  void grade_product(int k) {
    if (is_special(k)) keys.push_back({special, k, static_cast<int>(kind(0, k)), static_cast<int>(kind(1, k))});
    for (int side = 0; side < 2; ++side) {
      if (kind(1 - side, k) == ValueKind::zero || kind(1 - side, k) == ValueKind::nan) continue;
      const std::uint64_t magnitude = factors_[k][side] & low_bits(magnitude_bits(type(side)));
      if (std::has_single_bit(magnitude)) keys.push_back({lone_bit, k, side, std::countr_zero(magnitude)});
      if (!is_float(type(side)) || !has_kind(type(side), ValueKind::nan)) continue;
      const std::uint64_t difference = magnitude ^ format_of(type(side)).overflow_code();
      if (std::has_single_bit(difference)) keys.push_back({near_special, k, side, std::countr_zero(difference)});
    }
  }

  void grade_scales(int specials) {
    for (int block = 0; block < form_.scale_count; ++block) {
      if (!has_product(block * form_.products() / form_.scale_count, form_.products() / form_.scale_count)) continue;
      for (int side = 0; side < 2; ++side) {
        const int code = scale(side, block);
        if (specials == 0 || format_of(form_.scale).is_nan(code)) keys.push_back({scale_code, block, side, code});
      }
    }
  }

  void grade_chunk(int chunk) {
    const int count = form_.products() / form_.chunks();
    if (has_product(chunk * count, count))
      keys.push_back({metadata_code, chunk, static_cast<int>((operands_.metadata >> (4 * chunk)) & 15), 0});
  }

  void grade_step(const Step& step, int number) {
    using namespace ptxact::detail;
    if (std::ranges::any_of(step, [](const Term& term) { return term.kind > Term::Kind::finite; })) return;
    const int shared = shared_exponent(unit_, step);
    const auto leads = [&](const Term& term) { return term.kind == Term::Kind::finite && term.exponent == shared; };
    const bool has_one_leader = std::ranges::count_if(step, leads) == 1;

    const auto sum = sum_of_cut_terms(unit_, step);
    const int leading = sum.significand == 0 ? sum.exponent : leading_exponent(sum);
    const Format format = ptxact::detail::result_format(form_.accumulator, unit_);
    const int last = std::max(leading, 1 - format.bias()) - format.precision() + 1;
    const bool shows_every_bit = part_below(sum, last).significand == 0 && leading <= format.bias();
    if (sum.significand != 0) keys.push_back({leading_bit, leading - shared, sum.negative ? 1 : 0, 0});

    for (int i = 0; i < step.count; ++i) {
      const Term& term = step.terms[i];
      if (term.kind != Term::Kind::finite || term.value.significand == 0) continue;
      const int position = i + 1 == step.count ? position_of_c + number : product_in_step(unit_, number, i * unit_.run);
      if (has_one_leader && leads(term)) keys.push_back({leader, position, 0, 0});
      if (shows_every_bit && shared - term.exponent <= unit_.fraction_bits + 2)
        keys.push_back({shift, position, shared - term.exponent, 0});
    }
  }

  const TensorForm& form_;
  const TensorUnit& unit_;
  const DotOperands& operands_;
  std::vector<std::array<std::uint64_t, 2>> factors_;
};

std::string name_of(const Key& key, const TensorUnit& unit) {
  constexpr const char* kinds[] = {"zero", "a subnormal", "a normal number", "infinity", "NaN"};
  const auto [group, position, first, second] = key;
  const char side = first == 0 ? 'A' : 'B';
  std::string term = fmt::format("k = {}", position);
  if (unit.run > 1) term += fmt::format(" to {}", position + unit.run - 1);
  if (position >= position_of_c)
    term = position == position_of_c ? "c" : fmt::format("c of step {}", position - position_of_c + 1);
  switch (group) {
    case special: return fmt::format("k = {} is {} times {}", position, kinds[first], kinds[second]);
    case lone_bit: return fmt::format("k = {} has bit {} alone in {}", position, second, side);
    case near_special: return fmt::format("k = {} is bit {} from infinity or NaN in {}", position, second, side);
    case leader: return term + " alone sets the shared exponent";
    case shift: return fmt::format("{} is {} under the shared exponent, in a sum that fits", term, first);
    case leading_bit:
      return fmt::format("a {} sum leads {:+} from the shared exponent", first == 0 ? "positive" : "negative",
                         position);
    case scale_code: return fmt::format("scale {} of {} is 0x{:02x}", position, side, second);
    default: return fmt::format("chunk {} of the metadata is 0x{:x}", position, first);
  }
}

}  // namespace

void PositionCoverage::add(const DotOperands& operands) {
  for (const Key& key : Grader(form_, unit_, operands).keys) ++hits_[key];
}

std::vector<CoverageClass> PositionCoverage::classes() const {
  std::map<Key, std::uint64_t> known = hits_;
  const TensorGenerator generator(form_, latest_tensor_generator, 0);
  for (std::uint64_t i = 0; i < generator.directed_count(); ++i) {
    for (const Key& key : Grader(form_, unit_, generator(i)).keys) known.try_emplace(key, 0);
  }
  std::vector<CoverageClass> classes;
  classes.reserve(known.size());
  for (const auto& [key, hits] : known) classes.push_back({name_of(key, unit_), 0, hits, group_names[key[0]]});
  return classes;
}

}  // namespace ptxact::golden
