// What all the blocks of one launch share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <ptxact/detail/kernels.hpp>
#include <ptxact/executor/program.hpp>
#include <string>
#include <vector>

#include "registers.hpp"

namespace ptxact::executor {

class Cluster;

class GlobalHistory;

struct Grid {
  /// Throws a `Fault` if the launch does not suit the kernel or the chip.
  Grid(Memory& device_memory, Chip device_chip, const Kernel& launched, const KernelCode& lowered,
       const Launch& request);
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;
  ~Grid();

  /// Of the CPU.
  bool may_take_several_threads() const { return clusters.count() > 1 && launch.threads != 1; }

  Memory& memory;
  Chip chip;
  const Kernel& kernel;
  const KernelCode& code;
  const Launch& launch;
  const detail::Kernels& kernels;
  const LaneLoops& loops;
  /// `Engine::plain`.
  bool plain;

  /// In a block.
  int threads = 0;
  /// `%tid` of each thread, by dimension, if a block has more than one.
  std::array<std::vector<std::uint32_t>, 3> thread_indices;

  /// In blocks. They differ from the launch's for `.blocksareclusters`.
  Dim3 size;
  Dim3 cluster;
  std::uint32_t cluster_blocks = 1;
  bool explicit_cluster = false;
  /// In clusters.
  Dim3 clusters;
  /// How many clusters the chip holds at once.
  std::uint64_t capacity = 1;

  /// The end of a block's shared addresses, and the room that it takes.
  std::size_t shared_end = 0;
  std::size_t shared_stride = 0;
  AlignedBytes parameters;
  /// Where a cooperative launch keeps its grid-wide barrier.
  std::uint64_t workspace = 0;

  /// For a debugger. The second gets the launch's fault, once every worker has stopped.
  std::function<void(Cluster&)> before_turn;
  std::function<void(Cluster&, const Fault&)> on_fault;

  /// Guards the launch's sinks and the heap's limit.
  mutable std::mutex mutex;
  /// What the search for races keeps for all clusters. The first to need it makes it, under the mutex.
  mutable std::shared_ptr<GlobalHistory> global_history;
};

class Watcher;
/// Makes those that the launch asks for.
using MakeWatchers = std::vector<std::unique_ptr<Watcher>> (*)(Cluster& cluster);

/// Runs every block, on as many CPU threads as the launch allows. Throws `Fault`.
void run(const Grid& grid, MakeWatchers watchers_for);

/// The `index`th point of `extent`, with x changing fastest.
inline Dim3 point_in(Dim3 extent, std::uint64_t index) {
  if (index < extent.x) return {static_cast<std::uint32_t>(index), 0, 0};
  return {static_cast<std::uint32_t>(index % extent.x), static_cast<std::uint32_t>(index / extent.x % extent.y),
          static_cast<std::uint32_t>(index / extent.x / extent.y)};
}

/// `(1, 0, 0)`.
std::string to_text(Dim3 point);

}  // namespace ptxact::executor
