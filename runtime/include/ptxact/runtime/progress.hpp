// What a person at a terminal gets from a long launch: a line of progress, and an end at Ctrl-C.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ptxact::runtime {

/// Lives as long as one launch, whose `Launch::progress` calls it. A launch too short for any call costs nothing.
class Progress {
 public:
  explicit Progress(std::string_view kernel) : kernel_(kernel) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// False once Ctrl-C has been pressed. The process's own handler still gets the signal.
  bool operator()(std::uint64_t blocks_done, std::uint64_t blocks);

 private:
  std::string_view kernel_;
  // From the first call on.
  std::chrono::steady_clock::time_point start_;
  std::optional<unsigned> interrupts_before_;
};

/// Takes the line off the terminal, if it is there, to make room for a message.
void erase_progress();

}  // namespace ptxact::runtime
