// The search for races in one cluster's shared memory. It puts off what it can, and with that the meetings within
// warps, which only then reach the order.
#pragma once

#include "history.hpp"
#include "proxy_search.hpp"
#include "rehearsal.hpp"
#include "tensor_search.hpp"

namespace ptxact::executor {

class SharedSearch {
 public:
  SharedSearch(SearchContext& context, HappensBefore& ordering, TensorSearch& tensor);

  /// The last blocks have ended, and the order has not yet started on new ones.
  void finish_all();
  void start();
  /// Returned from a call, it would be written in parts and read whole, which stalls the CPU.
  [[gnu::always_inline]] Event event_of(const Block& block, int thread, Access access) {
    const std::uint16_t site = sites_.current(block);
    const auto self = static_cast<Agent>(cluster_thread(block, thread));
    const RaceFacts& facts = sites_[site];
    const Use use = facts.use_of(access);
    return {ordering_.now(), self, self, site, use, (facts.is_strong() && !facts.is_async) || use > Use::write};
  }

  void access(const Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access);
  void access(const Block& block, const Accesses& accesses);
  void end_step() { history_.end_step(); }
  /// For a step that commits asynchronous work or waits for it.
  void follow_group(const Block& block, const ThreadSet& threads);
  /// The thread's copies so far are done when the mbarrier completes.
  void track_copies(const Block& block, Agent thread, Rendezvous mbarrier);

  void meet_block(const Block& block);
  /// For a `bar.warp.sync` at which each active thread is with its whole warp.
  void meet_warps(const Block& block, const Step& step);
  /// Lanes that run a step together still meet only those of their own masks.
  void meet_by_masks(const BlockRegister& masks, int warp, Lanes lanes);
  void pass_cluster_barrier(std::size_t warp, Time opened) { passed_cluster_[warp] = opened; }

  /// Searches all that has been put off, and puts off no more until the block next meets.
  void give_up() {
    catch_up_on_meetings();
    rehearsal_.give_up();
  }
  /// An access to global memory comes after the meetings that were put off. Most often it ends its block, and needs to
  /// know nothing of them.
  void leave_room_for_meetings() {
    if (std::exchange(has_put_off_meetings_, false)) room_for_meetings_ = ordering_.skip(rehearsal_.put_off());
  }
  void catch_up_on_meetings() {
    if (room_for_meetings_ != 0) fill_room_for_meetings();
  }

 private:
  /// One thread's asynchronous accesses of one kind that are not over.
  struct Pending {
    struct Work {
      Bytes bytes;
      Event event;
      std::uint64_t group;
    };

    Groups groups;
    std::vector<Work> work;
  };

  void begin_stretch();
  bool puts_off(const Batch& batch);
  void fill_room_for_meetings();
  void search(Batch& batch);
  void note_flag(const Event& event);
  void begin_copies(Batch& batch);
  void follow_write(Bytes bytes, const Event& event);
  Pending& pending_of(Agent thread, Queue queue) {
    std::vector<Pending>& threads = pending_[static_cast<std::size_t>(queue)];
    if (threads.empty()) make_room(threads);
    return threads[thread];
  }
  void make_room(std::vector<Pending>& threads) const;
  void require_owner(const Block& block, int thread, const MemoryPlace& place);
  void found(std::size_t address, const Event& earlier, const Event& later);

  SearchContext& context_;
  Cluster& cluster_;
  RaceSites& sites_;
  HappensBefore& ordering_;
  TensorSearch& tensor_;
  History history_;
  std::unique_ptr<ProxySearch> proxy_;
  /// By queue and thread.
  std::array<std::vector<Pending>, static_cast<std::size_t>(Queue::none)> pending_;
  /// By warp, when the last barrier of the cluster that it has passed opened.
  std::vector<Time> passed_cluster_;

  Rehearsal rehearsal_;
  bool has_put_off_meetings_ = false;
  /// The first of the times that are kept for them, or 0.
  Time room_for_meetings_ = 0;
  /// In these blocks. It may outlast a barrier.
  bool has_async_work_ = false;
};

}  // namespace ptxact::executor
