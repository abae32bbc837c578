#pragma once

#include <optional>
#include <string_view>

namespace ptxact {

/// For legal PTX that is no form of the catalogue, why it is none.
std::optional<std::string_view> reason_left_out(std::string_view spelling);

/// Whether this is a PTX instruction that does no arithmetic on registers, such as `ld`.
bool is_other_opcode(std::string_view opcode);

}  // namespace ptxact
