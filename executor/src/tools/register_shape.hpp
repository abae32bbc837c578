#pragma once

#include "isa/opcode.hpp"

namespace ptxact::executor {

/// How to show a register that no form has typed: by the instruction's type, if that fits it.
inline Shape shape_of(const Instruction& instruction, DataType type) {
  if (type.kind == DataType::Kind::predicate) return {Type::pred, 1};
  const bool is_floating = type.kind == DataType::Kind::floating;
  const DataType named = instruction.decoded->type;
  switch (type.bits) {
    case 8: return {Type::u8, 1};
    case 16: return {is_floating ? Type::f16 : Type::u16, 1};
    case 32: return {is_floating || named == DataType{DataType::Kind::floating, 32} ? Type::f32 : Type::u32, 1};
    default: return {is_floating || named == DataType{DataType::Kind::floating, 64} ? Type::f64 : Type::u64, 1};
  }
}

}  // namespace ptxact::executor
