// Finds races in shared memory: two accesses, one of them a write, that no synchronisation orders. An asynchronous
// access is ordered with nothing until its thread has waited for it. The order in which threads ran does not matter.
#include "races.hpp"

#include <fmt/core.h>

#include <bitset>

#include "history.hpp"
#include "race_facts.hpp"
#include "rehearsal.hpp"

namespace ptxact::executor {
namespace {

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

Lanes in_cluster(const Block& block, int warp, std::uint32_t lanes) {
  return {cluster_thread(block, 0) / warp_size + warp, lanes};
}

class RaceFinder final : public Watcher {
 public:
  explicit RaceFinder(Cluster& cluster) : cluster_(cluster), counts_all_(cluster.grid.cluster_blocks) {}

  void start() override {
    if (!ordering_) forget_all();
    for (std::vector<Pending>& queue : pending_) {
      for (Pending& pending : queue) {
        for (const Pending::Work& work : pending.work) finish(work, work.event.thread, 0);
        pending.work.clear();
      }
    }
    ordering_->start();
    history_->start();
    has_fenced_ = has_async_work_ = false;
    begin_stretch();
  }

  void before(Block& block, const Step& step) override {
    has_met_ = false;
    if ((step.role != Role::barrier && step.role != Role::collective) || block.active().empty()) return;
    if (step.role == Role::collective) {
      if (block.meetings.has_whole_warps()) meet_warps(block, step);
    } else if (meets_whole_block(block, step)) {
      has_met_ = true;
      meet_block(block);
    } else {
      const BlockRegister& number = block.registers[step.reads[0]];
      std::bitset<Meetings::barrier_count>& counts_all = counts_all_[block.rank];
      if (!number.uniform()) counts_all.reset();
      if (number.uniform() && number.formula.base < counts_all.size())
        counts_all[number.formula.base] = counts_whole_block(block, step);
    }
  }

  void accessed(Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access) override {
    if (place.space != Space::shared || size == 0) return;
    const Bytes bytes{static_cast<std::size_t>(place.host - cluster_.shared.data()), size};
    require_owner(block, thread, place);
    if (block.step().role == Role::atomic && (rehearsal_.is_at_start() || !atomics_.empty()) &&
        atomics_.size() < most_atomics_put_off) {
      rehearsal_.give_up();
      return atomics_.push_back({bytes, event_of(block, thread, access)});
    }
    give_up();
    Event event = event_of(block, thread, access);
    const Queue queue = sites_[event.site].queue;
    if (queue != Queue::none && access != Access::update) {
      has_async_work_ = true;
      event.time = unfinished;
      Pending& pending = pending_of(event.thread, queue);
      pending.work.push_back({bytes, event, pending.groups.open()});
    }
    note_flag(event);
    const std::uint32_t lanes = block.active().set.warps[thread / warp_size] | 1U << (thread % warp_size);
    history_->access(bytes, event, {std::size_t{event.thread} / warp_size, lanes});
  }

  void accessed_together(Block& block, const Accesses& accesses) override {
    if (accesses.lowest.space != Space::shared) return;
    require_owner(block, block.active().first, accesses.lowest);
    const Bytes range{static_cast<std::size_t>(accesses.lowest.host - cluster_.shared.data()), accesses.extent};
    Batch batch{event_of(block, 0, accesses.access),
                block.active(),
                block.registers[block.step().reads[0]],
                accesses.least,
                range,
                accesses.size};
    if (range.size == accesses.size) {
      batch.operand.linear = true;
      batch.operand.formula = {accesses.least};
    }
    if (puts_off(batch)) return;
    search(batch);
    if (!history_->has_double_writes()) return rehearsal_.remember(batch);
    history_->note_stored_values(block, batch);
    give_up();
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    history_->end_step();
    ordering_->end_step();
    if (ordering_->now() > unfinished / 2) forget_all();
    if (step.polls && step.role == Role::other) has_fenced_ |= sites_.of(block).is_fence;
    if (step.role != Role::group) return;
    const Queue queue = sites_.of(block).queue;
    const GroupAction action(*step.instruction);
    done.for_each([&](int thread) {
      const auto self = static_cast<Agent>(cluster_thread(block, thread));
      Pending& pending = pending_of(self, queue);
      pending.groups.follow(action);
      if (pending.work.empty()) return;
      const Agent agent = queue == Queue::products ? ordering_->warpgroup_of(self) : self;
      auto next = pending.work.begin();
      for (; next != pending.work.end() && pending.groups.is_over(next->group); ++next)
        finish(*next, agent, ordering_->now());
      pending.work.erase(pending.work.begin(), next);
    });
  }

