#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "dump_lines.hpp"
#include "headings.hpp"
#include "readers.hpp"
#include "row_layout.hpp"
#include "text.hpp"

namespace ptxact::golden::detail {
namespace {

/// TestFloat's five exception flags.
bool looks_like_flags(std::string_view word) {
  return word.size() == 2 && (word[0] == '0' || word[0] == '1') && is_hex(word.substr(1));
}

bool is_row_number(std::string_view word) { return decimal_number(word) && (word == "0" || word[0] != '0'); }

/// Whether the text is in upper case, as TestFloat writes and no simulator does.
bool is_upper_case_hex(std::string_view text) {
  return text.find_first_not_of("0123456789ABCDEF \r\n") == std::string_view::npos &&
         text.find_first_of("ABCDEF") != std::string_view::npos;
}

/// Reads the lines of one section.
class RowReader {
 public:
  RowReader(SectionBuilder& builder, bool is_transcript, bool is_upper_case)
      : builder_(builder),
        input_(builder.input()),
        options_(builder.options()),
        headings_(builder, is_transcript),
        is_upper_case_(is_upper_case) {}

  void read(DumpLine line) {
    split_words(line.content, words_);
    if (!words_.empty() && words_[0].starts_with('@') && take_address()) line.whole = {};
    if (words_.empty()) return;
    if (line.content.find('=') != std::string_view::npos && take_names()) return read_row(line.whole);
    if (headings_.take(line.content, words_)) {
      if (auto plan = headings_.new_plan()) use_plan(std::move(*plan), true);
      return;
    }
    if (!has_named_columns_ && !options_.word_a_line) find_columns();
    if (plan_.roles.empty()) choose_columns();
    if (takes_a_word_a_line_) return gather_word();
    read_row(line.whole);
  }

  void finish() {
    if (!gathered_.empty()) fail_gathering();
  }

 private:
  void use_plan(ColumnPlan plan, bool is_named) {
    plan_ = std::move(plan);
    has_named_columns_ = is_named && !plan_.roles.empty();
    adopt(builder_, plan_);
  }

  /// `@address` of `$readmemh`. Where a word's place says what it is, a jump would shift all that follows.
  bool take_address() {
    const std::string_view digits = words_[0].substr(1);
    std::uint64_t address = 0;
    const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), address, 16);
    if (read.ec != std::errc{} || read.ptr != digits.data() + digits.size()) return false;
    if (words_read_ == 0) first_address_ = address;
    if ((takes_a_word_a_line_ || options_.results_only) && address != first_address_ + words_read_) {
      input_.fail(fmt::format("the address jumps to {:x} from {:x}, so words are missing or out of order", address,
                              first_address_ + words_read_));
    }
    words_.erase(words_.begin());
    return true;
  }

  /// A row such as `a=3c00 b=3c00 d=4000` is its own header.
  bool take_names() {
    Words names;
    Words values;
    split_assignments(words_, names, values);
    if (!headings_.is_named_row(names, values)) return false;
    words_ = std::move(values);
    if (!options_.columns.empty()) {
      use_plan(plan_by_place(builder_, words_.size()), true);
    } else if (!std::ranges::equal(names, plan_.names)) {
      auto plan = plan_by_name(builder_, names);
      if (!plan) {
        input_.fail(fmt::format("the values of {} must be called {}; --columns gives each of a line's {} a new name",
                                builder_.form().name(), column_letters(roles_of(builder_.form())),
                                counted(words_.size(), "word")));
      }
      use_plan(std::move(*plan), true);
    }
    return true;
  }

  /// Drops empty cells at the left, and splits a row of one word.
  void find_columns() {
    if (options_.columns.empty())
      words_.erase(words_.begin(), std::ranges::find_if_not(words_, &std::string_view::empty));
    if (words_.size() != 1 || options_.results_only || takes_a_word_a_line_) return;
    const RowForm& form = builder_.form();
    std::string_view digits = without_prefix(words_[0]);
    const std::size_t underscores = std::ranges::count(digits, '_');
    const bool is_lone_operand = options_.operands_only && form.source_count() == 1;
    if (is_lone_operand && digits.size() - underscores <= digits_of(form, 0)) return;
    if (underscores != 0) return split_at_underscores(words_);

    // A wide word as `%h` prints it.
    Words columns;
    for (const Role role : roles_of(form)) {
      if (digits.empty() && role == result_role && options_.operands_only) break;
      const std::size_t length = digits_of(form, role);
      if (digits.size() < length) return;
      columns.push_back(digits.substr(0, length));
      digits.remove_prefix(length);
    }
    if (digits.empty()) words_ = std::move(columns);
  }

  /// The first row settles whether the optional columns are there.
  void choose_columns() {
    const std::size_t columns = builder_.form().sources().size() + 1;
    ColumnPlan plan = plan_by_place(builder_, options_.word_a_line ? columns : words_.size());
    const bool is_whole = !options_.operands_only && !options_.results_only;
    if (words_.size() == 1 && is_whole && !options_.word_a_line) builder_.mark_layout_guessed();
    takes_a_word_a_line_ = options_.word_a_line || (words_.size() == 1 && is_whole);
    if (plan.roles.size() == columns && options_.columns.empty() && has_flags(columns)) {
      plan.roles.push_back(flags_role);
      plan.names.emplace_back();
    }
    if (options_.operands_only && words_.size() >= columns && words_.size() == plan.roles.size()) {
      builder_.note("the column after the operands is taken for old results, and replaced");
    }
    use_plan(std::move(plan), false);
  }

