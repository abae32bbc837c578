// Finds races: two accesses, one of them a write, that no synchronisation orders. An asynchronous access is ordered
// with nothing until it has been waited for. This watcher keeps the order, and gives each access to its space's search.
#include "races.hpp"

#include <fmt/core.h>

#include <bitset>

#include "dependent_launch.hpp"
#include "global_search.hpp"
#include "history.hpp"
#include "proxy_search.hpp"
#include "rehearsal.hpp"
#include "tensor_search.hpp"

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

/// Whether anything outside the warp can tell that it ran the step, or with what values.
bool has_effect(const Step& step) {
  if (step.role != Role::other)
    return step.role == Role::store || step.role == Role::atomic || step.role == Role::barrier;
  const bool is_plain = step.instruction == nullptr || step.instruction->decoded->is_pure ||
                        step.instruction->decoded->mnemonic == Mnemonic::ret ||
                        step.instruction->decoded->mnemonic == Mnemonic::bra;
  return !is_plain;
}

/// Whether the thread's atomic is of a kind that is used to poll.
bool leaves_as_it_is(const Block& block, int thread, std::uint64_t old, std::size_t size) {
  const Step& step = block.step();
  const Opcode& opcode = *step.instruction->decoded;
  if (size > sizeof old || opcode.vector_size != 1) return false;
  const std::uint64_t operand = block.registers[step.reads[1]].at(thread);
  if (opcode.combining == Combining::cas) return old != operand || old == block.registers[step.reads[2]].at(thread);
  return operand == 0 && (opcode.combining == Combining::add || opcode.combining == Combining::bit_or) &&
         opcode.order != MemoryOrder::release && opcode.order != MemoryOrder::acq_rel;
}

class RaceFinder final : public Watcher {
 public:
  explicit RaceFinder(Cluster& cluster)
      : cluster_(cluster),
        launch_(GlobalHistory::of(cluster.grid)),
        context_{cluster, launch_.kernel},
        counts_all_(cluster.grid.cluster_blocks),
        at_warp_barrier_(cluster.grid.cluster_blocks),
        passed_cluster_(lanes_of(cluster.grid) / warp_size * cluster.grid.cluster_blocks) {}

  void start() override {
    if (!ordering_ || ordering_->now() > unfinished / 4) forget_all();
    for (std::vector<Pending>& queue : pending_) {
      for (Pending& pending : queue) {
        for (const Pending::Work& work : pending.work) finish(work, work.event.thread, 0);
        pending.work.clear();
      }
    }
    ordering_->start(cluster_.index);
    history_->start();
    shared_flags_.clear();
    if (tensor_) tensor_->start();
    if (dependent_) dependent_->start();
    has_async_work_ = false;
    begin_stretch();
  }

  void stop() override { global_->stop(); }

