#include "knowledge.hpp"

#include <array>

namespace ptxact::executor {

SparseClock::SparseClock(std::size_t first, std::size_t end, Time time) {
  if (time == 0) return;
  runs_.reserve(2);
  if (first != 0) append(first, 0);
  append(end, time);
}

Time SparseClock::least(std::size_t first, std::size_t end) const {
  Time time = unfinished;
  for (auto run = std::ranges::upper_bound(runs_, first, {}, &Run::end); run != runs_.end(); ++run) {
    time = std::min(time, run->time);
    if (run->end >= end) return time;
  }
  return 0;
}

void SparseClock::append(std::size_t end, Time time) {
  if (runs_.empty() || runs_.back().time != time) runs_.push_back({0, time});
  runs_.back().end = static_cast<std::uint32_t>(end);
}

void SparseClock::join(const SparseClock& other) {
  if (other.runs_.empty()) return;
  SparseClock both;
  both.runs_.reserve(runs_.size() + other.runs_.size());
  constexpr Run rest{UINT32_MAX, 0};
  for (std::size_t i = 0, j = 0; i < runs_.size() || j < other.runs_.size();) {
    const Run x = i < runs_.size() ? runs_[i] : rest;
    const Run y = j < other.runs_.size() ? other.runs_[j] : rest;
    both.append(std::min(x.end, y.end), std::max(x.time, y.time));
    i += x.end <= y.end ? 1 : 0;
    j += y.end <= x.end ? 1 : 0;
  }
  if (both.runs_.back().time == 0) both.runs_.pop_back();
  *this = std::move(both);
}

SparseClock SparseClock::moved(std::size_t end, std::size_t distance) const {
  SparseClock copy;
  copy.append(distance, 0);
  for (const Run run : runs_) {
    copy.append(std::min<std::size_t>(run.end, end) + distance, run.time);
    if (run.end >= end) break;
  }
  return copy;
}

/// A tree by the digits of a cluster's number. All of a launch's have the same height.
struct ClusterClocks::Node {
  static constexpr int digit_bits = 3;
  static constexpr std::size_t ways = std::size_t{1} << digit_bits;

  /// Of the digit that picks a child. A leaf has none.
  int shift = -digit_bits;
  std::array<Tree, ways> children;
  SparseClock clock;
};

ClusterClocks::ClusterClocks(std::uint64_t cluster, std::uint64_t clusters, SparseClock clock)
    : root_(std::make_shared<Node>(Node{.clock = std::move(clock)})) {
  for (int shift = 0; (clusters - 1) >> shift != 0; shift += Node::digit_bits) {
    auto parent = std::make_shared<Node>();
    parent->shift = shift;
    parent->children[(cluster >> shift) % Node::ways] = std::move(root_);
    root_ = std::move(parent);
  }
}

const SparseClock* ClusterClocks::find(std::uint64_t cluster) const {
  const Node* node = root_.get();
  while (node != nullptr && node->shift >= 0) node = node->children[(cluster >> node->shift) % Node::ways].get();
  return node != nullptr ? &node->clock : nullptr;
}

ClusterClocks::Tree ClusterClocks::joined(const Tree& x, const Tree& y) {
  if (!x || x == y) return y;
  if (!y) return x;
  Node both{.shift = x->shift, .clock = x->clock};
  both.clock.join(y->clock);
  for (std::size_t i = 0; both.shift >= 0 && i < Node::ways; ++i)
    both.children[i] = joined(x->children[i], y->children[i]);
  const auto is = [&](const Tree& tree) { return both.children == tree->children && both.clock == tree->clock; };
  return is(y) ? y : is(x) ? x : std::make_shared<Node>(std::move(both));
}

void ClusterClocks::join(const ClusterClocks& other) {
  const bool are_of_one_series = series_ != 0 && series_ == other.series_;
  Tree both = !are_of_one_series ? joined(root_, other.root_) : place_ < other.place_ ? other.root_ : root_;
  if (both == other.root_ && (other.series_ != 0 || both != root_)) {
    *this = other;
  } else if (both != root_) {
    root_ = std::move(both);
    series_ = 0;
  }
}

Known joined(const Known& x, const Known& y) {
  if (!x || x == y) return y;
  if (!y) return x;
  Knowledge both = *x;
  both.own.join(y->own);
  both.others.join(y->others);
  both.proxied.join(y->proxied);
  return both == *y ? y : both == *x ? x : std::make_shared<Knowledge>(std::move(both));
}

Known joined(const Known& known, const SparseClock& own) {
  Knowledge both = known ? *known : Knowledge{};
  both.own.join(own);
  return known && both.own == known->own ? known : std::make_shared<Knowledge>(std::move(both));
}

}  // namespace ptxact::executor
