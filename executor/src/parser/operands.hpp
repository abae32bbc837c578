// The operands of instructions, with their names resolved.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "declarations.hpp"
#include "isa/opcode.hpp"

namespace ptxact::executor::parser {

/// A name that only a label can supply. A label may be defined after its use, so these are settled last.
struct LabelUse {
  Token name;
  std::uint32_t scope = 0;
};

/// Reads the operands of one function. Until its end, a label's `index` is one of `label_uses`.
class OperandReader {
 public:
  OperandReader(Context& context, Function& function) : context_(context), function_(function) {}

  /// Reads up to the semicolon.
  void read_operands(Instruction& instruction);
  Guard read_guard();
  Operand use_label(const Token& name);
  /// The first of the symbol's registers, which are added to the function when it first mentions them.
  std::uint32_t register_of(const Symbol& symbol, const Token& name);

  std::uint32_t scope = 0;
  std::vector<LabelUse> label_uses;

 private:
  bool is_in(Mnemonic mnemonic) const { return instruction_->decoded->mnemonic == mnemonic; }
  Operand read_operand();
  Operand read_group(Operand::Kind kind, std::string_view close);
  Operand read_address();
  Operand read_name();
  Operand read_register(const Symbol& symbol, const Token& name, std::string_view suffix);
  Operand read_variable(const Symbol& symbol);
  Operand read_element_by_register(Operand array, std::uint64_t element_bytes);

  Context& context_;
  Function& function_;
  /// The one whose operands are being read.
  const Instruction* instruction_ = nullptr;
  std::unordered_map<std::uint64_t, std::uint32_t> registers_;
};

}  // namespace ptxact::executor::parser