  void before(Block& block, const Step& step) override {
    has_met_ = false;
    last_copier_ = -1;
    if (block.active().empty()) return;
    if (has_effect(step)) global_->note_effect(block);
    if (tensor_ && tensor_->has_loads()) follow_tensor_moves(block, step);
    if (step.role == Role::other && step.control == Control::next && step.instruction != nullptr)
      return follow_fence(block, step);
    if (step.role != Role::barrier && step.role != Role::collective) return;
    if (step.role == Role::collective) {
      // A shuffle or a vote orders no memory.
      const bool orders_memory = sites_.of(block).mnemonic == Mnemonic::bar_warp;
      has_met_ = block.meetings.has_whole_warps();
      if (has_met_ && orders_memory) meet_warps(block, step);
      ThreadSet& waiting = at_warp_barrier_[block.rank];
      if (!has_met_) orders_memory ? waiting |= block.active().set : waiting -= block.active().set;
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
    // A tensor copy first reads its map, which is not what it copies.
    const bool is_first = std::exchange(last_copier_, thread) != thread;
    if (size == 0) return;
    if (place.space == Space::global) return access_global(block, thread, place, size, access, is_first);
    if (place.space != Space::shared) return;
    const Bytes bytes{static_cast<std::size_t>(place.host - cluster_.shared.data()), size};
    require_owner(block, thread, place);
    if (block.step().role == Role::atomic && (rehearsal_.is_at_start() || !atomics_.empty()) &&
        atomics_.size() < most_atomics_put_off && !launch_.kernel.has_patterns) {
      rehearsal_.give_up();
      return atomics_.push_back({bytes, event_of(block, thread, access)});
    }
    give_up();
    Event event = event_of(block, thread, access);
    const RaceFacts& facts = sites_[event.site];
    if (proxy_) follow_async_proxy(bytes, event, facts.is_async);
    if (facts.is_tensor_work) {
      tensor().read_operand(bytes, event);
      return history_->check(bytes, event);
    }
    const Queue queue = facts.queue;
    if (queue != Queue::none && access != Access::update) {
      has_async_work_ = true;
      event.time = unfinished;
      Pending& pending = pending_of(event.thread, queue);
      pending.work.push_back({bytes, event, pending.groups.open()});
    }
    note_flag(event);
    const std::uint32_t lanes = block.active().set.warps[thread / warp_size] | 1U << (thread % warp_size);
    history_->access(bytes, event, {std::size_t{event.thread} / warp_size, lanes});
    if (facts.is_strong()) follow_pattern(block, thread, shared_flags_, place, size, access);
  }

  void accessed_together(Block& block, const Accesses& accesses) override {
    const Space space = accesses.lowest.space;
    if (space != Space::shared && space != Space::global) return;
    const RaceFacts& facts = sites_.of(block);
    if (accesses.access == Access::update ||
        (facts.is_strong() && (launch_.kernel.has_patterns || space == Space::global))) {
      return for_each_place(block, accesses, [&](int thread, const MemoryPlace& place) {
        accessed(block, thread, place, accesses.size, accesses.access);
      });
    }
    if (space == Space::global) return access_global(block, facts, accesses);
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
    for (int warp = batch.threads.first_warp(); proxy_ && batch.event.is_write() && warp < batch.threads.end_warp();
         ++warp) {
      Event event = batch.event;
      batch.for_each(warp, [&](Agent thread, std::size_t address) {
        event.thread = event.agent = thread;
        follow_async_proxy({address, batch.size}, event, false);
      });
    }
    if (puts_off(batch)) return;
    search(batch);
    if (!history_->has_double_writes()) return rehearsal_.remember(batch);
    history_->note_stored_values(block, batch);
    give_up();
  }

  void accessed_tensor_memory(Block& block, int thread, TensorCells cells, Access access) override {
    give_up();
    tensor().access(block, cells, event_of(block, thread, access));
    wants_every_step = tensor_->has_loads();
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    if (step.role == Role::compute) return;
    if (step.role == Role::group && sites_.of(block).queue == Queue::bulk_copies) global_->follow_group(block, done);
    global_->end_step();
    history_->end_step();
    ordering_->end_step();
    if (ordering_->now() > unfinished / 2) forget_all();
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
    if (facts.mnemonic == Mnemonic::tcgen05_commit) {
      ordering_->arrive_with_copies(at, self);
      return tensor().commit(at, self);
    }
    const Agent copies = ordering_->copies_of(at);
    Pending& pending = pending_of(self, facts.mnemonic == Mnemonic::cp_arrive ? Queue::copies : Queue::bulk_copies);
    std::erase_if(pending.work, [&](const Pending::Work& work) {
      const bool is_tracked = work.event.is_write();
      if (is_tracked) finish(work, copies, ordering_->now());
      // A copy between blocks has read its source by the time that it has written.
      const bool is_source = !work.event.is_write() && !sites_[work.event.site].uses_global;
      if (is_source) finish(work, self, 0);
      return is_tracked || is_source;
    });
    ordering_->arrive_with_copies(at, self);
  }

  void met(Block& block, int warp, WarpLanes lanes) override {
    if (has_met_ || (lanes.bits & at_warp_barrier_[block.rank].warps[warp]) == 0) return;
    give_up();
    const bool are_at_one_step =
        block.step().role == Role::collective && (lanes.bits & ~block.active().set.warps[warp]) == 0;
    const Lanes all = in_cluster(block, warp, lanes.bits);
    are_at_one_step ? meet_by_masks(block.registers[block.step().reads[0]], warp, all) : ordering_->meet_lanes(all);
  }

  void arrived(Block& block, int warp, WarpLanes lanes, Rendezvous at) override {
    if (!orders(at)) return;
    give_up();
    const bool is_relaxed =
        at.kind == Rendezvous::Kind::cluster && block.step().instruction->decoded->order == MemoryOrder::relaxed;
    const Lanes arriving = in_cluster(block, warp, lanes.bits);
    is_relaxed ? ordering_->arrive_relaxed(at, arriving) : ordering_->arrive(at, arriving);
  }

  void completed(Rendezvous at) override {
    ordering_->complete(at);
    if (at.kind == Rendezvous::Kind::cluster) cluster_met_ = ordering_->now();
  }

  void passed(Block& block, int warp, WarpLanes lanes, Rendezvous at) override {
    give_up();
    const Lanes passing = in_cluster(block, warp, lanes.bits);
    ordering_->pass(at, passing);
    if (at.kind == Rendezvous::Kind::cluster) passed_cluster_[passing.warp] = cluster_met_;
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

 private:
  /// Atomics do not race with each other. So those that open a stretch are put off until something else follows.
  struct Atomic {
    Bytes bytes;
    Event event;
  };
  static constexpr std::size_t most_atomics_put_off = std::size_t{1} << 18;

  void begin_stretch() {
    atomics_.clear();
    has_put_off_meetings_ = false;
    // The searches behind the async proxy need each store's true time.
    if (!proxy_) rehearsal_.begin_stretch();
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
    if (atomics_.empty()) return;
    for (Atomic& atomic : atomics_) {
      atomic.event.time = ordering_->now();
      history_->access(atomic.bytes, atomic.event, alone(atomic.event.thread));
    }
    ordering_->note_release();
    atomics_.clear();
    ordering_->end_step();
  }

  template <class Visit>
  static void for_each_place(const Block& block, const Accesses& accesses, const Visit& visit) {
    for_each_offset(block.registers[block.step().reads[0]], accesses.least, block.active(),
                    [&](int thread, std::size_t offset) {
                      MemoryPlace place = accesses.lowest;
                      place.host += offset;
                      place.address += offset;
                      visit(thread, place);
                    });
  }

  void access_global(Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access,
                     bool is_first) {
    if (std::exchange(has_put_off_meetings_, false)) give_up();
    const RaceFacts& facts = sites_.of(block);
    const bool is_map =
        is_first && (facts.mnemonic == Mnemonic::tensor_copy || facts.mnemonic == Mnemonic::tensor_reduce);
    if (dependent_) dependent_->check(block, thread, place.address, size, access);
    global_->access(block, facts, thread, place.address, size, access, facts.is_async && !is_map);
    if (facts.is_strong()) follow_pattern(block, thread, launch_.flags, place, size, access);
  }

  void access_global(Block& block, const RaceFacts& facts, const Accesses& accesses) {
    if (std::exchange(has_put_off_meetings_, false)) give_up();
    if (dependent_ && dependent_->may_conflict(block, accesses.lowest.address, accesses.extent, accesses.access)) {
      for_each_place(block, accesses, [&](int thread, const MemoryPlace& place) {
        dependent_->check(block, thread, place.address, accesses.size, accesses.access);
      });
    }
    global_->access(block, facts, accesses);
  }

  /// For a strong access that is about to be made.
  void follow_pattern(const Block& block, int thread, Flags& flags, const MemoryPlace& place, std::size_t size,
                      Access access) {
    if (!launch_.kernel.has_patterns || block.step().role == Role::other) return;
    give_up();
    const RaceFacts& facts = sites_.of(block);
    const std::uint64_t value = size <= sizeof value ? Column{place.host, size}.get(0) : 0;
    Patterns::Operation operation{static_cast<Agent>(cluster_thread(block, thread)),
                                  device_address(place.host),
                                  size,
                                  facts.scope,
                                  facts.acquires,
                                  facts.releases,
                                  value};
    const bool only_reads =
        access == Access::read || (access == Access::update && leaves_as_it_is(block, thread, value, size));
    const auto outcome = [&](std::uint64_t read) { return facts.branch->outcome(block, thread, read); };
    if (only_reads && facts.branch != nullptr && size <= sizeof value)
      operation.is_as_good = [&outcome, &value](std::uint64_t other) { return outcome(other) == outcome(value); };
    if (facts.observes) ordering_->read_strongly(flags, operation);
    if (!only_reads) ordering_->write_strongly(flags, operation, access == Access::update);
  }

  void follow_fence(const Block& block, const Step& step) {
    const Opcode& opcode = *step.instruction->decoded;
    if (opcode.mnemonic == Mnemonic::tcgen05_wait) return follow_tensor_moves(block, step);
    const RaceFacts& facts = sites_.of(block);
    const bool is_fence = facts.is_fence && launch_.kernel.has_patterns;
    const bool is_proxy_fence =
        opcode.mnemonic == Mnemonic::fence_proxy && opcode.proxy == Proxy::async && launch_.kernel.reads_through_proxy;
    const bool awaits_grid = dependent_ && opcode.mnemonic == Mnemonic::griddepcontrol && opcode.has_option("wait");
    if (!is_fence && !is_proxy_fence && !awaits_grid) return;
    give_up();
    if (awaits_grid) return dependent_->wait(block);
    fencing_.clear();
    block.active().for_each([&](int thread) { fencing_.push_back(static_cast<Agent>(cluster_thread(block, thread))); });
    is_fence ? ordering_->fence(fencing_, facts.acquires, facts.releases)
             : ordering_->fence_proxy(fencing_, opcode.space);
  }

  void follow_async_proxy(Bytes bytes, const Event& event, bool is_async) {
    if (!event.is_write()) return is_async ? proxy_->read_through_proxy(bytes, event) : void();
    proxy_->write(bytes, event);
    if (tensor_) tensor_->write_shared(bytes, event);
  }

  TensorSearch& tensor() { return tensor_ ? *tensor_ : tensor_.emplace(context_, *ordering_); }
  void follow_tensor_moves(const Block& block, const Step& step) {
    tensor().follow(block, step);
    wants_every_step = tensor_->has_loads();
  }

  /// At first, and when time is about to run out.
  void forget_all() {
    ordering_ = std::make_unique<HappensBefore>(cluster_.grid, launch_.kernel.has_flag_branches());
    history_ = std::make_unique<History>(cluster_, *ordering_, std::bind_front(&RaceFinder::found, this));
    global_.emplace(context_, launch_, *ordering_);
    if (launch_.kernel.reads_shared_through_proxy) proxy_.emplace(context_, *ordering_);
    if (cluster_.grid.launch.unawaited) dependent_.emplace(context_, *ordering_);
    tensor_.reset();
    pending_ = {};
    ordering_->start(cluster_.index);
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
    Batch batch{event_of(block, 0, Access::read), block.active(), block.registers[step.reads[0]]};
    has_put_off_meetings_ = puts_off(batch);
    if (has_put_off_meetings_) return;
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

  /// A read that has seen a strong write has a later time than it.
  void note_flag(const Event& event) {
    if (event.is_strong && (event.use == Use::write || event.use == Use::reduction)) ordering_->note_release();
  }

  Event event_of(const Block& block, int thread, Access access) {
    const std::uint16_t site = sites_.current(block);
    const auto self = static_cast<Agent>(cluster_thread(block, thread));
    const RaceFacts& facts = sites_[site];
    const Use use = facts.use_of(access);
    return {ordering_->now(), self, self, site, (facts.is_strong() && !facts.is_async) || use > Use::write, use};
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
    if (!context_.reported.is_new({}, Site::of(block))) return;
    report(fmt::format("the shared memory of block {} is used after that block has ended",
                       to_text(cluster_.blocks[place.rank]->index)),
           {{"used", block, thread, Site::of(block)}});
  }

  void found(std::size_t address, const Event& earlier, const Event& later) {
    const RaceFacts& first = sites_[earlier.site];
    const std::size_t warp = later.thread / warp_size;
    if (earlier.thread / warp_size == warp && context_.exchange_leads(first.site, sites_[later.site].site)) return;
    // CUTLASS sets up one mbarrier after its last fence.mbarrier_init, ahead of a relaxed barrier.
    if (first.mnemonic == Mnemonic::mbarrier_init && earlier.time <= passed_cluster_[warp]) return;
    const bool lacks_wait = earlier.time == unfinished || ordering_->is_copies(earlier.agent);
    context_.report_pair(
        fmt::format("{} at shared address {:#x}", lacks_wait ? "a missing wait for asynchronous work" : "a race",
                    address % cluster_.grid.shared_stride),
        earlier, later);
  }

  Cluster& cluster_;
  GlobalHistory& launch_;
  SearchContext context_;
  RaceSites& sites_ = context_.sites;
  std::unique_ptr<HappensBefore> ordering_;
  Flags shared_flags_;
  std::vector<Agent> fencing_;

  std::unique_ptr<History> history_;
  std::optional<GlobalSearch> global_;
  std::optional<ProxySearch> proxy_;
  std::optional<TensorSearch> tensor_;
  std::optional<DependentLaunch> dependent_;

  /// By queue and thread.
  std::array<std::vector<Pending>, static_cast<std::size_t>(Queue::none)> pending_;
  /// For each block, the barriers that were last told to wait for all of it.
  std::vector<std::bitset<Meetings::barrier_count>> counts_all_;
  /// For each block, the threads whose last collective step that had to wait was a `bar.warp.sync`.
  std::vector<ThreadSet> at_warp_barrier_;
  /// When the cluster's barrier last opened, and by warp, when the last that it has passed did.
  Time cluster_met_ = 0;
  std::vector<Time> passed_cluster_;
  Rehearsal rehearsal_{[this](const Batch& batch) { replay(batch); }};
  std::vector<Atomic> atomics_;
  /// The order lacks them until the rehearsal catches up.
  bool has_put_off_meetings_ = false;
  /// The thread of the current step's last access.
  int last_copier_ = -1;
  /// In these blocks. It may outlast a barrier.
  bool has_async_work_ = false;
  /// The current step's meetings have been followed already.
  bool has_met_ = false;
};

}  // namespace

std::unique_ptr<Watcher> watch_races(Cluster& cluster) { return std::make_unique<RaceFinder>(cluster); }

}  // namespace ptxact::executor
