// What a release hands to an acquire: vector clocks for any number of clusters. Most of their times are equal, and most
// clocks are those of an earlier release, so they are kept as runs, never change, and share their parts.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstdint>
#include <memory>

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
  /// Whether none of the other's times is later.
  bool covers(const SparseClock& other) const;
  /// The times of the agents before `end`, given to those that are `distance` further on.
  SparseClock moved(std::size_t end, std::size_t distance) const;

 private:
  struct Run {
    std::uint32_t end;
    Time time;
  };

  /// The agents after the last have time 0.
  boost::container::small_vector<Run, 4> runs_;
};

/// A clock for each of some clusters.
class ClusterClocks {
 public:
  const SparseClock* find(std::uint64_t cluster) const;
  bool empty() const { return root_ == nullptr; }
  void join(const ClusterClocks& other);
  void join(std::uint64_t cluster, std::uint64_t clusters, const SparseClock& clock);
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
  static Tree joined(const Tree& tree, int shift, std::uint64_t cluster, const SparseClock& clock);

  Tree root_;
  std::uint64_t series_ = 0;
  std::uint64_t place_ = 0;
};

/// Accesses that come before something, as one cluster sees them. Only that cluster's CPU thread may hold it.
struct Knowledge : boost::intrusive_ref_counter<Knowledge, boost::thread_unsafe_counter> {
  /// A clock has each agent three times: for any later access, then for one through the async proxy to shared memory,
  /// and then for such a one to global memory.
  static constexpr std::size_t past_shared_proxy = std::size_t{1} << 16;
  static constexpr std::size_t past_global_proxy = 2 * past_shared_proxy;

  SparseClock own;
  ClusterClocks others;
  /// What `others` was at a proxy fence for global memory.
  ClusterClocks proxied;
};

/// Null knows nothing.
using Known = boost::intrusive_ptr<const Knowledge>;

inline boost::intrusive_ptr<Knowledge> copy_of(const Known& known) {
  return known ? new Knowledge(*known) : new Knowledge;
}

/// One of the two if it knows all that the other does.
Known joined(const Known& x, const Known& y);
Known joined(const Known& known, const SparseClock& own);

}  // namespace ptxact::executor
