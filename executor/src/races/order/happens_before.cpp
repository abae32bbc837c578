#include "happens_before.hpp"

#include <algorithm>

namespace ptxact::executor {
namespace {

/// More mbarriers than this share agents, which may hide a race.
constexpr std::size_t mbarrier_agents = 64;
constexpr std::size_t smallest_atomic = 2;

}  // namespace

HappensBefore::HappensBefore(const Grid& grid)
    : lanes_(lanes_of(grid)),
      shared_stride_(grid.shared_stride),
      warpgroups_in_block_(round_up(lanes_, Meetings::warpgroup_size) / Meetings::warpgroup_size),
      first_warpgroup_(lanes_ * grid.cluster_blocks),
      first_mbarrier_(first_warpgroup_ + warpgroups_in_block_ * grid.cluster_blocks),
      first_warp_(first_mbarrier_ + mbarrier_agents),
      first_block_(first_warp_ + first_warpgroup_ / warp_size),
      clocks_(first_block_ + grid.cluster_blocks, grid.kernels),
      known_(first_warpgroup_),
      warps_(first_warpgroup_ / warp_size),
      blocks_(grid.cluster_blocks),
      views_(warps_.size()) {
  for (std::size_t first = 0; first < known_.size(); first += warp_size) {
    WarpState& warp = warps_[first / warp_size];
    warp.rank = static_cast<std::uint8_t>(first / lanes_);
    warp.warpgroup = static_cast<Agent>(first_warpgroup_ + warp.rank * warpgroups_in_block_ +
                                        first % lanes_ / Meetings::warpgroup_size);
  }
}

void HappensBefore::start() {
  ++changes_;
  forget_clocks();
  for (const Meeting& meeting : meetings_) meeting_numbers_[meeting.key] = 0;
  meetings_.clear();
  started_ = settled_ = now_++;
}

void HappensBefore::forget_clocks() {
  if (!std::exchange(has_clocks_, false)) return;
  std::ranges::fill(known_, nullptr);
  for (WarpState& warp : warps_) warp.is_uneven = false;
  for (BlockState& block : blocks_) block.is_uneven = false;
}

Agent HappensBefore::copies_of(Rendezvous mbarrier) {
  const std::size_t number = mbarriers_.try_emplace(mbarrier, mbarriers_.size()).first->second;
  return static_cast<Agent>(first_mbarrier_ + number % mbarrier_agents);
}

Time HappensBefore::known_of_block(std::size_t rank, Agent observer) const {
  if (rank == warps_[observer / warp_size].rank) return blocks_[rank].met;
  return known_[observer] ? (*known_[observer])[first_block_ + rank] : 0;
}

bool HappensBefore::is_known(Agent agent, Time time, Agent observer) const {
  const Clock* known = known_[observer].get();
  if (time <= started_ || (known != nullptr && (*known)[agent] >= time)) return true;
  if (is_copies(agent)) return false;
  if (agent < first_warpgroup_) {
    return (known != nullptr && (*known)[first_warp_ + agent / warp_size] >= time) ||
           time <= known_of_block(warps_[agent / warp_size].rank, observer);
  }
  // Any thread that has waited for a product may hand its operands back, on behalf of its whole warpgroup.
  return agent == warpgroup_of(observer) ||
         time <= known_of_block((agent - first_warpgroup_) / warpgroups_in_block_, observer);
}

std::optional<Agent> HappensBefore::find_unordered(Lanes agents, Time time, Agent observer) const {
  if (time <= known_of_block(warps_[agents.warp].rank, observer)) return std::nullopt;
  for (const int lane : WarpLanes{agents.members}) {
    const auto agent = static_cast<Agent>(agents.warp * warp_size + lane);
    if (!precedes(agent, time, observer)) return agent;
  }
  return std::nullopt;
}

void HappensBefore::renew_view(Lanes observers) const {
  const SharedClock* clocks = &known_[observers.warp * warp_size];
  const Clock* common = clocks[*WarpLanes{observers.members}].get();
  for (const int lane : WarpLanes{warps_[observers.warp].is_uneven ? observers.members : 0})
    common = clocks[lane].get() == common ? common : nullptr;
  View& view = views_[observers.warp];
  view.changes = changes_;
  view.lanes = observers.members;
  view.clock = common;
  view.warps = {};
}

Time HappensBefore::known_of_all(const Clock& clock, std::size_t warp) const {
  View& view = views_[warp];
  if (view.known_changes == changes_ && view.known_by == &clock) return view.known_until;
  const Time of_each = std::ranges::min(std::span(&clock[warp * warp_size], warp_size));
  view.known_changes = changes_;
  view.known_by = &clock;
  return view.known_until = std::max({of_each, clock[first_warp_ + warp], clock[first_block_ + warps_[warp].rank]});
}

Time HappensBefore::find_horizon(Warps warps, Lanes observers) const {
  View& view = views_[observers.warp];
  const std::size_t rank = warps_[observers.warp].rank;
  Time horizon = unfinished;
  for (const int member : WarpLanes{warps.members}) {
    const std::size_t warp = warps.group * Warps::in_group + member;
    Time time = warps_[warp].rank == rank ? blocks_[rank].met : 0;
    if (warp == observers.warp) raise(time, warps_[warp].met);
    if (view.clock != nullptr) raise(time, known_of_all(*view.clock, warp));
    horizon = std::min(horizon, time);
  }
  view.warps = warps;
  return view.horizon = horizon;
}

void HappensBefore::even_out(Lanes lanes) {
  SharedClock* const clocks = &known_[lanes.warp * warp_size];
  SharedClock all;
  const Clock* last = nullptr;
  for (const int lane : WarpLanes{lanes.members}) {
    if (std::exchange(last, clocks[lane].get()) != clocks[lane]) all = clocks_.joined(all, clocks[lane]);
  }
  for (const int lane : WarpLanes{lanes.members}) {
    if (clocks[lane] != all) clocks[lane] = all;
  }
  ++changes_;
  warps_[lanes.warp].is_uneven = lanes.members != whole_warp;
}

void HappensBefore::meet_block(std::size_t rank) {
  note_release();
  ++changes_;
  BlockState& block = blocks_[rank];
  block.met = now_;
  if (blocks_.size() == 1) settled_ = now_;
  // Of all that clocks know, only copies outlast that.
  if (blocks_.size() == 1 && mbarriers_.empty()) forget_clocks();
  if (!std::exchange(block.is_uneven, false)) return;
  const std::span<SharedClock> clocks = std::span(known_).subspan(rank * lanes_, lanes_);
  SharedClock all = clocks[0];
  for (std::size_t i = 1; i < lanes_; ++i) {
    if (clocks[i] != clocks[i - 1]) all = clocks_.joined(all, clocks[i]);
  }
  for (SharedClock& clock : clocks) {
    if (clock != all) clock = all;
  }
  for (WarpState& warp : std::span(warps_).subspan(rank * lanes_ / warp_size, lanes_ / warp_size))
    warp.is_uneven = false;
}

std::size_t HappensBefore::key_of(Rendezvous at) const {
  if (at.kind == Rendezvous::Kind::cluster) return 0;
  if (at.kind == Rendezvous::Kind::barrier) return 1 + at.rank * Meetings::barrier_count + at.number;
  return 1 + blocks_.size() * Meetings::barrier_count + (at.rank * shared_stride_ + at.number) / smallest_atomic;
}

HappensBefore::Meeting* HappensBefore::find(Rendezvous at) {
  const std::size_t key = key_of(at);
  return key < meeting_numbers_.size() && meeting_numbers_[key] != 0 ? &meetings_[meeting_numbers_[key] - 1] : nullptr;
}

HappensBefore::Meeting& HappensBefore::open(Rendezvous at) {
  note_release();
  if (Meeting* const meeting = find(at)) return *meeting;
  const std::size_t key = key_of(at);
  if (key >= meeting_numbers_.size()) meeting_numbers_.resize(key + 1);
  meeting_numbers_[key] = static_cast<std::uint32_t>(meetings_.size() + 1);
  return meetings_.emplace_back(Meeting{key});
}

HappensBefore::Past HappensBefore::past_of(Agent thread, Time time) const {
  const WarpState& warp = warps_[thread / warp_size];
  return {thread, time, std::min(warp.met, time), std::min(blocks_[warp.rank].met, time)};
}

void HappensBefore::add(Clock& clock, const Past& past) const {
  const WarpState& warp = warps_[past.thread / warp_size];
  raise(clock[past.thread], past.time);
  raise(clock[warp.warpgroup], past.time);
  raise(clock[first_warp_ + past.thread / warp_size], past.warp_met);
  raise(clock[first_block_ + warp.rank], past.block_met);
}

bool HappensBefore::has_party(Agent thread) const {
  const WarpState& warp = warps_[thread / warp_size];
  return warp.parties.of(thread % warp_size).met > std::max({warp.met, blocks_[warp.rank].met, started_});
}

void HappensBefore::add_party(Clock& clock, Agent thread, Time limit) const {
  const Parties::Party& party = warps_[thread / warp_size].parties.of(thread % warp_size);
  for (int lane = 0; lane < warp_size; ++lane)
    raise(clock[round_down_to_warp(thread) + lane], std::min(party.known_of(lane), limit));
}

void HappensBefore::add_knowledge(SharedClock& clock, Agent writer, Time time) {
  Clock& extended = clocks_.extend(clock, known_[writer].get(), time);
  add(extended, past_of(writer, time));
  if (has_party(writer)) add_party(extended, writer, time);
}

void HappensBefore::note_learning(std::size_t warp) {
  ++changes_;
  has_clocks_ = warps_[warp].is_uneven = blocks_[warps_[warp].rank].is_uneven = true;
}

void HappensBefore::learn(Agent thread, Agent writer, Time time) {
  add_knowledge(known_[thread], writer, time);
  note_learning(thread / warp_size);
}

void HappensBefore::publish(Rendezvous word, Agent writer, Time time) {
  Meeting& meeting = open(word);
  add_knowledge(meeting.published, writer, time);
  add(*meeting.published, std::exchange(meeting.releaser, {}));
}

void HappensBefore::gather(Meeting& meeting, Agent thread) {
  const SharedClock& known = known_[thread];
  const bool is_new = known != meeting.included;
  // After a completion the clock is the published one too.
  if (!std::exchange(meeting.has_news, true) || is_new) clocks_.extend(meeting.gathered, known.get());
  if (is_new) meeting.included = known;
  add(*meeting.gathered, past_of(thread, now_));
  if (has_party(thread)) add_party(*meeting.gathered, thread, now_);
}

void HappensBefore::arrive(Rendezvous at, Lanes lanes) {
  Meeting& meeting = open(at);
  const std::size_t first = lanes.warp * warp_size;
  const int leader = *WarpLanes{lanes.members};
  for (const int lane : WarpLanes{lanes.members}) {
    const auto thread = static_cast<Agent>(first + lane);
    // The rest of a thread's past is that of the warp's first. If all arrive, their parties add nothing.
    if (lane == leader || known_[thread] != known_[first + leader] ||
        (lanes.members != whole_warp && has_party(thread)))
      gather(meeting, thread);
    (*meeting.gathered)[thread] = now_;
  }
}

void HappensBefore::arrive_with_copies(Rendezvous at, Agent thread) {
  Meeting& meeting = open(at);
  gather(meeting, thread);
  // The step's next copy may belong to the next phase.
  (*meeting.gathered)[copies_of(at)] = now_++;
}

void HappensBefore::complete(Rendezvous at) {
  Meeting* const meeting = find(at);
  if (meeting == nullptr || !std::exchange(meeting->has_news, false)) return;
  meeting->published = meeting->gathered;
  meeting->releaser = {};
  // A barrier may next be used by other threads, who learn nothing from these.
  if (at.kind != Rendezvous::Kind::memory) meeting->gathered = meeting->included = nullptr;
}

void HappensBefore::release(Rendezvous word, Agent thread) {
  Meeting& meeting = open(word);
  meeting.published = known_[thread];
  meeting.releaser = past_of(thread, now_);
  if (has_party(thread)) add_party(clocks_.extend(meeting.published), thread, now_);
}

void HappensBefore::pass(Rendezvous at, Lanes lanes) {
  const Meeting* const meeting = find(at);
  if (meeting == nullptr) return;
  const Past& releaser = meeting->releaser;
  for (const int lane : WarpLanes{lanes.members}) {
    const auto thread = static_cast<Agent>(lanes.warp * warp_size + lane);
    SharedClock& known = known_[thread];
    if (releaser.time != 0) {
      // A thread that spins on a lock has mostly heard of its holder already.
      if (precedes(releaser.thread, releaser.time, thread)) continue;
      add(clocks_.extend(known, meeting->published.get()), releaser);
    } else if (Clock* const both = clocks_.joined(known, meeting->published); both != known) {
      known = both;
    } else {
      continue;
    }
    note_learning(lanes.warp);
  }
}

}  // namespace ptxact::executor
