// A kernel after lowering: routines of steps, each of which acts on many threads at once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ptxact/executor/memory.hpp>
#include <ptxact/executor/module.hpp>
#include <ptxact/form.hpp>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "warp.hpp"

namespace ptxact::executor {

/// The most that one thread may use.
inline constexpr std::size_t max_call_depth = 4096;
inline constexpr std::size_t max_local_bytes = std::size_t{512} << 10;
inline constexpr std::size_t max_live_registers = 65536;

/// A register of a routine. Lowering makes one for each value, and allocation then lets values share them.
using Slot = std::uint32_t;
inline constexpr Slot no_slot = ~0U;

struct SlotInfo {
  enum class Kind : std::uint8_t {
    variable,
    temporary,  ///< Lives within one instruction, so threads whose guard is false have no use for it.
    constant,
    invariant,  ///< `Routine::prologue` writes it, and nothing else does.
  };

  Kind kind = Kind::variable;
  std::uint8_t width = 4;  ///< In bytes.
  std::uint64_t constant = 0;
  /// A debugger may read it at any step, so no pass may drop a write to it, or share it.
  bool is_kept = false;

  /// No step of a block writes it.
  bool is_fixed() const { return kind == Kind::constant || kind == Kind::invariant; }
};

/// Where a thread goes that runs a step.
enum class Control : std::uint8_t { next, jump, leave };

/// What a step does with the values that it reads, for the tools that watch a launch.
enum class Role : std::uint8_t {
  other,
  compute,     ///< Each result depends on the same thread's sources.
  load,        ///< Reads the address alone.
  store,       ///< Reads the address, then the values.
  atomic,      ///< Likewise.
  collective,  ///< Reads a mask of lanes, then its operands.
  barrier,     ///< Reads the barrier's number and its count of threads.
  group,       ///< Commits asynchronous work, or waits for it.
};

/// A step that only moves bits: a whole value, two halves into a whole, or one half out of it.
enum class Move : std::uint8_t { none, copy, join, low_half, high_half };

/// Whether a step that reads nothing gives the same in every block of a launch: one value, or one for each thread.
enum class Invariant : std::uint8_t { no, uniform, by_thread };

/// What a load or a store moves. Its step reads the address and, for a store, the values.
struct Movement {
  std::uint64_t offset = 0;
  Space space = Space::generic;
  Access access = Access::read;
  /// Other CPU threads may use the same bytes at the same time, on purpose.
  bool is_strong = false;
  std::uint8_t element_size = 0;
  std::uint8_t size = 0;
  /// Less than the size only where one step does the work of several instructions.
  std::uint8_t alignment = size;
};

/// All that the usual step needs is in its first cache line. A loop's steps would otherwise crowd out its registers.
struct alignas(64) Step {
  using Run = std::function<void(Block&, const Step&)>;

  Slot guard = no_slot;
  bool guard_negated = false;
  Control control = Control::next;
  Role role = Role::other;
  /// It can see what another thread does without a barrier, or it is a jump back over such a step.
  bool polls = false;
  /// Copies of the first of `reads` and `writes`, once slots are allocated.
  std::array<Slot, 3> first_reads{};
  Slot first_write = no_slot;
  /// For arithmetic.
  const Form* form = nullptr;
  Run run;

  std::vector<Slot> reads;
  std::vector<Slot> writes;
  std::vector<std::uint32_t> targets;
  /// Null for a step that lowering added on its own.
  const Instruction* instruction = nullptr;
  Move move = Move::none;
  /// For a jump back: how much of a turn the loop takes.
  std::uint16_t cost = 1;
  Invariant invariant = Invariant::no;
  /// If it sends what it reads to a call or a return, or receives that: the place among the results and parameters.
  std::optional<std::uint16_t> passed;
  /// For `ld` and `st`. Otherwise its size is 0.
  Movement movement;

