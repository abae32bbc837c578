#include "legality.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ptxact/lookup.hpp>

#include "isa/opcode.hpp"
#include "lexer.hpp"

namespace ptxact::executor {
namespace {

using parser::fail;
using parser::quoted;

std::string version_text(int version) { return fmt::format("{}.{}", version / 10, version % 10); }

std::string target_text(const Module& module) {
  return fmt::format("sm_{}{}", module.target, std::string(module.target_suffix != 0 ? 1 : 0, module.target_suffix));
}

/// The words of an opcode alone do not tell these two.
Requirement requirement_of(const Instruction& instruction) {
  const Opcode& opcode = *instruction.decoded;
  const bool is_extreme = opcode.mnemonic == Mnemonic::min || opcode.mnemonic == Mnemonic::max;
  if (is_extreme && instruction.operands.size() == 4) return {{100}, 88};
  const bool is_copy = opcode.mnemonic == Mnemonic::bulk_copy || opcode.mnemonic == Mnemonic::tensor_copy;
  if (is_copy && opcode.space == Space::shared) return {opcode.needs.target, std::max(opcode.needs.version, 86)};
  return opcode.needs;
}

void check_availability(const Instruction& instruction, const Module& module) {
  const Opcode& opcode = *instruction.decoded;
  const auto [target, version] = requirement_of(instruction);
  if (!includes({module.target, module.target_suffix != 0, module.target_suffix == 'a'}, target)) {
    const bool only_a = target.architecture_specific || (target.family_specific && target.sm < 100);
    fail(instruction.position,
         fmt::format("{} needs .target {}, and the module is for {}", quoted(opcode.text),
                     name_of(Target{target.sm, target.family_specific && !only_a, only_a}), target_text(module)));
  }
  if (module.version < version) {
    fail(instruction.position, fmt::format("{} needs .version {}, and the module has {}", quoted(opcode.text),
                                           version_text(version), version_text(module.version)));
  }
  using enum Mnemonic;
  constexpr Mnemonic of_whole_warps[] = {shfl_up, shfl_down, shfl_bfly, shfl_idx, vote};
  if (module.target >= 70 && module.version >= 64 && std::ranges::count(of_whole_warps, opcode.mnemonic) != 0 &&
      !opcode.has_option("sync")) {
    fail(instruction.position, fmt::format("{} needs .sync from sm_70 on", quoted(opcode.text)));
  }
}

void check_roles(const Instruction& instruction) {
  const Opcode& opcode = *instruction.decoded;
  const std::size_t count = instruction.operands.size();
  const std::size_t least = fixed_operand_count(instruction);
  const bool takes_more = opcode.operands.ends_with('*');
  if (count < least || (count > least && !takes_more)) {
    fail(instruction.position, fmt::format("{} takes {}{} operands, not {}", quoted(opcode.text),
                                           takes_more ? "at least " : "", least, count));
  }
  for (std::size_t i = 0; i < least; ++i) {
    const Operand& operand = instruction.operands[i];
    const OperandRole role = role_of(instruction, i);
    if (role == OperandRole::result && (operand.is_constant() || operand.is(Operand::Kind::address)))
      fail(instruction.position, fmt::format("the result of {} must go to a register", quoted(opcode.text)));
    if (role == OperandRole::address && !operand.is(Operand::Kind::address))
      fail(instruction.position, fmt::format("operand {} of {} must be an address", i + 1, quoted(opcode.text)));
  }
}

/// Of all arithmetic, only `cvt` takes registers that are wider than its types.
void check_widths(const Instruction& instruction, const Function& function) {
  const Opcode& opcode = *instruction.decoded;
  if (!opcode.form || opcode.mnemonic == Mnemonic::cvt) return;
  const std::size_t count = std::min<std::size_t>(instruction.operands.size(), opcode.form->source_count + 1);
  for (std::size_t i = 0; i < count; ++i) {
    if (!instruction.operands[i].is(Operand::Kind::reg)) continue;
    const Register& reg = function.registers[instruction.operands[i].index];
    const Shape shape = i == 0 ? opcode.form->result : opcode.form->source[i - 1];
    const int bits = shape.type == Type::pred ? 1 : shape.bits();
    if (reg.type.bits == bits) continue;
    fail(instruction.position, fmt::format("{} has {} bits, and {} needs {} there", quoted(reg.name), reg.type.bits,
                                           quoted(opcode.text), bits));
  }
}

void check_parameters(const Function& kernel) {
  constexpr std::uint64_t most_bytes = 32764;
  std::uint64_t bytes = 0;
  for (const Variable& parameter : std::span(kernel.variables).first(kernel.parameter_count))
    bytes = (bytes + parameter.alignment - 1) / parameter.alignment * parameter.alignment + parameter.size;
  if (bytes <= most_bytes) return;
  fail(kernel.position,
       fmt::format("kernel {} has {} bytes of parameters, and the limit is {}", kernel.name, bytes, most_bytes));
}

}  // namespace

void check_header(const Module& module) {
  static constexpr std::pair<int, int> first_versions[] = {{60, 50},  {70, 60},  {72, 61},  {75, 63}, {80, 70},
                                                           {86, 71},  {87, 74},  {89, 78},  {90, 78}, {100, 86},
                                                           {103, 88}, {110, 90}, {120, 87}, {121, 88}};
  const auto* const found = std::ranges::find(first_versions, module.target, &std::pair<int, int>::first);
  const int of_suffix = module.target_suffix == 'f' ? 88 : module.target_suffix == 'a' ? 80 : 0;
  const int version = std::max(found == std::end(first_versions) ? 0 : found->second, of_suffix);
  if (module.version >= version) return;
  fail({1, 1}, fmt::format(".target {} needs .version {}, and the module has {}", target_text(module),
                           version_text(version), version_text(module.version)));
}

void check_function(const Function& function, const Module& module) {
  if (function.is_kernel) check_parameters(function);
  for (const Instruction& instruction : function.body) {
    check_availability(instruction, module);
    // A later version may have more instructions, and more operands for those that we know.
    if (module.version > newest_known_version) continue;
    if (!instruction.decoded->is_in_isa)
      fail(instruction.position, quoted(instruction.decoded->name) + " is not an instruction");
    check_roles(instruction);
    check_widths(instruction, function);
  }
}

}  // namespace ptxact::executor
