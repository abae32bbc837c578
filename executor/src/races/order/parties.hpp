// What the lanes of one warp know of each other from meetings of only some of them.
#pragma once

#include "clocks.hpp"
#include "machine/thread_set.hpp"

namespace ptxact::executor {

class Parties {
 public:
  /// The lanes that one lane last met.
  struct Party {
    Time known_of(int lane) const { return ((members >> lane) & 1) != 0 ? met : before[lane]; }

    std::uint32_t members = 0;
    Time met = 0;
    /// The members that have met nobody else since.
    std::uint32_t loyal = whole_warp;
    /// What they knew of the other lanes.
    std::array<Time, warp_size> before{};
  };

  const Party& of(int lane) const { return parties_[numbers_[lane]]; }

  Time last_met() const { return last_met_; }

  void meet(std::uint32_t lanes, Time now) {
    raise(last_met_, now);
    Party& last = parties_[numbers_[std::countr_zero(lanes)]];
    last.members == lanes&& last.loyal == lanes ? void(last.met = now) : regroup(lanes, now);
  }

 private:
  [[gnu::noinline]] void regroup(std::uint32_t lanes, Time now) {
    Party fresh{lanes, now, lanes};
    for (Party& old : parties_) {
      if ((old.loyal & lanes) == 0) continue;
      old.loyal &= ~lanes;
      for (const int lane : WarpLanes{~lanes}) raise(fresh.before[lane], old.known_of(lane));
    }
    const auto number = std::ranges::find(parties_, 0U, &Party::loyal) - parties_.begin();
    if (number == std::ssize(parties_)) parties_.emplace_back();
    parties_[number] = fresh;
    for (const int lane : WarpLanes{lanes}) numbers_[lane] = static_cast<std::uint8_t>(number);
  }

  Time last_met_ = 0;
  std::vector<Party> parties_{1};
  /// By lane.
  std::array<std::uint8_t, warp_size> numbers_{};
};

}  // namespace ptxact::executor
