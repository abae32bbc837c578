#include <fmt/core.h>

#include <cstring>
#include <ptxact/error.hpp>
#include <ptxact/golden/vector_reader.hpp>
#include <ptxact/golden/vector_sections.hpp>
#include <ptxact/golden/vector_writer.hpp>

namespace ptxact::golden {
namespace {

/// Returns the bytes added.
std::size_t append(Column& column, const Column& more) {
  const std::size_t start = column.size();
  column.resize(start + more.size());
  std::memcpy(column.data() + (start * column.width()), more.data(), more.size() * more.width());
  return more.size() * more.width();
}

std::vector<Section> collect(std::string_view name, const std::function<void(const VectorSink&)>& read) {
  std::vector<Section> sections;
  bool is_open = false;
  std::uint64_t bytes = 0;
  const auto current = [&](const RowForm& form) -> Section& {
    if (bytes > max_sections_bytes) {
      throw InputError(fmt::format("{}: the vectors need more than {} MiB of memory", name, max_sections_bytes >> 20));
    }
    if (!std::exchange(is_open, true)) sections.push_back({form, {}, Batch(form.sources()), Column(form.result())});
    return sections.back();
  };
  const auto add_rows = [&](const Rows& rows) {
    if (!rows.unknown.empty()) {
      const UnknownResult& first = rows.unknown.front();
      throw InputError(fmt::format("{}:{}: the result {} has x or z digits", name, rows.lines[first.row], first.text));
    }
    if (!rows.others.empty()) {
      throw InputError(fmt::format("{}:{}: the row has two different results", name, rows.lines[rows.others[0].row]));
    }
    Section& section = current(rows.form);
    for (int i = 0; i < max_row_sources; ++i) bytes += append(section.operands.sources[i], rows.operands.sources[i]);
    bytes += append(section.results, rows.results);
  };
  const auto end_section = [&](const RowForm& form, const Metadata& metadata) {
    current(form).form = form;
    sections.back().metadata = metadata;
    bytes += sizeof(Section);
    for (const auto& [key, value] : metadata) bytes += sizeof(Metadata::value_type) + key.size() + value.size();
    is_open = false;
  };
  read({add_rows, end_section});
  return sections;
}

}  // namespace

std::vector<Section> read_sections(const std::filesystem::path& path) {
  return collect(input_name(path),
                 [&](const VectorSink& sink) { read_vectors(path, {.takes_unknown_bits = true}, sink); });
}

std::vector<Section> parse_sections(std::string_view text, std::string_view name) {
  return collect(name, [&](const VectorSink& sink) { parse_vectors(text, name, {.takes_unknown_bits = true}, sink); });
}

std::string hex_text(const Section& section) {
  const VectorWriter writer(section.form, VectorFormat::hex);
  std::string text = writer.header(section.metadata, section.results.size());
  writer.append_rows(section.operands, section.results, text);
  return text;
}

}  // namespace ptxact::golden
