#include "words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace ptxact::debugger {
namespace {

constexpr const char* blanks = " \t\r\n";

std::string take_first(std::string& text, std::size_t length) {
  std::string first = text.substr(0, length);
  text = trimmed(std::string_view(text).substr(first.size()));
  return first;
}

}  // namespace

std::string trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(blanks) + 1));
}

std::string unquoted(const std::string& text) {
  const bool is_quoted = text.size() >= 2 && text.front() == text.back() && (text[0] == '\'' || text[0] == '"');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

std::string take_word(std::string& text) { return take_first(text, text.find_first_of(blanks)); }

std::uint32_t number_in(const std::string& text) {
  std::int32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= 0) return number;
  throw Refusal(text.empty() ? "A number is needed." : fmt::format("'{}' is not a number from 0 to 2^31 - 1.", text));
}

Point take_point(std::string& text) {
  const auto accept = [&](char symbol) { return text.starts_with(symbol) && !take_first(text, 1).empty(); };
  accept('(');
  Point point{};
  for (std::size_t axis = 0; axis == 0 || (axis < point.size() && accept(',')); ++axis)
    point[axis] = number_in(take_first(text, text.find_first_of(" \t,)")));
  accept(')');
  return point;
}

}  // namespace ptxact::debugger
