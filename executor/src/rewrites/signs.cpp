// On its own, `neg.f32` or `abs.f32` gives the one canonical NaN. Many machine instructions can change the sign of an
// operand as they read it, and those that pass a NaN's payload on then keep it.
#include "check.hpp"

namespace ptxact::executor::rewrites {
namespace {

/// The value as `source & keep ^ flip`.
struct SignChange {
  OperandPlace source;
  std::uint64_t keep = 0xFFFFFFFF;
  std::uint64_t flip = 0;
  std::size_t merges = 0;  ///< How many the steps of the change enter.
};

/// Looks through every change of sign that ends in this instruction's result.
std::optional<SignChange> sign_change_of(const Values& values, Index instruction) {
  // Two negations have already become a move, so a longer chain is redundant and no compiler writes one.
  constexpr int longest_chain = 8;
  std::optional<SignChange> change;
  for (int depth = 0; depth < longest_chain && instruction != none && values.facts[instruction].plain; ++depth) {
    const Value& result = values.all[values.facts[instruction].results[0]];
    const Instruction& current = values.function.body[instruction];
    const bool takes_magnitude = is_bare_f32(current, Mnemonic::abs) && current.operands.size() == 2;
    const bool negates = result.signed_copy && result.signed_copy->type == &f32 && !numeric(current).ftz;
    if (result.constant || (!takes_magnitude && !negates)) break;
    if (!change) change.emplace();
    const Index k = values.source(instruction, 0).constant ? 1 : 0;
    if (k + 1 >= current.operands.size()) return std::nullopt;
    change->source = {instruction, k + 1};
    change->merges += result.merges.size();
    change->flip ^= negates ? change->keep & f32.sign : 0;
    change->keep &= takes_magnitude ? ~f32.sign : ~std::uint64_t{0};
    instruction = values.source(instruction, k).instruction;
  }
  return change;
}

void check_payload(Rewriter& rewriter, Index at, OperandPlace source, std::string doubt) {
  Check check(rewriter, at);
  Operand shows = check.is_nan(check.source(source.instruction, source.operand - 1));
  if (is_bare_f32(rewriter.at(at), Mnemonic::selp) && rewriter.values.facts[at].guard == none)
    shows = check.both(shows, check.is_nan(check.result(at)));
  check.when(shows).refuse(std::move(doubt), Check::Threads::all);
}

/// ptxas drops a selection between two equal changes of sign, though perhaps only after it has looked at what follows.
bool selects_alike(Rewriter& rewriter, Index at, Index a, Index b) {
  const Values& values = rewriter.values;
  const auto first = sign_change_of(values, values.all[a].instruction);
  const auto second = sign_change_of(values, values.all[b].instruction);
  const auto source = [&](OperandPlace place) { return values.read(place.instruction, place.operand - 1); };
  const bool are_equal = first && second && first->keep == second->keep && first->flip == second->flip &&
                         source(first->source) == source(second->source);
  if (are_equal)
    check_payload(rewriter, at, first->source,
                  "this selects between equal values, and how ptxas drops it decides a NaN's payload");
  return are_equal;
}

/// ptxas does not always look through a register that is written more than once, on the way from `source` to `at`.
void check_if_rewritten(Rewriter& rewriter, Index at, OperandPlace source, bool is_merged) {
  const Values& values = rewriter.values;
  const Value& original = values.source(source.instruction, source.operand - 1);
  const bool changes = original.merge_block != none || !original.merges.empty();
  if (is_merged || (changes && values.facts[at].region != values.facts[source.instruction].region))
    check_payload(rewriter, at, source,
                  "ptxas may or may not take in the neg or abs before this, which decides a NaN's payload");
}

Operand changed_bits(Rewriter& rewriter, Index at, const SignChange& change, std::size_t own_merges = 0) {
  check_if_rewritten(rewriter, at, change.source, change.merges > own_merges);
  Operand bits = rewriter.keep(change.source);
  if ((change.keep & f32.sign) == 0)
    bits = rewriter.editor.compute_before(at, 32, "and.b32", {bits, integer_operand(change.keep)});
  if (change.flip != 0) bits = rewriter.editor.compute_before(at, 32, "xor.b32", {bits, integer_operand(change.flip)});
  return bits;
}

/// How many of the first sources take a change of sign for free and keep a NaN's payload.
std::size_t absorbing_sources(const Instruction& instruction) {
  if (is(instruction, Mnemonic::selp, Mnemonic::slct) && first_type(instruction) == f32.shape) return 2;
  const bool widens =
      is(instruction, Mnemonic::cvt) && first_type(instruction) == f64.shape && ends_in(instruction, f32);
  return widens && !numeric(instruction).ftz && !numeric(instruction).sat ? 1 : 0;
}

void absorb_in_sources(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Instruction& instruction = rewriter.at(at);
  const std::size_t sources = std::min(absorbing_sources(instruction), values.facts[at].reads.size());
  if (sources == 0 || (sources == 2 && selects_alike(rewriter, at, values.read(at, 0), values.read(at, 1)))) return;
  if (!values.facts[at].live) return;
  std::vector<Operand> operands = instruction.operands;
  bool absorbs = false;
  for (std::size_t k = 0; k < sources; ++k) {
    const auto change = sign_change_of(values, values.source(at, k).instruction);
    if (change) operands[k + 1] = changed_bits(rewriter, at, *change);
    if (change && is(instruction, Mnemonic::cvt)) {
      // The converter leaves a NaN its sign too.
      const Operand original = rewriter.keep(change->source);
      const Operand is_nan = rewriter.editor.compute_before(at, 1, "testp.notanumber.f32", {original});
      operands[k + 1] = rewriter.editor.compute_before(at, 32, "selp.b32", {original, operands[k + 1], is_nan});
    }
    absorbs = absorbs || change;
  }
  if (!absorbs) return;
  rewriter.editor.replace(at, spelling(instruction), std::move(operands));
  rewriter.report(at, spelling(instruction) + " takes in the neg or abs before it, so a NaN keeps its payload");
}

bool gives_f32(const Instruction& instruction) {
  // What ptxas spells as several instructions is selected as plain bits.
  const bool is_scaled = numeric(instruction).accuracy == Accuracy::approx && !numeric(instruction).ftz &&
                         !is(instruction, Mnemonic::sin, Mnemonic::cos, Mnemonic::tanh);
  if (is_scaled || (expands_to_branches(instruction) && numeric(instruction).rounding != Rounding::rn)) return false;
  return is_arithmetic(instruction) && first_type(instruction) == f32.shape &&
         !(is(instruction, Mnemonic::cvt) && numeric(instruction).types.size() == 1) &&
         !is(instruction, Mnemonic::setp, Mnemonic::testp);
}

/// ptxas makes a guard on f32 arithmetic a `selp.f32` between the result and the register's older value.
void absorb_in_guard(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Index merge = values.facts[at].merged[0];
  if (!gives_f32(rewriter.at(at))) return;
  const auto input = [&](bool holds) { return values.all[values.all[merge].inputs[holds ? 0 : 1]].same; };
  if (selects_alike(rewriter, at, input(true), input(false)) || !values.all[merge].live) return;
  const auto ends_branch = [&](Index later) { return values.all[later].merge_block != none; };
  for (const bool holds : {true, false}) {
    const auto change = sign_change_of(values, values.all[input(holds)].instruction);
    if (!change) continue;
    if (std::ranges::any_of(values.all[merge].merges, ends_branch))
      check_payload(rewriter, at, change->source,
                    "ptxas may join this guard with the branch round it, and a NaN then loses its payload");
    rewriter.editor.follow(at, holds, "mov.b32", {rewriter.at(at).operands[0], changed_bits(rewriter, at, *change, 1)});
    rewriter.report(at, "this guard takes a neg or abs as a change of one bit, even of a NaN");
  }
}

/// ptxas may pass a stored register to a load at a fixed address, although other loads keep the local memory.
void check_forwarding(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  const auto stores_sign = [&](Index i) {
    if (!accesses(rewriter.at(i), Mnemonic::st, Space::local) || values.facts[i].reads.empty()) return false;
    return sign_change_of(values, values.source(i, values.facts[i].reads.size() - 1).instruction).has_value();
  };
  if (std::ranges::none_of(values.order, stores_sign)) return;
  for (const Index i : values.order) {
    const Instruction& load = rewriter.at(i);
    if (!accesses(load, Mnemonic::ld, Space::local) || last_bits(load) != 32 ||
        !load.operands[0].is(Operand::Kind::reg) || !load.operands[1].elements[0].is(Operand::Kind::function_variable))
      continue;
    const Value& loaded = values.all[values.facts[i].results[0]];
    const auto keeps_payload = [&](Index reader) { return is(rewriter.at(reader), Mnemonic::neg, Mnemonic::selp); };
    if (loaded.merges.empty() && std::ranges::none_of(loaded.readers, keeps_payload)) continue;
    Check check(rewriter, i);
    check.when(check.is_nan(check.compute(32, spelling(load), {load.operands[1]})))
        .refuse(
            "ptxas may merge what reads this load with the neg or abs that was stored, which decides a NaN's payload");
  }
}

}  // namespace

void absorb_signs(Rewriter& rewriter) {
  check_forwarding(rewriter);
  // The guard on an expansion that scales its operands selects plain bits.
  const auto ends_expansion = [&](Index i) {
    const Expansion* const found = rewriter.expansion_of(i);
    return found != nullptr && found->last == i && !is_flushing_approximation(found->original, Mnemonic::div);
  };
  for (const Index i : rewriter.values.order) {
    const Facts& known = rewriter.values.facts[i];
    if (known.plain) absorb_in_sources(rewriter, i);
    if (const auto& source = known.becomes_move; source && source->instruction != i)
      check_if_rewritten(rewriter, i, *source,
                         !rewriter.values.all[rewriter.values.facts[source->instruction].results[0]].merges.empty());
    if (known.plain && known.guard != none && !ends_expansion(i)) absorb_in_guard(rewriter, i);
  }
}

}  // namespace ptxact::executor::rewrites
