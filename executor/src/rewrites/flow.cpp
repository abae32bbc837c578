#include "flow.hpp"

#include <algorithm>
#include <span>

#include "opcodes.hpp"

namespace ptxact::executor::rewrites {
namespace {

/// The instructions that a branch can go to. A malformed branch has none, and the lowering refuses it.
std::vector<Index> targets_of(const Instruction& instruction, const Function& function) {
  std::vector<Index> targets;
  if (instruction.operands.empty()) return targets;
  const Operand& last = instruction.operands.back();
  if (is(instruction, Mnemonic::bra) && last.is(Operand::Kind::label)) {
    targets.push_back(function.labels[last.index].instruction);
  } else if (is(instruction, Mnemonic::brx) && last.is(Operand::Kind::branch_targets)) {
    for (const Index label : function.branch_targets[last.index]) targets.push_back(function.labels[label].instruction);
  }
  return targets;
}

bool leaves(const Instruction& instruction) {
  const Mnemonic name = mnemonic_of(instruction);
  return !instruction.guard && (name == Mnemonic::ret || name == Mnemonic::exit || name == Mnemonic::trap);
}

void split(Flow& flow, const Function& function, const std::vector<bool>& ignored) {
  const auto size = static_cast<Index>(function.body.size());
  std::vector<bool> starts(size + 1);
  starts[0] = starts[size] = true;
  for (Index i = 0; i < size; ++i) {
    if (ignored[i]) continue;
    const std::vector<Index> targets = targets_of(function.body[i], function);
    for (const Index target : targets) starts[target] = true;
    if (!targets.empty() || leaves(function.body[i])) starts[i + 1] = true;
  }
  flow.blocks.emplace_back();
  for (Index i = 0; i <= size; ++i) {
    if (starts[i]) flow.blocks.emplace_back().begin = i;
    flow.blocks.back().end = std::min(i + 1, size);
    flow.block_of.push_back(static_cast<Index>(flow.blocks.size() - 1));
  }
}

void link(Flow& flow, const Function& function, const std::vector<bool>& ignored) {
  flow.blocks[0].successors = {1};
  for (Index b = 1; b + 1 < flow.blocks.size(); ++b) {
    BasicBlock& block = flow.blocks[b];
    const Instruction& last = function.body[block.end - 1];
    if (!ignored[block.end - 1]) {
      for (const Index target : targets_of(last, function)) block.successors.push_back(flow.block_of[target]);
    }
    std::ranges::sort(block.successors, std::greater{});
    block.successors.erase(std::unique(block.successors.begin(), block.successors.end()), block.successors.end());
    block.branches = !block.successors.empty();
    if (block.branches ? last.guard.has_value() : !leaves(last)) block.successors.push_back(b + 1);
  }
}

void put_in_order(Flow& flow) {
  std::vector<bool> seen(flow.blocks.size());
  std::vector<std::pair<Index, std::size_t>> path{{0, 0}};
  while (!path.empty()) {
    auto& [block, next] = path.back();
    if (next == flow.blocks[block].successors.size()) {
      flow.order.push_back(block);
      path.pop_back();
    } else if (const Index successor = flow.blocks[block].successors[next++]; !seen[successor]) {
      seen[successor] = true;
      path.emplace_back(successor, 0);
    }
  }
  for (const Index block : flow.order) {
    for (const Index successor : flow.blocks[block].successors) {
      std::vector<Index>& predecessors = flow.blocks[successor].predecessors;
      if (predecessors.empty() || predecessors.back() != block) predecessors.push_back(block);
    }
  }
  std::ranges::reverse(flow.order);
  for (Index rank = 0; rank < flow.order.size(); ++rank) flow.blocks[flow.order[rank]].rank = rank;
}

/// Each block's nearest dominator, by the iteration of Cooper, Harvey and Kennedy.
std::vector<Index> dominators_of(const Flow& flow) {
  std::vector<Index> dominator(flow.blocks.size(), none);
  dominator[0] = 0;
  const auto common = [&](Index a, Index b) {
    while (a != b) {
      Index& later = flow.blocks[a].rank > flow.blocks[b].rank ? a : b;
      later = dominator[later];
    }
    return a;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (const Index block : std::span(flow.order).subspan(1)) {
      Index found = none;
      for (const Index predecessor : flow.blocks[block].predecessors) {
        if (dominator[predecessor] != none) found = found == none ? predecessor : common(found, predecessor);
      }
      changed |= dominator[block] != found;
      dominator[block] = found;
    }
  }
  return dominator;
}

void find_frontiers(Flow& flow) {
  const std::vector<Index> dominator = dominators_of(flow);
  for (const Index block : std::span(flow.order).subspan(1)) {
    flow.blocks[dominator[block]].dominated.push_back(block);
    for (Index above : flow.blocks[block].predecessors) {
      for (; above != dominator[block]; above = dominator[above]) {
        std::vector<Index>& frontier = flow.blocks[above].frontier;
        if (!frontier.empty() && frontier.back() == block) break;
        frontier.push_back(block);
      }
    }
  }
}

void number_dominator_tree(Flow& flow) {
  for (auto block = flow.order.rbegin(); block != flow.order.rend(); ++block) {
    for (const Index child : flow.blocks[*block].dominated)
      flow.blocks[*block].tree_size += flow.blocks[child].tree_size;
  }
  for (const Index block : flow.order) {
    Index next = flow.blocks[block].tree_rank + 1;
    for (const Index child : flow.blocks[block].dominated) {
      flow.blocks[child].tree_rank = next;
      next += flow.blocks[child].tree_size;
    }
  }
}

void find_loops(Flow& flow) {
  Index loops_end = 0;
  for (const Index index : flow.order) {
    BasicBlock& block = flow.blocks[index];
    if (!block.predecessors.empty()) loops_end = std::max(loops_end, flow.blocks[block.predecessors[0]].rank + 1);
    block.in_loop = block.rank < loops_end;
  }
}

}  // namespace

Flow::Flow(const Function& function, const std::vector<bool>& ignored) {
  split(*this, function, ignored);
  link(*this, function, ignored);
  put_in_order(*this);
  find_frontiers(*this);
  number_dominator_tree(*this);
  find_loops(*this);
}

}  // namespace ptxact::executor::rewrites
