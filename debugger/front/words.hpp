// The pieces of a command's text. Each throws a `Refusal` for what it cannot read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/messages.hpp"

namespace ptxact::debugger {

std::string trimmed(std::string_view text);
std::string unquoted(const std::string& text);
/// Takes the first word off the text, with the blanks after it.
std::string take_word(std::string& text);
std::uint32_t number_in(const std::string& text);
/// Takes `3`, `3,1` or `(3, 1, 0)` off the text.
Point take_point(std::string& text);

}  // namespace ptxact::debugger
