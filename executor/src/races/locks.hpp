// A lock puts accesses in order only by chance, since its takers could have come the other way round. That holds for as
// long as they have read nothing that tells them how they came. Until then, an access that is made with no lock races
// with the other takers' accesses, even if the lock has ordered them in this run.
//
// A lock is a word that `atom.cas` or `atom.exch` takes from the value that it had at first, and that the same cluster
// then gives back. Any other use of a flag counts as telling.
#pragma once

#include <unordered_map>

#include "flags_and_fences.hpp"

namespace ptxact::executor {

/// How little an access can count on the order of locks.
enum class Exposure : std::uint8_t {
  /// Its cluster may have acted on that order.
  none,
  /// It has not, but holds a lock.
  locked,
  unlocked,
};

inline bool are_exposed(Exposure x, Exposure y) {
  return std::min(x, y) != Exposure::none && std::max(x, y) == Exposure::unlocked;
}

struct Lock {
  std::uint64_t free_value = 0;
  std::optional<std::uint64_t> holder;
  /// It has been used in some other way.
  bool is_flag = false;
};
/// By address.
using Locks = std::unordered_map<std::uint64_t, Lock>;

/// One cluster's use of locks.
class Locking {
 public:
  Locking(const Cluster& cluster, const KernelFacts& kernel) : cluster_(cluster), kernel_(kernel) {}

  void start();
  bool is_followed() const { return is_blind_; }
  Exposure exposure() const { return !is_blind_ ? Exposure::none : held_ != 0 ? Exposure::locked : Exposure::unlocked; }
  /// If not, its own threads may have arranged in what order they take a lock.
  bool doubts_own_order() const { return !has_met_; }

  // These are only for while it `is_followed`.
  void before(const Block& block, const Step& step, const RaceFacts& facts);
  /// The step has read memory that the launch may write.
  void note_read(const RaceFacts& facts);
  void end_step() { is_blind_ &= !std::exchange(has_seen_, false); }

  /// The thread has looked at the word, and not changed it.
  void note_attempt(const Block& block, int thread, std::uint64_t address) {
    if (!is_blind_) return;
    note_address(block, thread, address);
    trying_[block.rank].add(thread);
  }
  /// Before `flags` have it.
  void follow(Locks& locks, const Flags& flags, const Block& block, int thread, const RaceFacts& facts,
              const StrongAccess& strong);

 private:
  void note_address(const Block& block, int thread, std::uint64_t address) {
    const std::uint64_t tried = std::exchange(tried_[cluster_thread(block, thread)], address);
    has_seen_ |= tried != address && trying_[block.rank].has(thread);
  }

  const Cluster& cluster_;
  const KernelFacts& kernel_;
  bool is_blind_ = false;
  /// It stops being blind after this step.
  bool has_seen_ = false;
  bool has_taken_ = false;
  /// Since it first took one.
  bool has_met_ = false;
  int held_ = 0;
  /// By block, the threads that have looked at a word and not yet taken it. By thread, its address.
  std::vector<ThreadSet> trying_;
  std::vector<std::uint64_t> tried_;
};

}  // namespace ptxact::executor
