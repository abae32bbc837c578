// Finds the first instruction at which two devices part.
#pragma once

#include "snapshot.hpp"

namespace ptxact::recordings {

struct Side {
  std::string name;
  /// Whose PTX it takes.
  Chip chip;
  std::function<Contents(const Snapshot&)> run;
};

/// Both run the launch with a log of every result in the thread's block. Gives the lines of a report.
std::vector<std::string> narrow(const Snapshot& snapshot, executor::ThreadPlace suspect, const Side& first,
                                const Side& second);

/// `block (1, 0, 0), thread (5, 0, 0)`.
std::string describe(executor::ThreadPlace place);

}  // namespace ptxact::recordings
