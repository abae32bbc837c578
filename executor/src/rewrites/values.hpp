// A function as ptxas sees it when it fuses: in single-assignment form, with constants and copies propagated and dead
// code gone. The function itself is not changed.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "flow.hpp"
#include "opcodes.hpp"
#include "ranges.hpp"

namespace ptxact::executor::rewrites {

/// Another value, with its sign changed or its subnormals flushed. Arithmetic takes both for free.
struct SignedCopy {
  Index of = none;
  const FloatType* type = nullptr;
  bool negated = false;
  bool flushed = false;

  friend bool operator==(const SignedCopy&, const SignedCopy&) = default;
};

struct Value {
  Index instruction = none;   ///< The one whose result it is.
  std::vector<Index> inputs;  ///< For a merge: one for each predecessor, or a guarded result and the older value.
  Index guard = none;         ///< What chooses between the two inputs of a guarded result.
  Index merge_block = none;   ///< For a merge at the start of a block.
  Index mentions = 0;         ///< How many operands and merges name it, live or not.

  Index same = none;  ///< The first value known to have its bits, which may be itself.
  std::optional<std::uint64_t> constant;
  std::optional<SignedCopy> signed_copy;
  Range range;
  bool is_address = false;  ///< Of a kernel parameter or a variable, and known when the kernel is assembled.
  bool in_bank = false;     ///< Read from constant memory at such an address.

  bool live = false;
  std::vector<Index> readers;  ///< Live instructions, once for each operand.
  std::vector<Index> merges;   ///< Live merges that it enters.
};

/// One operand of one instruction.
struct OperandPlace {
  Index instruction = none;
  Index operand = 0;
};

/// What is known of one instruction.
struct Facts {
  std::vector<Index> reads;    ///< One value for each leaf of the source operands.
  std::vector<Index> results;  ///< One for each leaf of the first operand.
  std::vector<Index> merged;   ///< Under a guard, each result's merge with the older value.
  Index guard = none;          ///< None also for a guard that is known to hold.
  bool plain = false;          ///< One register from whole registers and constants, so `reads[k]` is operand k + 1.

  bool reached = false;
  bool live = false;
  Index region = none;  ///< ptxas's basic block.

  /// ptxas makes it a move of this operand, or of its constant result, although running it could give other bits.
  std::optional<OperandPlace> becomes_move;
  bool folded = false;
  /// Its bounds leave one number, which ptxas takes for its result even if an operand is a NaN.
  bool is_bounded_to_constant = false;
};

struct Values {
  /// The value of a register that nothing has written.
  static constexpr Index undefined = 0;

  Values(const Function& analysed, const std::vector<bool>& ignored_branches);

  Index read(Index instruction, std::size_t k) const { return all[facts[instruction].reads[k]].same; }
  const Value& source(Index instruction, std::size_t k) const { return all[read(instruction, k)]; }
  bool equal(Index a, Index b) const;
  /// The value as the operand of an instruction of this type, through any changes of sign.
  SignedCopy through_signs(Index value, const FloatType& type, bool flushes) const;
  /// Whether `from` can pass control to `to`.
  bool flows(Index from, Index to) const;

  const Function& function;
  Flow flow;
  std::vector<Value> all;
  std::vector<Facts> facts;
  std::vector<std::vector<Index>> block_merges;
  std::vector<Index> writes;  ///< For each register; a guarded write counts twice.
  std::vector<bool> block_reached;
  std::vector<Index> only_successor;  ///< For a block whose branch is decided.
  std::vector<Index> order;           ///< The reached instructions, each after those that it reads from, loops aside.
};

/// Sets `same`, `constant` and their kin, and what is reached. Unless it `fuses`, ptxas takes every `mul` for `mul.rn`.
/// The merges in `unchanging` are taken for what enters their loop. Returns those of which it has found that true.
std::set<Index> propagate(Values& values, bool fuses, const std::set<Index>& unchanging);

/// What `propagate` does for one instruction whose sources are done.
void simplify(Values& values, Index instruction, bool fuses);

/// Sets what is live, and each instruction's region.
void find_live(Values& values);

/// The analysis with every stage done, and with branches round dead code taken out.
Values analyse(const Function& function, bool fuses);

}  // namespace ptxact::executor::rewrites
