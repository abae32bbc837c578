// Machine code, as cuobjdump prints it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace ptxact::machine_code {

struct Instruction {
  /// The opcode with its modifiers, as printed.
  std::string mnemonic;
  std::string opcode;
  std::set<std::string> modifiers;
  /// As printed, the destination first.
  std::string operands;
};

/// Without padding.
using Code = std::vector<Instruction>;

/// Each kernel's code, by mangled name.
using Kernels = std::map<std::string, Code>;

/// The kernels for each sm in a file, whose name goes through the shell. Throws if there are none.
std::map<int, Kernels> disassemble(const std::string& file);

/// The kernel whose mangled name starts so. Throws if there is none.
const Code& kernel_named(const Kernels& kernels, const std::string& prefix);

}  // namespace ptxact::machine_code
