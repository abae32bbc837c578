#include "dump_lines.hpp"

#include <algorithm>

#include "text.hpp"
#include "words.hpp"

namespace ptxact::golden::detail {
namespace {

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// The words of a line, with `a=3c00` as its value.
Words values_in(std::string_view line) {
  Words words;
  Words names;
  Words values;
  split_words(line, words);
  split_assignments(words, names, values);
  if (values.size() == 1) split_at_underscores(values);
  return values;
}

bool is_number(std::string_view word) { return word.size() > 1 && is_hex(word); }

bool is_row_behind_hash(std::string_view line) {
  if (!line.starts_with("# ")) return false;
  const Words values = values_in(line.substr(2));
  return 2 * std::ranges::count_if(values, is_number) > std::ssize(values);
}

/// `#` also starts a comment, so it is a prefix only where no row is without it.
bool starts_like_transcript(std::string_view start) {
  Input lines(start.substr(0, start.find('\0')), "");
  bool has_rows = false;
  while (const auto whole_line = lines.next_line()) {
    const std::string_view line = line_content(*whole_line);
    if (!is_comment(line) && std::ranges::any_of(values_in(line), is_hex)) return false;
    has_rows = has_rows || is_row_behind_hash(line);
  }
  return has_rows;
}

bool is_metadata(std::string_view text) {
  return text.starts_with("instruction:") || text.starts_with("count:") || text.starts_with("chip:");
}

}  // namespace

DumpLines::DumpLines(SectionBuilder& builder)
    : builder_(builder),
      is_transcript_(builder.options().prefix.empty() &&
                     starts_like_transcript(builder.input().peek(max_line_bytes).substr(0, max_line_bytes))) {}

std::optional<DumpLine> DumpLines::next() {
  Input& input = builder_.input();
  const std::string& prefix = builder_.options().prefix;
  while (const auto whole_line = input.next_line()) {
    DumpLine line{line_content(*whole_line), *whole_line};
    if (const std::size_t at = prefix.empty() ? std::string_view::npos : line.content.find(prefix);
        at != std::string_view::npos) {
      line.content = trim(line.content.substr(at + prefix.size()));
    } else if (!prefix.empty() && !is_comment(line.content)) {
      continue;
    } else if (is_transcript_ && line.content.starts_with('#') && !is_metadata(trim(line.content.substr(1)))) {
      line.content = trim(line.content.substr(1));
    } else if (prefix.empty() && !saw_commented_row_ && is_row_behind_hash(line.content)) {
      saw_commented_row_ = true;
      builder_.note("a line that looks like a row is a comment; --prefix '# ' reads such lines, and no others");
    }
    if (comment_line_ != 0 || contains(line.content, "/*")) line = {trim(without_block_comments(line.content)), {}};
    return line;
  }
  if (comment_line_ != 0) input.fail_at(comment_line_, "the comment that starts here with /* never ends");
  return std::nullopt;
}

std::string_view DumpLines::without_block_comments(std::string_view line) {
  scratch_.clear();
  while (!line.empty()) {
    const bool is_open = comment_line_ != 0;
    const std::size_t at = line.find(is_open ? "*/" : "/*");
    // A path such as `out/*.hex`, in a title, in quotes or behind `//`, opens nothing.
    const bool is_inert = !is_open && at != std::string_view::npos &&
                          (std::min(line.find("//"), line.find_first_of("#\"")) < at || line.substr(at, 3) == "/*.");
    if (!is_open) scratch_.append(is_inert ? line : line.substr(0, at)).push_back(' ');
    if (at == std::string_view::npos || is_inert) break;
    comment_line_ = is_open ? 0 : builder_.input().line();
    line.remove_prefix(at + 2);
  }
  return scratch_;
}

bool is_banner(std::string_view line) {
  constexpr std::string_view starts[] = {"VCD info:", "VCD warning:", "FST info:", "** Note:", "End time:", "quit"};
  return contains(line, "$finish") || contains(line, "$stop") ||
         std::ranges::any_of(starts, [&](std::string_view start) { return line.starts_with(start); });
}

}  // namespace ptxact::golden::detail
