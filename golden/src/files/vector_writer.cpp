#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <ptxact/golden/vector_writer.hpp>

#include "headers.hpp"
#include "row_layout.hpp"
#include "text.hpp"

namespace ptxact::golden {
namespace {

using detail::Role;

std::string comment_header(const RowForm& form, const Metadata& metadata, std::uint64_t count) {
  std::string text = fmt::format("// instruction: {}\n// format-version: {}\n", form.name(), vector_format_version);
  for (const auto& [key, value] : metadata) text += fmt::format("// {}: {}\n", key, detail::one_line(value));
  return text + fmt::format("// count: {}\n", count);
}

std::string c_declarations(const RowForm& form, std::uint64_t count) {
  std::string name = "ptxact_" + detail::lower_case(form.name());
  std::ranges::replace_if(name, [](char letter) { return letter == '.' || letter == ':'; }, '_');
  std::string guard = name + "_h";
  std::ranges::transform(guard, guard.begin(), [](unsigned char letter) { return std::toupper(letter); });
  std::string members;
  for (const Role role : detail::roles_of(form)) {
    const int bits = detail::bits_of(form, role);
    members += fmt::format("  uint{}_t {}{};\n", std::min(bits, 64), detail::letter_of(role),
                           bits > 64 ? fmt::format("[{}]", bits / 64) : "");
  }
  return fmt::format(
      "#ifndef {0}\n#define {0}\n\n#include <stdint.h>\n\n"
      "struct {1}_row {{\n{2}}};\n\n"
      "static const struct {1}_row {1}[{3}] = {{\n",
      guard, name, members, count);
}

void append_binary_rows(const RowForm& form, const Batch& operands, const Column& results, std::string& out) {
  std::size_t stride = results.width();
  for (const Column& source : operands.sources) stride += source.width();
  std::size_t offset = out.size();
  out.resize(offset + (stride * results.size()));
  for (const Role role : detail::roles_of(form)) {
    const Column& column = *detail::column_of(operands, results, role);
    const std::size_t width = column.width();
    for (std::size_t i = 0; i < column.size(); ++i) {
      std::memcpy(&out[offset + (i * stride)], column.data() + (i * width), width);
    }
    offset += width;
  }
}

}  // namespace

std::string VectorWriter::header(const Metadata& metadata, std::uint64_t count) const {
  switch (format_) {
    case VectorFormat::hex:
    case VectorFormat::wide: return comment_header(form_, metadata, count);
    case VectorFormat::c: return comment_header(form_, metadata, count) + c_declarations(form_, count);
    case VectorFormat::csv: return detail::column_letters(detail::roles_of(form_), ',') + '\n';
    case VectorFormat::jsonl: return detail::json_header(form_, metadata, count);
    case VectorFormat::npy: return detail::npy_header(form_, count);
    case VectorFormat::testfloat:
    case VectorFormat::bin: break;
  }
  return {};
}

void VectorWriter::append_rows(const Batch& operands, const Column& results, std::string& out) const {
  if (format_ == VectorFormat::bin || format_ == VectorFormat::npy) {
    append_binary_rows(form_, operands, results, out);
  } else {
    detail::row_layout(form_, format_).write(operands, results, out);
  }
}

std::string VectorWriter::footer() const { return format_ == VectorFormat::c ? "};\n\n#endif\n" : ""; }

}  // namespace ptxact::golden
