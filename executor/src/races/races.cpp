// Finds races: two accesses, one of them a write, that no synchronisation orders. An asynchronous access is ordered
// with nothing until it has been waited for. This watcher keeps the order, and gives each access to its space's search.
#include "races.hpp"

#include <bitset>

#include "dependent_launch.hpp"
#include "flags_and_fences.hpp"
#include "global_search.hpp"
#include "shared_search.hpp"

namespace ptxact::executor {
namespace {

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

class RaceFinder final : public Watcher {
 public:
  explicit RaceFinder(Cluster& cluster)
      : cluster_(cluster),
        launch_(GlobalHistory::of(cluster.grid)),
        context_{cluster, launch_.kernel, [this] { shared_->catch_up_on_meetings(); }},
        locking_(cluster, launch_.kernel),
        counts_all_(cluster.grid.cluster_blocks),
        at_warp_barrier_(cluster.grid.cluster_blocks) {}

  void start() override {
    if (!ordering_ || ordering_->now() > unfinished / 4) forget_all();
    shared_->finish_all();
    ordering_->start(cluster_.index);
    shared_->start();
    shared_flags_.clear();
    shared_locks_.clear();
    locking_.start();
    tensor_->start();
    if (dependent_) dependent_->start();
  }

  void stop() override { global_->stop(); }

