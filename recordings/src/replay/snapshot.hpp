// A recorded launch in memory, and what can run one.
#pragma once

#include <functional>
#include <ptxact/error.hpp>
#include <ptxact/recordings/format.hpp>
#include <stdexcept>

namespace ptxact::recordings {

/// The bytes of each of a launch's regions.
using Contents = std::vector<std::string>;

struct Snapshot {
  RecordedLaunch launch;
  /// Devices keep what they have loaded, so it is read only when needed.
  std::function<CodeOf<std::string>()> read_code;
  Contents before;
  Contents after;
  /// A file of `after` that does not have its hash. It is used all the same, so that the change can be placed.
  std::string altered_file;
};

/// A file that the launch starts from is missing, or is not what was recorded.
class Damaged : public InputError {
 public:
  using InputError::InputError;
};

/// Throws `Damaged`, and so may `read_code`. The recording must outlive it.
Snapshot read_snapshot(const Recording& recording, std::uint64_t number);

CodeOf<std::string_view> view_of(const CodeOf<std::string>& code);

/// `16 bytes into what argument 2 points to`.
std::string describe_address(const RecordedLaunch& launch, std::size_t region, std::uint64_t offset);

/// The device cannot run the launch as it was recorded, for the reason given.
class CannotRun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Device {
 public:
  virtual ~Device() = default;

  /// Gives memory as it is after the launch, with its pointers as the recording would have them.
  virtual Contents run(const Snapshot& snapshot) = 0;
  /// What reports call it.
  [[nodiscard]] virtual std::string name() const = 0;
};

}  // namespace ptxact::recordings
