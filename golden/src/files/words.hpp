// The words of a row, as simulators, spreadsheets and people write them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "section_builder.hpp"

namespace ptxact::golden::detail {

using Words = std::vector<std::string_view>;

bool is_comment(std::string_view line);

/// Gives a `// key: value` line to the builder, and returns its key, which is empty for any other comment.
std::string read_comment(SectionBuilder& builder, std::string_view line);

/// Splits at blanks, commas and semicolons, up to a comment. Quotes hold a word together. An empty cell
/// is an empty word, unless it is among the last.
void split_words(std::string_view line, Words& words);

/// Splits the only word into columns.
void split_at_underscores(Words& words);

/// Without `0x`, or Verilog's `16'h`.
std::string_view without_prefix(std::string_view word);

/// Hex digits, or at least a number with a slip in it.
bool looks_like_value(std::string_view word);

/// Hex digits and nothing else, after any prefix.
bool is_hex(std::string_view word);

/// Parts `a=1 b = 2` into names and values. A word with no `=` is a value with no name.
void split_assignments(const Words& words, Words& names, Words& values);

/// Reads the digits of a column. A result with `x` or `z` digits, and a wide source, go to the builder.
std::uint64_t read_value(SectionBuilder& builder, Role role, std::string_view digits);

[[noreturn]] void fail_too_wide(SectionBuilder& builder, Role role, std::string_view text);

}  // namespace ptxact::golden::detail
