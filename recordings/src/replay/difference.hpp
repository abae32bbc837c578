// Explains why a launch's memory is not as it was recorded, by running it again on the executor.
#pragma once

#include "emulated_device.hpp"

namespace ptxact::recordings {

struct Difference {
  /// If not empty, why other bytes are no error: the kernel's result is not fixed by its inputs.
  std::string excuse;
  std::vector<std::string> lines;
  /// Who stored the first wrong byte, on the executor.
  std::optional<executor::ThreadPlace> thread;
  /// For another device's bytes: whether the executor has the recorded one there.
  bool executor_has_recorded_byte = false;
};

/// `results`, which `device` gave, must differ from `snapshot.after`.
Difference explain(const Snapshot& snapshot, const Device& device, const Contents& results, EmulatedDevice& executor);

}  // namespace ptxact::recordings
