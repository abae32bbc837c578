#include "headings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dump_lines.hpp"
#include "text.hpp"

namespace ptxact::golden::detail {
namespace {

/// More lines than this above the rows are not a title, but rows that cannot be read.
constexpr std::size_t max_title_lines = 20;

bool is_letter(std::string_view word) { return word.size() == 1 && word[0] > '9'; }

/// `a b c expected` is no row, though three of its words are hexadecimal.
bool is_label(std::string_view word) { return is_letter(word) || !looks_like_value(word); }

}  // namespace

bool Headings::take(std::string_view line, const Words& words) {
  if (in_rows_ && !is_label(words[0]) && is_hex(words[0]) && !expects_messages_) return false;
  if (take_header(line, words) || is_message(line, words)) return true;
  if (std::ranges::count(titles_, line) != 0) return true;
  // A simulator's message may land on the line of a row.
  if (in_rows_ || (is_banner(line) && looks_like_value(words[0])) || !is_title(words)) return false;
  if (titles_.size() == max_title_lines) {
    builder_.input().fail(fmt::format(
        "{} is not a row of hex values, nor are the {} lines of text above it; --prefix TEXT picks the rows of a log",
        quote(line), max_title_lines));
  }
  titles_.emplace_back(line);
  builder_.note(fmt::format("skipped {} as a title", quote(line)));
  return true;
}

bool Headings::is_named_row(const Words& names, const Words& values) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool is_column = builder_.options().results_only ? names_result(names[i]) : names_source(names[i], 1);
    if (is_column && looks_like_value(values[i])) return true;
  }
  const bool has_names = std::ranges::any_of(names, [](std::string_view name) { return !name.empty(); });
  return has_names && (holds_row(values) || (!expects_messages_ && values.size() == builder_.options().columns.size()));
}

void Headings::saw_row(bool has_leading_zeros) {
  in_rows_ = true;
  expects_messages_ = false;
  rows_have_leading_zeros_ = has_leading_zeros;
}

/// A header may come again, as where files were joined.
bool Headings::take_header(std::string_view line, const Words& words) {
  Words names = words;
  if (names.size() == 1 && !builder_.options().results_only) split_at_underscores(names);
  if (!std::ranges::all_of(names, is_label)) return false;
  const std::string letters = lower_case(fmt::format("{}", fmt::join(names, " ")));
  if (!builder_.has_form()) return letters == "a b c d" || letters == "a b d" || letters == "a d";

  const int source_count = builder_.form().source_count();
  const std::string own_letters = column_letters(roles_of(builder_.form()));
  const bool is_plain = letters == own_letters || letters == "a b c d" ||
                        (builder_.options().operands_only && letters + " d" == own_letters);
  // Letters alone could as well be a row whose leading zeros were dropped.
  if (std::ranges::all_of(names, is_hex)) {
    const auto is_column = [&](std::string_view name) {
      return names_source(name, source_count) || names_result(name);
    };
    const bool is_first = header_size_ == 0 && !in_rows_;
    const bool stands_out = rows_have_leading_zeros_ || (header_size_ != 0 && line.find(',') != std::string_view::npos);
    if (!is_first && !stands_out) return false;
    if (!is_plain && (names.size() <= 2 || !std::ranges::all_of(names, is_column))) return false;
  }
  auto plan = is_plain ? ColumnPlan{} : plan_by_name(builder_, names);
  if (!plan) return false;
  if (builder_.options().columns.empty()) plan_ = std::move(plan);
  header_size_ = names.size();
  return true;
}

bool Headings::is_message(std::string_view line, const Words& words) {
  const bool is_known = is_banner(line);
  if (!is_known && (!expects_messages_ || words.size() == header_size_)) return false;
  if (looks_like_value(words[0]) || holds_row(words)) return false;
  // A note on the waveform file says nothing of the lines that follow it.
  expects_messages_ = expects_messages_ || !(line.starts_with("VCD") || line.starts_with("FST"));
  return true;
}

/// A first row with a slip in it is no title, and must fail as a row.
bool Headings::is_title(Words words) {
  std::erase(words, "");
  if (words.size() == 1) split_at_underscores(words);
  const std::size_t values = std::ranges::count_if(words, looks_like_value);
  if (header_size_ != 0) return values == 0;
  if (values < words.size() && std::ranges::all_of(words, is_label)) return true;
  const bool fits = builder_.has_form() && words.size() == builder_.form().sources().size() + 1;
  return 2 * values + (fits ? 1 : 0) <= words.size() && !holds_row(words);
}

/// Whether, among other words, there stand values with exactly the digits of a row's columns. Text may follow the last
/// at once.
bool Headings::holds_row(const Words& words) {
  if (!builder_.has_form()) return false;
  const RowForm& form = builder_.form();
  const std::vector<Role> roles = roles_of(form);
  std::size_t found = 0;
  for (const std::string_view word : words) {
    const std::size_t digits = digits_of(form, roles[found]);
    const std::string_view value = without_prefix(word).substr(0, is_result(roles[found]) ? digits : word.size());
    const bool fits = looks_like_value(value) && value.size() == digits;
    if (fits && ++found == roles.size()) return true;
  }
  return false;
}

}  // namespace ptxact::golden::detail
