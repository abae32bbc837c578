#include "happens_before.hpp"

#include <algorithm>

namespace ptxact::executor {
namespace {

/// More mbarriers or issuers than this share agents, which may hide a race.
constexpr std::size_t mbarrier_agents = 64;
constexpr std::size_t issuer_agents = 32;
constexpr std::size_t mbarrier_size = 8;

}  // namespace

HappensBefore::HappensBefore(const Grid& grid, bool weighs_values, bool has_products)
    : lanes_(lanes_of(grid)),
      shared_stride_(grid.shared_stride),
      has_products_(has_products),
      warpgroups_in_block_(round_up(lanes_, Meetings::warpgroup_size) / Meetings::warpgroup_size),
      first_warpgroup_(lanes_ * grid.cluster_blocks),
      first_mbarrier_(first_warpgroup_ + warpgroups_in_block_ * grid.cluster_blocks),
      first_issuer_(first_mbarrier_ + mbarrier_agents),
      first_warp_(first_issuer_ + issuer_agents),
      first_block_(first_warp_ + first_warpgroup_ / warp_size),
      clocks_(first_block_ + grid.cluster_blocks, grid.kernels),
      known_(first_warpgroup_),
      warps_(first_warpgroup_ / warp_size),
      blocks_(grid.cluster_blocks),
      views_(warps_.size()),
      patterns_(grid, weighs_values) {
  for (std::size_t first = 0; first < known_.size(); first += warp_size) {
    WarpState& warp = warps_[first / warp_size];
    warp.rank = static_cast<std::uint8_t>(first / lanes_);
    warp.warpgroup = static_cast<Agent>(first_warpgroup_ + warp.rank * warpgroups_in_block_ +
                                        first % lanes_ / Meetings::warpgroup_size);
  }
}

void HappensBefore::start(std::uint64_t cluster) {
  patterns_.start(cluster_ = cluster);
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

Agent HappensBefore::tensor_work_of(Agent issuer) {
  const std::size_t number = std::ranges::find(issuers_, issuer) - issuers_.begin();
  if (number == issuers_.size()) issuers_.push_back(issuer);
  return static_cast<Agent>(first_issuer_ + number % issuer_agents);
}

Time HappensBefore::known_of_block(std::size_t rank, Agent observer) const {
  if (rank == warps_[observer / warp_size].rank) return blocks_[rank].met;
  return known_[observer] ? (*known_[observer])[first_block_ + rank] : 0;
}

bool HappensBefore::is_known(Agent agent, Time time, Agent observer, const Knowledge* acquired) const {
  const Clock* known = known_[observer].get();
  if (time <= started_ || (known != nullptr && (*known)[agent] >= time)) return true;
  if (acquired != nullptr && acquired->own.at(agent) >= time) return true;
  if (is_copies(agent)) return false;
  if (agent < first_warpgroup_) {
    return (known != nullptr && (*known)[first_warp_ + agent / warp_size] >= time) ||
           time <= known_of_block(warps_[agent / warp_size].rank, observer);
  }
  // Any thread that has waited for a product may hand its operands back, on behalf of its whole warpgroup.
  return agent == warpgroup_of(observer) ||
         time <= known_of_block((agent - first_warpgroup_) / warpgroups_in_block_, observer);
}

bool HappensBefore::precedes(std::uint64_t cluster, Agent thread, Time time, Agent observer) const {
  // A time that has not come yet is from before time last ran out.
  if (cluster == cluster_) return (time > now_ && time != unfinished) || precedes(thread, time, observer);
  const Knowledge* const acquired = patterns_.acquired_by(observer);
  const SparseClock* const clock = acquired != nullptr ? acquired->others.find(cluster) : nullptr;
  return clock != nullptr && clock->at(thread) >= time;
}

bool HappensBefore::block_precedes(std::uint64_t cluster, std::size_t rank, Time time, Agent observer) const {
  const std::size_t own_rank = warps_[observer / warp_size].rank;
  if (cluster == cluster_ && rank == own_rank) return time <= blocks_[rank].met;
  const Knowledge* const acquired = patterns_.acquired_by_block(own_rank);
  const SparseClock* const clock = acquired != nullptr ? acquired->others.find(cluster) : nullptr;
  return clock != nullptr && clock->least(rank * lanes_, (rank + 1) * lanes_) >= time;
}

bool HappensBefore::precedes_through_proxy(Space space, std::uint64_t cluster, Agent thread, Time time,
                                           Agent observer) const {
  const Knowledge* const acquired = patterns_.acquired_by(observer);
  if (acquired == nullptr) return false;
  const auto knows = [=](const SparseClock* clock, std::size_t distance) {
    return clock != nullptr && clock->at(distance + thread) >= time;
  };
  if (space != Space::global) return knows(&acquired->own, Knowledge::past_shared_proxy);
  return knows(cluster == cluster_ ? &acquired->own : acquired->others.find(cluster), Knowledge::past_global_proxy) ||
         knows(acquired->proxied.find(cluster), 0);
}

bool HappensBefore::knows_other_clusters(Agent observer) const {
  const Knowledge* const acquired = patterns_.acquired_by(observer);
  return acquired != nullptr && !acquired->others.empty();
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
  const bool settles = blocks_.size() == 1 && mbarriers_.empty();
  patterns_.meet_block(rank, settles && issuers_.empty());
  if (settles) forget_clocks();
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
  return 1 + blocks_.size() * Meetings::barrier_count + (at.rank * shared_stride_ + at.number) / mbarrier_size;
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

bool HappensBefore::has_party(Agent thread) const {
  const WarpState& warp = warps_[thread / warp_size];
  return warp.parties.of(thread % warp_size).met > std::max({warp.met, blocks_[warp.rank].met, started_});
}

void HappensBefore::note_learning(std::size_t warp) {
  ++changes_;
  has_clocks_ = warps_[warp].is_uneven = blocks_[warps_[warp].rank].is_uneven = true;
}

void HappensBefore::gather(Meeting& meeting, Agent thread) {
  const SharedClock& known = known_[thread];
  const bool is_new = known != meeting.included;
  // After a completion the clock is the published one too.
  if (!std::exchange(meeting.has_news, true) || is_new) clocks_.extend(meeting.gathered, known.get());
  if (is_new) meeting.included = known;
  Clock& clock = *meeting.gathered;
  const WarpState& warp = warps_[thread / warp_size];
  clock[thread] = clock[warp.warpgroup] = now_;
  raise(clock[first_warp_ + thread / warp_size], warp.met);
  raise(clock[first_block_ + warp.rank], blocks_[warp.rank].met);
  if (!has_party(thread)) return;
  const Parties::Party& party = warp.parties.of(thread % warp_size);
  for (int lane = 0; lane < warp_size; ++lane) raise(clock[round_down_to_warp(thread) + lane], party.known_of(lane));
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
  if (patterns_.any()) meeting.gathered_state = patterns_.joined(meeting.gathered_state, patterns_.brought_by(lanes));
}

void HappensBefore::arrive_relaxed(Rendezvous at, Lanes lanes) {
  Meeting& meeting = open(at);
  if (!std::exchange(meeting.has_news, true)) clocks_.extend(meeting.gathered);
  meeting.gathered_state = patterns_.joined(meeting.gathered_state, patterns_.brought_by(lanes, true));
}

void HappensBefore::arrive_with_copies(Rendezvous at, Agent thread) {
  arrive(at, alone(thread));
  // The step's next copy may belong to the next phase.
  (*find(at)->gathered)[copies_of(at)] = now_++;
}

void HappensBefore::commit(Rendezvous at, Agent issuer) { (*find(at)->gathered)[tensor_work_of(issuer)] = now_; }

void HappensBefore::complete(Rendezvous at) {
  Meeting* const meeting = find(at);
  if (meeting == nullptr || !std::exchange(meeting->has_news, false)) return;
  meeting->published = meeting->gathered;
  meeting->published_state = meeting->gathered_state;
  // A barrier may next be used by other threads, who learn nothing from these.
  if (at.kind == Rendezvous::Kind::memory) return;
  meeting->gathered = meeting->included = nullptr;
  meeting->gathered_state = nullptr;
}

void HappensBefore::pass(Rendezvous at, Lanes lanes) {
  const Meeting* const meeting = find(at);
  if (meeting == nullptr) return;
  patterns_.give(lanes, meeting->published_state);
  for (const int lane : WarpLanes{lanes.members}) {
    SharedClock& known = known_[lanes.thread(lane)];
    Clock* const both = clocks_.joined(known, meeting->published);
    if (both == known) continue;
    known = both;
    note_learning(lanes.warp);
  }
}

SparseClock HappensBefore::expanded(const Clock& clock) const {
  SparseClock sparse;
  for (std::size_t warp = 0; warp < warps_.size(); ++warp) {
    const Time least = std::max(clock[first_warp_ + warp], clock[first_block_ + warps_[warp].rank]);
    for (std::size_t thread = warp * warp_size; thread < (warp + 1) * warp_size; ++thread)
      sparse.append(thread + 1, std::max(least, clock[thread]));
  }
  for (std::size_t agent = first_warpgroup_; agent < first_warp_; ++agent) {
    const std::size_t rank = (agent - first_warpgroup_) / warpgroups_in_block_;
    sparse.append(agent + 1, std::max(clock[agent], agent < first_mbarrier_ ? clock[first_block_ + rank] : 0));
  }
  return sparse;
}

SparseClock HappensBefore::past_of(Agent thread) const {
  const WarpState& warp = warps_[thread / warp_size];
  const Time block_met = blocks_[warp.rank].met;
  const std::size_t first_of_warp = round_down_to_warp(thread);
  const std::size_t warpgroups = first_warpgroup_ + warp.rank * warpgroups_in_block_;
  SparseClock past(warp.rank * lanes_, (warp.rank + 1) * lanes_, block_met);
  if (has_products_) {
    past.join({warpgroups, warpgroups + warpgroups_in_block_, block_met});
    past.join({warp.warpgroup, warp.warpgroup + std::size_t{1}, now_});
  }
  if (warp.met > block_met) past.join({first_of_warp, first_of_warp + warp_size, warp.met});
  if (known_[thread]) past.join(expanded(*known_[thread]));
  if (!has_party(thread)) return past;
  SparseClock party;
  party.append(first_of_warp, 0);
  for (int lane = 0; lane < warp_size; ++lane)
    party.append(first_of_warp + lane + 1, warp.parties.of(thread % warp_size).known_of(lane));
  past.join(party);
  return past;
}

bool HappensBefore::have_same_past(Agent thread, Agent other) const {
  const WarpState& x = warps_[thread / warp_size];
  const WarpState& y = warps_[other / warp_size];
  if (known_[thread] != known_[other] || (has_products_ && x.warpgroup != y.warpgroup)) return false;
  if (&x.parties.of(thread % warp_size) == &y.parties.of(other % warp_size)) return true;
  if (has_party(thread) || has_party(other)) return false;
  return &x == &y || std::max(x.met, y.met) <= std::max(blocks_[x.rank].met, started_);
}

std::uint32_t HappensBefore::sharing_past(Agent thread, Lanes others) const {
  const WarpState& warp = warps_[others.warp];
  if (!warp.is_uneven && warp.parties.last_met() <= std::max({warp.met, blocks_[warp.rank].met, started_}))
    return have_same_past(thread, others.first()) ? others.members : 0;
  std::uint32_t alike = 0;
  for (const int lane : WarpLanes{others.members}) {
    if (!have_same_past(thread, others.thread(lane))) break;
    alike |= 1U << lane;
  }
  return alike;
}

void HappensBefore::fence(std::span<const Lanes> threads, bool are_all, Scope acquires, Scope releases) {
  note_release();
  patterns_.fence(
      threads, are_all, acquires, releases, now_, [this](Agent thread) { return past_of(thread); },
      [this](Agent thread, Lanes others) { return sharing_past(thread, others); });
}

void HappensBefore::fence_proxy(std::span<const Lanes> threads, Space space) {
  note_release();
  // Each thread is credited with the others' fences. It still has to come after their stores.
  Agent leader = threads.front().first();
  SparseClock past = past_of(leader);
  SparseClock own;
  std::size_t end = 0;
  for (Lanes lanes : threads) {
    for (const int lane : WarpLanes{lanes.members}) {
      if (lanes.thread(lane) != end) own.append(lanes.thread(lane), 0);
      own.append(end = lanes.thread(lane) + std::size_t{1}, now_);
    }
    while ((lanes.members &= ~sharing_past(leader, lanes)) != 0) past.join(past_of(leader = lanes.first()));
  }
  past.join(own);
  patterns_.fence_proxy(threads, space, past);
}

void HappensBefore::write_strongly(Flags& flags, const Patterns::Operation& write, bool is_atomic) {
  note_release();
  patterns_.write(flags, write, is_atomic, now_, [this](Agent thread) { return past_of(thread); });
}

}  // namespace ptxact::executor
