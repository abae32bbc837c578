// On its own, `neg.f32` or `abs.f32` gives the one canonical NaN. Many machine instructions can change the sign of an
// operand as they read it, and those that pass a NaN's payload on then keep it.
#include "passes.hpp"

namespace ptxact::executor::rewrites {
namespace {

/// The value as `source & keep ^ flip`.
struct SignChange {
  OperandPlace source;
  std::uint64_t keep = 0xFFFFFFFF;
  std::uint64_t flip = 0;
};

/// Looks through every change of sign that ends in this instruction's result.
std::optional<SignChange> sign_change_of(const Values& values, Index instruction) {
  // Two negations have already become a move, so a longer chain is redundant and no compiler writes one.
  constexpr int longest_chain = 8;
  std::optional<SignChange> change;
  for (int depth = 0; depth < longest_chain && instruction != none && values.steps[instruction].plain; ++depth) {
    const Value& result = values.all[values.steps[instruction].results[0]];
    const Instruction& current = values.function.body[instruction];
    const bool takes_magnitude = current.opcode == "abs.f32" && current.operands.size() == 2;
    const bool negates = result.signed_copy && result.signed_copy->type == &f32 && !current.has("ftz");
    if (result.constant || (!takes_magnitude && !negates)) break;
    if (!change) change.emplace();
    const Index k = values.source(instruction, 0).constant ? 1 : 0;
    if (k + 1 >= current.operands.size()) return std::nullopt;
    change->source = {instruction, k + 1};
    change->flip ^= negates ? change->keep & f32.sign : 0;
    change->keep &= takes_magnitude ? ~f32.sign : ~std::uint64_t{0};
    instruction = values.source(instruction, k).instruction;
  }
  return change;
}

Operand changed_bits(Rewriter& rewriter, Index at, const SignChange& change) {
  Operand bits = rewriter.keep(change.source);
  if ((change.keep & f32.sign) == 0)
    bits = rewriter.editor.compute_before(at, 32, "and.b32", {bits, integer_operand(change.keep)});
  if (change.flip != 0) bits = rewriter.editor.compute_before(at, 32, "xor.b32", {bits, integer_operand(change.flip)});
  return bits;
}

/// How many of the first sources take a change of sign for free and keep a NaN's payload.
std::size_t absorbing_sources(const Instruction& instruction) {
  if (is_one_of(instruction.opcode, {"selp.f32", "slct.f32.s32", "slct.f32.f32", "slct.ftz.f32.f32"})) return 2;
  return instruction.opcode == "cvt.f64.f32" ? 1 : 0;
}

void absorb_in_sources(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Instruction& instruction = rewriter.at(at);
  const std::size_t sources = std::min(absorbing_sources(instruction), values.steps[at].reads.size());
  if (sources == 0) return;
  std::vector<Operand> operands = instruction.operands;
  bool absorbs = false;
  for (std::size_t k = 0; k < sources; ++k) {
    const auto change = sign_change_of(values, values.source(at, k).instruction);
    if (change) operands[k + 1] = changed_bits(rewriter, at, *change);
    if (change && instruction.name() == "cvt") {
      // The converter leaves a NaN its sign too.
      const Operand original = rewriter.keep(change->source);
      const Operand is_nan = rewriter.editor.compute_before(at, 1, "testp.notanumber.f32", {original});
      operands[k + 1] = rewriter.editor.compute_before(at, 32, "selp.b32", {original, operands[k + 1], is_nan});
    }
    absorbs = absorbs || change;
  }
  if (!absorbs) return;
  rewriter.editor.replace(at, instruction.opcode, std::move(operands));
  rewriter.report(at, instruction.opcode + " takes in the neg or abs before it, so a NaN keeps its payload");
}

bool gives_f32(const Instruction& instruction) {
  // What ptxas spells as several instructions is selected as plain bits.
  if ((instruction.has("approx") && !instruction.has("ftz")) || expands_to_branches(instruction)) return false;
  const std::vector<std::string_view> words = instruction.modifiers();
  const auto type =
      std::ranges::find_if(words, [](std::string_view word) { return word.find_first_of("123468") != word.npos; });
  return is_arithmetic(instruction) && type != words.end() && *type == "f32" &&
         !is_one_of(instruction.name(), {"setp", "testp"});
}

/// ptxas makes a guard on f32 arithmetic a `selp.f32` between the result and the register's older value.
void absorb_in_guard(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Index merge = values.steps[at].merged[0];
  if (!values.all[merge].live || !gives_f32(rewriter.at(at))) return;
  for (const bool holds : {true, false}) {
    const Index input = values.all[values.all[merge].inputs[holds ? 0 : 1]].same;
    const auto change = sign_change_of(values, values.all[input].instruction);
    if (!change) continue;
    rewriter.editor.follow(at, holds, "mov.b32", {rewriter.at(at).operands[0], changed_bits(rewriter, at, *change)});
    rewriter.report(at, "this guard takes a neg or abs as a change of one bit, even of a NaN");
  }
}

}  // namespace

void absorb_signs(Rewriter& rewriter, const std::vector<Expansion>& expansions) {
  // The guard on an expansion selects plain bits.
  const auto ends_expansion = [&](Index i) { return std::ranges::binary_search(expansions, i, {}, &Expansion::last); };
  for (const Index i : rewriter.values.order) {
    const Step& step = rewriter.values.steps[i];
    if (step.plain && step.live) absorb_in_sources(rewriter, i);
    if (step.plain && step.guard != none && !ends_expansion(i)) absorb_in_guard(rewriter, i);
  }
}

}  // namespace ptxact::executor::rewrites
