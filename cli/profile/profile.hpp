// What `emulate --profile` reports: the counts of each kernel, by source line.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <ptxact/runtime/profiles.hpp>
#include <string>
#include <vector>

namespace ptxact::cli::profile {

/// By `executor::InstructionKind`.
inline constexpr std::array kind_names{
    "f64",   "f32",    "f16",  "special function", "conversion", "integer", "comparison", "move", "load",
    "store", "atomic", "copy", "tensor",           "warp",       "barrier", "control"};
static_assert(kind_names.size() == static_cast<std::size_t>(executor::InstructionKind::control) + 1);

/// The sum over some instructions.
struct Totals {
  executor::InstructionCounts counts;
  std::array<std::uint64_t, kind_names.size()> kinds{};
  /// The instructions of `counts.worst_global` and `counts.worst_shared`.
  std::string worst_global;
  std::string worst_shared;
  /// One with a bank conflict has a neighbour that ptxas may merge with it.
  bool may_merge = false;

  void add(const executor::InstructionFacts& facts, const executor::InstructionCounts& more);
  [[nodiscard]] double active_lanes() const;
  /// Of global memory: whole sectors, and tiles.
  [[nodiscard]] std::uint64_t bytes_moved() const;
  /// Nothing if there were no operations.
  [[nodiscard]] std::optional<double> bytes_per_operation() const;
};

/// With no file, the line is one of the PTX.
struct Place {
  std::string file;
  std::uint32_t line = 0;

  /// `kernel.cu:12`, or `PTX line 80`.
  [[nodiscard]] std::string name() const;
  friend auto operator<=>(const Place&, const Place&) = default;
};

struct Line {
  Totals totals;
  /// The source, if it can be read, or the instruction of a line of PTX.
  std::string text;
};

struct Kernel {
  std::string name;
  std::string symbol;
  runtime::Occupancy occupancy;
  std::uint64_t launches = 0;
  Totals totals;
  /// Those that ran.
  std::map<Place, Line> lines;

  [[nodiscard]] std::uint32_t resident_warps() const { return occupancy.blocks * ((occupancy.threads + 31) / 32); }
  [[nodiscard]] std::uint32_t occupancy_percent() const {
    return 100 * resident_warps() / std::max(occupancy.most_warps, 1U);
  }
};

struct Report {
  Chip chip;
  /// Those that ran most instructions come first. Blocks of another size make another entry.
  std::vector<Kernel> kernels;
  /// The lines of each source file that can be read.
  std::map<std::string, std::vector<std::string>> sources;
};

/// One line's waste in one space.
struct Problem {
  const Kernel* kernel;
  const Place* place;
  const Line* line;
  bool is_shared;

  [[nodiscard]] const executor::Traffic& traffic() const;
  /// `32-way bank conflict: 1,024 wavefronts where 32 would do`.
  [[nodiscard]] std::string describe() const;
};

Report make_report(const std::vector<runtime::KernelProfile>& profiles, Chip chip);

/// The most wasteful first.
std::vector<Problem> problems_of(const Kernel& kernel);

/// Launches, occupancy, instructions and operations, in a few sentences.
std::vector<std::string> describe(const Kernel& kernel);

std::string grouped(std::uint64_t number);

std::string to_text(const Report& report);
std::string to_json(const Report& report);
std::string to_html(const Report& report);

/// Throws `InputError` now, and not after a long run, if the file has another ending or cannot be made. Deletes an
/// earlier run's.
void prepare(const std::filesystem::path& file);

/// Writes the file from the counts in the folder, and prints the worst lines on standard error.
void publish(const std::filesystem::path& counts, Chip chip, const std::filesystem::path& file);

}  // namespace ptxact::cli::profile
