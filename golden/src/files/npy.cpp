// NumPy's .npy: a magic string, a version, a length, a Python dictionary, and then packed rows.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "column_plan.hpp"
#include "headers.hpp"
#include "readers.hpp"
#include "text.hpp"

namespace ptxact::golden::detail {
namespace {

constexpr std::size_t header_alignment = 64;
constexpr std::size_t max_columns = 64;
constexpr std::size_t max_fortran_bytes = std::size_t{1} << 30;

struct ArrayHeader {
  /// Empty for a plain array, which has one type.
  std::vector<std::string_view> names;
  std::vector<std::string_view> types;
  std::vector<std::uint64_t> shape;
  bool fortran_order = false;
};

/// Walks over the dictionary as NumPy writes it.
class HeaderParser {
 public:
  HeaderParser(const Input& input, std::string_view text) : input_(input), rest_(text) {}

  ArrayHeader parse() {
    expect("{");
    while (!take("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        description();
      } else if (key == "shape") {
        shape();
      } else if (key == "fortran_order") {
        header_.fortran_order = take("True");
        if (!header_.fortran_order) expect("False");
      } else {
        fail();
      }
      take(",");
    }
    if (header_.types.empty()) fail();
    return header_;
  }

 private:
  [[noreturn]] void fail() const {
    input_.fail(fmt::format("the .npy header is damaged, or describes more than plain columns, at {}", quote(rest_)));
  }

  bool take(std::string_view token) {
    rest_ = trim(rest_);
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail();
  }

  std::string_view up_to(std::string_view ends) {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(text.size());
    return text;
  }

  std::string_view string() {
    expect("'");
    const std::string_view text = up_to("'");
    expect("'");
    return text;
  }

  void description() {
    if (!header_.types.empty()) fail();
    if (!take("[")) return header_.types.push_back(string());
    while (!take("]")) {
      expect("(");
      header_.names.push_back(string());
      expect(",");
      header_.types.push_back(string());
      expect(")");
      take(",");
    }
  }

  void shape() {
    expect("(");
    while (!take(")")) {
      const auto length = decimal_number(trim(up_to(",)")));
      if (!length) fail();
      header_.shape.push_back(*length);
      take(",");
    }
  }

