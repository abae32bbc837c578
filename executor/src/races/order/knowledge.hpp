// What a release hands to an acquire: vector clocks for any number of clusters. Most of their times are equal, and most
// clocks are those of an earlier release, so they are kept as runs, never change, and share their parts.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "clocks.hpp"

namespace ptxact::executor {

/// A time for each agent of one cluster.
class SparseClock {
 public:
  SparseClock() = default;
  SparseClock(std::size_t first, std::size_t end, Time time);

  Time at(std::size_t agent) const { return least(agent, agent + 1); }
  Time least(std::size_t first, std::size_t end) const;

  /// Gives the time to the agents from the last `end` up to this one.
  void append(std::size_t end, Time time);
  void join(const SparseClock& other);
  /// The times of the agents before `end`, given to those that are `distance` further on.
  SparseClock moved(std::size_t end, std::size_t distance) const;

  friend bool operator==(const SparseClock&, const SparseClock&) = default;

 private:
  struct Run {
    std::uint32_t end;
    Time time;

    friend bool operator==(Run, Run) = default;
  };

  /// The agents after the last have time 0.
  std::vector<Run> runs_;
};

/// A clock for each of some clusters.
class ClusterClocks {
 public:
  ClusterClocks() = default;
  ClusterClocks(std::uint64_t cluster, std::uint64_t clusters, SparseClock clock);

  const SparseClock* find(std::uint64_t cluster) const;
  bool empty() const { return root_ == nullptr; }
  void join(const ClusterClocks& other);
  /// Of two with the same `series`, the later must hold all of the earlier. Joining them then takes no search, which
  /// keeps a barrier of the whole grid linear in its blocks.
  void number(std::uint64_t series, std::uint64_t place_in_series) {
    series_ = series;
    place_ = place_in_series;
  }

  friend bool operator==(const ClusterClocks& x, const ClusterClocks& y) { return x.root_ == y.root_; }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree joined(const Tree& x, const Tree& y);

  Tree root_;
  std::uint64_t series_ = 0;
  std::uint64_t place_ = 0;
};

/// Accesses that come before something, as one cluster sees them.
struct Knowledge {
  /// A clock has each agent three times: for any later access, then for one through the async proxy to shared memory,
  /// and then for such a one to global memory.
  static constexpr std::size_t past_shared_proxy = std::size_t{1} << 16;
  static constexpr std::size_t past_global_proxy = 2 * past_shared_proxy;

  SparseClock own;
  ClusterClocks others;
  /// What `others` was at a proxy fence for global memory.
  ClusterClocks proxied;

  friend bool operator==(const Knowledge&, const Knowledge&) = default;
};

/// Null knows nothing.
using Known = std::shared_ptr<const Knowledge>;

/// One of the two if it knows all that the other does.
Known joined(const Known& x, const Known& y);
Known joined(const Known& known, const SparseClock& own);

}  // namespace ptxact::executor
