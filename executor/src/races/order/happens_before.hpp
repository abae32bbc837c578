// Which accesses of a cluster's threads synchronisation has ordered.
//
// Most meetings are of a whole warp or block, and one time for each says all about them. Parts of a warp have
// `Parties`. The other meetings pass on vector clocks. What fences and flags order is in `Patterns`.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "parties.hpp"
#include "patterns.hpp"
#include "tools/tools.hpp"

namespace ptxact::executor {

/// Some of the cluster's warps, from one group of neighbours.
struct Warps {
  static constexpr std::size_t in_group = 32;

  std::uint32_t members = 0;
  std::uint16_t group = 0;

  friend bool operator==(Warps, Warps) = default;
};

class HappensBefore {
 public:
  /// `weighs_values` is for `Patterns`. Without `has_products`, no warpgroup is ever asked about.
  HappensBefore(const Grid& grid, bool weighs_values, bool has_products);

  /// Forgets every rendezvous. What is older belongs to other blocks.
  void start(std::uint64_t cluster);
  Time started() const { return started_; }
  Time now() const { return now_; }
  /// Others may come to know of this step, and must not take that for knowing of the next.
  void note_release() { has_released_ = true; }
  void end_step() { now_ += std::exchange(has_released_, false) ? 1 : 0; }
  /// Leaves times unused, for steps that are to be followed later. Gives the first.
  Time skip(std::size_t steps) { return std::exchange(now_, now_ + static_cast<Time>(steps) + 1); }
  /// Gives the time to go back to.
  Time go_to(Time time) { return std::exchange(now_, time); }
  /// What threads and warpgroups did up to this time comes before all that any thread does now.
  Time settled() const { return settled_; }

  /// When all of the thread's block last did.
  Time last_met(Agent thread) const { return blocks_[warps_[thread / warp_size].rank].met; }
  bool are_of_block(Warps warps, Agent thread) const {
    const WarpState* const group = &warps_[warps.group * Warps::in_group];
    const std::size_t rank = warps_[thread / warp_size].rank;
    return group[std::countr_zero(warps.members)].rank == rank && group[std::bit_width(warps.members) - 1].rank == rank;
  }

  Agent warpgroup_of(Agent thread) const { return warps_[thread / warp_size].warpgroup; }
  Agent copies_of(Rendezvous mbarrier);
  /// The `tcgen05` work that the thread issues. Like copies, it is known of only through an mbarrier.
  Agent tensor_work_of(Agent issuer);
  bool is_copies(Agent agent) const { return agent >= first_mbarrier_; }

  /// Whether what `agent` did at `time` is sure to come before what the thread `observer` does now.
  bool precedes(Agent agent, Time time, Agent observer) const {
    return plainly_precedes(agent, time, observer) ||
           (time != unfinished && is_known(agent, time, observer, patterns_.acquired_by(observer)));
  }
  /// The same, as far as it takes no clock to tell.
  bool plainly_precedes(Agent agent, Time time, Agent observer) const {
    if (time <= settled_) return !is_copies(agent);
    if (agent == observer) return time != unfinished;
    if (agent / warp_size != observer / warp_size) return false;
    const WarpState& warp = warps_[observer / warp_size];
    return time <= warp.met || time <= warp.parties.of(observer % warp_size).known_of(agent % warp_size);
  }
  /// The same for several threads, at a time that is not settled.
  bool plainly_precede(Lanes agents, Time time, Agent observer) const {
    if (agents.warp != observer / warp_size) return false;
    const WarpState& warp = warps_[agents.warp];
    if (agents.members == 1U << (observer % warp_size) || time <= warp.met) return true;
    const Parties::Party& party = warp.parties.of(observer % warp_size);
    return time <= party.met && (agents.members & ~party.members) == 0;
  }
  /// One of these threads that `precedes` is false of.
  std::optional<Agent> find_unordered(Lanes agents, Time time, Agent observer) const;

  /// Whether a thread's access does with no help from flags.
  bool precedes_by_barriers(Agent thread, Time time, Agent observer) const {
    return plainly_precedes(thread, time, observer) || is_known(thread, time, observer, nullptr);
  }

  /// `precedes` for a thread of any cluster.
  bool precedes(std::uint64_t cluster, Agent thread, Time time, Agent observer) const;
  /// If true, that holds of all threads of a block, and for all of the observer's block.
  bool block_precedes(std::uint64_t cluster, std::size_t rank, Time time, Agent observer) const;
  /// Whether there is a proxy fence for that space on the way.
  bool precedes_through_proxy(Space space, std::uint64_t cluster, Agent thread, Time time, Agent observer) const;
  bool knows_other_clusters(Agent observer) const;
  Time last_release() const { return patterns_.last_release(); }

  /// A time up to which all that these warps did `precedes` each of the observers.
  Time horizon(Warps warps, Lanes observers) const {
    const View& view = view_of(observers);
    return view.warps == warps ? view.horizon : find_horizon(warps, observers);
  }
  /// The same for the copies of an mbarrier.
  Time horizon(Agent copies, Lanes observers) const {
    const Clock* clock = view_of(observers).clock;
    return clock != nullptr ? (*clock)[copies] : 0;
  }

