// Accesses of the same bytes that do not race with each other, such as reads. A later one may race with any of them.
#pragma once

#include <optional>
#include <vector>

#include "order/happens_before.hpp"

namespace ptxact::executor {

class Crowd {
 public:
  /// It forgets the older half once it has more that no later access of the same threads stands for.
  static constexpr std::size_t most_groups = 128;

  /// What some lanes of one warp did at one time and site.
  struct Group {
    Time time = 0;
    std::uint32_t lanes = 0;
    std::uint16_t warp = 0;
    std::uint16_t site = 0;
    /// Their warpgroup's `wgmma` did it.
    bool is_product = false;

    static Group of(Agent thread, Time time, std::uint16_t site) {
      return {time, 1U << (thread % warp_size), static_cast<std::uint16_t>(thread / warp_size), site};
    }
    bool is_like(const Group& other) const { return time == other.time && warp == other.warp && site == other.site; }
    bool covers(const Group& older) const {
      return warp == older.warp && (older.lanes & ~lanes) == 0 && is_product == older.is_product;
    }
  };

  /// The time of a logged read may be earlier than others'.
  [[gnu::always_inline]] void add(Group group, Time settled) {
    if (latest_.time <= settled) {
      earlier_.clear();
      latest_ = group;
    } else if (latest_.is_like(group)) {
      latest_.lanes |= group.lanes;
    } else if (group.time < latest_.time) {
      keep(group);
    } else {
      if (!group.covers(latest_)) keep(latest_);
      latest_ = group;
    }
  }

  /// If true, `find_unordered` would find nothing.
  bool plainly_precedes(const HappensBefore& ordering, Agent observer) const {
    return latest_.time <= ordering.settled() ||
           (earlier_.empty() && !latest_.is_product &&
            ordering.plainly_precede({latest_.warp, latest_.lanes}, latest_.time, observer));
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    visit(latest_);
    for (const Group& group : earlier_) visit(group);
  }
  bool is_nearly_full() const { return earlier_.size() + 2 >= most_groups; }

  /// Calls `visit(group, thread)` with one thread of each group that is not ordered before `observer`.
  template <class Visit>
  void for_each_unordered(const HappensBefore& ordering, Agent observer, const Visit& visit) const {
    const auto check = [&](const Group& group) {
      if (const std::optional<Agent> thread = find_unordered(ordering, group, observer)) visit(group, *thread);
    };
    if (latest_.time > ordering.settled()) for_each(check);
  }

  /// Whether one of the accesses is later than `time`, and comes before the observer.
  bool has_one_between(const HappensBefore& ordering, Time time, Agent observer) const;

  /// For a write that has been compared with them, and stands for them from now on. The latest stays, since a second
  /// write of the same value need not be ordered with the first.
  void forget_earlier() { earlier_.clear(); }
  void clear() { latest_ = {}; }

 private:
  static std::optional<Agent> find_unordered(const HappensBefore& ordering, const Group& group, Agent observer);
  [[gnu::noinline]] void keep(Group group) {
    if (earlier_.size() == earlier_.capacity()) make_room();
    earlier_.push_back(group);
  }
  void make_room();

  Group latest_;
  std::vector<Group> earlier_;
};

}  // namespace ptxact::executor
