// The property tests: emulator against GPU, oracle, recorded captures, and itself.
#pragma once

#include <cstdint>
#include <optional>
#include <ptxact/chip.hpp>
#include <ptxact/isa.hpp>
#include <ptxact/properties/captures.hpp>
#include <ptxact/properties/emulator.hpp>
#include <ptxact/properties/run.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::properties {

inline constexpr std::uint64_t default_gpu_cases = 10 << 20;
inline constexpr std::uint64_t default_kernel_cases = 1 << 15;
inline constexpr std::uint64_t default_oracle_cases = 2000;

struct VerifyOptions {
  /// Forms, globs and families, among them `wrappers`, `chains` and `swizzles`. None selects all.
  std::vector<std::string> patterns;
  std::uint64_t seed = 1;
  /// Cases a form in batches: against the GPU or, where none runs the form, between kernels and model.
  std::optional<std::uint64_t> cases;
  /// Random cases a form for the oracle and the laws, after the directed ones.
  std::optional<std::uint64_t> oracle_cases;
  /// If not empty, these operands take the place of generated ones.
  std::vector<golden::Section> replay;
  Strictness strictness = Strictness::every_bit;
  Emulator emulator = real_emulator();
  /// Says in the report that the emulator is not the real one.
  std::string planted;
  std::span<const Capture> captures = built_in_captures();
  /// Leaves out what this chip lacks, and holds its recordings to every bit.
  std::optional<Chip> chip;
};

Report verify(const VerifyOptions& options, const RunOptions& run);

}  // namespace ptxact::properties
