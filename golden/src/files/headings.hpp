// Tells the rows of a text file from its headers, titles and a simulator's messages.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "column_plan.hpp"
#include "words.hpp"

namespace ptxact::golden::detail {

/// Follows one section.
class Headings {
 public:
  Headings(SectionBuilder& builder, bool is_transcript) : builder_(builder), expects_messages_(is_transcript) {}

  /// True if the line is no row.
  bool take(std::string_view line, const Words& words);
  /// Whether a line with these `name=value` pairs is meant for a row.
  bool is_named_row(const Words& names, const Words& values);
  void saw_row(bool has_leading_zeros);

  /// The columns of a header that was just taken, once.
  std::optional<ColumnPlan> new_plan() { return std::exchange(plan_, std::nullopt); }

 private:
  bool take_header(std::string_view line, const Words& words);
  bool is_message(std::string_view line, const Words& words);
  bool is_title(Words words);
  bool holds_row(const Words& words);

  SectionBuilder& builder_;
  /// After a banner, and at the top of a transcript.
  bool expects_messages_;
  bool in_rows_ = false;
  bool rows_have_leading_zeros_ = false;
  /// The columns that it names, if there is one.
  std::size_t header_size_ = 0;
  std::optional<ColumnPlan> plan_;
  std::vector<std::string> titles_;
};

}  // namespace ptxact::golden::detail
