#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <ptxact/error.hpp>
#include <ptxact/golden/capture_files.hpp>
#include <ptxact/golden/vector_reader.hpp>
#include <ptxact/properties/captures.hpp>
#include <sstream>

namespace ptxact::properties {
namespace {

std::string value_of(const golden::Section& section, std::string_view key) {
  const auto entry = std::ranges::find(section.metadata, key, &golden::Metadata::value_type::first);
  return entry == section.metadata.end() ? "" : entry->second;
}

std::vector<std::uint64_t> digests_of(const golden::Section& section, const std::string& place) {
  std::vector<std::uint64_t> digests;
  std::istringstream words(value_of(section, "digests"));
  bool well_formed = true;
  for (std::string word; words >> word;) {
    const char* const end = word.data() + word.size();
    well_formed &= word.size() == 16 && std::from_chars(word.data(), end, digests.emplace_back(), 16).ptr == end;
  }
  if (!well_formed || (!digests.empty() && digests.size() != sweep_blocks)) {
    throw InputError(
        fmt::format("{}: the digests of {} must be {} words of 16 hex digits", place, section.form.name, sweep_blocks));
  }
  return digests;
}

/// Captures of ptxact 1.0 have no `chip`, and name it in their `source`.
Chip chip_of(const golden::Section& section, const std::string& place) {
  std::string name = value_of(section, "chip");
  const std::string source = value_of(section, "source");
  if (const std::size_t at = source.find("sm_"); name.empty() && at != std::string::npos)
    name = source.substr(at, source.find_first_not_of("0123456789", at + 3) - at);
  try {
    return name.empty() ? default_chip : parse_chip(name);
  } catch (const InputError& error) {
    // A card that is newer than this program has made it.
    int sm = 0;
    if (name.starts_with("sm_") && std::from_chars(name.data() + 3, name.data() + name.size(), sm).ec == std::errc{})
      return {sm};
    throw InputError(fmt::format("{}: in the section of {}, {}", place, section.form.name, error.what()));
  }
}

/// Empties the lines of tensor forms' sections, so that the others keep their numbers.
std::string without_tensor_sections(std::string_view text) {
  constexpr std::string_view opening = "// instruction: ";
  std::string kept;
  while (!text.empty()) {
    const std::string_view section = text.substr(0, text.find(opening, 1));
    const std::string_view name = section.substr(section.starts_with(opening) ? opening.size() : section.size());
    if (name.starts_with("mma.") || name.starts_with("wmma.") || name.starts_with("wgmma.") ||
        name.starts_with("tcgen05.")) {
      kept.append(std::ranges::count(section, '\n'), '\n');
    } else {
      kept.append(section);
    }
    text.remove_prefix(section.size());
  }
  return kept;
}

std::vector<Capture> parse_captures(std::string_view text, const std::string& place) {
  return captures_in(golden::parse_sections(without_tensor_sections(text), place), place);
}

}  // namespace

bool has_sweep(const Form& form) {
  const auto fits = [&](Shape shape) {
    return form.result == Shape{Type::f32, 2} ? shape == form.result : shape.bits() <= 32;
  };
  const auto is_swept = [&](Shape shape) { return fits(shape) && shape.type != Type::pred; };
  return form.source_count <= 3 && fits(form.result) &&
         std::all_of(form.source, form.source + form.source_count, is_swept);
}

bool binds_every_bit(const Capture& capture, std::optional<Chip> chosen) {
  const Form& form = capture.section.form;
  const int own = support_on(form, {default_chip.sm}) != Support::none ? default_chip.sm : form.lowest_target.sm;
  return capture.chip == chosen || capture.chip.sm / 10 == own / 10;
}

std::vector<Capture> captures_in(std::vector<golden::Section> sections, const std::string& place) {
  std::vector<Capture> captures;
  for (golden::Section& section : sections) {
    const std::string source = value_of(section, "source");
    const std::string evidence = value_of(section, "evidence");
    if (source.empty() || (evidence != "native" && evidence != "composed")) {
      throw InputError(
          fmt::format("{}: the section of {} is not a capture: it needs `source`, and `evidence: native` or `composed`",
                      place, section.form.name));
    }
    std::vector<std::uint64_t> digests = digests_of(section, place);
    const Chip chip = chip_of(section, place);
    // Remarks may follow the GPU's name, after a semicolon.
    captures.push_back({std::move(section), source.substr(0, source.find(';')), evidence == "composed",
                        std::move(digests), chip, source.find("reconstructed") != std::string::npos});
  }
  return captures;
}

std::vector<Capture> read_captures(const std::filesystem::path& path) {
  const std::string place = golden::input_name(path);
  std::error_code error;
  // The reader takes streams, and says what is wrong with a file that is missing or too large.
  if (!is_regular_file(path, error) || file_size(path) > golden::max_sections_bytes)
    return captures_in(golden::read_sections(path), place);
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  if (text.view().empty()) return captures_in(golden::read_sections(path), place);
  return parse_captures(text.view(), place);
}

std::span<const Capture> built_in_captures() {
  static const std::vector<Capture> captures = parse_captures(golden::capture_files(), "the built-in captures");
  return captures;
}

}  // namespace ptxact::properties
