// ptxas joins two half-precision operations into a paired one where the second stands, even if a selection between
// them has overwritten a source of the first. A selection overwrites a value that nothing reads after it.
#include <fmt/core.h>

#include <array>
#include <span>
#include <utility>

#include "check.hpp"

namespace ptxact::executor::rewrites {
namespace {

bool computes_halves(const Instruction& instruction) {
  return is_half(instruction) && is(instruction, Mnemonic::add, Mnemonic::sub, Mnemonic::mul, Mnemonic::fma);
}

bool can_pair(const Instruction& instruction) {
  return is_half(instruction) &&
         is(instruction, Mnemonic::add, Mnemonic::sub, Mnemonic::mul, Mnemonic::fma, Mnemonic::setp, Mnemonic::set,
            Mnemonic::min, Mnemonic::max, Mnemonic::neg, Mnemonic::abs);
}

/// Whether ptxas could put `first` off until after the selection, to join it with a later instruction of its type.
bool may_be_put_off(const Values& values, Index first, Index selection) {
  // Compilers write a half-precision operation every few instructions, or none for a long way.
  constexpr Index farthest = 2000;
  std::set<Index> dependent(values.facts[first].results.begin(), values.facts[first].results.end());
  dependent.insert(values.facts[first].merged.begin(), values.facts[first].merged.end());
  const auto depends = [&](Index value) { return dependent.contains(value); };
  const bool is_f16 = names(values.function.body[first], f16);
  for (Index i = first + 1; i < values.facts.size() && i < selection + farthest; ++i) {
    const Facts& known = values.facts[i];
    const Instruction& instruction = values.function.body[i];
    if (std::ranges::any_of(known.reads, depends)) {
      if (i == selection) return false;
      dependent.insert(known.results.begin(), known.results.end());
      dependent.insert(known.merged.begin(), known.merged.end());
    } else if (i > selection && known.reached && can_pair(instruction) && names(instruction, f16) == is_f16) {
      return true;
    }
  }
  return false;
}

/// The fault needs the operation to stand before the selection. So if ptxas makes the same code of one that stands
/// after it, that code is right.
bool is_same_if_put_off(Rewriter& rewriter, Index first, Index selection) {
  const Values& values = rewriter.values;
  const Instruction& moved = rewriter.at(first);
  if (!values.facts[first].plain || moved.guard || values.flow.block_of[first] != values.flow.block_of[selection])
    return false;
  bool is_in_the_way = false;
  for (Index i = first + 1; i <= selection; ++i) {
    const Instruction& passed = rewriter.at(i);
    is_in_the_way = is_in_the_way || (passed.guard && passed.guard->reg == moved.operands[0].index);
    for (std::size_t k = 0; k < passed.operands.size(); ++k) {
      const auto theirs = std::span(moved.operands).first(k == 0 && has_result(passed) ? moved.operands.size() : 1);
      for_each_leaf(passed.operands[k], [&](const Operand& leaf) {
        is_in_the_way = is_in_the_way ||
                        (leaf.is(Operand::Kind::reg) && std::ranges::count(theirs, leaf.index, &Operand::index) != 0);
      });
    }
  }
  if (is_in_the_way) return false;
  std::array changes{rewriter.respell(first, spelling(moved), moved.operands),
                     rewriter.respell(selection, spelling(rewriter.at(selection)), rewriter.at(selection).operands)};
  changes[1].text += "; " + std::exchange(changes[0].text, ".reg .b16 %ptxact_moved");
  return rewriter.ptxas_agrees(changes);
}

}  // namespace

void check_for_miscompiled_halves(Rewriter& rewriter, Index at) {
  const Values& values = rewriter.values;
  const Facts& known = values.facts[at];
  if (rewriter.editor.bits_of(rewriter.at(at).operands[0]) != 16) return;
  const auto reader_at_risk = [&](const Value& value, Index copy) {
    const auto is_later = [&](Index reader) { return reader > at; };
    if (value.constant || std::ranges::any_of(value.readers, is_later)) return none;
    const auto reader = std::ranges::find_if(value.readers, [&](Index i) {
      return i != at && i != copy && can_pair(rewriter.at(i)) && may_be_put_off(values, i, at) &&
             !is_same_if_put_off(rewriter, i, at);
    });
    return reader == value.readers.end() ? none : *reader;
  };
  const auto examine = [&](Index kept, std::optional<Index> source) {
    const Value& value = values.all[values.all[kept].same];
    // A negated copy may have taken the register of its source, which is then lost whatever the guard says.
    if (const Index victim =
            value.signed_copy && !source ? reader_at_risk(values.all[value.signed_copy->of], value.instruction) : none;
        victim != none) {
      Check(rewriter, victim)
          .refuse(fmt::format("by a fault of ptxas, {} may read the result of PTX line {}",
                              spelling(rewriter.at(victim)), rewriter.at(at).position.line));
    }
    const Index reader = reader_at_risk(value, none);
    if (reader == none) return;
    Check check(rewriter, at);
    check.when(check.differ(check.result(at), source ? check.source(at, *source) : rewriter.at(at).operands[0]))
        .refuse(fmt::format("by a fault of ptxas, the {} of PTX line {} may read this result",
                            spelling(rewriter.at(reader)), rewriter.at(reader).position.line));
  };
  // A guard on half-precision arithmetic becomes a selection that overwrites nothing, unless it is a mere copy.
  const Value& result = values.all[known.results[0]];
  const bool computes = computes_halves(rewriter.at(at)) && !result.signed_copy && result.same == known.results[0];
  if (known.guard != none && values.all[known.merged[0]].live && !computes)
    examine(values.all[known.merged[0]].inputs[1], {});
  if (!is(rewriter.at(at), Mnemonic::selp) || !known.live || known.reads.size() != 3) return;
  for (const Index k : {0U, 1U}) examine(known.reads[k], k);
}

}  // namespace ptxact::executor::rewrites