  /// In a whole warp, as in a block, a thread that has exited counts as there.
  void meet_lanes(Lanes lanes) {
    note_release();
    WarpState& warp = warps_[lanes.warp];
    if (warp.is_uneven) even_out(lanes);
    if (patterns_.any()) patterns_.meet_lanes(lanes);
    if (lanes.members == whole_warp) {
      warp.met = now_;
      ++changes_;
    } else if (lanes.members != 0) {
      warp.parties.meet(lanes.members, now_);
    }
  }
  void meet_block(std::size_t rank);

  void arrive(Rendezvous at, Lanes lanes);
  /// The thread's copies are done when the mbarrier completes.
  void arrive_with_copies(Rendezvous at, Agent thread);
  void complete(Rendezvous at);
  void pass(Rendezvous at, Lanes lanes);
  /// It orders only what the threads' fences have released.
  void arrive_relaxed(Rendezvous at, Lanes lanes);
  /// The `tcgen05` work of `issuer` so far is done when the mbarrier completes.
  void commit(Rendezvous at, Agent issuer);

  void fence(std::span<const Lanes> threads, bool are_all, Scope acquires, Scope releases);
  void fence_proxy(std::span<const Lanes> threads, Space space);
  void read_strongly(const Flags& flags, const Patterns::Operation& read) { patterns_.read(flags, read); }
  void write_strongly(Flags& flags, const Patterns::Operation& write, bool is_atomic);

 private:
  struct Meeting {
    /// In `meeting_numbers_`.
    std::size_t key = 0;
    SharedClock gathered;
    /// The last clock that went into `gathered`.
    SharedClock included;
    bool has_news = false;
    SharedClock published;
    Patterns::SharedState gathered_state;
    Patterns::SharedState published_state;
  };
  struct BlockState {
    Time met = 0;
    /// Its threads may have different clocks.
    bool is_uneven = false;
  };
  struct WarpState {
    Time met = 0;
    bool is_uneven = false;
    std::uint8_t rank = 0;
    Agent warpgroup = 0;
    Parties parties;
  };

  /// What `horizon` remembers of a warp, for as long as `changes_` stays the same.
  struct View {
    // As an observer: the clock that these lanes share, if they do, and the last answer.
    std::uint64_t changes = 0;
    std::uint32_t lanes = 0;
    const Clock* clock = nullptr;
    Warps warps;
    Time horizon = 0;
    // As one that is observed: what a clock knows of all its threads.
    std::uint64_t known_changes = 0;
    const Clock* known_by = nullptr;
    Time known_until = 0;
  };

  const View& view_of(Lanes observers) const {
    const View& view = views_[observers.warp];
    if (view.changes != changes_ || view.lanes != observers.members) renew_view(observers);
    return view;
  }
  void renew_view(Lanes observers) const;
  Time known_of_all(const Clock& clock, std::size_t warp) const;
  Time find_horizon(Warps warps, Lanes observers) const;
  bool is_known(Agent agent, Time time, Agent observer, const Knowledge* acquired) const;
  /// Through meetings of all of that block.
  Time known_of_block(std::size_t rank, Agent observer) const;

  std::size_t key_of(Rendezvous at) const;
  Meeting* find(Rendezvous at);
  Meeting& open(Rendezvous at);
  void gather(Meeting& meeting, Agent thread);
  /// Whether it tells more than the meetings of the thread's whole warp and block.
  bool has_party(Agent thread) const;
  /// All that barriers have ordered before the thread.
  SparseClock past_of(Agent thread) const;
  bool have_same_past(Agent thread, Agent other) const;
  /// For `Patterns::SharingPast`.
  std::uint32_t sharing_past(Agent thread, Lanes others) const;
  SparseClock expanded(const Clock& clock) const;
  /// Some of the warp's threads have new clocks.
  void note_learning(std::size_t warp);
  void even_out(Lanes lanes);
  void forget_clocks();

  std::size_t lanes_;
  std::size_t shared_stride_;
  bool has_products_;
  std::size_t warpgroups_in_block_;
  /// A clock has a time for each agent, then for all of each warp, then for all of each block.
  std::size_t first_warpgroup_;
  std::size_t first_mbarrier_;
  std::size_t first_issuer_;
  std::size_t first_warp_;
  std::size_t first_block_;

  Clocks clocks_;
  /// By thread.
  std::vector<SharedClock> known_;
  bool has_clocks_ = false;
  std::vector<WarpState> warps_;
  std::vector<BlockState> blocks_;
  mutable std::vector<View> views_;
  std::vector<Meeting> meetings_;
  /// By `key_of`, and from 1.
  std::vector<std::uint32_t> meeting_numbers_;
  std::map<Rendezvous, std::size_t> mbarriers_;
  std::vector<Agent> issuers_;
  Patterns patterns_;
  std::uint64_t cluster_ = 0;

  /// Rises whenever a `horizon` may have moved.
  std::uint64_t changes_ = 0;
  Time now_ = 0;
  bool has_released_ = false;
  Time started_ = 0;
  Time settled_ = 0;
};

}  // namespace ptxact::executor
