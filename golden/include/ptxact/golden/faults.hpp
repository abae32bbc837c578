// Realistic design faults, each a wrong implementation of the forms that it concerns. They measure
// how strong a set of vectors is, and put a name to the mismatches in a file.
#pragma once

#include <cstdint>
#include <ptxact/lanes.hpp>
#include <span>
#include <string_view>

namespace ptxact::golden {

struct Fault {
  using Predicate = bool (*)(const Form&);
  enum class Scope : std::uint8_t { each_lane, whole_register };

  /// What the faulty unit does: "flushes before rounding".
  std::string_view name;
  /// Whether the form has the step that goes wrong at all.
  Predicate has_meaning;
  /// Takes `lane_inputs` and gives a lane, or takes registers and gives a register.
  std::uint64_t (*faulty)(const Form&, const Operands&);
  /// Whose units do this by design, if any do.
  std::string_view remark{};
  Scope scope = Scope::each_lane;

  /// Whether the first cases that `verify` tries give a wrong result: `.sat` hides a wrong sign of zero, for one.
  [[nodiscard]] bool applies(const Form& form) const;
  /// The faulty unit's result register; the right one where the fault has no meaning.
  [[nodiscard]] std::uint64_t evaluate(const Form& form, const Operands& operands) const;
};

std::span<const Fault> all_faults();

/// Throws `InputError` if there is none.
const Fault& fault_named(std::string_view name);

}  // namespace ptxact::golden
