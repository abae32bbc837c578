// Propagates constants and copies through merges, guards and branches.
#include "values.hpp"

namespace ptxact::executor::rewrites {
namespace {

class Propagation {
 public:
  Propagation(Values& values, bool fuses, const std::set<Index>& unchanging)
      : fuses_(fuses), unchanging_(unchanging), values_(values), blocks_(values.flow.blocks) {}

  /// The merges at the tops of loops to which each trip brings back what they held.
  std::set<Index> unchanging_merges() const {
    std::set<Index> found;
    for (const Index block : values_.flow.order) {
      const std::vector<Index>& predecessors = blocks_[block].predecessors;
      if (predecessors.size() != 2 || !goes_back(predecessors[0], block) || goes_back(predecessors[1], block)) continue;
      for (const Index merge : values_.block_merges[block]) {
        if (values_.all[values_.all[merge].inputs[0]].same == merge) found.insert(merge);
      }
    }
    return found;
  }

  void run() {
    for (const Index block : values_.flow.order) {
      const auto arrives = [&](Index from) { return values_.flows(from, block) && from != block; };
      // A loop with a second way in is rare, so it is simply taken to be reached.
      const auto may_arrive = [&](Index from) { return arrives(from) || enters_sideways(from, block); };
      if (block != 0 && std::ranges::none_of(blocks_[block].predecessors, may_arrive)) continue;
      values_.block_reached[block] = true;
      for (const Index merge : values_.block_merges[block]) simplify_merge(merge, block);
      for (Index i = blocks_[block].begin; i < blocks_[block].end; ++i) visit(i);
      decide_branch(block);
    }
  }

 private:
  /// Whether `from` comes later and can be reached without passing `block`.
  bool enters_sideways(Index from, Index block) const {
    return blocks_[from].rank > blocks_[block].rank && !values_.flow.dominates(block, from);
  }

  bool goes_back(Index from, Index block) const { return blocks_[from].rank >= blocks_[block].rank; }

  void simplify_merge(Index merge, Index block) {
    Index only = Values::undefined;
    bool is_one_value = true;
    Range range;
    const std::vector<Index>& predecessors = blocks_[block].predecessors;
    for (std::size_t k = 0; k < predecessors.size(); ++k) {
      if (goes_back(predecessors[k], block)) {
        if (unchanging_.contains(merge)) continue;
        return;
      }
      const Index input = values_.all[values_.all[merge].inputs[k]].same;
      if (!values_.flows(predecessors[k], block) || input == Values::undefined) continue;
      const bool is_first = only == Values::undefined;
      is_one_value =
          is_one_value && (is_first || only == input || (values_.all[only].constant && values_.equal(only, input)));
      range = is_first ? range_of_value(values_, input) : range.joined(range_of_value(values_, input));
      only = input;
    }
    values_.all[merge].range = range;
    if (is_one_value) values_.all[merge].same = only;
  }

  /// A register with one write that does not dominate its read holds that write, if that came first and only once.
  void simplify_early_read(Index read) {
    Value& value = values_.all[read];
    if (value.inputs.size() != 1 || value.merge_block != none) return;
    const Value& written = values_.all[value.inputs[0]];
    if (written.instruction != none && values_.facts[written.instruction].reached &&
        !blocks_[values_.flow.block_of[written.instruction]].in_loop) {
      value.same = written.same;
    }
  }

  std::optional<bool> guard_holds(Index instruction) const {
    const auto& guard = values_.function.body[instruction].guard;
    const Index value = values_.facts[instruction].guard;
    if (!guard || value == none) return true;
    const auto& constant = values_.all[values_.all[value].same].constant;
    return constant ? std::optional((*constant != 0) != guard->negated) : std::nullopt;
  }

  void visit(Index instruction) {
    Facts& known = values_.facts[instruction];
    const std::optional<bool> holds = guard_holds(instruction);
    if (holds != false) {
      for (const Index read : known.reads) simplify_early_read(read);
      known.reached = true;
      values_.order.push_back(instruction);
      simplify(values_, instruction, fuses_);
    }
    if (holds == true) known.guard = none;
    for (const Index index : known.merged) {
      Value& merge = values_.all[index];
      const Index written = values_.all[merge.inputs[0]].same;
      const Index older = values_.all[merge.inputs[1]].same;
      merge.range = range_of_value(values_, written).joined(range_of_value(values_, older));
      if (holds || values_.equal(written, older)) merge.same = holds == true ? written : older;
    }
  }

  void decide_branch(Index index) {
    const BasicBlock& block = blocks_[index];
    if (!block.branches) return;
    const Facts& branch = values_.facts[block.end - 1];
    if (!branch.reached) {
      values_.only_successor[index] = block.successors.back();
    } else if (branch.guard == none && is(values_.function.body[block.end - 1], Mnemonic::bra)) {
      values_.only_successor[index] = block.successors.front();
    }
  }

  bool fuses_;
  const std::set<Index>& unchanging_;
  Values& values_;
  const std::vector<BasicBlock>& blocks_;
};

}  // namespace

std::set<Index> propagate(Values& values, bool fuses, const std::set<Index>& unchanging) {
  Propagation propagation(values, fuses, unchanging);
  propagation.run();
  return propagation.unchanging_merges();
}

}  // namespace ptxact::executor::rewrites
