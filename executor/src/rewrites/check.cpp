#include "check.hpp"

#include <fmt/core.h>

namespace ptxact::executor::rewrites {

Operand Check::source(Index instruction, Index k) {
  const Values& values = rewriter_.values;
  rewriter_.checked_values.insert(values.facts[instruction].reads[k]);
  return instruction == at_ ? rewriter_.at(at_).operands[k + 1] : rewriter_.keep({instruction, k + 1});
}

Operand Check::result(Index instruction, std::string_view opcode) {
  const Instruction& original = rewriter_.at(instruction);
  std::vector<Operand> sources;
  for (Index k = 0; k + 1 < original.operands.size(); ++k) sources.push_back(source(instruction, k));
  return compute(rewriter_.editor.bits_of(original.operands[0]),
                 opcode.empty() ? std::string_view(spelling(original)) : opcode, std::move(sources));
}

Operand Check::differ(const Operand& a, const Operand& b) {
  const std::uint16_t bits = rewriter_.editor.bits_of(a);
  return compute(1, bits == 1 ? "xor.pred" : fmt::format("setp.ne.b{}", bits), {a, b});
}

Operand Check::is_subnormal(const Operand& number, const FloatType& type) {
  if (&type == &f32) return compute(1, "testp.subnormal.f32", {number});
  // 2^-112 takes the subnormals of f16 to those of f32.
  return is_subnormal(compute(32, "mul.rn.f32", {compute(32, "cvt.f32.f16", {number}), f32_operand(0x07800000)}), f32);
}

Check& Check::when(const Operand& predicate) {
  shows_ = shows_ ? compute(1, "or.pred", {*shows_, predicate}) : predicate;
  return *this;
}

void Check::refuse(std::string doubt, Threads threads) {
  std::optional<Guard> guard = threads == Threads::all ? std::nullopt : rewriter_.at(at_).guard;
  if (shows_ && guard) {
    const Operand shows = *shows_;
    Operand runs = register_operand(guard->reg);
    if (guard->negated) runs = compute(1, "not.pred", {runs});
    shows_ = both(shows, runs);
  }
  if (shows_) guard = Guard{shows_->index};
  rewriter_.report(at_, "checked as it runs, since " + doubt);
  Operand text;
  text.text = std::move(doubt);
  rewriter_.editor.precede(at_, guard, unproven_opcode, {text});
}

}  // namespace ptxact::executor::rewrites
