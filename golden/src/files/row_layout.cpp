#include "row_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace ptxact::golden::detail {
namespace {

struct Punctuation {
  std::string_view start;
  /// `{}` stands for the column's letter.
  std::string_view before_value;
  std::string_view separator;
  std::string_view end;
};

Punctuation punctuation_of(VectorFormat format) {
  switch (format) {
    case VectorFormat::wide: return {"", "", "_", "\n"};
    case VectorFormat::testfloat: return {"", "", " ", " 00\n"};
    case VectorFormat::csv: return {"", "0x", ",", "\n"};
    case VectorFormat::jsonl: return {"{", R"("{}":"0x)", "\",", "\"}\n"};
    case VectorFormat::c: return {"  {", "0x", ", ", "},\n"};
    default: return {"", "", " ", "\n"};
  }
}

/// The two digits of each byte.
using DigitPairs = std::array<std::array<char, 2>, 256>;

constexpr DigitPairs digit_pairs(std::string_view digits) {
  DigitPairs pairs{};
  for (int byte = 0; byte < 256; ++byte) pairs[byte] = {digits[byte >> 4], digits[byte & 15]};
  return pairs;
}

constexpr DigitPairs lower_pairs = digit_pairs("0123456789abcdef");
constexpr DigitPairs upper_pairs = digit_pairs("0123456789ABCDEF");

template <int Width>
void write_digits(const Column& column, std::size_t first_byte, const DigitPairs& pairs, char* to, std::size_t stride) {
  const std::byte* const bytes = column.data() + first_byte;
  for (std::size_t i = 0, size = column.size(), width = column.width(); i < size; ++i) {
    std::array<DigitPairs::value_type, Width> digits;
#pragma GCC unroll 8
    for (int byte = 0; byte < Width; ++byte)
      digits[Width - 1 - byte] = pairs[std::to_integer<int>(bytes[(i * width) + byte])];
    std::memcpy(to + (i * stride), &digits, sizeof(digits));
  }
}

/// The digits are known to be hexadecimal.
void read_wide(std::string_view digits, std::span<std::byte> bytes) {
  std::ranges::fill(bytes, std::byte{0});
  for (std::size_t i = 0; i < digits.size(); ++i)
    bytes[i / 2] |= std::byte{hex_digit_values[static_cast<unsigned char>(digits[digits.size() - 1 - i])]}
                    << (i % 2 * 4);
}

bool read_row(const RowLayout& layout, std::string_view row, RowValues& values) {
  const char* const expected = layout.text.data();
  unsigned differences = 0;
  unsigned all_digits = 0;
  std::size_t at = 0;
  for (const RowLayout::Field& field : layout.fields) {
    for (; at < field.offset; ++at) differences |= row[at] ^ expected[at];
    std::uint64_t value = 0;
    for (const std::size_t end = at + field.digits; at < end; ++at) {
      const unsigned digit = hex_digit_values[static_cast<unsigned char>(row[at])];
      all_digits |= digit;
      value = (value << 4) + digit;
    }
    values[field.role] = value;
  }
  for (; at < layout.text.size(); ++at) differences |= row[at] ^ expected[at];
  return (differences | (all_digits & not_hex)) == 0;
}

}  // namespace

void RowLayout::write(const Batch& operands, const Column& results, std::string& out) const {
  const std::size_t start = out.size();
  const std::size_t stride = text.size();
  const std::size_t end = start + (results.size() * stride);
  if (end == start) return;
  out.reserve(end);
  out += text;
  while (out.size() < end) out.append(out, start, end - out.size());

  const DigitPairs& pairs = upper_case ? upper_pairs : lower_pairs;
  for (const Field& field : fields) {
    const Column& column = *column_of(operands, results, field.role);
    char* const first = &out[start + field.offset];
    switch (field.digits / 2) {
      case 2: write_digits<2>(column, field.first_byte, pairs, first, stride); break;
      case 4: write_digits<4>(column, field.first_byte, pairs, first, stride); break;
      case 8: write_digits<8>(column, field.first_byte, pairs, first, stride); break;
      default:
        for (std::size_t byte = 0; 2 * byte < field.digits; ++byte)
          write_digits<1>(column, field.first_byte + byte, pairs, first + field.digits - (2 * byte) - 2, stride);
    }
  }
}

void RowLayout::read(SectionBuilder& builder) const {
  Input& input = builder.input();
  const std::size_t length = text.size();
  const bool has_wide = std::ranges::any_of(fields, &Field::is_wide);
  RowValues values{};
  for (std::string_view bytes; (bytes = input.peek(length)).size() >= length;) {
    if (!read_row(*this, bytes, values)) return;
    for (auto field = fields.begin(); has_wide && field != fields.end(); ++field) {
      if (field->is_wide) read_wide(bytes.substr(field->offset, field->digits), builder.wide_source(field->role));
    }
    input.skip(length, 1);
    builder.add_row(values);
  }
}

RowLayout row_layout(const RowForm& form, VectorFormat format) {
  const Punctuation punctuation = punctuation_of(format);
  RowLayout layout{.text = std::string(punctuation.start), .upper_case = format == VectorFormat::testfloat};
  for (const Role role : roles_of(form)) {
    const bool wide = is_wide(form, role);
    // C has no integer for a wide source, which is therefore an array of 64-bit words.
    const bool is_array = wide && format == VectorFormat::c;
    const std::size_t digits = is_array ? 16 : digits_of(form, role);
    for (std::size_t done = 0; done < digits_of(form, role); done += digits) {
      if (is_array) layout.text += done == 0 ? "{" : ", ";
      layout.text += fmt::format(fmt::runtime(punctuation.before_value), letter_of(role));
      layout.fields.push_back({role, layout.text.size(), digits, wide, done / 2});
      layout.text.append(digits, '0');
    }
    layout.text.append(is_array ? "}" : "").append(role == result_role ? punctuation.end : punctuation.separator);
  }
  return layout;
}

}  // namespace ptxact::golden::detail
