// One reader for each kind of file. Each takes the builder's input to its end.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "section_builder.hpp"

namespace ptxact::golden::detail {

/// hex, wide, testfloat and csv.
void read_text(SectionBuilder& builder);

void read_json_lines(SectionBuilder& builder);

void read_npy(SectionBuilder& builder);

void read_raw_binary(SectionBuilder& builder);

/// A little-endian column of a binary row.
struct BinaryField {
  Role role;
  std::size_t bytes;
  /// A negative value stands for its low bits.
  bool is_signed = false;
};

void read_binary_rows(SectionBuilder& builder, std::span<const BinaryField> fields);

/// Takes one row, of exactly the fields' bytes.
void read_binary_row(SectionBuilder& builder, std::span<const BinaryField> fields, const char* bytes);

}  // namespace ptxact::golden::detail
