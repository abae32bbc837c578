// Tells a thread that waits from one that works. While memory stays the same, a cluster that comes back to an earlier
// state will do so for ever.
#pragma once

#include <cstddef>

namespace ptxact::executor {

class Cluster;

/// A hash, between turns, of all but shared and global memory that can decide what the cluster's threads do next.
std::size_t fingerprint_of(const Cluster& cluster);

}  // namespace ptxact::executor
