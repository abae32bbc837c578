// Rows of text that differ only in their hex digits. Writing and reading them needs no tokenising,
// which is where the speed of every text format comes from.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ptxact/golden/vector_format.hpp>
#include <string>
#include <vector>

#include "section_builder.hpp"

namespace ptxact::golden::detail {

inline constexpr std::uint8_t not_hex = 0x80;

inline constexpr std::array<std::uint8_t, 256> hex_digit_values = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(not_hex);
  for (std::uint8_t digit = 0; digit < 16; ++digit) {
    values["0123456789abcdef"[digit]] = values["0123456789ABCDEF"[digit]] = digit;
  }
  return values;
}();

struct RowLayout {
  struct Field {
    Role role;
    std::size_t offset;
    std::size_t digits;
    bool is_wide = false;
    /// In writing, the lowest byte of the column that the digits show.
    std::size_t first_byte = 0;
  };

  /// One row, with its line end.
  std::string text;
  /// In the order of their offsets.
  std::vector<Field> fields;
  bool upper_case = false;

  /// Appends a row for each result.
  void write(const Batch& operands, const Column& results, std::string& out) const;
  /// Takes rows from the builder's input until one has another layout.
  void read(SectionBuilder& builder) const;
};

/// How ptxact writes a text format.
RowLayout row_layout(const RowForm& form, VectorFormat format);

}  // namespace ptxact::golden::detail
