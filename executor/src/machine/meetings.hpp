// Where a block's threads wait for each other: warp-wide exchanges and barriers.
//
// A thread that must wait stays at its step. Whoever arrives last works out everyone's results and marks them served,
// and each then runs its own step again to collect. So the threads may be at different steps, as from sm_70 on.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "code.hpp"
#include "thread_set.hpp"

namespace ptxact::executor {

/// A warp's operands and results, by lane.
struct Exchange {
  template <class T>
  using Lanes = std::array<T, warp_size>;

  /// The lane's mask operand, less the lanes that are not there.
  Lanes<std::uint32_t> members;
  std::array<Lanes<std::uint64_t>, 3> operands;
  std::array<Lanes<std::uint64_t>, 2> results;
};

/// An instruction such as `shfl.sync`. Its step reads the member mask and then the operands, and writes the results.
struct Collective {
  /// Threads meet if this and their masks agree.
  std::size_t kind = 0;
  /// Works out the results of these lanes.
  std::function<void(Exchange&, WarpLanes)> combine;
};

/// A barrier's step reads its number, its count of threads (0 for all) and, for a reduction, a predicate.
/// With no operands it is the barrier of the thread's warpgroup, which programs cannot name.
enum class BarrierUse : std::uint8_t { sync, arrive, count, all, any };

class Meetings {
 public:
  static constexpr std::size_t barrier_count = 16;
  static constexpr int warpgroup_size = 4 * warp_size;

  explicit Meetings(Block& block) : block_(block) {}

  void start();
  void meet(const Step& step, const Collective& collective);
  void barrier(const Step& step, BarrierUse use);
  /// Threads have exited, and count as arrived.
  void reconsider();

  /// No barrier has seen any of the arrivals that it needs.
  bool barriers_are_idle() const { return busy_barriers_ == 0; }
  /// Each active thread is here with its whole warp, and for the first time. So a step may skip `meet`.
  bool has_whole_warps() const;
  /// The active threads are here for the first time, and their masks name no other live lane. So `meet` would
  /// serve them all at once, and a step that no watcher sees may skip it.
  bool need_no_others(Slot members) const;
  /// The threads that the last `meet` or `barrier` held.
  ThreadSet held;
  /// Room for the ayes of a vote.
  Active voters;

 private:
  struct WarpState {
    Exchange exchange;
    Exchange::Lanes<const Collective*> collectives;
    std::uint32_t waiting = 0;
    std::uint32_t served = 0;
    /// Of the lanes that gather at a barrier, those that will not wait there.
    std::uint32_t only_arriving = 0;
  };
  struct Barrier {
    /// A barrier counts warps. These threads wait for the rest of theirs.
    ThreadSet gathering;
    ThreadSet waiting;
    std::uint32_t arrived = 0;
    std::uint32_t expected = 0;
    std::uint32_t voters = 0;
    std::uint32_t ayes = 0;
  };

  void prepare();
  void deposit(const Step& step, const Collective& collective, int warp, std::uint32_t lanes);
  void settle(int warp);
  void complete(int warp, std::uint32_t lanes);
  /// Gives the barrier's number.
  std::uint32_t arrive(const Step& step, BarrierUse use, int thread);
  void count_warp(std::uint32_t number, int warp);
  void open_if_full(std::uint32_t number);
  void serve(int warp, std::uint32_t lanes);
  /// Lets the served threads go on with `result(exchange, lane, index)`, and holds the others.
  template <class Result>
  void collect(const Step& step, const Result& result);

  Block& block_;
  std::vector<WarpState> warps_;
  std::vector<Barrier> barriers_;
  /// A bit for each.
  std::uint32_t busy_barriers_ = 0;
};

}  // namespace ptxact::executor
