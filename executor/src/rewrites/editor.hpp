// Collects changes to a function's body, so that indices into it hold until they are all made at once.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "flow.hpp"

namespace ptxact::executor::rewrites {

inline Operand constant_operand(Operand::Kind kind, std::uint64_t bits) {
  Operand operand;
  operand.kind = kind;
  operand.value = bits;
  return operand;
}

inline Operand register_operand(Index index) {
  Operand operand;
  operand.kind = Operand::Kind::reg;
  operand.index = index;
  return operand;
}

inline Operand integer_operand(std::uint64_t bits) { return constant_operand(Operand::Kind::integer, bits); }
inline Operand f32_operand(std::uint64_t bits) { return constant_operand(Operand::Kind::f32, bits); }

class Editor {
 public:
  explicit Editor(Function& function) : function_(function) {}

  Function& function() const { return function_; }

  std::uint16_t bits_of(const Operand& reg) const { return function_.registers[reg.index].type.bits; }

  /// `bits` is 1 for a predicate.
  Operand new_register(std::uint16_t bits) {
    Operand operand = register_operand(static_cast<Index>(function_.registers.size()));
    function_.registers.push_back({"%ptxas" + std::to_string(operand.index),
                                   {bits == 1 ? DataType::Kind::predicate : DataType::Kind::bits, bits}});
    return operand;
  }

  /// Computes a new register from `sources` just before the instruction, whatever its guard.
  Operand compute_before(Index at, std::uint16_t bits, std::string_view opcode, std::vector<Operand> sources) {
    sources.insert(sources.begin(), new_register(bits));
    return changes_[at].before.emplace_back(like(at, opcode, std::move(sources))).operands[0];
  }

  /// Adds an instruction with no result, and with a guard of its own, just before another.
  void precede(Index at, std::optional<Guard> guard, std::string_view opcode, std::vector<Operand> operands) {
    changes_[at].before.emplace_back(like(at, opcode, std::move(operands))).guard = guard;
  }

  /// Adds to what stands in the instruction's place, under its guard.
  void replace(Index at, std::string_view opcode, std::vector<Operand> operands) {
    remove(at);
    changes_[at].instead.emplace_back(like(at, opcode, std::move(operands))).guard = function_.body[at].guard;
  }

  /// Adds what runs after the instruction, in the threads where its guard holds or in those where it does not.
  void follow(Index at, bool holds, std::string_view opcode, std::vector<Operand> operands) {
    Guard guard = function_.body[at].guard.value_or(Guard{});
    guard.negated = guard.negated == holds;
    changes_[at].after.emplace_back(like(at, opcode, std::move(operands))).guard = guard;
  }

  void remove(Index at) { changes_[at].removed = true; }

  /// Counts the instruction as changed, and leaves it as it is.
  void touch(Index at) { changes_.try_emplace(at); }

  bool removes(Index at) const {
    const auto change = changes_.find(at);
    return change != changes_.end() && change->second.removed;
  }

  bool changes_any(Index first, Index last) const {
    const auto change = changes_.lower_bound(first);
    return change != changes_.end() && change->first <= last;
  }

  /// Returns where the code for each old instruction starts, and where the body ends.
  std::vector<Index> apply() {
    std::vector<Index> starts;
    std::vector<Instruction> body;
    auto change = changes_.begin();
    for (Index i = 0; i < function_.body.size(); ++i) {
      starts.push_back(static_cast<Index>(body.size()));
      Change made = change != changes_.end() && change->first == i ? std::move((change++)->second) : Change{};
      if (!made.removed) made.instead.push_back(std::move(function_.body[i]));
      for (auto* part : {&made.before, &made.instead, &made.after}) {
        for (Instruction& instruction : *part) body.push_back(std::move(instruction));
      }
    }
    starts.push_back(static_cast<Index>(body.size()));
    for (Label& label : function_.labels) label.instruction = starts[label.instruction];
    for (Pragma& pragma : function_.pragmas) {
      if (pragma.instruction) pragma.instruction = starts[*pragma.instruction];
    }
    function_.body = std::move(body);
    changes_.clear();
    return starts;
  }

 private:
  struct Change {
    std::vector<Instruction> before;
    std::vector<Instruction> instead;
    std::vector<Instruction> after;
    bool removed = false;
  };

  Instruction like(Index at, std::string_view opcode, std::vector<Operand> operands) const {
    const Instruction& original = function_.body[at];
    return {opcode, std::move(operands), std::nullopt, original.position, original.source};
  }

  Function& function_;
  std::map<Index, Change> changes_;
};

}  // namespace ptxact::executor::rewrites
