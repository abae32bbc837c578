// Finds work that touches the same memory, and that no stream, event, graph edge or wait puts in order. Whichever ran
// first here, the verdict is the same.
#pragma once

#include <deque>
#include <set>

#include "host_guard.hpp"
#include "operation.hpp"

namespace ptxact::runtime {

/// Every call needs the driver's lock.
class OrderCheck {
 public:
  explicit OrderCheck(const executor::Memory& memory) : memory_(memory) {}

  /// As it is queued in `lane`. `moment` is what it follows, and gets the operation too.
  void queue(Operation& operation, std::uint64_t lane, Moment& moment);
  /// Once its footprint is whole. Memory that it frees lasts until all that was queued before has ended, so that a use
  /// in another stream gives the same finding whichever runs first.
  void end(const std::shared_ptr<Operation>& operation, std::shared_ptr<void> freed);

  /// A launch spins until something outside it changes memory.
  void note_wait(Operation& operation);

  /// All that the host does from now on, in any thread, comes after this.
  void host_has_seen(const Moment& moment);
  bool is_awaited(const Moment& moment) const { return moment.is_within(host_); }
  /// Its addresses may be used again.
  void forget(std::uint64_t address, std::size_t size);

  HostGuard guard;

 private:
  struct Chain {
    std::uint64_t length = 0;
    std::uint64_t lane = 0;
  };
  /// The second operation has read a flag that the first wrote.
  struct Signal {
    Moment from, to;
  };
  struct Freed {
    executor::Range range;
    std::uint64_t rank = 0;
  };

  bool is_before(const Operation& earlier, const Operation& later) const;
  bool is_same_memory(const Operation& earlier, std::uint64_t address) const;
  void compare(const Operation& earlier, const Operation& later);
  void retire();

  const executor::Memory& memory_;
  std::vector<Chain> chains_;
  Moment host_;
  /// By `Operation::number`.
  std::set<std::uint64_t> unfinished_;
  std::multimap<std::uint64_t, std::shared_ptr<void>> kept_;
  std::uint64_t queued_ = 0;
  std::uint64_t ended_ = 0;
  /// Those that have ended, and that other work may yet fail to follow. The oldest come first.
  std::deque<std::shared_ptr<const Operation>> recent_;
  std::size_t recent_bytes_ = 0;
  /// The newest come first.
  std::deque<Signal> signals_;
  std::deque<Freed> freed_;
  std::set<std::string> reported_;
};

}  // namespace ptxact::runtime
