// Who makes accesses in a cluster.
#pragma once

#include "machine/thread_set.hpp"

namespace ptxact::executor {

/// A thread of the cluster, the products of a warpgroup, the copies that an mbarrier tracks, or the `tcgen05` work that
/// one thread issues.
using Agent = std::uint16_t;

/// Some threads of one of the cluster's warps.
struct Lanes {
  std::size_t warp = 0;
  std::uint32_t members = 0;

  Agent thread(int lane) const { return static_cast<Agent>(warp * warp_size + lane); }
  Agent first() const { return thread(std::countr_zero(members)); }
};

inline Lanes alone(Agent thread) { return {std::size_t{thread} / warp_size, 1U << (thread % warp_size)}; }

}  // namespace ptxact::executor
