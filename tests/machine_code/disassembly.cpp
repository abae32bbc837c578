#include "disassembly.hpp"

#include <sstream>
#include <stdexcept>

#include "toolkit.hpp"

namespace ptxact::machine_code {
namespace {

/// `text` is what follows an address: `@P0 FADD.FTZ R0, R1, -R2 ;`. Pascal puts pairs in braces.
Instruction parse_instruction(const std::string& text) {
  std::istringstream words(text.substr(0, text.find_first_of(";}/")));
  std::string mnemonic;
  while (words >> mnemonic && (mnemonic == "{" || mnemonic.starts_with('@'))) {
  }
  Instruction instruction{mnemonic};
  std::getline(words >> std::ws, instruction.operands);
  instruction.operands.erase(instruction.operands.find_last_not_of(' ') + 1);
  std::istringstream parts(mnemonic);
  std::getline(parts, instruction.opcode, '.');
  for (std::string part; std::getline(parts, part, '.');) instruction.modifiers.insert(part);
  return instruction;
}

}  // namespace

std::map<int, Kernels> disassemble(const std::string& file) {
  const ToolOutput dump = run_tool("cuobjdump", "-sass \"" + file + "\"");
  std::map<int, Kernels> targets;
  Kernels* kernels = nullptr;
  Code* code = nullptr;
  std::istringstream lines(dump.text);
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (line.starts_with("code for sm_")) {
      kernels = &targets[std::stoi(line.substr(12))];
    } else if (line.starts_with("Function : ") && kernels != nullptr) {
      code = &(*kernels)[line.substr(11)];
    } else if (line.starts_with("/*") && !line.starts_with("/* 0x") && code != nullptr) {
      const Instruction instruction = parse_instruction(line.substr(line.find("*/") + 2));
      if (instruction.opcode != "NOP") code->push_back(instruction);
    }
  }
  if (!dump.succeeded || targets.empty()) throw std::runtime_error("no machine code: " + dump.text.substr(0, 1000));
  return targets;
}

const Code& kernel_named(const Kernels& kernels, const std::string& prefix) {
  const auto found = kernels.lower_bound(prefix);
  if (found == kernels.end() || !found->first.starts_with(prefix)) throw std::runtime_error("no kernel " + prefix);
  return found->second;
}

}  // namespace ptxact::machine_code
