// Finds the PTX in what CUDA's tools write: PTX text, a fat binary, or a cubin that was built with `-lineinfo` or `-G`.
#pragma once

#include <ptxact/chip.hpp>
#include <ptxact/error.hpp>
#include <ptxact/executor/assembly.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace ptxact::executor {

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

/// The same for a fat binary that nvcc linked, given the fat binary of each of its source files too.
std::vector<PtxImage> ptx_for(Chip chip, std::string_view linked, std::span<const std::string_view> inputs);

/// A container from which `ptx_for` gives these back. None of the texts may be empty.
std::string linked_container(std::span<const PtxImage> images);

/// What a cubin says of how it was made. Throws `InputError` for a damaged one.
Assembly assembly_of(std::string_view cubin);

/// The bytes of a container of which CUDA's calls give only the start. Its own headers must be trusted for its size.
std::string_view container_at(const void* start);

/// A program's GPU code, as nvcc hands it to the driver.
struct WrappedCode {
  std::string_view image;
  /// After `-rdc`, the fat binary of each source file.
  std::vector<std::string_view> inputs;
};

/// Nothing unless `start` is one of nvcc's wrappers.
std::optional<WrappedCode> unwrap(const void* start);

}  // namespace ptxact::executor
