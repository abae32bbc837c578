// Small helpers for the cases of a form.
#pragma once

#include <optional>
#include <ptxact/golden/batch.hpp>
#include <ptxact/gpu/gpu.hpp>
#include <ptxact/lookup.hpp>
#include <vector>

namespace ptxact::properties {

/// Resizes `results` to the batch.
inline gpu::Arrays arrays_of(const golden::Batch& batch, golden::Column& results) {
  results.resize(batch.size());
  const auto [a, b, c, d, e] = batch.data();
  return {{a, b, c, d, e}, results.data(), batch.size()};
}

inline golden::Batch batch_of(const Form& form, const std::vector<Operands>& cases) {
  golden::Batch batch(form, cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) batch.set(i, cases[i]);
  return batch;
}

/// The bits of a source that tell its values apart.
inline int value_bits(Shape shape) { return shape.type == Type::pred ? shape.lanes : shape.bits(); }

/// How many inputs the form has; nothing if they cannot be counted in 64 bits.
inline std::optional<std::uint64_t> input_count(const Form& form) {
  int bits = 0;
  for (int i = 0; i < form.source_count; ++i) bits += value_bits(form.source[i]);
  return bits < 64 ? std::optional(std::uint64_t{1} << bits) : std::nullopt;
}

/// The inputs in order, for an `index` below their count.
inline Operands input_at(const Form& form, std::uint64_t index) {
  Operands operands;
  for (int i = 0; i < form.source_count; ++i) {
    operands[i] = index & low_bits(value_bits(form.source[i]));
    index >>= value_bits(form.source[i]);
  }
  return operands;
}

/// For a form that has few.
inline golden::Batch every_input(const Form& form) {
  golden::Batch batch(form, input_count(form).value_or(0));
  for (std::size_t i = 0; i < batch.size(); ++i) batch.set(i, input_at(form, i));
  return batch;
}

/// The listed `lop3` stands for all its tables. Any other table stands for itself.
inline std::vector<Form> forms_behind(const Form& entry) {
  return entry.id() == all_forms()[entry.index].id() ? variants_of(entry) : std::vector{entry};
}

}  // namespace ptxact::properties
