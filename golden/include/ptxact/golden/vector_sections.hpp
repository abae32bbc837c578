// Vector files held whole in memory, such as recorded captures.
#pragma once

#include <cstdint>
#include <filesystem>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/golden/vector_format.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::golden {

/// The most that a file's sections may take in memory.
inline constexpr std::uint64_t max_sections_bytes = std::uint64_t{1} << 30;

struct Section {
  RowForm form;
  /// Keys are lower-case words. `instruction`, `format-version` and `count` are not among them.
  Metadata metadata;
  Batch operands;
  Column results;
};

/// Both throw `InputError` with file and line, also for a result with `x` or `z` digits. The bits of a
/// section's form on its chip need not be known.
std::vector<Section> read_sections(const std::filesystem::path& path);
std::vector<Section> parse_sections(std::string_view text, std::string_view name);

/// The section in the `hex` format. Joined, such texts make a file of many sections.
std::string hex_text(const Section& section);

}  // namespace ptxact::golden
