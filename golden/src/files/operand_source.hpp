#pragma once

#include <cstdint>
#include <functional>
#include <ptxact/golden/vector_gen.hpp>
#include <string>
#include <vector>

namespace ptxact::golden::detail {

/// The operands that `GenOptions` ask for.
struct OperandSource {
  std::uint64_t count = 0;
  /// Where they come from, for the header.
  Metadata metadata;
  /// Overwrites the batch with the cases from index `first` on. Batches must come in order.
  std::function<void(std::uint64_t first, Batch&)> fill;
  std::vector<std::string> notes;
};

/// Throws `InputError` for options that do not go together, or with the form on its chip.
void require_suitable(const RowForm& form, const GenOptions& options);

OperandSource open_operands(const RowForm& form, const GenOptions& options);

}  // namespace ptxact::golden::detail
