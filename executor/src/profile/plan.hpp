// A profiled kernel has extra steps, each of which counts for a stretch of instructions that the same threads run. The
// kernel's own steps are then simplified and run as ever.
#pragma once

#include <memory>
#include <ptxact/executor/profile.hpp>
#include <unordered_map>
#include <vector>

#include "machine/code.hpp"
#include "requests.hpp"

namespace ptxact::executor {

/// An address operand whose lanes make requests. `cp.async` has two.
struct Stream {
  /// In the profile's counts.
  std::uint32_t instruction = 0;
  /// Which of the step's reads is the address register.
  std::uint32_t base = 0;
  std::uint64_t offset = 0;
  /// `global`, `shared` or `generic`.
  Space space = Space::generic;
  std::uint32_t width = 0;
  Use use = Use::load;
  /// Those that give an address.
  std::uint32_t lanes = ~0U;
  /// For the source of a partial copy: a lane reads nothing if this read is a size of 0, or a predicate that is true.
  std::optional<std::uint32_t> skip;
  /// Numbers the streams with the same register, lanes and width, whose addresses are often the same but for a
  /// constant.
  std::uint32_t family = 0;
  /// For `wmma`: a warp moves this many bytes, in a way that the ISA does not give.
  std::uint32_t tile_bytes = 0;
};

/// What one extra step counts.
struct Counter {
  /// Instructions that each of its warps runs, and those that each of its active lanes does. A guarded instruction has
  /// its lanes counted by a step with the same guard.
  std::vector<std::uint32_t> by_warp;
  std::vector<std::uint32_t> by_lane;
  std::vector<std::uint32_t> streams;
};

struct KernelPlan {
  std::vector<InstructionFacts> instructions;
  std::vector<std::uint8_t> operations_a_lane;
  std::unordered_map<const Instruction*, std::uint32_t> number_of;
  std::vector<Counter> counters;
  std::vector<Stream> streams;
  std::uint32_t families = 0;
};

/// Adds the steps to a routine whose own are still in the order of the text, and its instructions to the plan.
void add_counting_steps(Routine& routine, const std::shared_ptr<KernelPlan>& plan);

}  // namespace ptxact::executor