  const Input& input_;
  std::string_view rest_;
  ArrayHeader header_;
};

std::string read_header_text(Input& input) {
  const std::string_view start = input.peek(header_alignment);
  if (!start.starts_with(npy_magic) || start.size() < 12) input.fail("this is not a whole .npy file");
  const int version = static_cast<unsigned char>(start[npy_magic.size()]);
  if (version < 1 || version > 3) input.fail(fmt::format(".npy version {} is not one of 1, 2 and 3", version));
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  std::size_t length = 0;
  std::memcpy(&length, &start[npy_magic.size() + 2], length_bytes);
  input.skip(npy_magic.size() + 2 + length_bytes, 0);
  if (length > max_line_bytes) input.fail(fmt::format("the .npy header is longer than {} bytes", max_line_bytes));
  std::string text(input.peek(length).substr(0, length));
  if (text.size() < length) input.fail("the file ends inside its .npy header");
  input.skip(length, 0);
  return text;
}

ColumnPlan plan_of(const ArrayHeader& header, SectionBuilder& builder) {
  const Input& input = builder.input();
  if (header.shape.empty() || header.shape.size() > (header.names.empty() ? 2 : 1)) {
    input.fail("the array must be a list of records, or a table with a row for each case");
  }
  const std::uint64_t columns = header.shape.size() == 2 ? header.shape[1] : header.types.size();
  if (columns > max_columns) {
    input.fail(fmt::format("the array has {} columns; each case must be a row, so save its transpose", columns));
  }
  const auto named = builder.options().columns.empty() ? plan_by_name(builder, header.names) : std::nullopt;
  ColumnPlan plan = named ? *named : plan_by_place(builder, columns);
  if (columns != plan.roles.size()) {
    input.fail(fmt::format(
        "the array has {}, but {} needs {}: {}{}", counted(columns, "column"), builder.form().name(), plan.roles.size(),
        column_letters(plan.roles),
        columns == 1 ? "; results alone go with --results" : column_advice(builder.options(), plan, columns)));
  }
  return plan;
}

bool is_float_of(std::size_t bytes, Shape shape) {
  if (shape.lanes != 1 || !is_float(shape.type) || shape.bits() != 8 * static_cast<int>(bytes)) return false;
  return bytes == 1 ? shape.type == Type::e5m2 : shape.type != Type::bf16;
}

/// Integers hold bits, and may be wider than the register. Floats must be the register's own type. NumPy saves most of
/// ml_dtypes' as raw bytes, `V`.
BinaryField field_of(Role role, std::string_view type, const SectionBuilder& builder) {
  const std::size_t bytes = type.size() >= 3 ? decimal_number(type.substr(2)).value_or(0) : 0;
  const char kind = bytes >= 1 && bytes <= (type[1] == 'V' ? sizeof(PackedElements) : 8) ? type[1] : '?';
  if (std::string_view("uifbV").find(kind) == std::string_view::npos || (type[0] != '<' && type[0] != '|')) {
    builder.input().fail(
        fmt::format("the dtype {} is not a little-endian number; convert it with astype", quote(type)));
  }
  if (role >= ignored_role) return {role, bytes};
  const Shape shape = shape_of(builder.form(), role);
  const int spare_bits = (8 * static_cast<int>(bytes)) - shape.bits();
  const bool holds_bits = kind == 'f' ? is_float_of(bytes, shape) : kind == 'V' ? spare_bits == 0 : spare_bits >= 0;
  const bool wide = is_wide(builder.form(), role);
  if ((kind != 'u' || wide) && !holds_bits) {
    builder.input().fail(fmt::format("column {}: the dtype {} does not hold the bits of {}; use {}{}", letter_of(role),
                                     quote(type), shape_text(shape), wide ? "V" : "uint",
                                     shape.bits() / (wide ? 8 : 1)));
  }
  return {role, bytes, kind == 'i'};
}

/// The columns stand one after another, so the whole array must be in memory.
void read_fortran_order(SectionBuilder& builder, std::span<const BinaryField> fields, std::uint64_t rows) {
  Input& input = builder.input();
  const std::size_t size = fields[0].bytes;
  std::string row(fields.size() * size, '\0');
  if (rows > max_fortran_bytes / row.size()) {
    input.fail(fmt::format("an array in Fortran order may have {} MiB; save numpy.ascontiguousarray(array) instead",
                           max_fortran_bytes >> 20));
  }
  const std::string bytes = input.rest(max_fortran_bytes);
  if (bytes.size() != rows * row.size()) {
    input.fail(fmt::format("the array in Fortran order has {}, but its shape needs {}", counted(bytes.size(), "byte"),
                           rows * row.size()));
  }
  for (std::uint64_t i = 0; i < rows; ++i) {
    for (std::size_t column = 0; column < fields.size(); ++column) {
      std::memcpy(&row[column * size], &bytes[((column * rows) + i) * size], size);
    }
    input.skip(0, 1);
    read_binary_row(builder, fields, row.data());
  }
}

}  // namespace

void read_npy(SectionBuilder& builder) {
  const std::string text = read_header_text(builder.input());
  const ArrayHeader header = HeaderParser(builder.input(), text).parse();
  const ColumnPlan plan = plan_of(header, builder);
  std::vector<BinaryField> fields;
  for (std::size_t i = 0; i < plan.roles.size(); ++i) {
    const std::string_view type = header.types[header.names.empty() ? 0 : i];
    fields.push_back(field_of(plan.roles[i], type, builder));
    const bool is_padding = plan.names[i].empty() && type[1] == 'V';
    if (plan.roles[i] == suspect_role && !is_padding) refuse_suspect(builder, plan, i);
  }
  adopt(builder, plan);
  builder.expect_rows(header.shape[0]);
  if (header.fortran_order && header.shape.size() == 2) return read_fortran_order(builder, fields, header.shape[0]);
  read_binary_rows(builder, fields);
}

std::string npy_header(const RowForm& form, std::uint64_t count) {
  std::string fields;
  for (const Role role : roles_of(form)) {
    const int bytes = shape_of(form, role).bits() / 8;
    const char* const kind = is_wide(form, role) ? "|V" : (bytes == 1 ? "|u" : "<u");
    fields += fmt::format("{}('{}', '{}{}')", role == 0 ? "" : ", ", letter_of(role), kind, bytes);
  }
  std::string text = fmt::format("{{'descr': [{}], 'fortran_order': False, 'shape': ({},), }}", fields, count);
  const std::size_t start_bytes = npy_magic.size() + 4;
  text.append(header_alignment - 1 - ((start_bytes + text.size()) % header_alignment), ' ').push_back('\n');
  const char version_and_length[] = {1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
  return std::string(npy_magic).append(version_and_length, sizeof(version_and_length)).append(text);
}

}  // namespace ptxact::golden::detail
