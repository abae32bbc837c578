#include "crowd.hpp"

#include <ranges>

namespace ptxact::executor {

std::optional<Agent> Crowd::find_unordered(const HappensBefore& ordering, const Group& group, Agent observer) {
  if (group.time <= ordering.settled()) return std::nullopt;
  if (!group.is_product) return ordering.find_unordered({group.warp, group.lanes}, group.time, observer);
  const auto first = static_cast<Agent>(group.warp * warp_size + std::countr_zero(group.lanes));
  return ordering.precedes(ordering.warpgroup_of(first), group.time, observer) ? std::nullopt : std::optional(first);
}

bool Crowd::has_one_between(const HappensBefore& ordering, Time time, Agent observer) const {
  const auto is_between = [&](const Group& group) {
    for (const int lane : WarpLanes{group.time > time ? group.lanes : 0}) {
      if (ordering.precedes(Lanes{group.warp}.thread(lane), group.time, observer)) return true;
    }
    return false;
  };
  return is_between(latest_) || std::ranges::any_of(earlier_, is_between);
}

void Crowd::make_room() {
  // For each warp, the lanes that have an access at `time` or later. Warps of other blocks take each other's places.
  std::array<Group, max_warps> newer;
  auto kept = earlier_.end();
  for (Group group : earlier_ | std::views::reverse) {
    Group& seen = newer[group.warp % max_warps];
    if (seen.lanes == 0 || seen.warp != group.warp || seen.is_product != group.is_product || seen.time < group.time) {
      seen = group;
    } else {
      group.lanes &= ~seen.lanes;
      if (group.lanes == 0) continue;
      seen.lanes |= group.lanes;
      seen.time = group.time;
    }
    *--kept = group;
  }
  const bool is_tight = earlier_.end() - kept > std::ssize(earlier_) / 2;
  if (is_tight && earlier_.size() >= most_groups) kept = earlier_.end() - most_groups / 2;
  const std::size_t room = is_tight ? std::min(2 * earlier_.size(), most_groups) : 0;
  earlier_.erase(earlier_.begin(), kept);
  earlier_.reserve(room);
}

}  // namespace ptxact::executor
