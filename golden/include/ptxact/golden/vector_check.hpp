// Compares the results in vector files with the emulator.
#pragma once

#include <cstdint>
#include <filesystem>
#include <ptxact/golden/coverage_report.hpp>
#include <ptxact/golden/vector_reader.hpp>
#include <ptxact/isa.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::golden {

struct CheckOptions {
  ReadOptions read;
  Strictness strictness = Strictness::every_bit;
  /// How many mismatches the report holds in full.
  std::uint64_t shown = 10;
  /// Also grades the operands.
  bool coverage = false;
  /// A file of results alone, in the order of the rows. `read.result_column` and `read.prefix` then apply to it.
  std::filesystem::path results;
};

struct Mismatch {
  std::string file;
  std::uint64_t line;
  std::uint64_t expected;
  std::uint64_t observed;
  /// The file's text, in quotes, if it has `x` or `z` digits.
  std::string unknown_digits;
  /// Why the ISA allows the file's result, if it does.
  const Caveat* caveat;
  /// The column, if it is not the one likeliest to be the unit's.
  std::string column;
  std::string instruction;
  /// `0x` and each source at full width.
  std::vector<std::string> sources;
  int result_bits = 0;
  /// Lines that decode it.
  std::string explanation;
};

/// The rows of one form in one file.
struct Outcome {
  std::string file;
  std::string instruction;
  std::uint64_t rows = 0;
  std::uint64_t mismatches = 0;
  /// Among the mismatches, those with `x` or `z` digits and those that the ISA allows.
  std::uint64_t unknown = 0;
  std::uint64_t allowed = 0;
  /// Lines on the results that are not unknown: which known faults explain them, or what they have in common.
  std::string diagnosis;
  /// Under `Strictness::isa_only`, lines on the differences that were accepted.
  std::string excuse;
};

struct CheckReport {
  std::uint64_t files = 0;
  std::uint64_t forms = 0;
  std::uint64_t rows = 0;
  std::uint64_t mismatches = 0;
  /// Rows that differ, and were accepted under `Strictness::isa_only`.
  std::uint64_t excused = 0;
  std::vector<Mismatch> first_mismatches;
  std::vector<Outcome> outcomes;
  /// For each form, over all the files.
  std::vector<CoverageReport> coverage;
  /// What was passed over or left unchecked.
  std::vector<std::string> notes;
  /// Why the run has no verdict. `check_files` throws instead.
  std::string error;
};

/// A folder stands for the files in its manifest. Throws `InputError` for a file that is malformed or has no rows,
/// and, unless rows mismatch, for a folder that differs from its manifest.
CheckReport check_files(std::span<const std::filesystem::path> paths, const CheckOptions& options);

/// The files that `check_files` reads for a folder. Nothing for anything else.
std::vector<std::filesystem::path> files_read_in(const std::filesystem::path& folder);

/// The last line sums up. `every_class` is as in `coverage_text`.
std::string report_text(const CheckReport& report, bool every_class = false);
std::string report_json(const CheckReport& report);
/// A case for each form of each file.
std::string report_junit(const CheckReport& report);

}  // namespace ptxact::golden