  /// Flags look like a result of eight bits, which must not pass for them.
  bool has_flags(std::size_t columns) {
    if (options_.format) return options_.format == VectorFormat::testfloat;
    if (builder_.file_names_form() || words_.size() != columns + 1 || !looks_like_flags(words_.back())) return false;
    if (builder_.form().result().bits() > 8 || format_by_extension(input_.name()) == VectorFormat::testfloat)
      return true;
    if (!is_upper_case_ || words_.back() != "00") return false;
    builder_.note("the last column is taken for TestFloat's flags; if it is the unit's result, give --result-column N");
    flags_are_zero_ = true;
    return true;
  }

  /// As `$writememh` writes a memory with a word for each column.
  void gather_word() {
    if (gathered_.empty()) gathered_from_ = input_.line();
    if (words_.size() != 1) fail_gathering();
    headings_.saw_row(false);
    gathered_.emplace_back(words_[0]);
    ++words_read_;
    if (gathered_.size() < plan_.roles.size()) return;
    words_.assign(gathered_.begin(), gathered_.end());
    read_row({});
    gathered_.clear();
  }

  [[noreturn]] void fail_gathering() {
    if (gathered_.empty()) input_.fail(fmt::format("the line has {} words, in a file of a word a line", words_.size()));
    input_.fail_at(gathered_from_,
                   fmt::format("the row has {}, but {} needs {} here: {}; results alone go with --results",
                               counted(gathered_.size(), "column"), builder_.form().name(), plan_.roles.size(),
                               column_letters(plan_.roles)));
  }

  void check_column_count() {
    const std::vector<Role>& roles = plan_.roles;
    // Empty cells at the end of a row were dropped.
    while (has_named_columns_ && words_.size() < roles.size() && roles[words_.size()] >= ignored_role) {
      words_.emplace_back();
    }
    if (words_.size() == roles.size()) return;
    const bool is_text = !words_[0].empty() && !looks_like_value(words_[0]);
    input_.fail(fmt::format(
        "the row has {}, but {} needs {} here: {}{}", counted(words_.size(), "column"), builder_.form().name(),
        roles.size(), column_letters(roles),
        is_text ? "; --prefix TEXT picks the rows of a log" : column_advice(options_, plan_, words_.size())));
  }

  void pass_over(std::size_t column) const {
    const std::string_view word = words_[column];
    const Role role = plan_.roles[column];
    const bool is_harmless = role == flags_role
                                 ? (flags_are_zero_ ? word == "00" : looks_like_flags(word)) || options_.operands_only
                                 : !looks_like_value(word) || (role == index_role && is_row_number(word));
    if (!is_harmless) refuse_suspect(builder_, plan_, column);
  }

  /// Then takes the rows that are laid out like `line`, which is much faster. An empty `line` stands for none.
  void read_row(std::string_view line) {
    check_column_count();
    const RowForm& form = builder_.form();
    RowValues values{};
    bool is_regular = line.ends_with('\n');
    bool sources_have_prefix = false;
    bool has_leading_zeros = true;
    layout_.fields.clear();
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if (is_source(plan_.roles[i])) sources_have_prefix = without_prefix(words_[i]).size() != words_[i].size();
    }
    for (std::size_t i = 0; i < words_.size(); ++i) {
      const Role role = plan_.roles[i];
      if (role > ignored_role) {
        pass_over(i);
        continue;
      }
      const std::size_t width = role == ignored_role ? max_line_bytes : digits_of(form, role);
      // Among bare values, a simulator's `0x3c` is four digits, one of them unknown.
      const bool is_bare = is_result(role) && !sources_have_prefix && words_[i].size() == width &&
                           words_[i].find('\'') == std::string_view::npos;
      const std::string_view digits = is_bare ? words_[i] : without_prefix(words_[i]);
      // A lone letter may be part of a header.
      const bool is_plain = digits.size() > 1 && is_hex(digits) && without_prefix(digits).size() == digits.size();
      if (is_plain && is_regular) {
        layout_.fields.push_back(
            {role, static_cast<std::size_t>(digits.data() - line.data()), digits.size(), is_wide(form, role)});
      }
      if (role == ignored_role) continue;
      values[role] = read_value(builder_, role, digits);
      is_regular = is_regular && is_plain && digits.size() <= width;
      has_leading_zeros = has_leading_zeros && words_[i].size() >= width;
    }
    builder_.add_row(values);
    headings_.saw_row(has_leading_zeros);
    const std::uint64_t row_line = input_.line();
    if (is_regular) {
      layout_.text = line;
      layout_.read(builder_);
    }
    if (!takes_a_word_a_line_) words_read_ += 1 + input_.line() - row_line;
  }

  SectionBuilder& builder_;
  Input& input_;
  const ReadOptions& options_;
  Headings headings_;
  bool is_upper_case_;
  Words words_;
  RowLayout layout_;
  ColumnPlan plan_;
  bool has_named_columns_ = false;
  bool flags_are_zero_ = false;

  bool takes_a_word_a_line_ = false;
  std::vector<std::string> gathered_;
  std::uint64_t gathered_from_ = 0;
  std::uint64_t first_address_ = 0;
  std::uint64_t words_read_ = 0;
};

}  // namespace

void read_text(SectionBuilder& builder) {
  const bool is_upper_case = is_upper_case_hex(builder.input().peek(max_line_bytes).substr(0, max_line_bytes));
  DumpLines lines(builder);
  auto rows = std::make_unique<RowReader>(builder, lines.is_transcript(), is_upper_case);
  while (const auto line = lines.next()) {
    if (!is_comment(line->content)) {
      rows->read(*line);
    } else if (read_comment(builder, line->content) == "instruction") {
      rows->finish();
      rows = std::make_unique<RowReader>(builder, lines.is_transcript(), is_upper_case);
    }
  }
  rows->finish();
}

}  // namespace ptxact::golden::detail
