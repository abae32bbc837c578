// What the rewrites need to know about an instruction, from its decoded opcode.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "isa/opcode.hpp"

namespace ptxact::executor::rewrites {

template <class T>
bool is_one_of(T item, std::initializer_list<T> items) {
  return std::ranges::find(items, item) != items.end();
}

inline Mnemonic mnemonic_of(const Instruction& instruction) { return instruction.decoded->mnemonic; }
inline const Numeric& numeric(const Instruction& instruction) { return instruction.decoded->numeric; }
/// For messages, and for making another instruction like it.
inline const std::string& spelling(const Instruction& instruction) { return instruction.decoded->text; }

inline bool is(const Instruction& instruction, std::same_as<Mnemonic> auto... any) {
  return ((mnemonic_of(instruction) == any) || ...);
}

inline bool are_alike(const Instruction& a, const Instruction& b) { return spelling(a) == spelling(b); }

struct FloatType {
  std::string_view name;
  Shape shape;
  std::uint16_t bits;
  std::uint64_t sign;
  std::uint64_t one;
  bool paired;
};

inline constexpr FloatType float_types[] = {
    {"f32", {Type::f32, 1}, 32, 0x80000000, 0x3F800000, false},
    {"f64", {Type::f64, 1}, 64, 0x8000000000000000, 0x3FF0000000000000, false},
    {"f16", {Type::f16, 1}, 16, 0x8000, 0x3C00, false},
    {"bf16", {Type::bf16, 1}, 16, 0x8000, 0x3F80, false},
    {"f16x2", {Type::f16, 2}, 32, 0x80008000, 0x3C003C00, true},
    {"bf16x2", {Type::bf16, 2}, 32, 0x80008000, 0x3F803F80, true},
    {"f32x2", {Type::f32, 2}, 64, 0x8000000080000000, 0x3F8000003F800000, true},
};
inline constexpr const FloatType& f32 = float_types[0];
inline constexpr const FloatType& f64 = float_types[1];
inline constexpr const FloatType& f16 = float_types[2];
inline constexpr const FloatType& bf16 = float_types[3];
inline constexpr const FloatType& f16x2 = float_types[4];
inline constexpr const FloatType& bf16x2 = float_types[5];
inline constexpr const FloatType& f32x2 = float_types[6];

/// The first and the last type in its name. They have no lanes if there is none.
inline Shape first_type(const Instruction& instruction) {
  return numeric(instruction).types.empty() ? Shape{} : numeric(instruction).types.front();
}
inline Shape last_type(const Instruction& instruction) {
  return numeric(instruction).types.empty() ? Shape{} : numeric(instruction).types.back();
}
/// Of the last type, unless that is a pair.
inline int last_bits(const Instruction& instruction) {
  return last_type(instruction).lanes == 1 ? last_type(instruction).bits() : 0;
}
inline bool ends_in(const Instruction& instruction, const FloatType& type) {
  return last_type(instruction) == type.shape;
}

inline bool names(const Instruction& instruction, const FloatType& type) {
  return std::ranges::count(numeric(instruction).types, type.shape) != 0;
}
inline bool names(const Instruction& instruction, Type type) {
  return std::ranges::count(numeric(instruction).types, Shape{type, 1}) != 0;
}

/// The modifiers of a floating-point instruction.
struct FloatModifiers {
  explicit FloatModifiers(const Instruction& instruction) {
    const Numeric& all = numeric(instruction);
    rounding = all.integral ? std::nullopt : all.rounding;
    flushes = all.ftz;
    saturates = all.sat;
    has_others = all.has_more || all.integral || all.xorsign || all.accuracy != Accuracy::exact ||
                 all.comparison != Comparison::none || all.part != Mode::none;
    for (const Shape shape : all.types) {
      const auto* const named = std::ranges::find(float_types, shape, &FloatType::shape);
      const bool is_its_own = named != std::end(float_types) && (type == nullptr || type == named);
      type = is_its_own ? named : type;
      has_others = has_others || !is_its_own;
    }
  }

  /// A float type, and at most `.ftz` beside it.
  bool bare() const { return type != nullptr && !rounding && !saturates && !has_others; }

