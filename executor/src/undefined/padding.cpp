#include "padding.hpp"

#include <algorithm>

namespace ptxact::executor {
namespace {

bool is(const Instruction* instruction, Mnemonic mnemonic) {
  return instruction != nullptr && instruction->decoded->mnemonic == mnemonic;
}

bool is_same(const Operand& x, const Operand& y) {
  return x.kind == y.kind && x.index == y.index && x.value == y.value &&
         std::ranges::equal(x.elements, y.elements, is_same);
}

std::int64_t size_of(const Instruction& access) {
  return static_cast<std::int64_t>(access.decoded->type.bits / 8 * access.decoded->vector_size);
}

std::int64_t offset_of(const Instruction& store) { return static_cast<std::int64_t>(store.operands[0].value); }

}  // namespace

std::optional<CopiedObject> object_copied_by(Site load) {
  constexpr std::int64_t widest_padding = 15, farthest = 128;
  if (!is(load.instruction, Mnemonic::ld)) return std::nullopt;
  const std::vector<Instruction>& body = load.routine->function->body;
  const auto copy = std::ranges::find_if(body, [&](const Instruction& each) {
    return is(&each, Mnemonic::st) && size_of(each) == size_of(*load.instruction) &&
           is_same(each.operands[1], load.instruction->operands[0]);
  });
  if (copy == body.end()) return std::nullopt;
  CopiedObject object{0, size_of(*copy)};
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const Instruction& other : body) {
      if (!is(&other, Mnemonic::st) || !is_same(other.operands[0].elements[0], copy->operands[0].elements[0])) continue;
      const std::int64_t first = offset_of(other) - offset_of(*copy), end = first + size_of(other);
      if (std::abs(first) > farthest || first > object.end + widest_padding || end < object.first - widest_padding)
        continue;
      has_grown |= first < object.first || end > object.end;
      object = {std::min(first, object.first), std::max(end, object.end)};
    }
  }
  return object;
}

bool have_same_address(Site load, Site store) {
  return is(load.instruction, Mnemonic::ld) && is(store.instruction, Mnemonic::st) && load.routine == store.routine &&
         is_same(load.instruction->operands[1], store.instruction->operands[0]);
}

}  // namespace ptxact::executor