  void before(Block& block, const Step& step) override {
    has_met_ = false;
    last_copier_ = -1;
    if (block.active().empty()) return;
    if (locking_.is_followed() && step.instruction != nullptr) locking_.before(block, step, sites_.of(block));
    if (has_effect(step)) global_->note_effect(block);
    if (tensor_->has_loads()) follow_tensor_moves(block, step);
    if (step.role == Role::other && step.control == Control::next && step.instruction != nullptr)
      return follow_fence_or_wait(block, step);
    if (step.role != Role::barrier && step.role != Role::collective) return;
    if (step.role == Role::collective) {
      // A shuffle or a vote orders no memory.
      const bool orders_memory = sites_.of(block).mnemonic == Mnemonic::bar_warp;
      has_met_ = block.meetings.has_whole_warps();
      if (has_met_ && orders_memory) shared_->meet_warps(block, step);
      ThreadSet& waiting = at_warp_barrier_[block.rank];
      if (!has_met_) orders_memory ? waiting |= block.active().set : waiting -= block.active().set;
    } else if (meets_whole_block(block, step)) {
      has_met_ = true;
      shared_->meet_block(block);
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
    if (locking_.is_followed()) note_read(block, place, size, access);
    if (place.space == Space::global) return access_global(block, thread, place, size, access, is_first);
    if (place.space != Space::shared) return;
    shared_->access(block, thread, place, size, access);
    if (launch_.kernel.has_patterns && sites_.of(block).is_strong()) follow_pattern(block, thread, place, size, access);
  }

  void accessed_together(Block& block, const Accesses& accesses) override {
    const Space space = accesses.lowest.space;
    if (space != Space::shared && space != Space::global) return;
    const RaceFacts& facts = sites_.of(block);
    if (locking_.is_followed()) note_read(block, accesses.lowest, accesses.extent, accesses.access);
    updated_space_ = space;
    if (facts.is_strong() && launch_.kernel.has_patterns && accesses.access != Access::update) {
      return for_each_place(block, accesses, [&](int thread, const MemoryPlace& place) {
        accessed(block, thread, place, accesses.size, accesses.access);
      });
    }
    space == Space::global ? access_global(block, facts, accesses) : shared_->access(block, accesses);
  }

  void updated_together(Block& block, const Transfer& words, Column old) override {
    if (!launch_.kernel.has_patterns) return;
    shared_->give_up();
    const RaceFacts& facts = sites_.of(block);
    const bool are_alike = facts.branch != nullptr && facts.branch->is_alike_in_all(block);
    // Most of the threads that wait for a lock find what the one before them did.
    std::optional<std::uint64_t> last_failure;
    block.active().for_each([&](int thread) {
      const StrongAccess strong{words.address_of(thread), old.width, old.get(thread), Access::update};
      if (last_failure == strong.value) return locking_.note_attempt(block, thread, strong.address);
      if (!follow_pattern(block, thread, facts, updated_space_, strong) && are_alike) last_failure = strong.value;
    });
  }

  void accessed_tensor_memory(Block& block, int thread, TensorCells cells, Access access) override {
    shared_->give_up();
    tensor_->access(block, cells, shared_->event_of(block, thread, access));
    wants_every_step = tensor_->has_loads();
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    if (step.role == Role::compute) return;
    if (step.role == Role::group && sites_.of(block).queue == Queue::bulk_copies) global_->follow_group(block, done);
    global_->end_step();
    shared_->end_step();
    ordering_->end_step();
    locking_.end_step();
    if (ordering_->now() > unfinished / 2) forget_all();
    if (step.role == Role::group) shared_->follow_group(block, done);
  }

  void copies_tracked(Block& block, int thread, Rendezvous at) override {
    const auto self = static_cast<Agent>(cluster_thread(block, thread));
    const bool commits = sites_.of(block).mnemonic == Mnemonic::tcgen05_commit;
    shared_->give_up();
    if (!commits) shared_->track_copies(block, self, at);
    ordering_->arrive_with_copies(at, self);
    if (commits) tensor_->commit(at, self);
  }

  void met(Block& block, int warp, WarpLanes lanes) override {
    if (has_met_ || (lanes.bits & at_warp_barrier_[block.rank].warps[warp]) == 0) return;
    shared_->give_up();
    const bool are_at_one_step =
        block.step().role == Role::collective && (lanes.bits & ~block.active().set.warps[warp]) == 0;
    const Lanes all = in_cluster(block, warp, lanes.bits);
    are_at_one_step ? shared_->meet_by_masks(block.registers[block.step().reads[0]], warp, all)
                    : ordering_->meet_lanes(all);
  }

  void arrived(Block& block, int warp, WarpLanes lanes, Rendezvous at) override {
    if (!orders(at)) return;
    shared_->give_up();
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
    shared_->give_up();
    const Lanes passing = in_cluster(block, warp, lanes.bits);
    ordering_->pass(at, passing);
    if (at.kind == Rendezvous::Kind::cluster) shared_->pass_cluster_barrier(passing.warp, cluster_met_);
  }

  void opened(Block& block, const ThreadSet& waiting, Rendezvous at) override {
    if (!orders(at)) return;
    shared_->give_up();
    completed(at);
    if (counts_all_[block.rank][at.number] && waiting == block.scheduler.live()) return shared_->meet_block(block);
    for (int warp = 0; warp < max_warps; ++warp) {
      if (waiting.warps[warp] != 0) passed(block, warp, {waiting.warps[warp]}, at);
    }
  }

  /// The checks can, but an exchange in global memory must be seen to have replaced an unwritten word.
  bool allows_atomics_together(const Block& block) const override {
    const Launch& launch = block.grid.launch;
    if (!launch.findings || launch.stop_at_nan || launch.observer != nullptr || launch.profile) return false;
    const Opcode& opcode = *block.step().instruction->decoded;
    return opcode.combining != Combining::exch || opcode.space == Space::shared;
  }

 private:
  void access_global(Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access,
                     bool is_first) {
    shared_->leave_room_for_meetings();
    const RaceFacts& facts = sites_.of(block);
    const bool is_map =
        is_first && (facts.mnemonic == Mnemonic::tensor_copy || facts.mnemonic == Mnemonic::tensor_reduce);
    if (dependent_) dependent_->check(block, thread, place.address, size, access);
    global_->access(block, facts, thread, place.address, size, access, facts.is_async && !is_map);
    if (facts.is_strong()) follow_pattern(block, thread, place, size, access);
  }

  void access_global(Block& block, const RaceFacts& facts, const Accesses& accesses) {
    shared_->leave_room_for_meetings();
    if (dependent_ && dependent_->may_conflict(block, accesses.lowest.address, accesses.extent, accesses.access)) {
      for_each_place(block, accesses, [&](int thread, const MemoryPlace& place) {
        dependent_->check(block, thread, place.address, accesses.size, accesses.access);
      });
    }
    global_->access(block, facts, accesses);
  }

  void note_read(const Block& block, const MemoryPlace& place, std::size_t size, Access access) {
    const bool may_change = place.space == Space::shared ||
                            (place.space == Space::global && launch_.writable.overlaps(place.address, size));
    if (access != Access::write && may_change) locking_.note_read(sites_.of(block));
  }

  /// For a strong access that is about to be made.
  void follow_pattern(const Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access) {
    if (!launch_.kernel.has_patterns || block.step().role == Role::other) return;
    shared_->give_up();
    const std::uint64_t value = size <= sizeof(std::uint64_t) ? Column{place.host, size}.get(0) : 0;
    follow_pattern(block, thread, sites_.of(block), place.space, {device_address(place.host), size, value, access});
  }

  bool follow_pattern(const Block& block, int thread, const RaceFacts& facts, Space space, const StrongAccess& strong) {
    Flags& flags = space == Space::global ? launch_.flags : shared_flags_;
    // Other clusters need to know what becomes of a global one.
    if (space == Space::global ? launch_.kernel.may_take_locks : locking_.is_followed())
      locking_.follow(space == Space::global ? launch_.locks : shared_locks_, flags, block, thread, facts, strong);
    return follow_strong_access(*ordering_, flags, block, thread, facts, strong);
  }

  void follow_fence_or_wait(const Block& block, const Step& step) {
    const RaceFacts& facts = sites_.of(block);
    if (facts.mnemonic == Mnemonic::tcgen05_wait) return follow_tensor_moves(block, step);
    const bool awaits_grid =
        dependent_ && facts.mnemonic == Mnemonic::griddepcontrol && step.instruction->decoded->has_option("wait");
    if (!awaits_grid && !is_fence_that_matters(facts, launch_.kernel)) return;
    shared_->give_up();
    awaits_grid ? dependent_->wait(block) : follow_fence(*ordering_, block, facts);
  }

  void follow_tensor_moves(const Block& block, const Step& step) {
    tensor_->follow(block, step);
    wants_every_step = tensor_->has_loads();
  }

  /// At first, and when time is about to run out.
  void forget_all() {
    ordering_ =
        std::make_unique<HappensBefore>(cluster_.grid, launch_.kernel.has_flag_branches(), launch_.kernel.has_products);
    tensor_ = std::make_unique<TensorSearch>(context_, *ordering_);
    shared_ = std::make_unique<SharedSearch>(context_, *ordering_, *tensor_);
    global_ = std::make_unique<GlobalSearch>(context_, launch_, *ordering_, locking_);
    if (cluster_.grid.launch.unawaited) dependent_ = std::make_unique<DependentLaunch>(context_, *ordering_);
    ordering_->start(cluster_.index);
    shared_->start();
  }

  /// That a warpgroup gathers for a `wgmma` is the executor's doing, and no promise of the ISA.
  bool orders(Rendezvous at) const {
    return !has_met_ && (at.kind != Rendezvous::Kind::barrier || at.number < Meetings::barrier_count);
  }

  Cluster& cluster_;
  GlobalHistory& launch_;
  SearchContext context_;
  RaceSites& sites_ = context_.sites;
  std::unique_ptr<HappensBefore> ordering_;
  Flags shared_flags_;
  Locks shared_locks_;
  Locking locking_;

  std::unique_ptr<TensorSearch> tensor_;
  std::unique_ptr<SharedSearch> shared_;
  std::unique_ptr<GlobalSearch> global_;
  std::unique_ptr<DependentLaunch> dependent_;

  /// For each block, the barriers that were last told to wait for all of it.
  std::vector<std::bitset<Meetings::barrier_count>> counts_all_;
  /// For each block, the threads whose last collective step that had to wait was a `bar.warp.sync`.
  std::vector<ThreadSet> at_warp_barrier_;
  /// When the cluster's barrier last opened.
  Time cluster_met_ = 0;
  /// That of the current step's atomics.
  Space updated_space_ = Space::generic;
  /// The thread of the current step's last access.
  int last_copier_ = -1;
  /// The current step's meetings have been followed already.
  bool has_met_ = false;
};

}  // namespace

std::unique_ptr<Watcher> watch_races(Cluster& cluster) { return std::make_unique<RaceFinder>(cluster); }

}  // namespace ptxact::executor
