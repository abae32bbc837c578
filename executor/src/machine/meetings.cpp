#include "meetings.hpp"

#include <fmt/core.h>

#include "block.hpp"

namespace ptxact::executor {

void Meetings::start() {
  // Threads that only arrive can leave a barrier half full.
  for (const int number : WarpLanes{busy_barriers_}) barriers_[number] = {};
  busy_barriers_ = 0;
}

void Meetings::prepare() {
  if (!warps_.empty()) return;
  warps_.resize(round_up_to_warp(block_.grid.threads) / warp_size);
  barriers_.resize(barrier_count + max_block_threads / warpgroup_size);
}

bool Meetings::has_whole_warps() const {
  if (warps_.empty() && block_.is_converged()) return !block_.grid.plain;
  const Active& active = block_.active();
  std::uint32_t others = 0;
  for (int warp = active.first_warp(); warp < active.end_warp(); ++warp) {
    const std::uint32_t lanes = active.set.warps[warp];
    if (lanes != 0)
      others |= (lanes ^ block_.scheduler.live().warps[warp]) | (warps_.empty() ? 0 : warps_[warp].served);
  }
  return others == 0 && !block_.grid.plain;
}

bool Meetings::need_no_others(Slot members) const {
  if (block_.stepwise) return false;
  if (warps_.empty() && block_.is_converged()) return true;
  const Active& active = block_.active();
  const BlockRegister& mask = block_.registers[members];
  for (const int warp : active.used_warps()) {
    const std::uint32_t lanes = active.set.warps[warp];
    if (!warps_.empty() && (warps_[warp].served & lanes) != 0) return false;
    const std::uint32_t absent = block_.scheduler.live().warps[warp] & ~lanes;
    for (const int lane : WarpLanes{absent == 0 ? 0 : mask.uniform() ? 1 : lanes}) {
      if ((mask.at(warp * warp_size + lane) & absent) != 0) return false;
    }
  }
  return true;
}

void Meetings::serve(int warp, std::uint32_t lanes) {
  warps_[warp].served |= lanes;
  block_.scheduler.release(warp, lanes);
}

template <class Result>
void Meetings::collect(const Step& step, const Result& result) {
  const Active& active = block_.active();
  for (std::size_t i = 0; i < step.writes.size(); ++i) {
    const Column column = block_.registers.open(step.writes[i]);
    for (int warp = active.first_warp(); warp < active.end_warp(); ++warp) {
      for (const int lane : WarpLanes{active.set.warps[warp] & warps_[warp].served}) {
        column.set(warp * warp_size + lane, result(warps_[warp].exchange, lane, i));
      }
    }
  }
  held = active.set;
  for (int warp = active.first_warp(); warp < active.end_warp(); ++warp) {
    held.warps[warp] &= ~warps_[warp].served;
    warps_[warp].served &= ~active.set.warps[warp];
  }
  if (held.any()) block_.scheduler.hold(held);
}

void Meetings::meet(const Step& step, const Collective& collective) {
  prepare();
  const Active& active = block_.active();
  for (int warp = active.first_warp(); warp < active.end_warp(); ++warp) {
    const std::uint32_t fresh = active.set.warps[warp] & ~warps_[warp].served;
    if (fresh != 0) deposit(step, collective, warp, fresh);
  }
  collect(step, [](const Exchange& exchange, int lane, std::size_t i) { return exchange.results[i][lane]; });
}

void Meetings::deposit(const Step& step, const Collective& collective, int warp, std::uint32_t lanes) {
  WarpState& state = warps_[warp];
  const int first = warp * warp_size;
  std::uint32_t needed = 0;
  const BlockRegister& mask = block_.registers[step.reads[0]];
  for (const int lane : WarpLanes{lanes}) {
    state.collectives[lane] = &collective;
    needed |= state.exchange.members[lane] = static_cast<std::uint32_t>(mask.at(first + lane));
  }
  for (std::size_t i = 1; i < step.reads.size(); ++i) {
    const BlockRegister& operand = block_.registers[step.reads[i]];
    for (const int lane : WarpLanes{lanes}) state.exchange.operands[i - 1][lane] = operand.at(first + lane);
  }
  // Lanes that run the step together do not compare their masks, and nor does the hardware.
  if ((needed & block_.scheduler.live().warps[warp] & ~lanes) == 0) return complete(warp, lanes);
  state.waiting |= lanes;
  settle(warp);
}

void Meetings::settle(int warp) {
  const WarpState& state = warps_[warp];
  for (std::uint32_t unseen = state.waiting; unseen != 0;) {
    const int leader = *WarpLanes{unseen};
    const std::uint32_t members = state.exchange.members[leader];
    std::uint32_t party = 0;
    for (const int lane : WarpLanes{unseen}) {
      const bool agrees =
          state.exchange.members[lane] == members && state.collectives[lane]->kind == state.collectives[leader]->kind;
      party |= std::uint32_t{agrees} << lane;
    }
    unseen &= ~party;
    if ((members & block_.scheduler.live().warps[warp] & ~party) == 0) complete(warp, party);
  }
}

void Meetings::complete(int warp, std::uint32_t lanes) {
  WarpState& state = warps_[warp];
  for (const int lane : WarpLanes{lanes}) state.exchange.members[lane] &= lanes;
  const Collective& collective = *state.collectives[*WarpLanes{lanes}];
  if (collective.combine) collective.combine(state.exchange, {lanes});
  state.waiting &= ~lanes;
  serve(warp, lanes);
  for (const auto& watcher : block_.watchers) watcher->met(block_, warp, {lanes});
}

void Meetings::barrier(const Step& step, BarrierUse use) {
  prepare();
  const Active& active = block_.active();
  const bool lanes_agree = step.reads.empty() || (step.reads.size() == 2 && block_.registers[step.reads[0]].uniform());
  for (int warp = active.first_warp(); warp < active.end_warp(); ++warp) {
    const WarpLanes fresh{active.set.warps[warp] & ~warps_[warp].served};
    if (fresh.bits == 0) continue;
    const int first = warp * warp_size;
    std::uint32_t numbers = 0;
    if (lanes_agree) {
      const std::uint32_t number = arrive(step, use, first + *fresh);
      barriers_[number].gathering.warps[warp] |= fresh.bits;
      numbers = 1U << number;
    } else {
      for (const int lane : fresh) numbers |= 1U << arrive(step, use, first + lane);
    }
    if (use == BarrierUse::arrive) warps_[warp].only_arriving |= fresh.bits;
    for (const int used : WarpLanes{numbers}) count_warp(used, warp);
  }
  collect(step, [use](const Exchange& exchange, int lane, std::size_t) -> std::uint64_t {
    const std::uint64_t ayes = exchange.results[0][lane];
    if (use == BarrierUse::count) return ayes;
    return use == BarrierUse::all ? ayes == exchange.results[1][lane] : ayes != 0;
  });
}

std::uint32_t Meetings::arrive(const Step& step, BarrierUse use, int thread) {
  const bool is_named = !step.reads.empty();
  const std::uint64_t number =
      is_named ? block_.registers[step.reads[0]].at(thread) : barrier_count + thread / warpgroup_size;
  const std::uint64_t expected = is_named ? block_.registers[step.reads[1]].at(thread) : warpgroup_size;
  if (is_named && number >= barrier_count) {
    block_.fault(thread, FaultKind::illegal_instruction,
                 fmt::format("there is no barrier {}: they are 0 to 15", number));
  }
  if (expected % warp_size != 0 || (expected == 0 && use == BarrierUse::arrive)) {
    block_.fault(thread, FaultKind::illegal_instruction,
                 fmt::format("a barrier counts whole warps, and cannot wait for {} threads", expected));
  }
  Barrier& barrier = barriers_[number];
  busy_barriers_ |= 1U << number;
  barrier.expected = static_cast<std::uint32_t>(expected);
  barrier.gathering.add(thread);
  if (step.reads.size() > 2) {
    ++barrier.voters;
    barrier.ayes += block_.registers[step.reads[2]].at(thread);
  }
  return static_cast<std::uint32_t>(number);
}

void Meetings::count_warp(std::uint32_t number, int warp) {
  Barrier& barrier = barriers_[number];
  const std::uint32_t lanes = barrier.gathering.warps[warp];
  if (lanes == 0 || lanes != block_.scheduler.live().warps[warp]) return;
  for (const auto& watcher : block_.watchers) {
    watcher->arrived(block_, warp, {lanes}, {Rendezvous::Kind::barrier, block_.rank, number});
  }
  barrier.gathering.warps[warp] = 0;
  barrier.arrived += warp_size;
  const std::uint32_t going_on = std::exchange(warps_[warp].only_arriving, 0);
  barrier.waiting.warps[warp] = lanes & ~going_on;
  serve(warp, going_on);
  open_if_full(number);
}

void Meetings::open_if_full(std::uint32_t number) {
  Barrier& barrier = barriers_[number];
  const auto warps = static_cast<std::uint32_t>(warps_.size());
  const bool wants_all = barrier.expected == 0 || barrier.expected == warps * warp_size;
  const bool is_full = barrier.arrived >= (wants_all ? warps * warp_size : barrier.expected) ||
                       (wants_all && barrier.waiting == block_.scheduler.live());
  if (!is_full) return;
  for (const auto& watcher : block_.watchers) {
    watcher->opened(block_, barrier.waiting, {Rendezvous::Kind::barrier, block_.rank, number});
  }
  for (std::uint32_t warp = 0; warp < warps; ++warp) serve(warp, barrier.waiting.warps[warp]);
  if (barrier.voters != 0) {
    barrier.waiting.for_each([&](int thread) {
      Exchange& exchange = warps_[thread / warp_size].exchange;
      exchange.results[0][thread % warp_size] = barrier.ayes;
      exchange.results[1][thread % warp_size] = barrier.voters;
    });
  }
  barrier.waiting = {};
  barrier.arrived = barrier.voters = barrier.ayes = 0;
  if (!barrier.gathering.any()) busy_barriers_ &= ~(1U << number);
}

void Meetings::reconsider() {
  for (int warp = 0; warp < static_cast<int>(warps_.size()); ++warp) {
    settle(warp);
    for (const int number : WarpLanes{busy_barriers_}) count_warp(number, warp);
  }
  for (const int number : WarpLanes{busy_barriers_}) open_if_full(number);
}

}  // namespace ptxact::executor
