// What `ptxact record` shares with every process that it records: which launches are wanted, and how far it has got.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace ptxact::recordings {

/// Names the recording's folder, in the environment of the recorded command.
inline constexpr const char* folder_variable = "PTXACT_RECORD";

/// Whether there are no patterns, or one matches the kernel's name as PTX or as its source spells it.
bool is_selected(const std::string& kernel, std::span<const std::string> patterns);

/// It lies in a file of the folder, which all the processes map.
struct Tally {
  /// Each ends in a newline.
  std::array<char, 8192> patterns{};
  std::uint64_t skip = 0;
  std::uint64_t count = UINT64_MAX;
  /// For each kernel, in each process.
  std::uint64_t each = UINT64_MAX;
  std::uint64_t max_bytes = 0;

  std::atomic<std::uint64_t> selected = 0;
  std::atomic<std::uint64_t> recorded = 0;
  std::atomic<std::uint64_t> missed = 0;
  std::atomic<std::uint64_t> bytes = 0;
  /// The size was reached, or a file could not be written.
  std::atomic<bool> has_stopped = false;

  /// The file stays until `remove`. Throws `InputError`.
  static Tally& create(const std::filesystem::path& folder);
  /// Null once the recording has ended.
  static Tally* open(const std::filesystem::path& folder);
  static void remove(const std::filesystem::path& folder);
};

}  // namespace ptxact::recordings
