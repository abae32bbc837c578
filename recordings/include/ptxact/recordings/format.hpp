// A recording's files, as docs/recordings.md specifies them. All of this throws `InputError`, which names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <ptxact/chip.hpp>
#include <ptxact/executor/program.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::recordings {

inline constexpr int format_version = 1;
/// Memory is stored in pieces of this size, so that a small change to a large allocation costs little.
inline constexpr std::size_t page_bytes = std::size_t{256} << 10;
/// The most memory that one launch may have.
inline constexpr std::uint64_t max_launch_bytes = std::uint64_t{256} << 30;

/// 32 hex digits, which name a file of `contents`. Empty for a page of zeros, which has no file.
using Hash = std::string;

/// An allocation or a variable that a launch can reach.
struct Region {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  /// Its name in the launch's code, if it is a variable.
  std::string variable;
  /// A hash for each page.
  std::vector<Hash> before;
  std::vector<Hash> after;
};

struct Card {
  std::string name;
  Chip chip = default_chip;
  /// The driver's release of CUDA, such as `13.0`.
  std::string cuda;

  [[nodiscard]] bool is_emulated() const { return name.starts_with("ptxact "); }
};

/// What the program handed to the driver. Each `Part` is a hash in a file, and the bytes once they are read.
template <class Part>
struct CodeOf {
  Part image;
  /// What the image was linked from, if it was.
  std::vector<Part> inputs;
  bool is_linked_by_driver = false;
  /// If the program set one for the driver's compiler.
  std::optional<unsigned> optimization_level;
  /// The PTX that a cubin was made from, if it was found. Unlike the cubin's own copy, it names the source's lines.
  Part source{};

  friend auto operator<=>(const CodeOf&, const CodeOf&) = default;
};

struct LaunchShape {
  executor::Dim3 grid;
  executor::Dim3 block;
  std::optional<executor::Dim3> cluster;
  std::uint32_t shared_bytes = 0;
  bool cooperative = false;
};

struct RecordedLaunch {
  std::string kernel;
  Card card;
  CodeOf<Hash> code;
  LaunchShape shape;
  /// The bytes of each.
  std::vector<std::string> arguments;
  /// By address.
  std::vector<Region> memory;
  /// CUDA's code, if the kernel faulted. Memory could then not be read afterwards.
  int error = 0;
};

/// What is known once the recorded command has ended.
struct Totals {
  std::uint64_t launches = 0;
  /// Launches that were asked for and could not be recorded.
  std::uint64_t missed = 0;
  /// The size was reached, or a signal ended the command.
  bool was_cut_short = false;
};

Hash hash_of(std::string_view bytes);

/// Files appear whole, and only their owner can read them.
class RecordingWriter {
 public:
  /// Any number of processes may write to a folder that `begin` has made.
  explicit RecordingWriter(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The folder must be empty, or not exist.
  void begin() const;
  [[nodiscard]] bool has(const Hash& hash) const;
  void add(const Hash& hash, std::string_view bytes) const;
  /// Its contents must be there already. Gives the size of its own file.
  std::size_t add(std::uint64_t number, const RecordedLaunch& launch) const;
  void finish(const Totals& totals) const;

 private:
  std::filesystem::path folder_;
};

class Recording {
 public:
  explicit Recording(std::filesystem::path folder);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// In rising order.
  [[nodiscard]] const std::vector<std::uint64_t>& numbers() const { return numbers_; }
  /// Nothing if the recorder was killed.
  [[nodiscard]] const std::optional<Totals>& totals() const { return totals_; }

  [[nodiscard]] RecordedLaunch launch(std::uint64_t number) const;
  /// A hash of the launch's file, and so of all that it names.
  [[nodiscard]] Hash hash_of_launch(std::uint64_t number) const;
  /// The bytes as they are now, which may not be those that were hashed.
  [[nodiscard]] std::string contents(const Hash& hash) const;
  [[nodiscard]] std::filesystem::path path_of(const Hash& hash) const;
  /// Throws if writing a file of this name would change the recording.
  void guard_against(const std::filesystem::path& output) const;

 private:
  std::filesystem::path folder_;
  std::vector<std::uint64_t> numbers_;
  std::optional<Totals> totals_;
};

}  // namespace ptxact::recordings