  Slot read(std::size_t i) const { return i < first_reads.size() ? first_reads[i] : reads[i]; }
};

/// Bytes of a routine's local memory.
struct LocalBytes {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

/// Where a call's values lie, in the caller or in the callee. One that a register holds has no bytes.
struct Signature {
  std::vector<LocalBytes> results;
  std::vector<LocalBytes> parameters;
};

/// The slot that allocation gave a value, and the steps at which no other value has it.
struct Tenancy {
  Slot slot = no_slot;
  std::uint32_t first = 0;
  std::uint32_t last = 0;
};

/// Where one of a function's variables is, if each call has its own.
struct VariablePlace {
  std::optional<std::uint32_t> local_offset;
  Slot held = no_slot;
};

struct Provenance;

struct Routine {
  const Module* module = nullptr;
  const Function* function = nullptr;
  /// In `KernelCode::routines`.
  std::size_t index = 0;
  std::vector<Step> steps;
  /// Steps of a kernel whose results are the same in every block. A frame runs them once, before its first block.
  std::vector<Step> prologue;
  std::vector<SlotInfo> slots;
  Signature signature;
  /// For each of the function's variables, its size if a register holds it, and otherwise 0.
  std::vector<std::uint8_t> held_sizes;
  /// Each `.shared` variable that it names, by the declaration in its own module: the address, and the size or 0.
  std::unordered_map<const Variable*, LocalBytes> shared_variables;
  /// For each of the function's variables in local memory, or among a kernel's parameters.
  std::vector<LocalBytes> variable_bytes;
  /// The checks work it out when they first need it, under a lock of their own.
  mutable std::shared_ptr<const Provenance> provenance;
  std::uint32_t local_bytes = 0;
  std::uint32_t local_alignment = 16;
  /// Of those, the `.local` variables, which a GPU has on its stack too.
  std::uint32_t declared_bytes = 0;

  /// For each step, a bit for each slot that a thread waiting there may still need. If empty, it may need any.
  std::vector<std::uint64_t> live;
  std::size_t live_words = 0;

  /// For a debugger alone: by variable, and if slots are shared, by value.
  std::vector<VariablePlace> variable_places;
  std::vector<Tenancy> tenancies;

  std::span<const std::uint64_t> live_at(std::uint32_t step) const { return {&live[step * live_words], live_words}; }

  /// The instruction with its PTX line, and its source line if that is known.
  std::string describe(const Instruction& instruction) const;
};

struct KernelCode {
  /// The kernel, then every function that it can reach.
  std::vector<Routine> routines;
  /// The index of the routine that each function pointer names.
  std::unordered_map<std::uint64_t, std::size_t> routine_at;
  /// The forms that steps point to, by spelling.
  std::unordered_map<std::string, Form> forms;
  /// The lowest shared address that it may use, where shared variables start, and where dynamic shared memory does.
  std::uint32_t lowest_shared = 0;
  std::uint32_t shared_start = 0;
  std::uint32_t dynamic_shared_start = 0;
  /// The address of the first parameter.
  std::uint32_t parameter_start = 0;
  /// The program's `.const` variables.
  Range constants;
  /// Whether any step polls, so that a block may wait for another.
  bool polls = false;
  /// Whether it has an atomic on 32 bits, of which those on 8 and 16 bits are made.
  bool has_word_atomics = false;
  /// The kinds and places of the checks' findings, in any launch. They keep it under a lock of their own.
  mutable std::set<std::string> reported;
};

/// The windows of generic addresses. No host address on x86-64 or AArch64 lies in them.
namespace window {
inline constexpr std::uint64_t shared = 0x9000'0000'0000;
inline constexpr std::uint64_t local = 0x9001'0000'0000;
inline constexpr std::uint64_t parameter = 0x9002'0000'0000;
inline constexpr std::uint64_t functions = 0x9003'0000'0000;

constexpr bool holds(std::uint64_t window, std::uint64_t address) { return address >> 32 == window >> 32; }
}  // namespace window

/// As on the hardware, a shared address has its block's rank in the cluster from this bit up.
inline constexpr int rank_shift = 24;
inline constexpr std::uint32_t shared_offset_mask = (1U << rank_shift) - 1;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit * unit; }

/// All the bits of `width` bytes.
constexpr std::uint64_t ones(std::size_t width) { return ~std::uint64_t{0} >> (64 - 8 * width); }

constexpr std::int64_t sign_extended(std::uint64_t value, std::size_t width) {
  return static_cast<std::int64_t>(value << (64 - 8 * width)) >> (64 - 8 * width);
}

}  // namespace ptxact::executor
