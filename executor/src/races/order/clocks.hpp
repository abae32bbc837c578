// Vector clocks: for each of many agents, the last time that is known of.
#pragma once

#include <algorithm>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstdint>
#include <deque>
#include <ptxact/detail/kernels.hpp>
#include <vector>

namespace ptxact::executor {

/// One time serves all, and moves after each step at which threads synchronise.
using Time = std::uint32_t;
/// That of asynchronous work that nobody has waited for.
inline constexpr Time unfinished = UINT32_MAX;

inline void raise(Time& time, Time least) { time = std::max(time, least); }

class Clock {
 public:
  Clock(std::size_t size, std::vector<Clock*>& spares) : times_(size), spares_(spares) {}

  Time& operator[](std::size_t agent) { return times_[agent]; }
  const Time& operator[](std::size_t agent) const { return times_[agent]; }

 private:
  friend class Clocks;
  friend void intrusive_ptr_add_ref(Clock* clock) { ++clock->holders_; }
  friend void intrusive_ptr_release(Clock* clock) {
    if (--clock->holders_ == 0) clock->spares_.push_back(clock);
  }

  std::vector<Time> times_;
  int holders_ = 0;
  std::vector<Clock*>& spares_;
};

/// Threads share a clock for as long as they know the same. Null knows nothing.
using SharedClock = boost::intrusive_ptr<Clock>;

/// Makes clocks of one size. It must outlive them, and uses them again, since each turn of a pipeline needs some.
class Clocks {
 public:
  Clocks(std::size_t agents, const detail::Kernels& kernels);

  /// Adds what `other` knows, and gives a clock that `clock` alone holds, to be changed further.
  Clock& extend(SharedClock& clock, const Clock* other = nullptr);
  /// One of the two if it knows all that the other does.
  Clock* joined(const SharedClock& x, const SharedClock& y) {
    if (!x || x == y) return y.get();
    if (!y) return x.get();
    if (last_join_.x != x || last_join_.y != y) join_anew(x, y);
    return last_join_.both.get();
  }

 private:
  SharedClock unwritten();
  void take_later(const Time* x, const Time* y, Time* result) const;
  void join_anew(const SharedClock& x, const SharedClock& y);

  const detail::Kernels& kernels_;
  std::size_t size_;
  std::deque<Clock> all_;
  std::vector<Clock*> spares_;
  /// Threads wait one by one, and most bring the clock that the last one did.
  struct {
    SharedClock x, y, both;
  } last_join_;
};

}  // namespace ptxact::executor
