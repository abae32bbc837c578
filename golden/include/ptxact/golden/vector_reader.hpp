// Reads vector files of any length in constant memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/golden/vector_format.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::golden {

inline constexpr std::size_t max_line_bytes = 65536;

struct ReadOptions {
  /// For a file that does not name its form. One that names another is refused.
  std::optional<RowForm> form;
  /// Otherwise told from the content, or for `bin` from the file's extension.
  std::optional<VectorFormat> format;
  /// The rows that the whole file must hold.
  std::optional<std::uint64_t> count;
  /// Rows need no result, and any that they have is ignored.
  bool operands_only = false;
  /// Rows need no sources.
  bool results_only = false;
  /// For sections that do not name theirs. One that names another is refused.
  std::optional<ChipChoice> chip;
  /// The columns' names, in place of a header. `-` is a column to pass over.
  std::vector<std::string> columns;
  /// The name of the only result column, or its number from 1.
  std::string result_column;
  /// Rows are the lines with this text, from its end on.
  std::string prefix;
  /// Each column of a row has a line of its own.
  bool word_a_line = false;
  /// A GPU's recording may be of a form whose bits on its chip the emulator does not know.
  bool takes_unknown_bits = false;
};

/// A result with `x` or `z` digits. It reads as 0 in `Rows::results`.
struct UnknownResult {
  std::size_t row;
  std::string text;
};

/// In a file with several result columns, one that differs from the likeliest to be the unit's.
struct OtherResult {
  std::size_t row = 0;
  std::string column;
  std::uint64_t value = 0;
  /// The text, if it has `x` or `z` digits.
  std::string unknown;
};

/// Consecutive rows of one section.
struct Rows {
  explicit Rows(const RowForm& of) : form(of), operands(of.sources()), results(of.result()) {}

  RowForm form;
  Batch operands;
  Column results;
  /// Each row's line, or in a binary file its number. Both count from 1.
  std::vector<std::uint64_t> lines;
  std::vector<UnknownResult> unknown;
  /// At most one a row.
  std::vector<OtherResult> others;
  /// The file had a word a line, and no option said that those are rows and not results alone.
  bool is_guessed = false;
};

struct VectorSink {
  std::function<void(const Rows&)> rows;
  /// Follows the section's rows. The metadata leaves out `instruction`, `format-version` and `count`.
  std::function<void(const RowForm&, const Metadata&)> end_of_section = [](const RowForm&, const Metadata&) {};
  /// Hears of what the reader passed over, such as a title, with its file and line.
  std::function<void(const std::string&)> note = [](const std::string&) {};
};

/// The name that messages give a file. `-` is standard input.
std::string input_name(const std::filesystem::path& path);

/// Both return the number of rows, and throw `InputError` with the file and line.
std::uint64_t read_vectors(const std::filesystem::path& path, const ReadOptions& options, const VectorSink& sink);
std::uint64_t parse_vectors(std::string_view bytes, std::string_view name, const ReadOptions& options,
                            const VectorSink& sink);

}  // namespace ptxact::golden
