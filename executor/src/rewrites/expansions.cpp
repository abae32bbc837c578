// `div.full`, `div.approx` and `rcp.approx` as ptxas spells them: scale, take the unit's reciprocal, multiply.
#include <fmt/core.h>

#include "passes.hpp"

namespace ptxact::executor::rewrites {
namespace {

constexpr std::uint64_t least_normal = 0x00800000;
constexpr std::uint64_t two_to_126 = 0x7E800000;
constexpr std::uint64_t two_to_24 = 0x4B800000;
constexpr std::uint64_t quarter = 0x3E800000;

bool expands(const Instruction& instruction) {
  if (!is_approximate(instruction) || !ends_in(instruction, f32)) return false;
  const std::size_t operands = instruction.operands.size();
  return is(instruction, Mnemonic::rcp) ? !numeric(instruction).ftz && operands == 2
                                        : is(instruction, Mnemonic::div) && operands == 3;
}

void expand(Editor& editor, Index at) {
  const Instruction& instruction = editor.function().body[at];
  const bool is_reciprocal = is(instruction, Mnemonic::rcp);
  const bool scales_down = is_reciprocal || numeric(instruction).accuracy == Accuracy::full;
  const bool scales_up = !numeric(instruction).ftz;
  const std::string multiply = scales_up ? "mul.f32" : "mul.ftz.f32";
  Operand dividend = instruction.operands[1];
  Operand divisor = instruction.operands.back();
  if (scales_down || scales_up) {
    // ptxas keeps no bounds through the `abs.ftz` that it has here, and we keep none through an `and`.
    const Operand magnitude = scales_up
                                  ? editor.compute_before(at, 32, "abs.f32", {divisor})
                                  : editor.compute_before(at, 32, "and.b32", {divisor, integer_operand(f32.sign - 1)});
    Operand scale = f32_operand(f32.one);
    const auto scale_if = [&](const char* comparison, std::uint64_t bound, std::uint64_t factor) {
      const Operand holds = editor.compute_before(at, 1, comparison, {magnitude, f32_operand(bound)});
      scale = editor.compute_before(at, 32, "selp.b32", {f32_operand(factor), scale, holds});
      return holds;
    };
    if (scales_up) scale_if("setp.lt.f32", least_normal, two_to_24);
    const Operand is_huge = scales_down ? scale_if("setp.gt.f32", two_to_126, quarter) : Operand{};
    divisor = editor.compute_before(at, 32, multiply, {divisor, scale});
    const Operand scaled = is_reciprocal ? scale : editor.compute_before(at, 32, multiply, {dividend, scale});
    // A dividend that needs no scaling is not flushed here, which shows if the last multiply loses its `.ftz`.
    dividend = scales_up ? scaled : editor.compute_before(at, 32, "selp.b32", {scaled, dividend, is_huge});
  }
  const Operand reciprocal = editor.compute_before(at, 32, "rcp.approx.ftz.f32", {divisor});
  editor.replace(at, multiply, {instruction.operands[0], reciprocal, dividend});
}

}  // namespace

std::vector<Expansion> expand_divisions(Function& function) {
  Editor editor(function);
  std::vector<Expansion> expansions;
  for (Index i = 0; i < function.body.size(); ++i) {
    if (!expands(function.body[i])) continue;
    expansions.push_back({i, i, function.body[i]});
    expand(editor, i);
  }
  if (expansions.empty()) return expansions;
  const std::vector<Index> starts = editor.apply();
  for (Expansion& expansion : expansions) {
    expansion.first = starts[expansion.first];
    expansion.last = starts[expansion.last + 1] - 1;
  }
  return expansions;
}

void settle_constants(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  for (const Expansion& expansion : rewriter.expansions) {
    const Index reciprocal = expansion.last - 1;
    if (!values.facts[reciprocal].folded) continue;
    for (Index i = expansion.first; i <= expansion.last; ++i) {
      const Facts& known = values.facts[i];
      if (!known.plain) continue;
      Instruction& instruction = rewriter.editor.function().body[i];
      const bool is_constant = values.all[values.all[known.results[0]].same].constant.has_value();
      if (is_constant && i != expansion.last) rewriter.editor.remove(i);
      for (std::size_t k = 0; k < known.reads.size(); ++k) {
        const auto& constant = values.source(i, k).constant;
        if (constant) instruction.operands[k + 1] = f32_operand(*constant);
      }
      if (!is_constant && is(instruction, Mnemonic::selp))
        rewriter.editor.replace(
            i, "mov.b32", {instruction.operands[0], instruction.operands[instruction.operands[3].value != 0 ? 1 : 2]});
    }
    rewriter.report(expansion.last,
                    fmt::format("{} of a constant uses its rounded reciprocal", spelling(expansion.original)));
  }
}

void collapse(Rewriter& rewriter) {
  Editor& editor = rewriter.editor;
  for (const Expansion& expansion : rewriter.expansions) {
    if (editor.changes_any(expansion.first, expansion.last)) continue;
    for (Index i = expansion.first; i < expansion.last; ++i) editor.remove(i);
    editor.replace(expansion.last, spelling(expansion.original), expansion.original.operands);
  }
}

}  // namespace ptxact::executor::rewrites
