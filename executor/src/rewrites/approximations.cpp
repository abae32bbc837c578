// The algebra that ptxas does with approximate functions.
#include "check.hpp"

namespace ptxact::executor::rewrites {
namespace {

/// Whether the constant is one that ptxas has worked out for an approximation, but for copies and multiplies by 1.
bool is_folded(const Values& values, Index value) {
  for (Index at = values.all[value].instruction;
       at != none && values.facts[at].plain && !values.facts[at].reads.empty();) {
    if (values.facts[at].folded) return true;
    const Mnemonic name = mnemonic_of(values.function.body[at]);
    const bool copies = name == Mnemonic::mov || (name == Mnemonic::mul && values.facts[at].reads.size() == 2 &&
                                                  values.source(at, 1).constant == f32.one);
    at = copies ? values.source(at, 0).instruction : none;
  }
  return false;
}

/// ptxas holds such a constant as an f64, and does not always round it before a sum.
void check_sums_of_folded(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  for (const Index i : values.order) {
    const Facts& known = values.facts[i];
    if (!known.plain || !values.all[known.results[0]].constant || !is(rewriter.at(i), Mnemonic::add, Mnemonic::sub))
      continue;
    if (std::ranges::none_of(known.reads, [&](Index read) { return is_folded(values, values.all[read].same); }))
      continue;
    const Operand& result = rewriter.at(i).operands[0];
    const Respelling ours =
        rewriter.respell(i, "mov.b32", {result, integer_operand(values.all[known.results[0]].constant.value_or(0))});
    if (rewriter.options.is_by_driver || !rewriter.ptxas_agrees({&ours, 1}))
      Check(rewriter, i).refuse("ptxas may work this sum out before it rounds the approximation");
  }
}

/// ptxas can work the divisor out too late to round its reciprocal, and the GPU then takes that.
void check_divisions_by_folded(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  for (const Expansion& expansion : rewriter.expansions) {
    const Facts& first = values.facts[expansion.first];
    if (!numeric(expansion.original).ftz || first.reads.empty() || !is_folded(values, values.read(expansion.first, 0)))
      continue;
    std::vector<Operand> operands = expansion.original.operands;
    operands.back() = f32_operand(values.source(expansion.first, 0).constant.value_or(0));
    const Respelling ours = rewriter.respell(expansion.last, spelling(expansion.original), std::move(operands));
    if (rewriter.options.is_by_driver || !rewriter.ptxas_agrees({&ours, 1}))
      Check(rewriter, expansion.last).refuse("ptxas may or may not take this approximated divisor for a constant");
  }
}

bool is_in_unit(const Values& values, Index i, Mnemonic mnemonic) {
  return i != none && values.facts[i].live && values.facts[i].plain && values.facts[i].reads.size() == 1 &&
         is_flushing_approximation(values.function.body[i], mnemonic);
}

/// `1 / rsqrt(1 / x)` becomes `rsqrt(x)`.
void cancel_round_roots(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  for (const Index outer : values.order) {
    if (!is_in_unit(values, outer, Mnemonic::rcp)) continue;
    const Index root = values.source(outer, 0).instruction;
    if (!is_in_unit(values, root, Mnemonic::rsqrt)) continue;
    const Index inner = values.source(root, 0).instruction;
    if (!is_in_unit(values, inner, Mnemonic::rcp)) continue;
    rewriter.editor.replace(outer, spelling(rewriter.at(root)),
                            {rewriter.at(outer).operands[0], rewriter.keep({inner, 1})});
    rewriter.report(outer, "the reciprocals before and after rsqrt cancel");
  }
}

/// Whether ptxas has a later basic block to which it could copy the instruction.
bool has_later_blocks(const Values& values, Index instruction) {
  return std::ranges::any_of(values.order, [&](Index i) {
    const Facts& known = values.facts[i];
    return known.live && (known.region > values.facts[instruction].region || (i > instruction && known.guard != none));
  });
}

/// `1 / 2^x` becomes `2^-x`, if nothing else reads the power.
void invert_powers(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  const bool has_locals = std::ranges::count(values.function.variables, StateSpace::local, &Variable::space) != 0;
  for (const Index i : values.order) {
    if (!is_in_unit(values, i, Mnemonic::ex2)) continue;
    const Value& power = values.all[values.facts[i].results[0]];
    const auto inverts = [&](Index reader) { return is_in_unit(values, reader, Mnemonic::rcp); };
    for (const Index reciprocal : power.readers) {
      if (!inverts(reciprocal)) continue;
      Check check(rewriter, reciprocal);
      const Operand exponent = check.compute(32, "neg.f32", {check.source(i, 0)});
      // ptxas still counts a store to local memory as a reader, though it removes that store later.
      const bool is_alone = power.readers.size() == 1 && power.merges.empty();
      const bool may_be_stored =
          has_locals && (power.mentions != 1 || values.facts[reciprocal].reads[0] != values.facts[i].results[0]);
      if (is_alone && !may_be_stored) {
        rewriter.editor.replace(reciprocal, spelling(rewriter.at(i)), {rewriter.at(reciprocal).operands[0], exponent});
        rewriter.report(reciprocal, "the reciprocal of ex2 becomes ex2 of the negated exponent");
      } else if (is_alone || !power.merges.empty() || has_later_blocks(values, i)) {
        check.when(check.differ(check.result(reciprocal), check.compute(32, spelling(rewriter.at(i)), {exponent})))
            .refuse("ptxas may or may not merge this with the ex2 before it");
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
