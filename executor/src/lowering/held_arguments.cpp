#include "held_arguments.hpp"

#include <bit>

#include "isa/opcode.hpp"

namespace ptxact::executor {
namespace {

void rule_out(const Operand& operand, std::vector<std::uint8_t>& sizes) {
  if (operand.is(Operand::Kind::function_variable)) sizes[operand.index] = 0;
  for (const Operand& element : operand.elements) rule_out(element, sizes);
}

/// Whether the instruction stores all of a variable at this operand, or loads its first bytes.
bool is_whole_access(const Opcode& opcode, const Operand& operand, const std::vector<std::uint8_t>& sizes) {
  if (!operand.is(Operand::Kind::address) || operand.value != 0 || opcode.vector_size != 1) return false;
  const Operand& base = operand.elements[0];
  const bool is_of_parameters = opcode.space == Space::parameter || opcode.space == Space::local;
  if (!is_of_parameters || !base.is(Operand::Kind::function_variable) || opcode.type.bits < 8) return false;
  const int bits = 8 * sizes[base.index];
  return opcode.mnemonic == Mnemonic::st ? opcode.type.bits == bits
                                         : opcode.mnemonic == Mnemonic::ld && opcode.type.bits <= bits;
}

}  // namespace

std::vector<std::uint8_t> held_argument_sizes(const Function& function) {
  std::vector<std::uint8_t> sizes(function.variables.size());
  for (std::size_t i = function.is_kernel ? function.parameter_count : 0; i < sizes.size(); ++i) {
    const Variable& variable = function.variables[i];
    if (variable.space == StateSpace::param && variable.size <= 8 && std::has_single_bit(variable.size))
      sizes[i] = static_cast<std::uint8_t>(variable.size);
  }
  for (const Instruction& instruction : function.body) {
    for (const Operand& operand : instruction.operands) {
      if (!operand.is(Operand::Kind::list) && !is_whole_access(*instruction.decoded, operand, sizes))
        rule_out(operand, sizes);
    }
  }
  return sizes;
}

}  // namespace ptxact::executor
