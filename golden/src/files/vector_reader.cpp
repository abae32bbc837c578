#include <fmt/core.h>

#include <ptxact/golden/vector_reader.hpp>

#include "headers.hpp"
#include "readers.hpp"
#include "text.hpp"
#include "words.hpp"

namespace ptxact::golden {
namespace {

/// By the first line that is no comment. A JSON array counts, so that it is refused for the right reason.
bool starts_like_json(std::string_view start) {
  detail::Input lines(start.substr(0, start.find('\0')), "");
  while (const auto whole_line = lines.next_line()) {
    const std::string_view line = detail::line_content(*whole_line);
    if (!line.empty() && !detail::is_comment(line))
      return line.starts_with('{') || line.starts_with("[{") || line == "[";
  }
  return false;
}

/// Files that another program must unpack first.
void refuse_containers(const detail::Input& input, std::string_view start) {
  using namespace std::string_view_literals;
  constexpr std::pair<std::string_view, std::string_view> signatures[] = {
      {"\x1f\x8b", "compressed with gzip; unpack it, as in: zcat FILE | ptxact check -"},
      {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, as in: zstdcat FILE | ptxact check -"},
      {"\xfd\x37zXZ", "compressed with xz; unpack it, as in: xzcat FILE | ptxact check -"},
      {"BZh91AY", "compressed with bzip2; unpack it, as in: bzcat FILE | ptxact check -"},
      {"\xd0\xcf\x11\xe0", "an Excel workbook (xls); save the sheet as CSV"}};
  for (const auto& [signature, advice] : signatures) {
    if (start.starts_with(signature)) input.fail(fmt::format("this file is {}", advice));
  }
  if (start.starts_with("PK\x03\x04")) {
    const auto holds = [&](std::string_view name) { return start.find(name) != std::string_view::npos; };
    if (holds("xl/") || holds("[Content_Types].xml") || holds("opendocument.spreadsheet")) {
      input.fail("this file is a workbook (xlsx or ods); save the sheet as CSV");
    }
    input.fail(holds(".npy") ? "this file is an npz archive; save one array of rows with numpy.save"
                             : "this file is a zip archive; unpack it first");
  }
  const bool is_utf32 = start.starts_with("\xff\xfe\0\0"sv) || start.starts_with("\0\0\xfe\xff"sv);
  if (is_utf32 || start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    input.fail_at(1, fmt::format("this is not UTF-8 or ASCII text, but UTF-{0}; convert it, as in: "
                                 "iconv -f UTF-{0} -t UTF-8 FILE | ptxact check -",
                                 is_utf32 ? 32 : 16));
  }
}

/// `hex` stands for all the formats of `read_text`.
VectorFormat guess_format(detail::Input& input) {
  const auto by_extension = format_by_extension(input.name());
  if (by_extension == VectorFormat::bin || by_extension == VectorFormat::c) return *by_extension;
  const std::string_view start = input.peek(max_line_bytes).substr(0, max_line_bytes);
  if (start.starts_with(detail::npy_magic)) return VectorFormat::npy;
  return starts_like_json(start) ? VectorFormat::jsonl : VectorFormat::hex;
}

std::uint64_t read_input(detail::Input& input, const ReadOptions& options, const VectorSink& sink) {
  detail::SectionBuilder builder(input, options, sink);
  const VectorFormat format = options.format ? *options.format : guess_format(input);
  if (format != VectorFormat::bin) refuse_containers(input, input.peek(max_line_bytes).substr(0, max_line_bytes));
  switch (format) {
    case VectorFormat::hex:
    case VectorFormat::wide:
    case VectorFormat::testfloat:
    case VectorFormat::csv: detail::read_text(builder); break;
    case VectorFormat::jsonl: detail::read_json_lines(builder); break;
    case VectorFormat::bin: detail::read_raw_binary(builder); break;
    case VectorFormat::npy: detail::read_npy(builder); break;
    case VectorFormat::c: input.fail("a C header is for a compiler; ptxact reads every other format");
  }
  return builder.finish();
}

}  // namespace

std::string input_name(const std::filesystem::path& path) { return path == "-" ? "<stdin>" : path.string(); }

std::uint64_t read_vectors(const std::filesystem::path& path, const ReadOptions& options, const VectorSink& sink) {
  detail::Input input(path);
  return read_input(input, options, sink);
}

std::uint64_t parse_vectors(std::string_view bytes, std::string_view name, const ReadOptions& options,
                            const VectorSink& sink) {
  detail::Input input(bytes, name);
  return read_input(input, options, sink);
}

}  // namespace ptxact::golden
