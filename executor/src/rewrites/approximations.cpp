// The algebra that ptxas does with approximate functions.
#include "check.hpp"

namespace ptxact::executor::rewrites {
namespace {

/// Whether the constant is one that ptxas has worked out for an approximation, but for copies and multiplies by 1.
bool is_folded(const Values& values, Index value) {
  for (Index at = values.all[value].instruction;
       at != none && values.steps[at].plain && !values.steps[at].reads.empty();) {
    if (values.steps[at].folded) return true;
    const std::string_view name = values.function.body[at].name();
    const bool copies = name == "mov" || (name == "mul" && values.steps[at].reads.size() == 2 &&
                                          values.source(at, 1).constant == f32.one);
    at = copies ? values.source(at, 0).instruction : none;
  }
  return false;
}

/// ptxas holds such a constant as an f64, and does not always round it before a sum.
void check_sums_of_folded(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  for (const Index i : values.order) {
    const Step& step = values.steps[i];
    if (!step.plain || !values.all[step.results[0]].constant || !is_one_of(rewriter.at(i).name(), {"add", "sub"}))
      continue;
    if (std::ranges::none_of(step.reads, [&](Index read) { return is_folded(values, values.all[read].same); }))
      continue;
    const Operand& result = rewriter.at(i).operands[0];
    const Respelling ours =
        rewriter.respell(i, "mov.b32", {result, integer_operand(*values.all[step.results[0]].constant)});
    if (!rewriter.ptxas_agrees({&ours, 1}))
      Check(rewriter, i).refuse("ptxas may work this sum out before it rounds the approximation");
  }
}

/// ptxas can work the divisor out too late to round its reciprocal, and the GPU then takes that.
void check_divisions_by_folded(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  for (const Expansion& expansion : rewriter.expansions) {
    const Step& first = values.steps[expansion.first];
    if (!expansion.original.has("ftz") || first.reads.empty() || !is_folded(values, values.read(expansion.first, 0)))
      continue;
    std::vector<Operand> operands = expansion.original.operands;
    operands.back() = f32_operand(values.source(expansion.first, 0).constant.value_or(0));
    const Respelling ours = rewriter.respell(expansion.last, expansion.original.opcode, std::move(operands));
    if (!rewriter.ptxas_agrees({&ours, 1}))
      Check(rewriter, expansion.last).refuse("ptxas may or may not take this approximated divisor for a constant");
  }
}

bool is_unary(const Values& values, Index i, std::string_view opcode) {
  return i != none && values.steps[i].live && values.steps[i].plain && values.steps[i].reads.size() == 1 &&
         values.function.body[i].opcode == opcode;
}

/// `1 / rsqrt(1 / x)` becomes `rsqrt(x)`.
void cancel_round_roots(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  for (const Index outer : values.order) {
    if (!is_unary(values, outer, "rcp.approx.ftz.f32")) continue;
    const Index root = values.source(outer, 0).instruction;
    if (!is_unary(values, root, "rsqrt.approx.ftz.f32")) continue;
    const Index inner = values.source(root, 0).instruction;
    if (!is_unary(values, inner, "rcp.approx.ftz.f32")) continue;
    rewriter.editor.replace(outer, rewriter.at(root).opcode,
                            {rewriter.at(outer).operands[0], rewriter.keep({inner, 1})});
    rewriter.report(outer, "the reciprocals before and after rsqrt cancel");
  }
}

/// Whether ptxas has a later basic block to which it could copy the instruction.
bool has_later_blocks(const Values& values, Index instruction) {
  return std::ranges::any_of(values.order, [&](Index i) {
    const Step& step = values.steps[i];
    return step.live && (step.region > values.steps[instruction].region || (i > instruction && step.guard != none));
  });
}

/// `1 / 2^x` becomes `2^-x`, if nothing else reads the power.
void invert_powers(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  for (const Index i : values.order) {
    if (!is_unary(values, i, "ex2.approx.ftz.f32")) continue;
    const Value& power = values.all[values.steps[i].results[0]];
    const auto inverts = [&](Index reader) { return is_unary(values, reader, "rcp.approx.ftz.f32"); };
    for (const Index reciprocal : power.readers) {
      if (!inverts(reciprocal)) continue;
      Check check(rewriter, reciprocal);
      const Operand exponent = check.compute(32, "neg.f32", {check.source(i, 0)});
      if (power.readers.size() == 1 && power.merges.empty()) {
        rewriter.editor.replace(reciprocal, rewriter.at(i).opcode, {rewriter.at(reciprocal).operands[0], exponent});
        rewriter.report(reciprocal, "the reciprocal of ex2 becomes ex2 of the negated exponent");
      } else if (!power.merges.empty() || has_later_blocks(values, i)) {
        check.when(check.differ(check.result(reciprocal), check.compute(32, rewriter.at(i).opcode, {exponent})))
            .refuse("ptxas may compute the ex2 again beside this, and merge the two");
      }
    }
  }
}

}  // namespace

void simplify_approximations(Rewriter& rewriter) {
  check_divisions_by_folded(rewriter);
  check_sums_of_folded(rewriter);
  cancel_round_roots(rewriter);
  invert_powers(rewriter);
}

}  // namespace ptxact::executor::rewrites
