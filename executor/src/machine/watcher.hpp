// A tool that follows a cluster's threads as they run: the checks, the trace, and the search for the first NaN.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "spaces.hpp"

namespace ptxact {
struct Matrices;
struct TensorForm;
struct TensorUnit;
}  // namespace ptxact

namespace ptxact::executor {

struct Transfer;

/// Names something that threads synchronise through: a barrier, or a word of shared memory.
struct Rendezvous {
  enum class Kind : std::uint8_t { barrier, cluster, memory };

  Kind kind = Kind::barrier;
  std::uint32_t rank = 0;
  /// The barrier's number, or the word's address.
  std::uint32_t number = 0;

  static Rendezvous of(const MemoryPlace& word) {
    return {Kind::memory, word.rank, static_cast<std::uint32_t>(word.address)};
  }
  friend auto operator<=>(const Rendezvous&, const Rendezvous&) = default;
};

/// Accesses that the active threads make together. All of them are allowed.
struct Accesses {
  Slot addresses = no_slot;
  /// That of the thread whose address register has the value `least`.
  MemoryPlace lowest;
  std::uint64_t least = 0;
  /// From there to the end of the highest access.
  std::size_t extent = 0;
  /// Of one thread's, which is aligned to it.
  std::size_t size = 0;
  Access access = Access::read;
};

/// Cells of tensor memory that a step reads or writes. All of them are allocated.
struct TensorCells {
  /// Whose they are.
  std::uint32_t rank = 0;
  std::uint32_t first_column = 0;
  std::uint32_t columns = 0;
  /// A bit for each 16 lanes.
  std::uint8_t lane_groups = 0xff;
};

/// Short cuts may skip `met` where whole warps run a collective step, and `arrived` and `opened` where a converged
/// block is at one barrier or a warpgroup gathers.
class Watcher {
 public:
  virtual ~Watcher() = default;

  /// The cluster starts on new blocks.
  virtual void start() {}
  /// They have ended, or the launch has.
  virtual void stop() {}
  virtual void before(Block& /*block*/, const Step& /*step*/) {}
  /// `done` leaves out the threads that must wait and run the step again.
  virtual void after(Block& /*block*/, const Step& /*step*/, const ThreadSet& /*done*/) {}
  virtual void accessed(Block& /*block*/, int /*thread*/, const MemoryPlace& /*place*/, std::size_t /*size*/,
                        Access /*access*/) {}
  /// Takes the place of `accessed`, before any byte moves. Parameters and constants are left out.
  virtual void accessed_together(Block& /*block*/, const Accesses& /*accesses*/) {}
  /// Follows that for atomics, with what each thread has found. No register has changed yet.
  virtual void updated_together(Block& /*block*/, const Transfer& /*words*/, Column /*old*/) {}
  /// For `tcgen05.ld`, `st` and `dealloc`, `thread` is the first of its warp. A write may read the cells too.
  virtual void accessed_tensor_memory(Block& /*block*/, int /*thread*/, TensorCells /*cells*/, Access /*access*/) {}
  /// A warp, or one lane for its block, is about to compute a part of a matrix instruction.
  virtual void multiplying(const Warp& /*warp*/, int /*lane*/, const TensorForm& /*form*/, const TensorUnit& /*unit*/,
                           const Matrices& /*matrices*/) {}
  /// A call or a return has passed a value.
  virtual void copied_local(Block& /*block*/, const ThreadSet& /*threads*/, std::uint32_t /*from*/,
                            std::uint32_t /*to*/, std::size_t /*size*/) {}

  /// These lanes have come together for a collective step.
  virtual void met(Block& /*block*/, int /*warp*/, WarpLanes /*lanes*/) {}
  /// What threads did before they `arrived` is ordered, once the rendezvous has `completed`, before what others do
  /// after they have `passed` it.
  virtual void arrived(Block& /*block*/, int /*warp*/, WarpLanes /*lanes*/, Rendezvous /*at*/) {}
  virtual void completed(Rendezvous /*at*/) {}
  virtual void passed(Block& /*block*/, int /*warp*/, WarpLanes /*lanes*/, Rendezvous /*at*/) {}
  /// `completed` and `passed` in one, for a block's barrier.
  virtual void opened(Block& /*block*/, const ThreadSet& /*waiting*/, Rendezvous /*at*/) {}
  /// Whether all the watchers can do without seeing memory between one thread's atomic and the next's, in this step.
  virtual bool allows_atomics_together(const Block& /*block*/) const { return false; }
  /// The thread's asynchronous copies so far are done when the mbarrier completes.
  virtual void copies_tracked(Block& /*block*/, int /*thread*/, Rendezvous /*at*/) {}

  /// While no watcher wants them, steps that only make or move values, and jumps, run without `before` and `after`.
  bool wants_every_step = false;
  /// If not, it gets neither for loads, stores and atomics.
  bool wants_memory_steps = true;
};

}  // namespace ptxact::executor
