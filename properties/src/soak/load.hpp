// The work of half a block in a soak: one form, with its operands and their exact results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/gpu/gpu.hpp>
#include <ptxact/gpu/soak_kernel.hpp>
#include <ptxact/properties/report.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::properties {

class Load {
 public:
  virtual ~Load() = default;

  [[nodiscard]] virtual gpu::SoakLoop loop(int half) const = 0;
  /// Replaces `data` with new operands.
  virtual void draw(std::uint64_t seed) = 0;
  /// Makes `data` hold only the case that a thread got wrong.
  virtual void isolate(const gpu::SoakTally& tally) = 0;
  /// Shows that case, while `data` is still what the thread saw.
  [[nodiscard]] virtual Failure describe(const gpu::SoakTally& tally, Check check) const = 0;

  std::vector<std::byte> data;
};

std::unique_ptr<Load> load_of(const golden::RowForm& form, Chip chip);

bool has_instruction(const gpu::Gpu& gpu, const golden::RowForm& form);

/// Why the GPU cannot be soaked with the form; nothing if it can.
std::optional<std::string> obstacle_to(const golden::RowForm& form, const gpu::Gpu& gpu);

/// Forms that between them use each arithmetic unit of the chip. Some may have an obstacle.
std::vector<golden::RowForm> forms_for_units(Chip chip);

/// Throws `InputError` for a pattern that selects nothing that can be soaked, or for too many forms.
std::vector<golden::RowForm> select_soak_forms(std::span<const std::string> patterns);

}  // namespace ptxact::properties
