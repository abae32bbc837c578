// Two results that should have been equal, and how they are shown.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/properties/report.hpp>
#include <string>

namespace ptxact::properties {

struct Side {
  std::string label;
  std::uint64_t bits;
};

struct Disagreement {
  golden::Case operands;
  Side ours;
  /// What ours was checked against. A saved failure keeps this result.
  Side theirs;
  /// The other side is hardware, so the ISA may have something to say.
  bool is_hardware = false;
};

/// A property on one case.
using Probe = std::function<std::optional<Disagreement>(const golden::Case&)>;

inline std::optional<Disagreement> unless_equal(const Disagreement& sides) {
  return sides.ours.bits == sides.theirs.bits ? std::nullopt : std::optional(sides);
}

/// The stored elements of A that are not all zero bits, or whose partners in B are not.
std::vector<int> products_in(const TensorForm& form, const DotOperands& operands);

/// Adds the failure to `result`, and marks the check as failed.
void record_failure(Result& result, Check& check, const golden::RowForm& form, const Disagreement& disagreement,
                    std::string replay);

}  // namespace ptxact::properties
