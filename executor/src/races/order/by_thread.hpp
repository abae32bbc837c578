// A value for each thread of a cluster. Most warps have one for all their lanes, and then cost no more than a thread.
#pragma once

#include <utility>
#include <vector>

#include "agents.hpp"

namespace ptxact::executor {

template <class T>
class ByThread {
 public:
  bool empty() const { return warps_.empty(); }
  void resize(std::size_t threads) { warps_.resize(threads / warp_size); }

  /// Whether the thread has a copy of its own.
  bool is_apart(Agent thread) const { return ((warps_[thread / warp_size].apart >> (thread % warp_size)) & 1) != 0; }
  const T& operator[](Agent thread) const {
    const Warp& warp = warps_[thread / warp_size];
    return is_apart(thread) ? warp.each[thread % warp_size] : warp.common;
  }

  /// `value` must be none of those held here.
  void set(Lanes lanes, const T& value) {
    Warp& warp = warps_[lanes.warp];
    if (lanes.members == whole_warp) {
      for (const int lane : WarpLanes{std::exchange(warp.apart, 0)}) warp.each[lane] = T();
      warp.common = value;
      return;
    }
    warp.each.resize(warp_size);
    warp.apart |= lanes.members;
    for (const int lane : WarpLanes{lanes.members}) warp.each[lane] = value;
  }
  void clear() {
    for (std::size_t warp = 0; warp < warps_.size(); ++warp) set({warp, whole_warp}, T());
  }

  /// The lowest of these lanes, and the neighbours after it that are among them and have its value.
  Lanes first_run(Lanes lanes) const {
    const Warp& warp = warps_[lanes.warp];
    const int first = std::countr_zero(lanes.members);
    const T& value = (*this)[lanes.thread(first)];
    std::uint32_t alike = value == warp.common ? ~warp.apart : 0;
    for (const int lane : WarpLanes{lanes.members & warp.apart}) {
      if (warp.each[lane] != value) break;
      alike |= 1U << lane;
    }
    alike &= lanes.members;
    return {lanes.warp, alike & ~(alike + (1U << first))};
  }

 private:
  struct Warp {
    T common{};
    /// The lanes whose values are in `each`.
    std::uint32_t apart = 0;
    std::vector<T> each;
  };

  std::vector<Warp> warps_;
};

}  // namespace ptxact::executor
