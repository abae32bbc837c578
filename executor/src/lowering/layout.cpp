// The order of steps decides only when threads meet again, never what they compute.
#include <algorithm>
#include <map>
#include <queue>

#include "machine/block.hpp"
#include "passes.hpp"

namespace ptxact::executor {
namespace {

using Index = std::uint32_t;

void run_jump(Block& block, const Step& step) { block.scheduler.jump(block.active(), step, step.targets[0]); }

bool falls_through(const Step& step) { return step.control == Control::next || step.guard != no_slot; }

struct Loops {
  /// The blocks that jump back to each header.
  std::map<Index, std::vector<Index>> latches;
  /// When a depth-first search entered and left each block; 0 for one that cannot be reached.
  std::vector<Index> entered;
  std::vector<Index> left;

  bool is_under(Index block, Index ancestor) const {
    return entered[ancestor] <= entered[block] && left[block] <= left[ancestor];
  }
};

Loops find_loops(const std::vector<StepRange>& blocks) {
  Loops loops{{}, std::vector<Index>(blocks.size()), std::vector<Index>(blocks.size())};
  Index time = loops.entered[0] = 1;
  for (std::vector<std::pair<Index, std::size_t>> path{{0, 0}}; !path.empty();) {
    auto& [block, tried] = path.back();
    if (tried == blocks[block].successors.size()) {
      loops.left[block] = ++time;
      path.pop_back();
      continue;
    }
    const Index next = blocks[block].successors[tried++];
    if (loops.entered[next] == 0) {
      loops.entered[next] = ++time;
      path.emplace_back(next, 0);
    } else if (loops.left[next] == 0) {
      loops.latches[next].push_back(block);
    }
  }
  return loops;
}

/// Sends all of a loop's jumps back through one, so that threads that `continue` wait for the others.
void join_latches(std::vector<Step>& steps) {
  const std::vector<StepRange> blocks = basic_blocks(steps);
  for (const auto& [header, latches] : find_loops(blocks).latches) {
    if (latches.size() < 2) continue;
    const auto joined = static_cast<Index>(steps.size());
    for (const Index latch : latches)
      std::ranges::replace(steps[blocks[latch].end - 1].targets, blocks[header].first, joined);
    steps.push_back(jump_to(blocks[header].first));
  }
}

/// For each block, those that must come after it: its successors, and for a latch its loop's exits.
std::vector<std::vector<Index>> followers_of(const std::vector<StepRange>& blocks, const Loops& loops) {
  std::vector<std::vector<Index>> followers(blocks.size());
  const auto is_forward = [&](Index from, Index to) { return loops.entered[from] != 0 && !loops.is_under(from, to); };
  for (Index block = 0; block < blocks.size(); ++block) {
    std::ranges::copy_if(blocks[block].successors, std::back_inserter(followers[block]),
                         [&](Index next) { return is_forward(block, next); });
  }
  std::vector<Index> loop_of(blocks.size(), ~0U);
  // Loops nested thousands deep would take quadratic time, and can do without.
  std::int64_t budget = 64 * static_cast<std::int64_t>(blocks.size()) + 4096;
  for (const auto& [header, latches] : loops.latches) {
    std::vector<Index> body{header};
    loop_of[header] = header;
    const auto include = [&, loop = header](Index block) {
      if (loops.is_under(block, loop) && std::exchange(loop_of[block], loop) != loop) body.push_back(block);
    };
    std::ranges::for_each(latches, include);
    for (std::size_t i = 1; i < body.size(); ++i) std::ranges::for_each(blocks[body[i]].predecessors, include);
    for (const Index block : body) {
      for (const Index next : blocks[block].successors) {
        if (loop_of[next] == header || !is_forward(block, next)) continue;
        for (const Index latch : latches) followers[latch].push_back(next);
      }
    }
    budget -= static_cast<std::int64_t>(body.size());
    if (budget < 0) break;
  }
  return followers;
}

/// The blocks that can be reached, as near to the text's order as `followers_of` allows.
std::vector<Index> order_of(const std::vector<StepRange>& blocks) {
  const Loops loops = find_loops(blocks);
  const std::vector<std::vector<Index>> followers = followers_of(blocks, loops);
  std::vector<int> awaited(blocks.size());
  for (const std::vector<Index>& list : followers) {
    for (const Index follower : list) ++awaited[follower];
  }
  std::vector<Index> order;
  std::vector<bool> taken(blocks.size());
  std::priority_queue<Index, std::vector<Index>, std::greater<>> ready;
  // After the entry, this loop finds a block only if loops with several entries have made a cycle.
  for (Index start = 0; start < blocks.size(); ++start) {
    if (loops.entered[start] != 0) ready.push(start);
    while (!ready.empty()) {
      const Index block = ready.top();
      ready.pop();
      if (taken[block]) continue;
      taken[block] = true;
      order.push_back(block);
      for (const Index follower : followers[block]) {
        if (--awaited[follower] == 0) ready.push(follower);
      }
    }
  }
  return order;
}

void mark_polling_loops(std::vector<Step>& steps) {
  std::int64_t last_poll = -1;
  for (Index i = 0; i < steps.size(); ++i) {
    if (steps[i].polls) last_poll = i;
    if (std::ranges::any_of(steps[i].targets, [&](Index target) { return target <= last_poll; })) steps[i].polls = true;
  }
}

void weigh_loops(std::vector<Step>& steps) {
  constexpr Index steps_of_a_short_loop = 16;
  for (Index i = 0; i < steps.size(); ++i) {
    const Index length = steps[i].targets.empty() ? 0 : i - std::min(i, std::ranges::min(steps[i].targets));
    steps[i].cost = static_cast<std::uint16_t>(std::clamp<Index>(length / steps_of_a_short_loop, 1, 256));
  }
}

}  // namespace

Step jump_to(std::uint32_t target) { return {.control = Control::jump, .run = run_jump, .targets = {target}}; }

std::vector<StepRange> basic_blocks(const std::vector<Step>& steps) {
  std::vector<bool> starts(steps.size() + 1);
  starts[0] = true;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].control != Control::next) starts[i + 1] = true;
    for (const Index target : steps[i].targets) starts[target] = true;
  }
  std::vector<StepRange> blocks;
  std::vector<Index> block_at(steps.size());
  for (Index i = 0; i < steps.size(); ++i) {
    if (starts[i]) blocks.push_back({.first = i});
    blocks.back().end = i + 1;
    block_at[i] = static_cast<Index>(blocks.size() - 1);
  }
  for (Index i = 0; i < blocks.size(); ++i) {
    const Step& last = steps[blocks[i].end - 1];
    if (falls_through(last)) blocks[i].successors.push_back(i + 1);
    for (const Index target : last.targets) blocks[i].successors.push_back(block_at[target]);
    for (const Index next : blocks[i].successors) blocks[next].predecessors.push_back(i);
  }
  return blocks;
}

void lay_out(Routine& routine) {
  std::vector<Step>& steps = routine.steps;
  join_latches(steps);
  const std::vector<StepRange> blocks = basic_blocks(steps);
  const std::vector<Index> order = order_of(blocks);

  std::vector<Step> placed;
  placed.reserve(steps.size());
  std::vector<Index> moved_to(steps.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const StepRange& block = blocks[order[i]];
    const Index following = i + 1 < order.size() ? blocks[order[i + 1]].first : ~0U;
    moved_to[block.first] = static_cast<Index>(placed.size());
    std::move(steps.begin() + block.first, steps.begin() + block.end, std::back_inserter(placed));
    const Step& last = placed.back();
    if (falls_through(last)) {
      if (following != block.end) placed.push_back(jump_to(block.end));
    } else if (last.reads.empty() && last.targets == std::vector{following}) {
      placed.pop_back();
    }
  }
  for (Step& step : placed) {
    for (Index& target : step.targets) target = moved_to[target];
  }
  steps = std::move(placed);
  mark_polling_loops(steps);
  weigh_loops(steps);
}

}  // namespace ptxact::executor
