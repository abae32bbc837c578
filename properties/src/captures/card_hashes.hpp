// Checks against the hashes that another project recorded on its cards.
#pragma once

#include <functional>
#include <optional>
#include <ptxact/properties/emulator.hpp>
#include <ptxact/properties/report.hpp>
#include <ptxact/tensor/unit.hpp>
#include <string>

namespace ptxact::properties {

using TensorModel = std::function<std::uint64_t(const TensorForm&, const TensorUnit&, const DotOperands&)>;

/// Both add a check to `result` for each card that has hashes of the form. With a `chip`, the others are left out.
void check_card_hashes(const TensorForm& form, const TensorModel& model, std::optional<Chip> chip,
                       const std::string& replay, Result& result);
void check_card_hashes(const Form& form, const Model& model, const std::string& replay, Result& result);

}  // namespace ptxact::properties
