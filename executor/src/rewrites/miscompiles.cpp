// Code that ptxas is known to assemble wrongly. The executor gives what the ISA says, and refuses a launch in
// which the fault could show.
#include <fmt/core.h>

#include "check.hpp"

namespace ptxact::executor::rewrites {
namespace {

/// ptxas takes the results of any two calls for one value, and so their product for a square.
void check_false_square(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const auto is_returned = [&](std::size_t k) {
    const Value& factor = values.source(at, k);
    return factor.instruction != none && !factor.in_bank &&
           accesses_parameter(rewriter.at(factor.instruction), Mnemonic::ld, values.function) &&
           values.function.is_kernel;
  };
  if (!is_loose_product(values, at) || !names(rewriter.at(at), f32) || !is_returned(0) || !is_returned(1) ||
      values.read(at, 0) == values.read(at, 1))
    return;
  for (const Index reader : Readers(values, values.facts[at].results[0], f32, true).instructions) {
    if (!is(rewriter.at(reader), Mnemonic::abs, Mnemonic::setp, Mnemonic::slct) && !numeric(rewriter.at(reader)).sat)
      continue;
    Check check(rewriter, reader);
    const Operand product = check.result(at);
    check.when(check.compute(1, "setp.ge.u32", {product, integer_operand(0x7F800001)}))
        .refuse("by a fault of ptxas, the product of two calls may be taken for a square");
  }
}

/// ptxas joins the two halves of a product into one wide multiply, which cannot saturate.
void check_lost_saturation(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  if (!is(rewriter.at(at), Mnemonic::mad) || numeric(rewriter.at(at)).part != Mode::hi ||
      !numeric(rewriter.at(at)).sat || values.facts[at].reads.size() != 3)
    return;
  const auto factors = [&](Index i) { return std::set{values.read(i, 0), values.read(i, 1)}; };
  for (const Index other : values.source(at, 0).readers) {
    if (!is(rewriter.at(other), Mnemonic::mul) || numeric(rewriter.at(other)).part != Mode::lo ||
        values.facts[other].reads.size() != 2 || factors(other) != factors(at))
      continue;
    Check check(rewriter, at);
    return check.when(check.differ(check.result(at), check.result(at, "mad.hi.s32")))
        .refuse("by a fault of ptxas, mad.hi beside a mul.lo of the same factors may skip its .sat");
  }
}

/// Whether ptxas may run the block under a guard, in place of the branch round it.
bool is_short_arm(const Values& values, Index index) {
  // It was seen to do so for up to 7 machine instructions.
  constexpr std::ptrdiff_t longest = 16;
  const BasicBlock& block = values.flow.blocks[index];
  const auto goes_on = [&](Index join) {
    const BasicBlock& next = values.flow.blocks[join];
    return !values.flow.is_loop_header(join) && next.begin < next.end &&
           !is(values.function.body[next.begin], Mnemonic::ret);
  };
  return std::ranges::any_of(block.frontier, goes_on) &&
         std::ranges::count(values.facts.begin() + block.begin, values.facts.begin() + block.end, true, &Facts::live) <=
             longest;
}

/// ptxas joins the predicate of a selection with that of a short branch round it, and compares anew without `.ftz`.
void check_joined_predicate(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Facts& known = values.facts[at];
  const auto examine = [&](Index predicate) {
    const Index test = values.all[values.all[predicate].same].instruction;
    if (test == none || !numeric(rewriter.at(test)).ftz || !names(rewriter.at(test), f32) ||
        !is_short_arm(values, values.flow.block_of[at]))
      return;
    Check check(rewriter, at);
    const std::string unflushed = spelling_without_ftz(rewriter.at(test));
    if (values.facts[test].plain) check.when(check.differ(check.result(test), check.result(test, unflushed)));
    check.refuse(
        fmt::format("by a fault of ptxas, the comparison of PTX line {} may lose its .ftz inside a short branch",
                    rewriter.at(test).position.line),
        Check::Threads::all);
  };
  const auto is_only_selected = [&](std::size_t k) {
    const Value& arm = values.source(at, k);
    return !arm.constant && arm.instruction != none && arm.readers.size() == 1 &&
           (arm.in_bank || is_arithmetic(rewriter.at(arm.instruction)));
  };
  if (known.guard != none) examine(known.guard);
  if (is(rewriter.at(at), Mnemonic::selp) && known.live && known.reads.size() == 3 &&
      (is_only_selected(0) || is_only_selected(1)))
    examine(known.reads[2]);
}

/// Inside a branch ptxas knows its predicate, and can overlook that a loop there changes it.
void check_changed_predicates(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  std::map<Index, Index> tested;
  for (const Index i : values.order) {
    if (values.facts[i].guard == none) continue;
    const Index guard = values.all[values.facts[i].guard].same;
    const Value& merge = values.all[guard];
    const bool is_carried = merge.merge_block != none && values.flow.is_loop_header(merge.merge_block);
    const auto branch = is_carried ? tested.find(values.all[merge.inputs.back()].same) : tested.end();
    if (branch != tested.end()) {
      Check check(rewriter, i);
      const auto guard_of = [&](Index guarded) {
        return register_operand(rewriter.at(guarded).guard.value_or(Guard{}).reg);
      };
      const Operand before = rewriter.editor.compute_before(branch->second, 1, "mov.pred", {guard_of(branch->second)});
      check.when(check.differ(guard_of(i), before))
          .refuse("by a fault of ptxas, this guard may keep the value that it had before the loop",
                  Check::Threads::all);
    }
    if (is(rewriter.at(i), Mnemonic::bra)) tested.emplace(guard, i);
  }
}

/// ptxas writes a guarded `set` of 16-bit operands as if its result had 16 bits too.
void check_lost_half(Rewriter& rewriter, Index at) {
  const Instruction& instruction = rewriter.at(at);
  if (!is(instruction, Mnemonic::set) || rewriter.values.facts[at].guard == none || last_bits(instruction) != 16 ||
      rewriter.editor.bits_of(instruction.operands[0]) != 32)
    return;
  Check check(rewriter, at);
  check.when(check.compute(1, "setp.gt.u32", {instruction.operands[0], integer_operand(0xFFFF)}))
      .refuse("by a fault of ptxas, this may clear half of its register where its guard does not hold",
              Check::Threads::all);
}

/// ptxas makes the magnitude of what cannot be positive its negation, and +0 then becomes -0.
void check_magnitude_of_negative(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Value& result = values.all[values.facts[at].results[0]];
  if (!is(rewriter.at(at), Mnemonic::abs) || !ends_in(rewriter.at(at), f32) || result.constant ||
      result.same != values.facts[at].results[0] || range_of_value(values, values.read(at, 0)).high > 0)
    return;
  Check check(rewriter, at);
  const Operand source = check.source(at, 0);
  check.when(check.compute(1, "setp.eq.b32", {source, integer_operand(0)}))
      .when(check.is_nan(source))
      .refuse("by a fault of ptxas, this abs may become a neg, since its operand cannot be positive");
}

void check_bounded_constant(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Value& result = values.all[values.facts[at].results[0]];
  const Respelling ours =
      rewriter.respell(at, "mov.b32", {rewriter.at(at).operands[0], integer_operand(result.constant.value_or(0))});
  if (!rewriter.ptxas_agrees({&ours, 1}))
    Check(rewriter, at).refuse("ptxas may or may not take this for a constant, by the bounds of its operands");
}

void check_bounds(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Value& result = values.all[values.facts[at].results[0]];
  const std::optional<Decision> decision = decide_by_range(values, at);
  const bool is_zero = result.range.low == result.range.high && !decision;
  if (result.constant || !(is_zero || (decision && decision->is_wrong_for_nan))) return;
  Check check(rewriter, at);
  const Operand ours = check.result(at);
  if (!decision) {
    check.when(check.differ(ours, integer_operand(0)));
  } else if (is(rewriter.at(at), Mnemonic::slct)) {
    check.when(check.differ(ours, check.source(at, decision->holds ? 0 : 1)));
  } else {
    check.when(decision->holds ? check.compute(1, "not.pred", {ours}) : ours);
  }
  check.refuse(
      fmt::format("ptxas may work {} out from the bounds of its operands, even for a NaN", spelling(rewriter.at(at))));
}

}  // namespace

void check_for_miscompiles(Rewriter& rewriter) {
  check_changed_predicates(rewriter);
  for (const Index i : rewriter.values.order) {
    const Facts& known = rewriter.values.facts[i];
    const bool computes = known.plain && is_arithmetic(rewriter.at(i));
    if (computes) check_for_miscompiled_halves(rewriter, i);
    if (known.is_bounded_to_constant) check_bounded_constant(rewriter, i);
    if (computes) check_joined_predicate(rewriter, i);
    if (known.live && (computes || is(rewriter.at(i), Mnemonic::mma))) check_for_miscompiled_pairs(rewriter, i);
    if (!known.live || !computes) continue;
    check_bounds(rewriter, i);
    check_lost_saturation(rewriter, i);
    check_lost_half(rewriter, i);
    check_magnitude_of_negative(rewriter, i);
    check_false_square(rewriter, i);
  }
}

}  // namespace ptxact::executor::rewrites
