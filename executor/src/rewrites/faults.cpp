// Code that ptxas is known to assemble wrongly. The executor gives what the ISA says, and refuses a launch in
// which the fault could show.
#include <fmt/core.h>

#include <bit>

#include "check.hpp"

namespace ptxact::executor::rewrites {
namespace {

bool can_pair(const Instruction& instruction) {
  return is_half(instruction) &&
         is_one_of(instruction.name(), {"add", "sub", "mul", "fma", "setp", "set", "min", "max", "neg", "abs"});
}

/// Whether ptxas could put `first` off until after the selection, to join it with a later instruction of its type.
bool may_be_put_off(const Values& values, Index first, Index selection) {
  // Compilers write a half-precision operation every few instructions, or none for a long way.
  constexpr Index farthest = 2000;
  std::set<Index> dependent(values.steps[first].results.begin(), values.steps[first].results.end());
  dependent.insert(values.steps[first].merged.begin(), values.steps[first].merged.end());
  const auto depends = [&](Index value) { return dependent.contains(value); };
  const bool is_f16 = values.function.body[first].has("f16");
  for (Index i = first + 1; i < values.steps.size() && i < selection + farthest; ++i) {
    const Step& step = values.steps[i];
    const Instruction& instruction = values.function.body[i];
    if (std::ranges::any_of(step.reads, depends)) {
      if (i == selection) return false;
      dependent.insert(step.results.begin(), step.results.end());
      dependent.insert(step.merged.begin(), step.merged.end());
    } else if (i > selection && step.reached && can_pair(instruction) && instruction.has("f16") == is_f16) {
      return true;
    }
  }
  return false;
}

/// ptxas joins two half-precision operations into a paired one where the second stands, even if a selection between
/// them has overwritten a source of the first. A selection overwrites a value that nothing reads after it.
void check_pairing(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Step& step = values.steps[at];
  if (rewriter.editor.bits_of(rewriter.at(at).operands[0]) != 16) return;
  const auto examine = [&](Index kept, std::optional<Index> source) {
    const Value& value = values.all[values.all[kept].same];
    const auto is_later = [&](Index reader) { return reader > at; };
    if (value.constant || std::ranges::any_of(value.readers, is_later)) return;
    const auto reader = std::ranges::find_if(
        value.readers, [&](Index i) { return i != at && can_pair(rewriter.at(i)) && may_be_put_off(values, i, at); });
    if (reader == value.readers.end()) return;
    Check check(rewriter, at);
    check.when(check.differ(check.result(at), source ? check.source(at, *source) : rewriter.at(at).operands[0]))
        .refuse(fmt::format("by a fault of ptxas, the {} of PTX line {} may read this result",
                            rewriter.at(*reader).opcode, rewriter.at(*reader).position.line));
  };
  if (step.guard != none && values.all[step.merged[0]].live) examine(values.all[step.merged[0]].inputs[1], {});
  if (rewriter.at(at).name() != "selp" || !step.live || step.reads.size() != 3) return;
  for (const Index k : {0U, 1U}) examine(step.reads[k], k);
}

/// ptxas takes the results of any two calls for one value, and so their product for a square.
void check_false_square(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const auto is_returned = [&](std::size_t k) {
    const Value& factor = values.source(at, k);
    return factor.instruction != none && !factor.in_bank &&
           values.function.body[factor.instruction].opcode.starts_with("ld.param") && values.function.is_kernel;
  };
  if (!is_loose_product(values, at) || !rewriter.at(at).has("f32") || !is_returned(0) || !is_returned(1) ||
      values.read(at, 0) == values.read(at, 1))
    return;
  for (const Index reader : Readers(values, values.steps[at].results[0], f32, true).instructions) {
    if (!is_one_of(rewriter.at(reader).name(), {"abs", "setp", "slct"}) && !rewriter.at(reader).has("sat")) continue;
    Check check(rewriter, reader);
    const Operand product = check.result(at);
    check.when(check.compute(1, "setp.ge.u32", {product, integer_operand(0x7F800001)}))
        .refuse("by a fault of ptxas, the product of two calls may be taken for a square");
  }
}

/// ptxas joins the two halves of a product into one wide multiply, which cannot saturate.
void check_lost_saturation(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  if (rewriter.at(at).opcode != "mad.hi.sat.s32" || values.steps[at].reads.size() != 3) return;
  const auto factors = [&](Index i) { return std::set{values.read(i, 0), values.read(i, 1)}; };
  for (const Index other : values.source(at, 0).readers) {
    if (!rewriter.at(other).opcode.starts_with("mul.lo") || values.steps[other].reads.size() != 2 ||
        factors(other) != factors(at))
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
           values.function.body[next.begin].name() != "ret";
  };
  return std::ranges::any_of(block.frontier, goes_on) &&
         std::ranges::count(values.steps.begin() + block.begin, values.steps.begin() + block.end, true, &Step::live) <=
             longest;
}

/// ptxas joins the predicate of a selection with that of a short branch round it, and compares anew without `.ftz`.
void check_joined_predicate(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Step& step = values.steps[at];
  const auto examine = [&](Index predicate) {
    const Index test = values.all[values.all[predicate].same].instruction;
    if (test == none || !rewriter.at(test).has("ftz") || !rewriter.at(test).has("f32") ||
        !is_short_arm(values, values.flow.block_of[at]))
      return;
    Check check(rewriter, at);
    std::string unflushed = rewriter.at(test).opcode;
    unflushed.erase(unflushed.find(".ftz"), 4);
    if (values.steps[test].plain) check.when(check.differ(check.result(test), check.result(test, unflushed)));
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
  if (step.guard != none) examine(step.guard);
  if (rewriter.at(at).name() == "selp" && step.live && step.reads.size() == 3 &&
      (is_only_selected(0) || is_only_selected(1)))
    examine(step.reads[2]);
}

/// Inside a branch ptxas knows its predicate, and can overlook that a loop there changes it.
void check_changed_predicates(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  std::map<Index, Index> tested;
  for (const Index i : values.order) {
    if (values.steps[i].guard == none) continue;
    const Index guard = values.all[values.steps[i].guard].same;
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
    if (rewriter.at(i).name() == "bra") tested.emplace(guard, i);
  }
}

/// ptxas writes a guarded `set` of 16-bit operands as if its result had 16 bits too.
void check_lost_half(Rewriter& rewriter, Index at) {
  const Instruction& instruction = rewriter.at(at);
  if (instruction.name() != "set" || rewriter.values.steps[at].guard == none || !instruction.opcode.ends_with("16") ||
      rewriter.editor.bits_of(instruction.operands[0]) != 32)
    return;
  Check check(rewriter, at);
  check.when(check.compute(1, "setp.gt.u32", {instruction.operands[0], integer_operand(0xFFFF)}))
      .refuse("by a fault of ptxas, this may clear half of its register where its guard does not hold",
              Check::Threads::all);
}

void check_bounds(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Value& result = values.all[values.steps[at].results[0]];
  const std::optional<Decision> decision = decide_by_range(values, at);
  if (result.constant || (result.range.low != result.range.high && !(decision && decision->is_wrong_for_nan))) return;
  Check check(rewriter, at);
  const Operand ours = check.result(at);
  if (!decision) {
    check.when(check.differ(ours, integer_operand(std::bit_cast<std::uint32_t>(result.range.low))));
  } else if (rewriter.at(at).name() == "slct") {
    check.when(check.differ(ours, check.source(at, decision->holds ? 0 : 1)));
  } else {
    check.when(decision->holds ? check.compute(1, "not.pred", {ours}) : ours);
  }
  check.refuse(
      fmt::format("ptxas may work {} out from the bounds of its operands, even for a NaN", rewriter.at(at).opcode));
}

}  // namespace

void check_for_faults(Rewriter& rewriter) {
  check_changed_predicates(rewriter);
  for (const Index i : rewriter.values.order) {
    const Step& step = rewriter.values.steps[i];
    const bool computes = step.plain && is_arithmetic(rewriter.at(i));
    if (computes) check_pairing(rewriter, i);
    if (computes) check_joined_predicate(rewriter, i);
    if (step.live && (computes || rewriter.at(i).name() == "mma")) check_for_pair_faults(rewriter, i);
    if (!step.live || !computes) continue;
    check_bounds(rewriter, i);
    check_lost_saturation(rewriter, i);
    check_lost_half(rewriter, i);
    check_false_square(rewriter, i);
  }
}

}  // namespace ptxact::executor::rewrites
