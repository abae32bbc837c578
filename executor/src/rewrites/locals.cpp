// ptxas keeps a function's local memory in registers if every address in it is a constant, and then fuses through it.
#include <fmt/core.h>

#include <span>

#include "passes.hpp"

namespace ptxact::executor::rewrites {
namespace {

using Kind = Operand::Kind;

/// A variable's index and an offset in it.
using Place = std::pair<Index, std::uint64_t>;

struct Transfer {
  Index instruction;
  Operand data;
  Place place;
};

class Promotion {
 public:
  explicit Promotion(Function& function) : function_(function), editor_(function), writes_(function.registers.size()) {}

  void run() {
    for (const Instruction& instruction : function_.body) {
      if (!has_result(instruction)) continue;
      for_each_leaf(instruction.operands[0], [&](const Operand& leaf) {
        if (leaf.is(Kind::reg)) writes_[leaf.index] += instruction.guard ? 2 : 1;
      });
    }
    std::vector<bool> makes_pointer;
    makes_pointer.reserve(function_.body.size());
    for (const Instruction& instruction : function_.body) makes_pointer.push_back(follow_pointer(instruction));
    for (Index i = 0; i < function_.body.size(); ++i) {
      if (!makes_pointer[i] && !record_transfers(i) && mentions_local(function_.body[i].operands)) return;
    }
    if (!transfers_.empty() && slots_are_apart()) use_registers();
  }

 private:
  std::optional<Place> place_of(const Operand& operand) const {
    if (operand.is(Kind::function_variable) && function_.variables[operand.index].space == StateSpace::local) {
      return Place{operand.index, operand.value};
    }
    const auto pointer = operand.is(Kind::reg) ? pointers_.find(operand.index) : pointers_.end();
    if (pointer == pointers_.end()) return std::nullopt;
    return Place{pointer->second.first, pointer->second.second + operand.value};
  }

  bool mentions_local(std::span<const Operand> operands) const {
    return std::ranges::any_of(operands, [&](const Operand& operand) {
      return place_of(operand).has_value() || mentions_local(operand.elements);
    });
  }

  bool follow_pointer(const Instruction& instruction) {
    const std::vector<Operand>& operands = instruction.operands;
    const bool moves = is(instruction, Mnemonic::mov) && operands.size() == 2;
    const bool adds = is(instruction, Mnemonic::add) && operands.size() == 3 && operands[2].is(Kind::integer);
    if ((!moves && !adds) || !operands[0].is(Kind::reg) || writes_[operands[0].index] != 1) return false;
    const std::optional<Place> base = place_of(operands[1]);
    if (base) pointers_[operands[0].index] = {base->first, base->second + (adds ? operands[2].value : 0)};
    return base.has_value();
  }

  /// Records a load or store of whole registers that is aligned and in bounds. Any other is left to fault.
  bool record_transfers(Index index) {
    const Instruction& instruction = function_.body[index];
    const bool loads = is(instruction, Mnemonic::ld);
    if ((!loads && !is(instruction, Mnemonic::st)) || instruction.decoded->space != Space::local ||
        instruction.operands.size() != 2)
      return false;
    const Operand& address = instruction.operands[loads ? 1 : 0];
    const Operand& data = instruction.operands[loads ? 0 : 1];
    const std::optional<Place> base = address.is(Kind::address) ? place_of(address.elements[0]) : std::nullopt;
    if (!base || mentions_local({&data, 1})) return false;
    const std::span<const Operand> parts = data.is(Kind::vector) ? std::span(data.elements) : std::span(&data, 1);
    const std::uint16_t bits = bits_of(instruction);
    const std::uint64_t offset = base->second + address.value;
    const std::uint64_t size = parts.size() * bits / 8;
    const Variable& variable = function_.variables[base->first];
    if (bits == 0 || offset % size != 0 || offset > variable.size || size > variable.size - offset) return false;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const bool whole = parts[k].is(Kind::reg) ? function_.registers[parts[k].index].type.bits == bits
                                                : parts[k].is_constant() && !loads;
      if (!whole) return false;
      transfers_.push_back({index, parts[k], {base->first, offset + k * bits / 8}});
    }
    return true;
  }

  static std::uint16_t bits_of(const Instruction& instruction) {
    return last_bits(instruction) >= 16 ? last_bits(instruction) : 0;
  }

  bool slots_are_apart() {
    for (const Transfer& transfer : transfers_) {
      const std::uint16_t bits = bits_of(function_.body[transfer.instruction]);
      if (slot_bits_.try_emplace(transfer.place, bits).first->second != bits) return false;
    }
    const auto overlap = [](const auto& a, const auto& b) {
      return a.first.first == b.first.first && a.first.second + a.second / 8 > b.first.second;
    };
    return std::ranges::adjacent_find(slot_bits_, overlap) == slot_bits_.end();
  }

  void use_registers() {
    std::map<Place, Operand> slots;
    for (const auto& [place, bits] : slot_bits_) slots[place] = editor_.new_register(bits);
    for (const Transfer& transfer : transfers_) {
      const Operand& slot = slots[transfer.place];
      const bool loads = is(function_.body[transfer.instruction], Mnemonic::ld);
      editor_.replace(transfer.instruction, fmt::format("mov.b{}", slot_bits_[transfer.place]),
                      {loads ? transfer.data : slot, loads ? slot : transfer.data});
    }
    editor_.apply();
  }

  Function& function_;
  Editor editor_;
  std::vector<Index> writes_;
  std::map<Index, Place> pointers_;
  std::vector<Transfer> transfers_;
  std::map<Place, std::uint16_t> slot_bits_;
};

}  // namespace

void promote_local_memory(Function& function) {
  const auto is_local = [](const Variable& variable) { return variable.space == StateSpace::local; };
  if (std::ranges::any_of(function.variables, is_local)) Promotion(function).run();
}

}  // namespace ptxact::executor::rewrites
