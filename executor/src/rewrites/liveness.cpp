// Finds the code that survives in ptxas, and the basic blocks that it forms there.
#include <utility>

#include "values.hpp"

namespace ptxact::executor::rewrites {
namespace {

/// ptxas's expansions come before its removal of dead code, but after it folds constants.
bool branches_inside(const Values& values, Index index) {
  const Facts& known = values.facts[index];
  return expands_to_branches(values.function.body[index]) &&
         (known.results.empty() || !values.all[known.results[0]].constant);
}

bool has_effect(const Values& values, Index index) {
  const Instruction& instruction = values.function.body[index];
  const BasicBlock& block = values.flow.blocks[values.flow.block_of[index]];
  if (is(instruction, Mnemonic::bra)) return block.branches && block.end == index + 1;
  if (is_shuffle(instruction)) return false;
  if (!is(instruction, Mnemonic::ld)) return !is_arithmetic(instruction) || branches_inside(values, index);
  return instruction.decoded->is_strong();
}

class Marker {
 public:
  explicit Marker(Values& values) : values_(values) {}

  void run() {
    for (const Index index : values_.order) {
      if (has_effect(values_, index)) mark_instruction(index);
    }
    while (!pending_.empty()) {
      const Index value = pending_.back();
      pending_.pop_back();
      mark_origin(value);
    }
  }

 private:
  Value& mark(Index index) {
    const Index same = values_.all[index].same;
    if (!std::exchange(values_.all[same].live, true)) pending_.push_back(same);
    return values_.all[same];
  }

  void mark_instruction(Index index) {
    Facts& known = values_.facts[index];
    if (!known.reached || std::exchange(known.live, true)) return;
    if (known.guard != none) mark(known.guard);
    for (const Index read : known.reads) mark(read).readers.push_back(index);
  }

  void mark_origin(Index index) {
    const Value& value = values_.all[index];
    if (value.constant) return;
    if (value.instruction != none) mark_instruction(value.instruction);
    for (std::size_t k = 0; k < value.inputs.size(); ++k) {
      const Index block = value.merge_block;
      if (block != none && !values_.flows(values_.flow.blocks[block].predecessors[k], block)) continue;
      mark(value.inputs[k]).merges.push_back(index);
    }
    if (value.guard != none) mark(value.guard);
  }

  Values& values_;
  std::vector<Index> pending_;
};

/// The block whose only way on is the only way into this one.
Index continued_block(const Values& values, Index block) {
  Index only = none;
  for (const Index from : values.flow.blocks[block].predecessors) {
    if (values.flows(from, block) && std::exchange(only, from) != none) return none;
  }
  if (only == none) return none;
  return values.only_successor[only] == block || values.flow.blocks[only].successors.size() == 1 ? only : none;
}

void find_regions(Values& values) {
  std::vector<Index> last_region(values.flow.blocks.size(), none);
  Index regions = 0;
  for (const Index block : values.flow.order) {
    const Index before = continued_block(values, block);
    Index region = before != none && last_region[before] != none ? last_region[before] : regions++;
    for (Index i = values.flow.blocks[block].begin; i < values.flow.blocks[block].end; ++i) {
      Facts& known = values.facts[i];
      known.region = region;
      if (!known.live) continue;
      if (branches_inside(values, i) || (known.guard != none && !is_arithmetic(values.function.body[i])))
        region = regions++;
    }
    last_region[block] = region;
  }
}

/// Marks the guarded forward branches that skip nothing live, and the jumps among what they skip. True if it found any.
bool ignore_idle_branches(const Values& values, std::vector<bool>& ignored) {
  bool found = false;
  Index next_live = none;
  Index next_live_merge = none;
  std::vector<Index> idle_jumps;
  for (auto i = static_cast<Index>(values.facts.size()); i-- > 0;) {
    const Index index = values.flow.block_of[i];
    const BasicBlock& block = values.flow.blocks[index];
    const Facts& known = values.facts[i];
    const bool is_branch = known.live && is(values.function.body[i], Mnemonic::bra);
    const Index target = is_branch ? values.flow.blocks[block.successors.front()].begin : 0;
    if (target > i && target <= next_live && target < next_live_merge) {
      idle_jumps.push_back(i);
      for (; known.guard != none && !idle_jumps.empty() && idle_jumps.back() < target; idle_jumps.pop_back()) {
        ignored[idle_jumps.back()] = true;
        found = true;
      }
    } else if (known.live || !values.block_reached[index]) {
      // Code that nothing reaches would come to life if control fell into it.
      next_live = i;
    }
    const auto is_live = [&](Index merge) { return values.all[merge].live; };
    if (i == block.begin && std::ranges::any_of(values.block_merges[index], is_live)) next_live_merge = i;
  }
  return found;
}

}  // namespace

void find_live(Values& values) {
  Marker(values).run();
  find_regions(values);
}

Values analyse(const Function& function, bool fuses) {
  // Taking a branch out can leave its condition dead, and so another branch idle. Compilers leave no such chains.
  constexpr int rounds = 5;
  std::vector<bool> ignored(function.body.size());
  std::set<Index> unchanging;
  for (int round = 1;; ++round) {
    Values values(function, ignored);
    std::set<Index> found = propagate(values, fuses, unchanging);
    find_live(values);
    if (round == rounds) return values;
    if (ignore_idle_branches(values, ignored)) {
      unchanging.clear();  // Other branches give other merges.
    } else if (found.empty()) {
      return values;
    } else {
      unchanging.merge(found);
    }
  }
}

}  // namespace ptxact::executor::rewrites
