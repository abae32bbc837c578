// Generated programs with what an sm_90 GPU made of them. They are kept as text, so they outlive the generator.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "programs.hpp"

namespace ptxact::properties::kernels {

struct Recording {
  Theme theme;
  unsigned output_columns;
  std::uint64_t digest;
  std::string_view body;
};

// `record_programs > recordings.inc` makes the file, which defines `recording_gpu` and `recordings`.
#include "recordings.inc"

}  // namespace ptxact::properties::kernels
