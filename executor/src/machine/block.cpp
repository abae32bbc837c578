#include "block.hpp"

#include <fmt/core.h>

#include <ptxact/detail/warp_kernels.hpp>

namespace ptxact::executor {
namespace {

/// Whether a watcher must see each step. The profiler has steps of its own for that.
bool is_followed(const Cluster& cluster) { return cluster.watchers.size() > (cluster.grid.launch.profile ? 1 : 0); }

/// Whether it only jumps, or makes or moves values with no memory that a kernel can write.
bool is_plain(const Step& step) {
  if (step.role == Role::load) return step.movement.space == Space::parameter || step.movement.space == Space::constant;
  if (step.role != Role::other) return step.role == Role::compute;
  const bool reads_special = step.instruction != nullptr && step.reads.empty() && step.writes.size() == 1;
  return step.control == Control::jump || step.passed ||
         (reads_special && step.instruction->decoded->mnemonic == Mnemonic::mov);
}

}  // namespace

std::string Routine::describe(const Instruction& instruction) const {
  const std::string source = module->describe(instruction.source);
  return fmt::format("`{}` (PTX line {}{}{})", to_text(instruction, *function, *module), instruction.position.line,
                     source.empty() ? "" : ", ", source);
}

Block::Block(Cluster& owner, std::uint32_t rank_in_cluster)
    : cluster(owner),
      grid(owner.grid),
      watchers(owner.watchers),
      stepwise(grid.plain || is_followed(owner)),
      rank(rank_in_cluster),
      instruction_set(&grid.kernels - detail::runnable_kernels().data()),
      registers(round_up_to_warp(grid.threads), grid.loops),
      scheduler(grid.code, grid.threads),
      spaces(grid, owner.shared.data(), rank),
      meetings(*this) {}

void Block::start() {
  clock = 0;
  at_cluster_barrier.clear();
  scheduler.start();
  spaces.start();
  meetings.start();
  tensor_memory.start();
  if (!std::exchange(has_run_prologue_, true)) run_prologue();
}

void Block::run_prologue() {
  registers.enter(scheduler.frame());
  registers.set_active(scheduler.running(), false);
  for (const Step& step : grid.code.routines.front().prologue) {
    step_ = &step;
    step.run(*this, step);
  }
}

void Block::run_turn() {
  scheduler.begin_turn();
  if (grid.kernels.subnormals_stall) watch_for_subnormals();
  for (bool runs = scheduler.pick(registers); runs; runs = scheduler.pick_again(registers))
    is_followed(cluster) ? run_watched_steps() : run_steps();
}

/// Looking for tiny operands takes as long as multiplying, so kernels do it only after the CPU has met a subnormal.
void Block::watch_for_subnormals() {
  constexpr int turns_to_stay_wary = 16;
  wary_turns_ = detail::take_subnormal_flags() ? turns_to_stay_wary : std::max(wary_turns_ - 1, 0);
  kernel_options = wary_turns_ == 0 ? 0 : detail::Warps::avoid_stalls;
}

inline void Block::run_steps() {
  registers.set_active(scheduler.running(), false);
  while (const Step* step = scheduler.next()) {
    step_ = step;
    if (step->guard == no_slot) {
      step->run(*this, *step);
    } else if (const BlockRegister& guard = registers[step->guard]; guard.uniform()) {
      if ((guard.formula.base != 0) != step->guard_negated) step->run(*this, *step);
    } else {
      if (select_threads(*step)) step->run(*this, *step);
      registers.set_active(scheduler.running(), false);
    }
  }
}

void Block::run_part(const Step& part) {
  const Step* const whole = std::exchange(step_, &part);
  part.run(*this, part);
  step_ = whole;
}

/// Watchers also see a step whose guard is false in every thread.
void Block::run_watched_steps() {
  // They change their minds only in a step that they see.
  bool see_all = std::ranges::any_of(watchers, &Watcher::wants_every_step);
  while (const Step* step = scheduler.next()) {
    step_ = step;
    step->guard == no_slot ? registers.set_active(scheduler.running(), false) : void(select_threads(*step));
    if (see_all || !is_plain(*step)) {
      run_watched(*step);
      see_all = std::ranges::any_of(watchers, &Watcher::wants_every_step);
    } else if (!active().empty()) {
      step->run(*this, *step);
    }
  }
}

/// Applies the step's guard. False if no thread passes.
bool Block::select_threads(const Step& step) {
  const Active& running = scheduler.running();
  const BlockRegister& guard = registers[step.guard];
  Passing passing = (guard.formula.base != 0) != step.guard_negated ? Passing::all : Passing::none;
  if (!guard.uniform())
    passing = grid.loops.test(registers.column(step.guard).data, step.guard_negated, running, guarded_);
  if (passing == Passing::all) {
    registers.set_active(running, false);
  } else if (passing == Passing::some) {
    registers.set_active(guarded_, true);
  } else {
    static constexpr Active nobody;
    registers.set_active(nobody, true);
  }
  return passing != Passing::none;
}

void Block::run_watched(const Step& step) {
  const bool uses_memory = step.role == Role::load || step.role == Role::store || step.role == Role::atomic;
  for (const auto& watcher : watchers) {
    if (!uses_memory || watcher->wants_memory_steps) watcher->before(*this, step);
  }
  if (active().empty()) return;
  const auto tell = [&](const ThreadSet& done) {
    for (const auto& watcher : watchers) {
      if (!uses_memory || watcher->wants_memory_steps) watcher->after(*this, step, done);
    }
  };
  // These hold no thread and move none.
  if (step.role == Role::compute || step.role == Role::load || step.role == Role::store) {
    step.run(*this, step);
    return tell(active().set);
  }
  const ThreadSet threads = active().set;
  meetings.held.clear();
  step.run(*this, step);
  tell(threads - meetings.held);
}

MemoryPlace Block::access(int thread, Space space, std::uint64_t address, std::size_t size, std::size_t alignment,
                          Access kind) {
  if ((address & (alignment - 1)) != 0) {
    const MemoryPlace place = spaces.resolve(space, address);
    fault(thread, FaultKind::misaligned_address,
          fmt::format("{} address {:#x} is not a multiple of {}", name_of(place.space), place.address, alignment));
  }
  MemoryPlace place = spaces.find(space, address, size, kind);
  if (place.host == nullptr && size == 4 && kind != Access::write) place = find_part_of_word(space, address, kind);
  if (place.host == nullptr) {
    const Fault problem = spaces.explain(place, size, kind);
    fault(thread, problem.kind(), problem.what());
  }
  if (place.space == Space::local) {
    place.host += thread * spaces.local_stride();
  } else if (kind == Access::write) {
    scheduler.note_write();
  }
  for (const auto& watcher : watchers) watcher->accessed(*this, thread, place, size, kind);
  return place;
}

/// An atomic on 8 or 16 bits loads and updates the whole aligned word, which may reach out of the allocation.
MemoryPlace Block::find_part_of_word(Space space, std::uint64_t address, Access kind) {
  MemoryPlace word = spaces.resolve(space, address);
  const bool may_be_atomic = grid.code.has_word_atomics && (step_->role == Role::atomic || step_->role == Role::load);
  if (!may_be_atomic || (word.space != Space::global && word.space != Space::shared)) return word;
  for (int i = 0; i < 4; ++i) {
    std::byte* const byte = spaces.find(space, address + i, 1, kind).host;
    if (byte != nullptr) word.host = byte - i;
    if (byte == nullptr) word.outside |= 0xffU << (8 * i);
  }
  return word;
}

void Block::note_poll(const MemoryPlace& place, Poll poll) {
  if (place.space != Space::global && place.space != Space::shared) return;
  scheduler.note_poll(poll);
  if (place.space != Space::global) return;
  cluster.polled_global = true;
  if (place.host != nullptr) cluster.awaited.note(place, spaces);
  if (cluster.polled_addresses != nullptr && place.host != nullptr) cluster.polled_addresses->insert(place.address);
}

void Block::exit() {
  const ThreadSet& threads = active().set;
  const bool are_last = is_converged();
  if (const std::uint32_t left = tensor_memory.allocated_columns(); left != 0 && !(scheduler.live() - threads).any()) {
    fault(threads.lowest(), FaultKind::tensor_memory_leak,
          fmt::format("the block ends with {} columns of tensor memory still allocated\n  by {}", left,
                      tensor_memory.allocated_at));
  }
  scheduler.exit(threads);
  if (!are_last && scheduler.live().any()) meetings.reconsider();
  if (grid.cluster_blocks > 1 || at_cluster_barrier.any()) cluster.try_barrier();
}

void Block::for_each_warp(const Step& step, const std::function<void(Warp&)>& run) {
  columns_.clear();
  for (const Slot slot : step.reads) columns_.push_back(registers.column(slot));
  for (const Slot slot : step.writes) columns_.push_back(registers.open(slot));
  const Active& threads = active();
  for (const int number : threads.used_warps()) {
    Warp warp(*this, number, threads.set.warps[number], columns_.data(), columns_.data() + step.reads.size());
    run(warp);
  }
  if (!retrying_) return;
  meetings.held = *retrying_;
  retrying_.reset();
  scheduler.hold(meetings.held);
}

std::string Block::describe(int thread) const {
  return fmt::format("block {}, thread {}", to_text(index), to_text(point_in(grid.launch.block, thread)));
}

std::string Block::describe_step() const {
  const Routine& routine = *scheduler.frame().routine;
  return step_->instruction ? routine.describe(*step_->instruction) : "the edge of " + routine.function->name;
}

void Block::fault(int thread, FaultKind kind, const std::string& cause) const {
  throw Fault(
      kind, fmt::format("{}\n  in kernel {}, {}\n  at {}", cause, grid.kernel.name, describe(thread), describe_step()));
}

std::byte* Warp::access(int lane, Space space, std::uint64_t address, std::size_t size, std::size_t alignment,
                        Access access) const {
  return block_.access(thread(lane), space, address, size, alignment, access).host;
}

std::uint64_t Warp::cluster_address(int lane, Space space, std::uint64_t address) const {
  return cluster_address(lane, space, address, block_.spaces.resolve(space, address).rank);
}

std::uint64_t Warp::cluster_address(int lane, Space space, std::uint64_t address, std::uint32_t rank) const {
  const MemoryPlace place = block_.spaces.resolve(space, address);
  if (place.space != Space::shared || place.address > shared_offset_mask) {
    fault(lane, FaultKind::illegal_address, fmt::format("{:#x} is not an address in shared memory", address));
  }
  if (rank >= block_.grid.cluster_blocks) {
    fault(lane, FaultKind::illegal_address,
          fmt::format("a cluster of {} blocks has none of rank {}", block_.grid.cluster_blocks, rank));
  }
  return (std::uint64_t{rank} << rank_shift) | place.address;
}

void Warp::wait_among(ThreadSet& waiting) const {
  if (!block_.retrying_) block_.retrying_.emplace();
  block_.retrying_->warps[index_] = waiting.warps[index_] = active_;
}

void Warp::require_convergence() const {
  if (active_ != block_.scheduler.live().warps[index_])
    fault(*active(), FaultKind::illegal_instruction, "only part of the warp runs an instruction that needs all of it");
}

void Warp::fault(int lane, FaultKind kind, const std::string& cause) const { block_.fault(thread(lane), kind, cause); }

}  // namespace ptxact::executor
