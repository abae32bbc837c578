// What the rewrites need to know about an instruction from its text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "ptxact/executor/module.hpp"

namespace ptxact::executor::rewrites {

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

struct FloatType {
  std::string_view name;
  std::uint16_t bits;
  std::uint64_t sign;
  std::uint64_t one;
  bool paired;
};

inline constexpr FloatType float_types[] = {
    {"f32", 32, 0x80000000, 0x3F800000, false},
    {"f64", 64, 0x8000000000000000, 0x3FF0000000000000, false},
    {"f16", 16, 0x8000, 0x3C00, false},
    {"bf16", 16, 0x8000, 0x3F80, false},
    {"f16x2", 32, 0x80008000, 0x3C003C00, true},
    {"bf16x2", 32, 0x80008000, 0x3F803F80, true},
    {"f32x2", 64, 0x8000000080000000, 0x3F8000003F800000, true},
};
inline constexpr const FloatType& f32 = float_types[0];
inline constexpr const FloatType& f64 = float_types[1];
inline constexpr const FloatType& f16 = float_types[2];
inline constexpr const FloatType& bf16x2 = float_types[5];
inline constexpr const FloatType& f32x2 = float_types[6];

/// The modifiers of a floating-point instruction.
struct FloatModifiers {
  explicit FloatModifiers(const Instruction& instruction) {
    for (const std::string_view word : instruction.modifiers()) {
      const auto* const named = std::ranges::find(float_types, word, &FloatType::name);
      if (named != std::end(float_types) && (type == nullptr || type == named)) {
        type = named;
      } else if (is_one_of(word, {"rn", "rz", "rm", "rp"})) {
        rounding = word;
      } else if (word == "ftz") {
        flushes = true;
      } else if (word == "sat") {
        saturates = true;
      } else {
        has_others = true;
      }
    }
  }

  /// A float type, and at most `.ftz` beside it.
  bool bare() const { return type != nullptr && rounding.empty() && !saturates && !has_others; }

  std::string_view rounding_or_nearest() const { return rounding.empty() ? "rn" : rounding; }

  const FloatType* type = nullptr;
  std::string_view rounding;
  bool flushes = false;
  bool saturates = false;
  bool has_others = false;
};

/// Whether the first operand receives a result.
inline bool has_result(const Instruction& instruction) {
  if (instruction.operands.empty() || instruction.operands[0].is(Operand::Kind::address)) return false;
  const std::string_view name = instruction.name();
  if (name == "call") return instruction.operands[0].is(Operand::Kind::list);
  if (name == "bar" || name == "barrier") return instruction.has("red");
  return !is_one_of(name, {"bra", "brx", "nanosleep", "stackrestore"});
}

/// Whether the instruction only computes registers from registers. ptxas turns a guard on one into a selection, and a
/// guard on any other into a branch.
inline bool is_arithmetic(const Instruction& instruction) {
  return is_one_of(instruction.name(),
                   {"mov",  "add",  "mul",   "fma",   "cvt",  "setp",  "selp", "and",      "or",      "xor", "shl",
                    "shr",  "sub",  "mad",   "neg",   "abs",  "min",   "max",  "div",      "rem",     "rcp", "sqrt",
                    "sin",  "cos",  "rsqrt", "lg2",   "ex2",  "tanh",  "cvta", "slct",     "set",     "not", "cnot",
                    "lop3", "shf",  "prmt",  "bfe",   "bfi",  "bfind", "brev", "clz",      "popc",    "sad", "mul24",
                    "dp4a", "dp2a", "mad24", "testp", "bmsk", "szext", "fns",  "copysign", "isspacep"}) &&
         !instruction.has("cc");
}

/// Whether ptxas makes the instruction a subroutine or a piece of code with branches, which ends a basic block.
inline bool expands_to_branches(const Instruction& instruction) {
  const std::string_view name = instruction.name();
  const bool approximate = instruction.has("approx") || instruction.has("full");
  if (name == "div" || name == "rem") return !approximate && !instruction.has("u32");
  if (name == "rcp" || name == "sqrt") return !approximate;
  if (name == "rsqrt") return instruction.has("f64") && !instruction.has("ftz");
  if (name == "bfind") return instruction.opcode.ends_with("64");
  if (name == "fence") return !instruction.has("proxy") && !instruction.has("mbarrier_init");
  return name == "call" || name == "membar";
}

/// Whether its last type is a single f16 or bf16.
inline bool is_half(const Instruction& instruction) {
  return instruction.opcode.ends_with(".f16") || instruction.opcode.ends_with(".bf16");
}

inline bool accesses_local(const Instruction& instruction, std::string_view name) {
  return instruction.name() == name && instruction.has("local");
}

/// Calls `visit` for each operand within this one that has no parts.
template <typename AnyOperand, typename Visit>
void for_each_leaf(AnyOperand& operand, const Visit& visit) {
  if (operand.elements.empty() && !operand.is(Operand::Kind::list)) visit(operand);
  for (AnyOperand& element : operand.elements) for_each_leaf(element, visit);
}

}  // namespace ptxact::executor::rewrites
