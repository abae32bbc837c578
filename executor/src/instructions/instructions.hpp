// Each file of this folder lowers one family of instructions, and holds what their steps do.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lowering/builder.hpp"
#include "machine/compute.hpp"
#include "machine/shuffle.hpp"
#include "machine/thread_set.hpp"

namespace ptxact::executor {

#define PTXACT_DECLARE(mnemonic, syntax, operands, traits, needs, lower) void lower(Builder& builder);
PTXACT_CORE_INSTRUCTIONS(PTXACT_DECLARE)  // NOLINT(readability-redundant-declaration): rows share functions.
#undef PTXACT_DECLARE

// moves.cpp
Slot half_of(Builder& builder, Slot whole, bool high, Slot into = no_slot);

// loads.cpp
void add_load(Builder& builder, Pointer from, std::vector<Slot> values, bool is_strong = false);
void add_store(Builder& builder, Pointer to, std::vector<Slot> values, bool is_strong = false);
/// One step for 2, 4 or 8 loads of one value each, from consecutive places.
Step joined_load(std::vector<Step> parts);

// joining.cpp
/// Lets one step do several loads from one base.
void join_loads(Routine& routine);

// atomics.cpp
/// Copies up to 32 aligned bytes to or from global memory as one access, in order with every other such access.
void load_strongly(std::byte* to, std::byte* from, std::size_t size);
void store_strongly(std::byte* to, const std::byte* from, std::size_t size);

/// What `red` does to one element.
struct Reduction {
  /// In bytes.
  std::size_t size = 0;
  /// Atomic, on a pointer from `Warp::access`.
  std::function<void(std::byte* element, std::uint64_t operand)> apply;
};

/// `type` is as in `u32` or `bf16`. Only a sum of f32 looks at `flushes`. Refuses a pair that does not exist.
Reduction reduction_of(const Builder& builder, Combining combining, std::string_view type, bool flushes);

// control.cpp
/// Splits the active threads by their value of a register.
std::map<std::uint64_t, Active> by_value(Block& block, Slot slot);

// calls.cpp
void receive_arguments(Builder& builder, const Signature& signature);
void lower_function_end(Builder& builder, const Signature& signature);

// system_calls.cpp
/// One thread's call of a function that the driver provides. A failed assertion adds a line break and its message to
/// `failures`.
using SystemCall = std::uint64_t (*)(Block& block, int thread, std::span<const std::uint64_t> arguments,
                                     std::string& failures);
/// Refuses a name that is not one.
SystemCall system_call_named(const Builder& builder, const std::string& name, std::size_t arguments);

// warp.cpp
/// Nothing if it is no `shfl`.
std::optional<Shuffle> shuffle_of(const Opcode& opcode);
/// The lane whose value a `shfl` gives.
int shuffled_lane(Shuffle mode, int lane, std::uint64_t b, std::uint64_t c);

}  // namespace ptxact::executor
