#include "mbarrier.hpp"

namespace ptxact::executor {

void Warp::complete_transaction(int lane, Space space, std::uint64_t address, std::uint32_t bytes) const {
  Mbarrier barrier(*this, lane, space, address);
  barrier.track_copies();
  barrier.expect(-std::int64_t{bytes});
}

void Warp::arrive_after_copies(int lane, Space space, std::uint64_t address, bool counted) const {
  Mbarrier barrier(*this, lane, space, address);
  barrier.track_copies();
  // Without `.noinc` the count first rises by one, and the copies are already done.
  if (counted) barrier.arrive(1);
}

}  // namespace ptxact::executor
