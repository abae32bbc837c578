// What `verify` checks and `capture` records: the catalogue's forms, and subjects that bring their own checks.
#pragma once

#include <functional>
#include <optional>
#include <ptxact/chip.hpp>
#include <ptxact/error.hpp>
#include <ptxact/properties/verify.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::properties {

struct Verification {
  const VerifyOptions& options;
  const RunOptions& run;

  /// The command that repeats this run for one form or family.
  [[nodiscard]] std::string replay_command(const std::string& pattern) const;
};

/// Something that gets a row in the report.
struct Subject {
  std::string name;
  /// A pattern that selects it, and its place in the report's table.
  std::string family;
  /// Gives a `Check` for each piece of evidence, and a `Failure` for each that failed. Subjects run in parallel.
  std::function<Result(const Verification&)> verify;
  /// Whether another pattern selects it, such as a glob or a spelling of its name. May be empty.
  std::function<bool(const std::string& pattern)> matches;
  /// What the GPU gives, as sections of a vector file; nothing if it cannot run this. May be empty.
  std::function<std::string(gpu::Gpu&, const CaptureOptions&)> record;
};

struct Selection {
  std::vector<Form> forms;
  std::vector<Subject> subjects;
};

/// What the patterns select on this chip, or everything if there are none. Throws `InputError` for one that
/// selects nothing.
Selection select_subjects(std::span<const std::string> patterns, std::optional<Chip> chip);

}  // namespace ptxact::properties