  void copies_tracked(Block& block, int thread, Rendezvous at) override {
    const auto self = static_cast<Agent>(cluster_thread(block, thread));
    const RaceFacts& facts = sites_.of(block);
    give_up();
    const Agent copies = ordering_->copies_of(at);
    Pending& pending = pending_of(self, facts.tracks_small_copies ? Queue::copies : Queue::bulk_copies);
    std::erase_if(pending.work, [&](const Pending::Work& work) {
      const bool is_tracked = work.event.is_write() && work.bytes.first / cluster_.grid.shared_stride == at.rank;
      if (is_tracked) finish(work, copies, ordering_->now());
      // A copy between blocks has read its source by the time that it has written.
      const bool is_source = !work.event.is_write() && !sites_[work.event.site].uses_global;
      if (is_source) finish(work, self, 0);
      return is_tracked || is_source;
    });
    ordering_->arrive_with_copies(at, self);
  }

  void met(Block& block, int warp, WarpLanes lanes) override {
    if (has_met_) return;
    give_up();
    const bool are_at_one_step =
        block.step().role == Role::collective && (lanes.bits & ~block.active().set.warps[warp]) == 0;
    const Lanes all = in_cluster(block, warp, lanes.bits);
    are_at_one_step ? meet_by_masks(block.registers[block.step().reads[0]], warp, all) : ordering_->meet_lanes(all);
  }

  void arrived(Block& block, int warp, WarpLanes lanes, Rendezvous at) override {
    if (!orders(at)) return;
    give_up();
    ordering_->arrive(at, in_cluster(block, warp, lanes.bits));
  }

  void completed(Rendezvous at) override { ordering_->complete(at); }

  void passed(Block& block, int warp, WarpLanes lanes, Rendezvous at) override {
    give_up();
    ordering_->pass(at, in_cluster(block, warp, lanes.bits));
  }

  void opened(Block& block, const ThreadSet& waiting, Rendezvous at) override {
    if (!orders(at)) return;
    give_up();
    completed(at);
    if (counts_all_[block.rank][at.number] && waiting == block.scheduler.live()) return meet_block(block);
    for (int warp = 0; warp < max_warps; ++warp) {
      if (waiting.warps[warp] != 0) passed(block, warp, {waiting.warps[warp]}, at);
    }
  }

  void updated(Block& block, int thread, Rendezvous word, bool has_changed) override {
    const bool releases = has_changed && (has_fenced_ || sites_.of(block).releases);
    if (atomics_.empty()) return pass_on(word, static_cast<Agent>(cluster_thread(block, thread)), releases);
    atomics_.back().word = word;
    atomics_.back().releases = releases;
  }

 private:
  /// Atomics do not race with each other. So those that open a stretch are put off until something else follows.
  struct Atomic {
    Bytes bytes;
    Event event;
    Rendezvous word;
    bool releases = false;
  };
  static constexpr std::size_t most_atomics_put_off = std::size_t{1} << 18;

  void begin_stretch() {
    atomics_.clear();
    rehearsal_.begin_stretch();
  }
  bool puts_off(const Batch& batch) {
    search_atomics();
    return rehearsal_.puts_off(batch);
  }
  void give_up() {
    search_atomics();
    rehearsal_.give_up();
  }

  void search_atomics() {
    for (Atomic& atomic : atomics_) {
      atomic.event.time = ordering_->now();
      history_->access(atomic.bytes, atomic.event, alone(atomic.event.thread));
      pass_on(atomic.word, atomic.event.thread, atomic.releases);
      ordering_->end_step();
    }
    atomics_.clear();
  }

  void pass_on(Rendezvous word, Agent thread, bool releases) {
    ordering_->pass(word, alone(thread));
    if (releases) ordering_->release(word, thread);
  }

  /// At first, and when time is about to run out.
  void forget_all() {
    ordering_ = std::make_unique<HappensBefore>(cluster_.grid);
    history_ = std::make_unique<History>(cluster_, *ordering_, std::bind_front(&RaceFinder::found, this),
                                         std::bind_front(&RaceFinder::signalled, this));
    pending_ = {};
    ordering_->start();
    begin_stretch();
  }

  /// That a warpgroup gathers for a `wgmma` is the executor's doing, and no promise of the ISA.
  bool orders(Rendezvous at) const {
    return !has_met_ && (at.kind != Rendezvous::Kind::barrier || at.number < Meetings::barrier_count);
  }

  void meet_block(const Block& block) {
    const bool settles = cluster_.blocks.size() == 1;
    if (!settles) give_up();
    ordering_->meet_block(block.rank);
    if (settles) history_->settle();
    if (settles && !has_async_work_) begin_stretch();
  }

  void meet_warps(const Block& block, const Step& step) {
    has_met_ = true;
    Batch batch{event_of(block, 0, Access::read), block.active(), block.registers[step.reads[0]]};
    // Only `bar.warp.sync` promises any order. The others are taken to order whole warps, which is the cheapest.
    if (batch.threads.is_whole_warps() && !sites_[batch.event.site].is_warp_barrier) {
      batch.operand.linear = true;
      batch.operand.formula = {whole_warp};
    }
    if (puts_off(batch)) return;
    search(batch);
    rehearsal_.remember(batch);
  }

