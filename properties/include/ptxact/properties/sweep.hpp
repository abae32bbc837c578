// Runs over whole input spaces.
#pragma once

#include <ptxact/error.hpp>
#include <ptxact/properties/captures.hpp>
#include <ptxact/properties/emulator.hpp>
#include <ptxact/properties/run.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::properties {

struct SweepOptions {
  std::vector<Form> forms;
  /// None selects all.
  std::vector<int> blocks;
  Emulator emulator = real_emulator();
  /// Says in the report that the emulator is not the real one.
  std::string planted;
  std::span<const Capture> captures = built_in_captures();
  /// Holds the recordings of this chip to every bit.
  std::optional<Chip> chip;
  /// And those of every other, as when the user has named the file.
  bool binds_all_captures = false;
};

/// Compares the emulator's digests over 2^32 inputs a form with each GPU's and the recorded ones.
/// Throws `InputError` for a form that has no sweep.
Report sweep(const SweepOptions& options, const RunOptions& run);

/// Says that `name` has no sweep, and what has.
InputError no_sweep_error(const std::string& name);

/// `fma.rn.f16` and `fma.rn.bf16` each have this many blocks, of 2^40 inputs.
inline constexpr int fma_blocks = 256;

/// Compares the instruction with the model on the GPU, over all 2^48 inputs of those two forms.
/// Block `k` has the inputs in which the low byte of `a` is `k`.
Report sweep_all_fma_inputs(const std::vector<Form>& forms, const std::vector<int>& blocks, RunOptions run);

}  // namespace ptxact::properties
