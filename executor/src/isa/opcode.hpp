// What an opcode means. It is decoded once, by the rows of table.hpp, and all that follows reads these fields.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <ptxact/executor/module.hpp>
#include <ptxact/form.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "numeric.hpp"
#include "table.hpp"

namespace ptxact::executor {

enum class Mnemonic : std::uint8_t {
#define PTXACT_MNEMONIC(mnemonic, ...) mnemonic,
  PTXACT_INSTRUCTIONS(PTXACT_MNEMONIC)
#undef PTXACT_MNEMONIC
      unknown
};

/// `shared` is the block's own. `cluster` is that of any block of the cluster, whose rank is in the address.
enum class Space : std::uint8_t { generic, global, shared, cluster, local, constant, parameter };

/// `.volatile` is `relaxed`.
enum class MemoryOrder : std::uint8_t { weak, relaxed, acquire, release, acq_rel, sc };

enum class Scope : std::uint8_t { none, cta, cluster, gpu, sys };

/// The way by which an access reaches memory, or the one that a proxy fence orders with the generic one.
enum class Proxy : std::uint8_t { generic, async, alias, tensormap };

/// The ISA's queues of asynchronous work.
enum class Queue : std::uint8_t { copies, bulk_copies, products, none };

/// How an atomic or a reduction makes the new value of memory.
enum class Combining : std::uint8_t { add, min, max, inc, dec, bit_and, bit_or, bit_xor, exch, cas, none };

enum class OperandRole : std::uint8_t { result, source, updated, address, target };

/// What a row says of its instruction, whatever the modifiers.
struct Traits {
  /// It only computes registers from registers.
  bool is_pure = false;
  /// The queue that it joins, commits a group of, or waits for.
  Queue queue = Queue::none;
  bool commits = false;
  bool waits = false;
  /// These two are what a modifier may change.
  MemoryOrder order = MemoryOrder::weak;
  Proxy proxy = Proxy::generic;
};

/// The lowest target and version of PTX, as 87 for 8.7.
struct Requirement {
  Target target;
  int version = 0;
};

struct Opcode : Traits {
  Opcode() = default;
  Opcode(const Opcode&) = delete;
  Opcode& operator=(const Opcode&) = delete;

  /// `ld.shared::cta.v2.f32`, and `ld`. The other views are of this text too.
  std::string text;
  std::string_view name;
  Mnemonic mnemonic = Mnemonic::unknown;
  /// False if no row even has its name.
  bool is_in_isa = false;
  /// As in the table. `role_of` reads them.
  std::string_view operands = "*";
  Requirement needs;

  /// For a copy, the destination's and then the source's.
  Space space = Space::generic;
  Space source_space = Space::generic;
  /// `.param::entry`, which means the kernel's parameters even in a device function.
  bool is_of_entry = false;
  Scope scope = Scope::none;
  /// `.cg`, `.cv` or `.wt`. The access is still weak, but code from before the memory model synchronises with it.
  bool skips_first_cache = false;
  /// `.nc`.
  bool is_read_only = false;
  /// Every thread of a warp must be at this same instruction.
  bool is_aligned = false;
  Combining combining = Combining::none;

  /// The first type that registers can hold, as `bf16x2`, if it names one.
  std::string_view type_name;
  DataType type;
  std::size_t vector_size = 1;
  Numeric numeric;
  /// If it is one form of the catalogue, which has its rounding, its other modifiers and the shape of each operand.
  std::optional<Form> form;

  /// The modifiers that are its own. Lowering must take each, so that none is ignored.
  std::vector<std::string_view> options;

  bool is_strong() const { return order != MemoryOrder::weak; }
  bool has_option(std::string_view word) const;
};

/// Any text has a meaning, if only `Mnemonic::unknown`. Instructions that are spelt alike share one.
std::shared_ptr<const Opcode> decode_opcode(std::string_view text);

OperandRole role_of(const Instruction& instruction, std::size_t operand);
/// The least operands that the row takes, with a result that may be left out counted if it is there.
std::size_t fixed_operand_count(const Instruction& instruction);

inline constexpr DataType predicate_type{DataType::Kind::predicate, 1};

/// `u32` or `bf16x2`, or nothing if the word is not a type that registers and memory hold.
std::optional<DataType> type_named(std::string_view word);

std::string_view name_of(Space space);
std::string_view name_of(Combining combining);

}  // namespace ptxact::executor