  /// Lanes that run a step together still meet only those of their own masks.
  void meet_by_masks(const BlockRegister& masks, int warp, Lanes lanes) {
    for (std::uint32_t left = lanes.members; left != 0;) {
      const auto mask = static_cast<std::uint32_t>(masks.at(warp * warp_size + std::countr_zero(left)));
      left &= (left - 1) & ~mask;
      ordering_->meet_lanes({lanes.warp, mask == whole_warp ? mask : mask & lanes.members});
    }
  }

  void search(Batch& batch) {
    batch.event.time = ordering_->now();
    note_flag(batch.event);
    if (batch.size != 0) return history_->access(batch);
    for (int warp = batch.threads.first_warp(); warp < batch.threads.end_warp(); ++warp)
      meet_by_masks(batch.operand, warp, batch.lanes_of(warp));
  }

  void replay(Batch batch) {
    search(batch);
    ordering_->end_step();
  }

  /// Whoever reads a flag learns nothing of what follows its store.
  void note_flag(const Event& event) {
    if (event.is_strong && event.use == Use::write) ordering_->note_release();
  }

  Event event_of(const Block& block, int thread, Access access) {
    const std::uint16_t site = sites_.current(block);
    const auto self = static_cast<Agent>(cluster_thread(block, thread));
    const RaceFacts& facts = sites_[site];
    const Use use = access == Access::read ? Use::read : access == Access::write ? Use::write : facts.update;
    return {ordering_->now(), self, self, site, facts.is_strong || use > Use::write, use};
  }

  Pending& pending_of(Agent thread, Queue queue) {
    std::vector<Pending>& threads = pending_[static_cast<std::size_t>(queue)];
    if (threads.empty()) threads.resize(lanes_of(cluster_.grid) * cluster_.grid.cluster_blocks);
    return threads[thread];
  }

  void finish(const Pending::Work& work, Agent agent, Time time) {
    Event event = work.event;
    event.agent = agent;
    event.time = time;
    history_->finish(work.bytes, event);
  }

  /// A GPU gives the shared memory of a block that has ended to the next one.
  void require_owner(const Block& block, int thread, const MemoryPlace& place) {
    if (place.rank == block.rank || cluster_.blocks[place.rank]->scheduler.live().any()) return;
    if (!reported_.is_new({}, Site::of(block))) return;
    report(fmt::format("the shared memory of block {} is used after that block has ended",
                       to_text(cluster_.blocks[place.rank]->index)),
           {{"used", block, thread, Site::of(block)}});
  }

  /// A strong store is taken to release and a strong read to acquire, as they do on the hardware even without fences.
  void signalled(std::size_t address, const Event& write, const Event& later) {
    // The watcher hears from an atomic or an mbarrier what it passes and releases.
    if (sites_[later.site].is_store || (later.is_write() && !sites_[write.site].is_store)) return;
    const std::size_t stride = cluster_.grid.shared_stride;
    const Rendezvous word{Rendezvous::Kind::memory, static_cast<std::uint32_t>(address / stride),
                          static_cast<std::uint32_t>(address % stride)};
    if (!sites_[write.site].is_store) {
      ordering_->pass(word, alone(later.thread));
    } else if (later.is_write()) {
      // An atomic replaces the store in the history, and hands on what that released.
      ordering_->publish(word, write.thread, write.time);
    } else {
      ordering_->learn(later.thread, write.thread, write.time);
    }
  }

  void found(std::size_t address, const Event& earlier, const Event& later) {
    if (!reported_.is_new(sites_[earlier.site].site, sites_[later.site].site)) return;
    const auto deed = [&](const Event& event) {
      return deed_of(event.is_write() ? "written" : "read", cluster_, event.thread, sites_[event.site].site);
    };
    const bool lacks_wait = earlier.time == unfinished || ordering_->is_copies(earlier.agent);
    report(fmt::format("{} at shared address {:#x}", lacks_wait ? "a missing wait for asynchronous work" : "a race",
                       address % cluster_.grid.shared_stride),
           {deed(earlier), deed(later)});
  }

  Cluster& cluster_;
  std::unique_ptr<HappensBefore> ordering_;
  std::unique_ptr<History> history_;
  Sites<RaceFacts> sites_;
  Reported reported_;
  /// By queue and thread.
  std::array<std::vector<Pending>, static_cast<std::size_t>(Queue::none)> pending_;
  /// For each block, the barriers that were last told to wait for all of it.
  std::vector<std::bitset<Meetings::barrier_count>> counts_all_;
  Rehearsal rehearsal_{[this](const Batch& batch) { replay(batch); }};
  std::vector<Atomic> atomics_;
  bool has_fenced_ = false;
  /// In these blocks. It may outlast a barrier.
  bool has_async_work_ = false;
  /// The current step's meetings have been followed already.
  bool has_met_ = false;
};

}  // namespace

std::unique_ptr<Watcher> watch_shared_memory(Cluster& cluster) { return std::make_unique<RaceFinder>(cluster); }

}  // namespace ptxact::executor