  Rounding rounding_or_nearest() const { return rounding.value_or(Rounding::rn); }

  const FloatType* type = nullptr;
  std::optional<Rounding> rounding;
  bool flushes = false;
  bool saturates = false;
  bool has_others = false;
};

enum class Subnormals : std::uint8_t { kept, flushed };

/// `NAME.f32` or `NAME.ftz.f32`, with no other modifier.
inline bool is_bare_f32(const Instruction& instruction, Mnemonic mnemonic, Subnormals subnormals = Subnormals::kept) {
  if (!is(instruction, mnemonic)) return false;
  const FloatModifiers modifiers(instruction);
  return modifiers.bare() && modifiers.type == &f32 && modifiers.flushes == (subnormals == Subnormals::flushed);
}

inline bool is_approximate(const Instruction& instruction) { return numeric(instruction).accuracy != Accuracy::exact; }

/// `NAME.approx.ftz.f32`, which is one instruction of the special-function unit.
inline bool is_flushing_approximation(const Instruction& instruction, Mnemonic mnemonic) {
  const Numeric& modifiers = numeric(instruction);
  return is(instruction, mnemonic) && modifiers.accuracy == Accuracy::approx && modifiers.ftz &&
         ends_in(instruction, f32);
}

inline std::string spelling_without_ftz(const Instruction& instruction) {
  std::string text = spelling(instruction);
  return numeric(instruction).ftz ? text.erase(text.find(".ftz"), 4) : text;
}

/// Whether the first operand receives a result.
inline bool has_result(const Instruction& instruction) {
  return !instruction.operands.empty() &&
         is_one_of(role_of(instruction, 0), {OperandRole::result, OperandRole::updated});
}

/// Whether the instruction only computes registers from registers. ptxas turns a guard on one into a selection, and a
/// guard on any other into a branch.
inline bool is_arithmetic(const Instruction& instruction) { return instruction.decoded->is_pure; }

inline bool is_shuffle(const Instruction& instruction) {
  return is(instruction, Mnemonic::shfl_up, Mnemonic::shfl_down, Mnemonic::shfl_bfly, Mnemonic::shfl_idx);
}

/// Whether ptxas makes the instruction a subroutine or a piece of code with branches, which ends a basic block.
inline bool expands_to_branches(const Instruction& instruction) {
  switch (mnemonic_of(instruction)) {
    case Mnemonic::div:
    case Mnemonic::rem: return !is_approximate(instruction) && !names(instruction, Type::u32);
    case Mnemonic::rcp:
    case Mnemonic::sqrt: return !is_approximate(instruction);
    case Mnemonic::rsqrt: return names(instruction, f64) && !numeric(instruction).ftz;
    case Mnemonic::bfind: return last_bits(instruction) == 64;
    default: return is(instruction, Mnemonic::call, Mnemonic::fence, Mnemonic::membar);
  }
}

/// Whether its last type is a single f16 or bf16.
inline bool is_half(const Instruction& instruction) { return ends_in(instruction, f16) || ends_in(instruction, bf16); }

inline bool accesses(const Instruction& instruction, Mnemonic mnemonic, Space space) {
  return is(instruction, mnemonic) && instruction.decoded->space == space;
}

/// `.param::func` is decoded as the local memory in which it lies, so there the variable tells.
inline bool accesses_parameter(const Instruction& instruction, Mnemonic mnemonic, const Function& function) {
  if (!accesses(instruction, mnemonic, Space::local)) return accesses(instruction, mnemonic, Space::parameter);
  return std::ranges::any_of(instruction.operands, [&](const Operand& operand) {
    return operand.is(Operand::Kind::address) && operand.elements[0].is(Operand::Kind::function_variable) &&
           function.variables[operand.elements[0].index].space == StateSpace::param;
  });
}

/// Calls `visit` for each operand within this one that has no parts.
template <typename AnyOperand, typename Visit>
void for_each_leaf(AnyOperand& operand, const Visit& visit) {
  if (operand.elements.empty() && !operand.is(Operand::Kind::list)) visit(operand);
  for (AnyOperand& element : operand.elements) for_each_leaf(element, visit);
}

}  // namespace ptxact::executor::rewrites
