#pragma once

#include <memory>
#include <optional>
#include <ptxact/golden/vector_reader.hpp>
#include <string_view>

#include "columns.hpp"
#include "input.hpp"

namespace ptxact::golden::detail {

/// What all readers share: gathers rows into batches, tracks the form, and enforces counts, chips and versions.
class SectionBuilder {
 public:
  SectionBuilder(Input& input, const ReadOptions& options, const VectorSink& sink);

  [[nodiscard]] Input& input() const { return input_; }
  [[nodiscard]] const ReadOptions& options() const { return options_; }
  [[nodiscard]] bool has_form() const { return rows_ != nullptr; }
  [[nodiscard]] bool file_names_form() const { return named_at_ != 0; }
  /// Fails if nothing names one.
  [[nodiscard]] const RowForm& form() const;

  /// `instruction` opens a section. Keys are in lower case.
  void add_metadata(std::string_view key, std::string_view value);
  void expect_rows(std::uint64_t count);
  void note(std::string_view text);
  /// The names of the result columns, by role.
  void use_result_columns(std::vector<std::string> names);
  void mark_layout_guessed() { rows_->is_guessed = true; }

  /// The row on the line that was read last.
  void add_row(const RowValues& values) {
    if (has_unknown_ || result_columns_.size() > 1) return add_unusual_row(values);
    store(values);
  }
  /// These two come before that row's `add_row`.
  void mark_result_unknown(Role role, std::string_view text);
  std::span<std::byte> wide_source(Role role) { return rows_->operands.sources[role].bytes(filled_); }

  /// Returns the rows in the file.
  std::uint64_t finish();

 private:
  void store(const RowValues& values) {
    for (Role role = 0; role < rows_->form.source_count(); ++role)
      rows_->operands.sources[role].set(filled_, values[role]);
    rows_->results.set(filled_, values[result_role]);
    rows_->lines[filled_] = input_.line();
    if (++filled_ == rows_->lines.size()) flush();
  }
  void add_unusual_row(const RowValues& values);
  void use_form(const RowForm& form);
  void use_chip(std::string_view name);
  void open_section(std::string_view spelling);
  void close_section();
  void require_known_bits() const;
  void resize(std::size_t size);
  void flush();

  Input& input_;
  const ReadOptions& options_;
  const VectorSink& sink_;
  std::uint64_t file_rows_ = 0;
  std::uint64_t notes_ = 0;

  // Of the current section. It has rows once its form is known.
  std::unique_ptr<Rows> rows_;
  std::size_t filled_ = 0;
  std::vector<std::string> result_columns_;
  std::uint64_t named_at_ = 0;
  std::uint64_t section_rows_ = 0;
  std::optional<std::uint64_t> stated_count_;
  std::string count_place_;
  std::optional<ChipChoice> stated_chip_;
  Metadata metadata_;

  // Of the current row: the text of each result with x or z digits.
  std::array<std::string, max_result_columns> unknown_;
  bool has_unknown_ = false;
};

}  // namespace ptxact::golden::detail
