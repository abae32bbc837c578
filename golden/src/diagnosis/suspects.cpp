#include <algorithm>
#include <memory>
#include <ptxact/golden/diagnosis.hpp>
#include <ptxact/golden/faults.hpp>
#include <ptxact/golden/tensor_faults.hpp>
#include <ptxact/tensor/lookup.hpp>

namespace ptxact::golden {
namespace {

using Kind = Suspect::Kind;

/// Every step, number of kept bits and pair of roundings. Those that are most like the chip come first.
std::vector<ChipChoice> own_chips(const TensorForm& form, const ChipChoice& chip) {
  const TensorUnit unit = tensor_unit(form, chip.base);
  const Rounding usual_sum = form.accumulator == Type::f16 ? Rounding::rn : Rounding::rz;
  constexpr Rounding roundings[] = {Rounding::rz, Rounding::rn, Rounding::rm, Rounding::rna, Rounding::rp};
  std::vector<ChipChoice> chips;
  ChipChoice own = chip.base;
  for (int step = form.products(); step >= 1; --step) {
    for (int bits = least_kept_bits; bits <= most_kept_bits && is_valid_step(form, unit, step); ++bits) {
      for (const Rounding terms : roundings) {
        for (const Rounding sum : roundings) {
          own.step = step;
          own.bits = bits;
          own.terms = terms;
          own.sum = sum;
          chips.push_back(own);
        }
      }
    }
  }
  std::ranges::stable_sort(chips, {}, [&](const ChipChoice& other) {
    return std::tuple(other.terms != Rounding::rz, other.sum != usual_sum,
                      std::abs(other.bits.value_or(0) - unit.fraction_bits));
  });
  return chips;
}

std::vector<Suspect> tensor_suspects(const RowForm& rows) {
  const auto form = std::make_shared<const TensorForm>(*rows.tensor());
  const ChipChoice chip = rows.chip().value_or(default_chip);
  const TensorUnit& unit = rows.unit().unit;
  const auto on = [&form](const DotUnit& other) {
    return [form, other](const Case& row) { return dot_on(*form, other, std::get<DotOperands>(row)); };
  };
  std::vector<Suspect> suspects;
  for (const ChipGroup& group : chip_groups_of(*form)) {
    if (chip.is_own() || !group.unit.sums_like(unit))
      suspects.push_back({Kind::chip, names_of(group.chips), on({group.unit})});
  }
  for (const TensorFault& fault : all_tensor_faults()) {
    const auto evaluate = [form, unit, &fault](const Case& row) {
      return fault.evaluate(*form, unit, std::get<DotOperands>(row));
    };
    if (fault.applies(*form, unit))
      suspects.push_back({Kind::fault, std::string(fault.name), evaluate, false, fault.remark});
  }
  if (form->accumulator != Type::f16 && form->accumulator != Type::f32) return suspects;
  ChipChoice plain = chip.base;
  plain.terms = Rounding::rz;
  DotUnit own_unit = unit_of(*form, plain);
  for (const ChipChoice& own : own_chips(*form, chip)) {
    own_unit.unit.step = own.step.value_or(0);
    own_unit.unit.fraction_bits = own.bits.value_or(0);
    suspects.push_back({Kind::own_chip, own.name(), on({own_unit.unit, own.terms.value_or(Rounding::rz), own.sum})});
  }
  return suspects;
}

}  // namespace

std::vector<Suspect> suspects_of(const RowForm& form) {
  if (form.tensor() != nullptr) return tensor_suspects(form);
  std::vector<Suspect> suspects;
  for (const Fault& fault : all_faults()) {
    if (!fault.has_meaning(*form.scalar())) continue;
    const auto evaluate = [&fault, scalar = *form.scalar()](const Case& row) {
      return fault.evaluate(scalar, std::get<Operands>(row));
    };
    suspects.push_back(
        {Kind::fault, std::string(fault.name), evaluate, fault.scope == Fault::Scope::each_lane, fault.remark});
  }
  return suspects;
}

}  // namespace ptxact::golden
