// The release and acquire patterns of the PTX memory model, and its proxy fences.
//
// One thing is taken more widely than the ISA has it: a barrier may stand between the fence and the flag's access, so
// that they are different threads'. That works on a GPU, and PyTorch's reductions and many others rely on it.
#pragma once

#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <functional>
#include <map>

#include "by_thread.hpp"
#include "flag.hpp"
#include "machine/grid.hpp"

namespace ptxact::executor {

class Patterns {
 public:
  /// Threads share one for as long as it is the same.
  struct State : boost::intrusive_ref_counter<State, boost::thread_unsafe_counter> {
    Known acquired;
    /// What an acquire fence would add to that.
    ByScope<Known> observed;
    /// What a strong write would hand on, apart from the thread's own accesses, which count up to `fenced`.
    ByScope<Known> released;
    ByScope<Time> fenced{};
  };
  using SharedState = boost::intrusive_ptr<const State>;

  /// A strong access.
  struct Operation {
    Agent thread = 0;
    std::uint64_t address = 0;
    std::size_t size = 0;
    Scope scope = Scope::none;
    /// Those of its own `.acquire` and `.release`.
    Scope acquires = Scope::none;
    Scope releases = Scope::none;
    /// What memory has now, if that is at most 64 bits.
    std::uint64_t value = 0;
    /// For a read, if set: whether its thread would do the same with another value.
    std::function<bool(std::uint64_t)> is_as_good;
  };
  /// Gives what barriers have ordered before a thread.
  using PastOf = std::function<SparseClock(Agent)>;
  /// Gives those of some lanes that have the thread's past, as far as the first that has not.
  using SharingPast = std::function<std::uint32_t(Agent, Lanes)>;

  /// `weighs_values` says whether any read has an `is_as_good`.
  Patterns(const Grid& grid, bool weighs_values);
  void start(std::uint64_t cluster);

  bool any() const { return any_; }
  const Knowledge* acquired_by(Agent thread) const {
    const State* const state = any_ ? state_of(thread).get() : nullptr;
    return state != nullptr ? state->acquired.get() : nullptr;
  }
  /// By every thread of the block, at least.
  const Knowledge* acquired_by_block(std::size_t rank) const { return blocks_[rank].acquired.get(); }
  /// Other clusters can never know of what this one has done since.
  Time last_release() const { return last_release_; }

  /// `threads` rise. `are_all` says that their block has no others left.
  void fence(std::span<const Lanes> threads, bool are_all, Scope acquires, Scope releases, Time now, const PastOf& past,
             const SharingPast& sharing_past);
  /// `past` is that of all the threads, with their own accesses. `space` is `generic` for both spaces.
  void fence_proxy(std::span<const Lanes> threads, Space space, const SparseClock& past);
  void read(const Flags& flags, const Operation& read);
  void write(Flags& flags, const Operation& write, bool is_atomic, Time now, const PastOf& past);

  /// What these threads bring to a barrier. One that is relaxed gets only what their fences have released.
  SharedState brought_by(Lanes lanes, bool is_relaxed = false);
  SharedState joined(const SharedState& own, const SharedState& brought) const;
  void give(Lanes lanes, const SharedState& brought);
  void meet_lanes(Lanes lanes);
  /// `settles` says that the meeting orders all that the cluster has done, and no copy outlasts it.
  void meet_block(std::size_t rank, bool settles);

 private:
  /// A thread's last strong read. A loop that spins reads many, of which only the last matters.
  struct Reading {
    Flag::Released released;
    Scope acquires = Scope::none;

    friend bool operator==(const Reading&, const Reading&) = default;
  };
  struct BlockState {
    Known acquired;
    bool is_uneven = false;
  };

  const SharedState& state_of(Agent thread) const {
    take_in_readings(alone(thread));
    return states_[thread];
  }
  void take_in_readings(Lanes lanes) const {
    for (const int lane : WarpLanes{lanes.members & reading_lanes_[lanes.warp]}) take_in_reading(lanes.thread(lane));
  }
  void take_in_reading(Agent thread) const;
  void forget_threads();
  /// Calls `visit(run, state)` for runs of neighbours that have one state.
  template <class Visit>
  void for_each_run(Lanes lanes, const Visit& visit) const;
  Known acquire(const Known& acquired, const Known& news) const;
  std::size_t rank_of(Agent thread) const { return blocks_.size() == 1 ? 0 : thread / lanes_; }
  void note_change(Agent thread);
  /// For threads that all have that state.
  static ByScope<Known> released_by(const State& state, Agent first, Agent end);
  SharedState pool(std::size_t first_warp, std::size_t warps, std::uint32_t members) const;

  std::size_t lanes_;
  std::uint64_t clusters_;
  std::size_t most_writes_kept_;
  std::uint64_t cluster_ = 0;
  bool any_ = false;
  /// Some thread has had to do with more than its block, or with a proxy.
  bool reaches_out_ = false;
  Time last_release_ = 0;
  /// By thread. They are empty until they are needed.
  mutable ByThread<SharedState> states_;
  mutable std::vector<Reading> readings_;
  /// By warp, the lanes that have one of those.
  mutable std::vector<std::uint32_t> reading_lanes_;
  /// The flag that each last read, and its last write then.
  ByThread<std::pair<const Flag*, std::uint64_t>> seen_;
  std::vector<BlockState> blocks_;
  /// By thread and address. A `.release` counts for the thread's later strong writes there too.
  std::map<std::pair<Agent, std::uint64_t>, ByScope<Known>> releases_;

  // Most threads do what the one before them did.
  mutable struct {
    SharedState own, brought, both;
  } last_join_;
  mutable Reading last_reading_;
  mutable SharedState last_news_;
  Known last_for_all_;
};

}  // namespace ptxact::executor
