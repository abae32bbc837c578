// The parts of `verify` and `capture` for tensor forms.
#pragma once

#include <optional>
#include <ptxact/golden/tensor_cases.hpp>
#include <ptxact/gpu/gpu.hpp>
#include <ptxact/gpu/tensor_twin.hpp>
#include <ptxact/properties/captures.hpp>
#include <string>
#include <vector>

namespace ptxact::properties {

/// A form's twin on one GPU.
class TwinOnGpu {
 public:
  TwinOnGpu(gpu::Gpu& gpu, const TensorForm& form);

  /// Why this GPU's results cannot be had; nothing if they can.
  static std::optional<std::string> lack(const gpu::Gpu& gpu, const TensorForm& form);

  [[nodiscard]] const TensorForm& form() const { return twin_.form(); }
  /// A D for each tile.
  [[nodiscard]] std::vector<golden::ElementMatrix> run(const std::vector<golden::TensorTile>& tiles) const;
  /// One element, with all else zero, where it would stand in tile number `tile` of a run.
  [[nodiscard]] std::uint64_t run_alone(const DotOperands& operands, std::size_t tile, std::size_t row,
                                        std::size_t column) const;

 private:
  gpu::Gpu& gpu_;
  gpu::TensorTwin twin_;
  std::string ptx_;
};

/// A section of a vector file; empty if the GPU cannot run the form.
std::string record_tensor_capture(const TensorForm& form, gpu::Gpu& gpu, const CaptureOptions& options);

}  // namespace ptxact::properties
