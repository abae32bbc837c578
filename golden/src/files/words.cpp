#include "words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "row_layout.hpp"
#include "text.hpp"

namespace ptxact::golden::detail {
namespace {

bool is_blank(char character) { return character == ' ' || character == '\t'; }
bool ends_cell(char character) { return character == ',' || character == ';'; }
bool is_unknown_digit(char character) { return std::string_view("xXzZ").find(character) != std::string_view::npos; }
bool starts_comment(std::string_view text) { return text.starts_with('#') || text.starts_with("//"); }

}  // namespace

// A spreadsheet may put a comment in quotes, and pad it with empty cells.
bool is_comment(std::string_view line) { return starts_comment(line.substr(line.starts_with('"') ? 1 : 0)); }

std::string read_comment(SectionBuilder& builder, std::string_view line) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) return {};
  std::string key = lower_case(trim(line.substr(0, colon), "\"/# \t"));
  if (key.empty() || key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string::npos) return {};
  std::string_view value = trim(line.substr(colon + 1));
  if (key == "instruction" || key == "count" || key == "format-version") {
    value = trim(value.substr(0, std::min(value.find("//"), value.find('#'))), " \t,;\"");
  }
  builder.add_metadata(key, value);
  return key;
}

void split_words(std::string_view line, Words& words) {
  words.clear();
  bool cell_is_empty = true;
  while (!line.empty() && !starts_comment(line)) {
    std::size_t length = 1;
    if (ends_cell(line[0])) {
      if (cell_is_empty) words.push_back(line.substr(0, 0));
      cell_is_empty = true;
    } else if (const std::size_t close = line[0] == '"' ? line.find('"', 1) : line.npos; close != line.npos) {
      words.push_back(trim(line.substr(1, close - 1)));
      length = close + 1;
      cell_is_empty = false;
    } else if (!is_blank(line[0])) {
      while (length < line.size() && !is_blank(line[length]) && !ends_cell(line[length]) &&
             !starts_comment(line.substr(length))) {
        ++length;
      }
      words.push_back(line.substr(0, length));
      cell_is_empty = false;
    }
    line.remove_prefix(length);
  }
  while (!words.empty() && words.back().empty()) words.pop_back();
}

void split_at_underscores(Words& words) {
  for (std::size_t at = 0; (at = words.back().find('_')) != std::string_view::npos;) {
    const std::string_view word = words.back();
    words.back() = word.substr(0, at);
    words.push_back(word.substr(at + 1));
  }
}

std::string_view without_prefix(std::string_view word) {
  if (word.starts_with("0x") || word.starts_with("0X")) return word.substr(2);
  const std::size_t tick = word.substr(0, 3).find('\'');
  if (tick == std::string_view::npos || (tick != 0 && !decimal_number(word.substr(0, tick)))) return word;
  const std::string_view rest = word.substr(tick + 1);
  return rest.starts_with('h') || rest.starts_with('H') ? rest.substr(1) : word;
}

bool looks_like_value(std::string_view word) {
  const auto is_digit = [](char character) {
    return hex_digit_values[static_cast<unsigned char>(character)] != not_hex || character == '_' ||
           is_unknown_digit(character);
  };
  word = trim(word, "+-.");
  return !word.empty() && ((word[0] >= '0' && word[0] <= '9') || std::ranges::all_of(without_prefix(word), is_digit));
}

bool is_hex(std::string_view word) {
  word = without_prefix(word);
  return !word.empty() &&
         std::ranges::all_of(word, [](unsigned char character) { return hex_digit_values[character] != not_hex; });
}

void split_assignments(const Words& words, Words& names, Words& values) {
  names.clear();
  values.clear();
  bool awaits_value = false;
  for (const std::string_view word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos || word == "=>") {
      if (!awaits_value) names.emplace_back();
      (awaits_value ? values.back() : values.emplace_back()) = word;
      awaits_value = false;
      continue;
    }
    if (equals == 0 && !names.empty() && names.back().empty()) {
      names.back() = values.back();
    } else {
      names.push_back(word.substr(0, equals));
      values.emplace_back();
    }
    values.back() = word.substr(equals + 1);
    awaits_value = values.back().empty();
  }
}

std::uint64_t read_value(SectionBuilder& builder, Role role, std::string_view digits) {
  const auto fail = [&](std::string_view cause) {
    builder.input().fail(fmt::format("column {}: {} {}", letter_of(role), quote(digits), cause));
  };
  const int bits = bits_of(builder.form(), role);
  const std::span<std::byte> wide = is_wide(builder.form(), role) ? builder.wide_source(role) : std::span<std::byte>{};
  std::ranges::fill(wide, std::byte{0});
  std::uint64_t value = 0;
  bool unknown = false;
  bool is_too_wide = false;
  int place = 0;
  for (std::string_view rest = digits; !rest.empty(); rest.remove_suffix(1)) {
    const char character = rest.back();
    if (character == '_') continue;
    std::uint8_t digit = hex_digit_values[static_cast<unsigned char>(character)];
    if (digit == not_hex) {
      if (!is_unknown_digit(character)) fail("is not hexadecimal");
      unknown = true;
      digit = 1;
    }
    if (digit != 0 && place + static_cast<int>(std::bit_width(digit)) > bits) {
      is_too_wide = true;
    } else if (digit != 0 && !wide.empty()) {
      wide[place / 8] |= std::byte{digit} << (place % 8);
    } else if (digit != 0) {
      value |= std::uint64_t{digit} << place;
    }
    place += 4;
  }
  if (place == 0) fail("has no digits");
  if (is_too_wide) fail_too_wide(builder, role, digits);
  if (!unknown) return value;
  if (is_source(role)) fail("has x or z digits, which only a result may have");
  builder.mark_result_unknown(role, digits);
  return 0;
}

void fail_too_wide(SectionBuilder& builder, Role role, std::string_view text) {
  builder.input().fail(fmt::format("column {}: {} is wider than the {} bits that {} has there", letter_of(role),
                                   quote(text), bits_of(builder.form(), role), builder.form().name()));
}

}  // namespace ptxact::golden::detail
