// How `--profile` gets its counts out of the command's processes. Each kernel of each process adds them up in a mapped
// file of its own, so they are there however the process ends.
#pragma once

#include <filesystem>
#include <memory>
#include <ptxact/executor/profile.hpp>
#include <string>
#include <vector>

namespace ptxact::runtime {

/// Names the folder of those files, if the run is profiled.
inline constexpr const char* profile_variable = "PTXACT_PROFILE_FOLDER";

/// What a block takes of a multiprocessor, and how many fit there.
struct Occupancy {
  std::uint32_t threads = 0;
  /// Static and dynamic together.
  std::uint32_t shared_bytes = 0;
  /// For each thread; 0 if neither a cubin nor ptxas says.
  std::uint32_t registers = 0;
  std::uint32_t blocks = 0;
  std::uint32_t most_warps = 0;

  friend auto operator<=>(const Occupancy&, const Occupancy&) = default;
};

struct KernelProfile {
  std::string name;
  Occupancy occupancy;
  std::uint64_t launches = 0;
  std::vector<executor::InstructionFacts> instructions;
  std::vector<executor::InstructionCounts> counts;
};

/// The file is made when the kernel first runs. A failure to make it is reported as a refusal.
std::shared_ptr<executor::Profile> profile_in(const std::filesystem::path& folder, std::string name,
                                              Occupancy occupancy);

/// Throws `InputError` for a damaged file.
std::vector<KernelProfile> read_profiles(const std::filesystem::path& folder);

}  // namespace ptxact::runtime
