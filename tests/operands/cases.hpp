#pragma once

#include <algorithm>
#include <cstdint>
#include <ptxact/golden/faults.hpp>
#include <ptxact/golden/operands.hpp>
#include <ptxact/lookup.hpp>
#include <vector>

namespace ptxact::golden {

/// Operands beside their right results.
struct Cases {
  Cases(const Form& form, Batch sources) : batch(std::move(sources)), results(form.result) {
    emulate(form, batch, results);
  }

  /// The index of the first case that the fault gets wrong, or the number of cases if there is none.
  [[nodiscard]] std::size_t first_to_catch(const Form& form, const Fault& fault) const {
    std::size_t i = 0;
    while (i < batch.size() && fault.evaluate(form, batch[i]) == results[i]) ++i;
    return i;
  }
  [[nodiscard]] bool catches(const Form& form, const Fault& fault) const {
    return first_to_catch(form, fault) < batch.size();
  }

  Batch batch;
  Column results;
};

inline Batch generated(const Form& form, std::uint64_t seed, std::uint64_t first, std::size_t count) {
  Batch batch(form, count);
  OperandGenerator(form, seed).fill(first, batch);
  return batch;
}

inline Batch directed(const Form& form) { return generated(form, 0, 0, OperandGenerator(form, 0).directed_count()); }

inline std::vector<Form> forms_with_own_cases() {
  std::vector<Form> forms;
  std::ranges::copy_if(all_forms(), std::back_inserter(forms), has_own_cases);
  return forms;
}

/// With all 256 tables of `lop3`.
inline std::vector<Form> variants_of(std::span<const Form> entries) {
  std::vector<Form> forms;
  for (const Form& entry : entries) std::ranges::copy(ptxact::variants_of(entry), std::back_inserter(forms));
  return forms;
}

}  // namespace ptxact::golden
