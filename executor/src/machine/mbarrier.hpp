// An `mbarrier` object in shared memory.
#pragma once

#include <cstring>

#include "block.hpp"

namespace ptxact::executor {

/// The ISA leaves the layout of these 64 bits open. An arrival's token is the state just before it.
struct MbarrierState {
  static constexpr int most = (1 << 20) - 1;

  std::uint64_t expected : 20;
  std::uint64_t pending : 20;
  std::int64_t transactions : 23;
  std::uint64_t phase : 1;
};

/// One thread's use of an mbarrier.
class Mbarrier {
 public:
  Mbarrier(const Warp& warp, int lane, Space space, std::uint64_t address)
      : block_(warp.block()),
        thread_(warp.thread(lane)),
        place_(block_.access(thread_, space, address, 8, 8, Access::update)) {
    if (place_.space != Space::shared)
      block_.fault(thread_, FaultKind::invalid_address_space, "an mbarrier must be in shared memory");
    std::memcpy(&state_, place_.host, sizeof(state_));
  }
  Mbarrier(const Warp& warp, int lane, const Address& at) : Mbarrier(warp, lane, at.space, warp.address(at, lane)) {}

  void initialise(std::uint64_t count) {
    require(count - 1 < MbarrierState::most, "an mbarrier's count must be from 1 to 2^20 - 1");
    state_ = {};
    state_.expected = state_.pending = count;
    save();
  }

  void invalidate() { std::memset(place_.host, 0, sizeof(state_)); }

  void expect(std::int64_t bytes) {
    require_valid();
    const std::int64_t total = state_.transactions + bytes;
    require(std::abs(total) <= MbarrierState::most, "an mbarrier cannot await more than 2^20 - 1 bytes");
    state_.transactions = total;
    save();
  }

  /// The token.
  std::uint64_t arrive(std::uint64_t count, bool drops = false) {
    require_valid();
    require(count <= state_.pending, "more threads arrive at an mbarrier than it expects");
    const auto token = std::bit_cast<std::uint64_t>(state_);
    if (drops) state_.expected -= count;
    state_.pending -= count;
    for (const auto& watcher : block_.watchers)
      watcher->arrived(block_, thread_ / warp_size, lane(), Rendezvous::of(place_));
    save();
    return token;
  }

  /// Whether the phase of that parity is over.
  bool has_passed(std::uint64_t parity) {
    if (state_.phase == (parity & 1)) {
      block_.note_poll(place_, Poll::certain);
      return false;
    }
    for (const auto& watcher : block_.watchers)
      watcher->passed(block_, thread_ / warp_size, lane(), Rendezvous::of(place_));
    return true;
  }

  void track_copies() {
    for (const auto& watcher : block_.watchers) watcher->copies_tracked(block_, thread_, Rendezvous::of(place_));
  }

 private:
  void require(bool holds, const char* otherwise) const {
    if (!holds) block_.fault(thread_, FaultKind::trap, otherwise);
  }
  void require_valid() const {
    require(state_.expected != 0 || state_.pending != 0, "the mbarrier is not initialised");
  }
  WarpLanes lane() const { return {1U << (thread_ % warp_size)}; }

  void save() {
    if (state_.pending == 0 && state_.transactions == 0) {
      state_.phase ^= 1;
      state_.pending = state_.expected;
      for (const auto& watcher : block_.watchers) watcher->completed(Rendezvous::of(place_));
    }
    std::memcpy(place_.host, &state_, sizeof(state_));
    block_.scheduler.note_write();
  }

  Block& block_;
  int thread_;
  MemoryPlace place_;
  MbarrierState state_{};
};

}  // namespace ptxact::executor
