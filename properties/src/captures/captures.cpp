#include <fmt/format.h>

#include <algorithm>
#include <charconv>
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
    throw InputError(fmt::format("{}: the digests of {} must be {} words of 16 hex digits", place, section.form.name(),
                                 sweep_blocks));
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
    throw InputError(fmt::format("{}: in the section of {}, {}", place, section.form.name(), error.what()));
  }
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
  const Form& form = *capture.section.form.scalar();
  const int own = support_on(form, {default_chip.sm}) != Support::none ? default_chip.sm : form.lowest_target.sm;
  return capture.chip == chosen || capture.chip.sm / 10 == own / 10;
}

std::vector<Capture> captures_in(std::vector<golden::Section> sections, const std::string& place) {
  std::vector<Capture> captures;
  for (golden::Section& section : sections) {
    const std::string source = value_of(section, "source");
    // Tensor forms are never composed, and their sections do not say so.
    const std::string evidence = section.form.tensor() != nullptr ? "native" : value_of(section, "evidence");
    if (source.empty() || (evidence != "native" && evidence != "composed")) {
      throw InputError(
          fmt::format("{}: the section of {} is not a capture: it needs `source`, and `evidence: native` or `composed`",
                      place, section.form.name()));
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
  return captures_in(golden::read_sections(path), golden::input_name(path));
}

std::span<const Capture> built_in_captures() {
  constexpr const char* place = "the built-in captures";
  static const std::vector<Capture> captures =
      captures_in(golden::parse_sections(golden::capture_files(), place), place);
  return captures;
}

}  // namespace ptxact::properties
