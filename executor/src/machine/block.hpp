// A block of threads. All its state is here and none on the CPU's stack, so it can be left and taken up at any step.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "awaited_word.hpp"
#include "grid.hpp"
#include "meetings.hpp"
#include "registers.hpp"
#include "scheduler.hpp"
#include "spaces.hpp"
#include "tensor_memory.hpp"
#include "watcher.hpp"

namespace ptxact::executor {

/// An argument or a result of every thread, between the step that sends it and the one that receives it.
struct Passed {
  AlignedBytes column;
  /// If set, it gives the values, and the column does not.
  std::optional<Linear> formula;
};

class Block {
 public:
  Block(Cluster& owner, std::uint32_t rank_in_cluster);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  /// `index` has been set.
  void start();
  /// Runs until every thread has exited or waits, or for long enough.
  void run_turn();

  /// The threads that run the current step.
  const Active& active() const { return registers.active(); }
  const Step& step() const { return *step_; }
  /// Every live thread runs the current step.
  bool is_converged() const { return scheduler.converged() && &active() == &scheduler.running(); }

  /// Checks one thread's access, and faults if it is not allowed.
  MemoryPlace access(int thread, Space space, std::uint64_t address, std::size_t size, std::size_t alignment,
                     Access kind);
  /// The current step has read memory to see what another thread did.
  void note_poll(const MemoryPlace& place, Poll poll);
  /// The active threads exit.
  void exit();

  /// Runs one of the steps that the current one stands for, so that a fault names its instruction.
  void run_part(const Step& part);
  /// Calls `run` for each warp that has an active thread.
  void for_each_warp(const Step& step, const std::function<void(Warp&)>& run);

  [[noreturn]] void fault(int thread, FaultKind kind, const std::string& cause) const;
  /// `block (1, 0, 0), thread (5, 0, 0)`.
  std::string describe(int thread) const;
  /// The current step's instruction and lines.
  std::string describe_step() const;

  Cluster& cluster;
  const Grid& grid;
  const std::vector<std::unique_ptr<Watcher>>& watchers;
  /// Steps must take no short cut past the watchers, or this is the plain engine.
  const bool stepwise;
  const std::uint32_t rank;
  /// Its index in `detail::runnable_kernels()`.
  const std::size_t instruction_set;
  /// For each call of a warp kernel.
  std::uint32_t kernel_options = 0;
  Dim3 index;

  Registers registers;
  Scheduler scheduler;
  Spaces spaces;
  Meetings meetings;
  /// Values on their way into or out of a call, by their place in the list and their width.
  std::vector<Passed> passed;
  TensorMemory tensor_memory;
  /// What `%clock64` reads. It moves when it is read, so that delays end and every run is the same.
  std::uint64_t clock = 0;
  std::uint64_t clock_readings = 0;
  /// Threads that have arrived at the cluster's barrier, and those of them that wait there.
  ThreadSet at_cluster_barrier;
  ThreadSet awaiting_cluster;

 private:
  MemoryPlace find_part_of_word(Space space, std::uint64_t address, Access kind);
  bool select_threads(const Step& step);
  void run_prologue();
  void run_steps();
  void run_watched_steps();
  void run_watched(const Step& step);
  void watch_for_subnormals();

  friend class Warp;

  const Step* step_ = nullptr;
  bool has_run_prologue_ = false;
  /// For how many more turns subnormals are expected.
  int wary_turns_ = 0;
  /// The warps of the current step that must run it again.
  std::optional<ThreadSet> retrying_;
  Active guarded_;
  std::vector<Column> columns_;
};

/// Blocks that share their shared memory. One CPU thread runs them all, by turns, so that memory needs no locks.
class Cluster {
 public:
  Cluster(const Grid& launched, MakeWatchers watchers_for);

  /// What a turn came to.
  struct Turn {
    bool finished = false;
    /// Every thread that can run is spinning, and some on global memory, which another block may have to change.
    bool awaits_others = false;
    /// They spin, and have changed no memory.
    bool idle = false;
  };

  void start(std::uint64_t index_in_grid);
  Turn run_turn();

  /// Opens the cluster's barrier if every live thread has arrived.
  void try_barrier();
  [[noreturn]] void report_deadlock(const std::string& cause) const;

  const Grid& grid;
  std::uint64_t index = 0;
  Dim3 position;
  AlignedBytes shared;
  std::vector<std::unique_ptr<Watcher>> watchers;
  std::vector<std::unique_ptr<Block>> blocks;
  /// What `printf` has written.
  std::string output;

  /// Of this turn.
  bool polled_global = false;
  AwaitedWord awaited;
  /// If set, it gets the global addresses that are polled.
  std::set<std::uint64_t>* polled_addresses = nullptr;
};

}  // namespace ptxact::executor
