// Finds the PTX in what CUDA's tools write: PTX text, a fat binary, or a cubin that was built with `-lineinfo` or `-G`.
#pragma once

#include <ptxact/chip.hpp>
#include <ptxact/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::executor {

struct PtxImage {
  std::string text;
  /// ptxas's options, where the container records them, as in `--fmad false`.
  std::string assembler_flags;
};

/// The container is sound, but the chip has no PTX to run in it. The message gives the remedy.
class NoPtxError : public InputError {
 public:
  using InputError::InputError;
};

/// Every PTX text. Throws `InputError` for a damaged container, or one that unpacks to more than 1 GiB.
std::vector<PtxImage> ptx_images(std::string_view container);

/// The PTX behind the code that a driver would pick for the chip: one text, or one for each file of a linked cubin.
/// Throws as `ptx_images` does, or `NoPtxError`.
std::vector<PtxImage> ptx_for(Chip chip, std::string_view container);

/// The bytes of a container of which CUDA's calls give only the start. Its own headers must be trusted for its size.
std::string_view container_at(const void* start);

}  // namespace ptxact::executor
