// A CPU's atomic instruction takes as long as twenty plain ones. A kernel's atomics need it only against other workers,
// of any launch, so the only worker of the process may do without. One that arrives waits for that step to end.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace ptxact::executor {

/// Each CPU thread has one while it runs blocks.
class WorkerPresence {
 public:
  WorkerPresence() {
    state.fetch_add(one_worker);
    while ((state.load() & sole) != 0) std::this_thread::yield();
  }
  WorkerPresence(const WorkerPresence&) = delete;
  WorkerPresence& operator=(const WorkerPresence&) = delete;
  ~WorkerPresence() { state.fetch_sub(one_worker); }

 private:
  friend class SoleWorker;

  static constexpr std::uint32_t sole = 1;
  static constexpr std::uint32_t one_worker = 2;
  alignas(64) static inline std::atomic<std::uint32_t> state = 0;
};

/// While it is true, no other thread runs a block.
class SoleWorker {
 public:
  explicit SoleWorker(bool is_wanted) {
    std::uint32_t alone = WorkerPresence::one_worker;
    is_sole_ = is_wanted && WorkerPresence::state.load(std::memory_order_relaxed) == alone &&
               WorkerPresence::state.compare_exchange_strong(alone, alone | WorkerPresence::sole);
  }
  SoleWorker(const SoleWorker&) = delete;
  SoleWorker& operator=(const SoleWorker&) = delete;
  ~SoleWorker() {
    if (is_sole_) WorkerPresence::state.fetch_sub(WorkerPresence::sole);
  }

  explicit operator bool() const { return is_sole_; }

 private:
  bool is_sole_ = false;
};

}  // namespace ptxact::executor
