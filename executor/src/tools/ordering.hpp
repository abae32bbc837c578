// Which accesses of a cluster's threads synchronisation has ordered, kept as vector clocks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "machine/watcher.hpp"

namespace ptxact::executor {

/// An agent is a thread, or the copies that an mbarrier tracks. One time serves them all, and moves at each arrival.
class Ordering {
 public:
  explicit Ordering(std::size_t agents) : agents_(agents) {}

  /// Forgets every rendezvous. What is older than `start_time()` belongs to other blocks.
  void start() {
    known_.assign(agents_, nullptr);
    meetings_.clear();
    start_time_ = ++now_;
  }
  std::uint32_t start_time() const { return start_time_; }
  std::uint32_t now() const { return now_; }

  /// Whether what `agent` did at `time` is sure to come before what `observer` does now.
  bool precedes(std::size_t agent, std::uint32_t time, std::size_t observer) const {
    return agent == observer || (known_[observer] && (*known_[observer])[agent] >= time);
  }

  /// `for_each` visits the agents, here and below.
  template <class ForEach>
  void arrive(Rendezvous at, const ForEach& for_each) {
    Clock& gathered = meetings_[at].gathered;
    gathered.resize(agents_);
    // Threads that last met at the same place share one clock.
    const Clock* joined = nullptr;
    for_each([&](std::size_t agent) {
      if (known_[agent] && known_[agent].get() != joined) join(gathered, *(joined = known_[agent].get()));
      gathered[agent] = now_;
    });
    ++now_;
  }

  void complete(Rendezvous at) {
    Meeting& meeting = meetings_[at];
    meeting.gathered.resize(agents_);
    meeting.published = std::make_shared<const Clock>(meeting.gathered);
    // A barrier may next be used by other threads, who learn nothing from these.
    if (at.kind != Rendezvous::Kind::memory) meeting.gathered.clear();
  }

  template <class ForEach>
  void pass(Rendezvous at, const ForEach& for_each) {
    const auto found = meetings_.find(at);
    if (found == meetings_.end() || !found->second.published) return;
    const Shared& published = found->second.published;
    Shared before;
    Shared after = published;
    for_each([&](std::size_t agent) {
      if (known_[agent] != before) after = joined(before = known_[agent], published);
      known_[agent] = after;
    });
  }

 private:
  /// For each agent, the last time that is known of.
  using Clock = std::vector<std::uint32_t>;
  using Shared = std::shared_ptr<const Clock>;

  struct Meeting {
    Clock gathered;
    Shared published;
  };

  static void join(Clock& into, const Clock& other) {
    for (std::size_t i = 0; i < into.size(); ++i) into[i] = std::max(into[i], other[i]);
  }

  static Shared joined(const Shared& x, const Shared& y) {
    if (!x || x == y || std::ranges::equal(*x, *y, std::less_equal())) return y;
    if (std::ranges::equal(*y, *x, std::less_equal())) return x;
    auto both = std::make_shared<Clock>(*x);
    join(*both, *y);
    return both;
  }

  std::size_t agents_;
  std::vector<Shared> known_;
  std::map<Rendezvous, Meeting> meetings_;
  std::uint32_t now_ = 0;
  std::uint32_t start_time_ = 0;
};

}  // namespace ptxact::executor
