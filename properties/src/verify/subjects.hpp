// The kinds of thing that `verify` checks.
#pragma once

#include <optional>
#include <ptxact/properties/subject.hpp>
#include <vector>

namespace ptxact::properties {

Result verify_form(const Form& entry, const Verification& verification);
Result verify_form(const TensorForm& form, const Verification& verification);

/// The wrappers, chains and swizzles.
std::vector<Subject> interface_subjects();

/// The tensor forms whose bits are known on the chip, or all of them.
std::vector<Subject> tensor_subjects(std::optional<Chip> chip);

}  // namespace ptxact::properties
