#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "readers.hpp"
#include "text.hpp"
#include "words.hpp"

namespace ptxact::golden::detail {

static_assert(std::endian::native == std::endian::little, "binary rows are copied as they are");

void read_binary_row(SectionBuilder& builder, std::span<const BinaryField> fields, const char* bytes) {
  const RowForm& form = builder.form();
  RowValues values{};
  for (const auto [role, size, is_signed] : fields) {
    if (is_wide(form, role)) {
      std::memcpy(builder.wide_source(role).data(), bytes, size);
    } else if (role < ignored_role) {
      std::uint64_t value = 0;
      std::memcpy(&value, bytes, size);
      const std::uint64_t mask = low_bits(bits_of(form, role));
      if (value > mask && !(is_signed && (value | (mask >> 1)) == low_bits(8 * static_cast<int>(size)))) {
        fail_too_wide(builder, role, fmt::format("{:x}", value));
      }
      values[role] = value & mask;
    }
    bytes += size;
  }
  builder.add_row(values);
}

void read_binary_rows(SectionBuilder& builder, std::span<const BinaryField> fields) {
  Input& input = builder.input();
  std::size_t row_bytes = 0;
  for (const BinaryField& field : fields) row_bytes += field.bytes;
  for (std::string_view bytes; !(bytes = input.peek(row_bytes)).empty();) {
    if (bytes.size() < row_bytes) {
      input.skip(0, 1);
      input.fail(fmt::format("the file ends {} into this row, and a row of {} has {}", counted(bytes.size(), "byte"),
                             builder.form().name(), row_bytes));
    }
    input.skip(row_bytes, 1);
    read_binary_row(builder, fields, bytes.data());  // NOLINT(*-stringview-data-usage): its length was checked.
  }
}

void read_raw_binary(SectionBuilder& builder) {
  const ReadOptions& options = builder.options();
  if (!options.columns.empty() || !options.result_column.empty()) {
    builder.input().fail("raw binary has the form's own columns, so --columns and --result-column do not apply");
  }
  std::vector<BinaryField> fields;
  for (const Role role : roles_of(builder.form())) {
    if (is_source(role) ? options.results_only : options.operands_only) continue;
    fields.push_back({role, static_cast<std::size_t>(shape_of(builder.form(), role).bits() / 8)});
  }
  read_binary_rows(builder, fields);
}

}  // namespace ptxact::golden::detail
