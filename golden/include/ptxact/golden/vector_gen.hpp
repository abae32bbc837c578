// Golden vectors: operands from the generator or from a user's file, and results from the emulator.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <ptxact/golden/coverage_report.hpp>
#include <ptxact/golden/operands.hpp>
#include <ptxact/golden/vector_format.hpp>
#include <ptxact/golden/vector_sections.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::golden {

inline constexpr std::uint64_t default_vector_seed = 1;
inline constexpr int max_exhaustive_bits = 32;
/// Grading a row costs several times as much as writing it, so only the start of a file is graded.
inline constexpr std::uint64_t max_graded_rows = 65536;

/// An option that means nothing beside another is refused, so each must be known to be given or not.
struct GenOptions {
  std::optional<std::uint64_t> count;
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> generator;
  /// Every input, in counting order.
  bool exhaustive = false;
  /// A file of operands whose results are wanted.
  std::filesystem::path operands;
  std::optional<VectorFormat> operands_format;
  /// Or the operands that a recording's kernels gave each form.
  std::function<Batch(const RowForm&)> recorded;
  /// Otherwise told from the output's extension, or `hex`.
  std::optional<VectorFormat> format;
  bool coverage = false;
  /// Written into the header. A form whose bits there are unknown is refused.
  std::optional<ChipChoice> chip;
};

struct GeneratedFile {
  std::filesystem::path path;
  RowForm form;
  VectorFormat format;
  std::uint64_t count = 0;
  Metadata metadata;
  /// In hex, for the files of a folder.
  std::string sha256;
  /// What the reader passed over in a file of operands.
  std::vector<std::string> notes;
  std::optional<CoverageReport> coverage;
};

/// In memory, up to `max_sections_bytes`.
Section generate_section(const RowForm& any_chip, const GenOptions& options);

/// One file for one form; `-` is standard output. For patterns, or where `output` is or ends like a folder, a file for
/// each form, and when all are there, `SHA256SUMS` and `manifest.json`. A file appears whole or not at all.
std::vector<GeneratedFile> generate(std::span<const std::string> patterns, const GenOptions& options,
                                    const std::filesystem::path& output);

}  // namespace ptxact::golden
