// Linear-scan allocation. A value's interval covers every step at which some thread may need it, so two values whose
// intervals are apart are never both needed by one thread, and each thread has its own part of a slot.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <queue>

#include "dominators.hpp"
#include "passes.hpp"

namespace ptxact::executor {
namespace {

/// Step `i` reads at position `2 * i` and writes at `2 * i + 1`.
struct Interval {
  std::uint32_t low = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t high = 0;

  bool empty() const { return low > high; }
  void cover(std::uint32_t position) {
    low = std::min(low, position);
    high = std::max(high, position);
  }
};

struct Usage {
  Interval interval;
  /// The blocks that read the value before they replace it, and those that replace it.
  std::vector<std::uint32_t> needing;
  std::vector<std::uint32_t> replacing;
};

template <class StepType, class Visit>
void for_each_read(StepType& step, const Visit& visit) {
  if (step.guard != no_slot) visit(step.guard);
  std::ranges::for_each(step.reads, visit);
}

template <class Visit>
void for_each_step(Routine& routine, const Visit& visit) {
  std::ranges::for_each(routine.prologue, visit);
  std::ranges::for_each(routine.steps, visit);
}

std::vector<Usage> usages_of(const Routine& routine, const std::vector<StepRange>& blocks) {
  std::vector<Usage> usages(routine.slots.size());
  for (const Step& step : routine.prologue) {
    for (const Slot slot : step.reads) usages[slot].interval.cover(1);
    for (const Slot slot : step.writes) usages[slot].interval.cover(1);
  }
  for (std::uint32_t block = 0; block < blocks.size(); ++block) {
    const auto ends_with_block = [block](const std::vector<std::uint32_t>& list) {
      return !list.empty() && list.back() == block;
    };
    for (std::uint32_t i = blocks[block].first; i < blocks[block].end; ++i) {
      const Step& step = routine.steps[i];
      for_each_read(step, [&](Slot slot) {
        Usage& usage = usages[slot];
        usage.interval.cover(2 * i);
        const bool is_new = !ends_with_block(usage.replacing) && !ends_with_block(usage.needing);
        if (is_new && routine.slots[slot].kind == SlotInfo::Kind::variable) usage.needing.push_back(block);
      });
      for (const Slot slot : step.writes) {
        Usage& usage = usages[slot];
        usage.interval.cover(2 * i + 1);
        if (step.guard == no_slot && !ends_with_block(usage.replacing)) usage.replacing.push_back(block);
      }
    }
  }
  return usages;
}

/// A range that jumps go back to, and the last that one comes from.
using Loop = std::pair<std::uint32_t, std::uint32_t>;

std::vector<Loop> loops_of(const std::vector<StepRange>& blocks) {
  std::vector<Loop> loops;
  for (std::uint32_t i = 0; i < blocks.size(); ++i) {
    const std::vector<std::uint32_t>& before = blocks[i].predecessors;
    if (!before.empty() && before.back() >= i) loops.emplace_back(i, before.back());
  }
  return loops;
}

/// Most values are made in one range that dominates all their uses, and following each back would take quadratic time.
/// It dominates every range that needs the value too, so those come after it. One that lies past the last use must
/// jump back on its way there, to a range after the one that makes the value.
bool cover_without_search(Usage& usage, const std::vector<StepRange>& blocks, const Dominators& dominators,
                          const std::vector<Loop>& loops) {
  if (usage.replacing.size() != 1 || usage.needing.empty()) return false;
  const std::uint32_t maker = usage.replacing.front();
  const auto is_after_maker = [&](std::uint32_t user) { return user != maker && dominators.dominates(maker, user); };
  if (!std::ranges::all_of(usage.needing, is_after_maker)) return false;
  std::uint32_t last = usage.needing.back();
  for (auto loop = std::ranges::upper_bound(loops, maker, {}, &Loop::first); loop != loops.end() && loop->first <= last;
       ++loop) {
    if (loop->second < last) continue;
    last = loop->second;
    usage.interval.cover(2 * blocks[last].end - 1);
  }
  return true;
}

/// Follows each value back from its uses to the steps that replace it.
std::vector<Interval> intervals_of(const Routine& routine) {
  const std::vector<StepRange> blocks = basic_blocks(routine.steps);
  std::vector<Usage> usages = usages_of(routine, blocks);
  const std::optional<Dominators> dominators = Dominators::of(blocks);
  const std::vector<Loop> loops = loops_of(blocks);
  std::vector<Interval> intervals;
  intervals.reserve(usages.size());
  std::vector<Slot> replaces(blocks.size(), no_slot);
  std::vector<Slot> needs(blocks.size(), no_slot);
  for (Slot slot = 0; slot < usages.size(); ++slot) {
    auto& [interval, work, replacing] = usages[slot];
    if (dominators && cover_without_search(usages[slot], blocks, *dominators, loops)) work.clear();
    for (const std::uint32_t block : replacing) replaces[block] = slot;
    for (const std::uint32_t block : work) needs[block] = slot;
    while (!work.empty()) {
      const StepRange& block = blocks[work.back()];
      work.pop_back();
      interval.cover(2 * block.first);
      for (const std::uint32_t before : block.predecessors) {
        interval.cover(2 * blocks[before].end - 1);
        if (replaces[before] != slot && std::exchange(needs[before], slot) != slot) work.push_back(before);
      }
    }
    intervals.push_back(interval);
  }
  return intervals;
}

/// Replaces the routine's slots, and gives each value's new one. A step's result never takes the slot of its source.
std::vector<Slot> share_slots(Routine& routine, const std::vector<Interval>& intervals) {
  std::vector<Slot> values;
  for (Slot value = 0; value < intervals.size(); ++value) {
    if (!intervals[value].empty()) values.push_back(value);
  }
  std::ranges::stable_sort(values, {}, [&](Slot value) { return intervals[value].low; });

  std::vector<SlotInfo> slots;
  std::vector<Slot> slot_of(intervals.size(), no_slot);
  std::array<std::vector<Slot>, 9> free_by_width;
  using Lease = std::pair<std::uint32_t, Slot>;
  std::priority_queue<Lease, std::vector<Lease>, std::greater<>> taken;
  for (const Slot value : values) {
    const SlotInfo& info = routine.slots[value];
    for (; !taken.empty() && taken.top().first < intervals[value].low / 2; taken.pop()) {
      free_by_width[slots[taken.top().second].width].push_back(taken.top().second);
    }
    std::vector<Slot>& free = free_by_width[info.width];
    if (info.is_fixed() || free.empty()) {
      slot_of[value] = static_cast<Slot>(slots.size());
      slots.push_back(info);
    } else {
      slot_of[value] = free.back();
      free.pop_back();
    }
    if (!info.is_fixed()) taken.emplace(intervals[value].high / 2, slot_of[value]);
    if (taken.size() > max_live_registers) {
      throw Fault(FaultKind::not_emulated, fmt::format("{} holds more than {} registers at once, which is the limit",
                                                       routine.function->name, max_live_registers));
    }
  }
  routine.slots = std::move(slots);
  return slot_of;
}

void record_live_slots(Routine& routine, const std::vector<Interval>& intervals, const std::vector<Slot>& slot_of) {
  constexpr std::size_t most_words = std::size_t{1} << 24;
  const std::size_t words = routine.live_words = routine.slots.size() / 64 + 1;
  if (words * routine.steps.size() > most_words) return;
  // Each interval flips its slot's bit where it begins and after it ends.
  std::vector<std::uint64_t>& live = routine.live;
  live.resize(words * (routine.steps.size() + 1));
  for (Slot value = 0; value < intervals.size(); ++value) {
    if (intervals[value].empty()) continue;
    const Slot slot = slot_of[value];
    for (const std::size_t step : {(intervals[value].low + 1) / 2, intervals[value].high / 2 + 1}) {
      live[step * words + slot / 64] ^= std::uint64_t{1} << (slot % 64);
    }
  }
  for (std::size_t i = words; i < live.size(); ++i) live[i] ^= live[i - words];
}

}  // namespace

std::vector<bool> read_before_written(const Routine& routine) {
  std::vector<bool> unwritten;
  for (const Interval& interval : intervals_of(routine)) unwritten.push_back(interval.low == 0);
  return unwritten;
}

void allocate_slots(Routine& routine, bool shares, bool records_tenancies) {
  std::vector<Interval> intervals = intervals_of(routine);
  for (Slot value = 0; value < intervals.size(); ++value) {
    if (routine.slots[value].is_kept) intervals[value] = {0, static_cast<std::uint32_t>(2 * routine.steps.size() - 1)};
    if (intervals[value].low == 0) routine.steps.front().writes.push_back(value);
  }
  if (shares) {
    const std::vector<Slot> slot_of = share_slots(routine, intervals);
    const auto rename = [&](Slot& slot) { slot = slot_of[slot]; };
    for_each_step(routine, [&](Step& step) {
      for_each_read(step, rename);
      std::ranges::for_each(step.writes, rename);
    });
    record_live_slots(routine, intervals, slot_of);
    for (Slot value = 0; records_tenancies && value < intervals.size(); ++value)
      routine.tenancies.push_back({slot_of[value], (intervals[value].low + 1) / 2, intervals[value].high / 2});
  }
  for_each_step(routine, [](Step& step) {
    std::copy_n(step.reads.begin(), std::min(step.reads.size(), step.first_reads.size()), step.first_reads.begin());
    if (!step.writes.empty()) step.first_write = step.writes.front();
  });
}

}  // namespace ptxact::executor
