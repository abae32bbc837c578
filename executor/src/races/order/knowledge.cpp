#include "knowledge.hpp"

#include <array>
#include <bit>
#include <span>

namespace ptxact::executor {

SparseClock::SparseClock(std::size_t first, std::size_t end, Time time) {
  if (time == 0) return;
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
  constexpr Run rest{UINT32_MAX, 0};
  boost::container::small_vector<Run, 64> both(runs_.size() + other.runs_.size(), boost::container::default_init);
  Run* next = both.data();
  const std::span<const Run> left(runs_.data(), runs_.size());
  const std::span<const Run> right(other.runs_.data(), other.runs_.size());
  for (std::size_t i = 0, j = 0; i < left.size() || j < right.size();) {
    const Run x = i < left.size() ? left[i] : rest;
    const Run y = j < right.size() ? right[j] : rest;
    const Time time = std::max(x.time, y.time);
    if (next != both.data() && next[-1].time == time) --next;
    *next++ = {std::min(x.end, y.end), time};
    i += x.end <= y.end ? 1 : 0;
    j += y.end <= x.end ? 1 : 0;
  }
  runs_.assign(both.data(), next[-1].time == 0 ? next - 1 : next);
}

bool SparseClock::covers(const SparseClock& other) const {
  const Run* own = runs_.data();
  const Run* const end = own + runs_.size();
  for (const Run run : other.runs_) {
    for (; own != end && own->end < run.end; ++own) {
      if (own->time < run.time) return false;
    }
    if ((own != end ? own->time : 0) < run.time) return false;
    if (own != end && own->end == run.end) ++own;
  }
  return true;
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

const SparseClock* ClusterClocks::find(std::uint64_t cluster) const {
  const Node* node = root_.get();
  while (node != nullptr && node->shift >= 0) node = node->children[(cluster >> node->shift) % Node::ways].get();
  return node != nullptr ? &node->clock : nullptr;
}

ClusterClocks::Tree ClusterClocks::joined(const Tree& x, const Tree& y) {
  if (!x || x == y) return y;
  if (!y) return x;
  if (x->shift < 0 && y->clock.covers(x->clock)) return y;
  if (x->shift < 0 && x->clock.covers(y->clock)) return x;
  Node both{.shift = x->shift, .clock = x->clock};
  both.clock.join(y->clock);
  for (std::size_t i = 0; both.shift >= 0 && i < Node::ways; ++i)
    both.children[i] = joined(x->children[i], y->children[i]);
  const auto is = [&](const Tree& tree) { return both.shift >= 0 && both.children == tree->children; };
  return is(y) ? y : is(x) ? x : std::make_shared<Node>(std::move(both));
}

ClusterClocks::Tree ClusterClocks::joined(const Tree& tree, int shift, std::uint64_t cluster,
                                          const SparseClock& clock) {
  const auto node = tree ? std::make_shared<Node>(*tree) : std::make_shared<Node>();
  node->shift = shift;
  if (shift < 0) {
    node->clock.join(clock);
  } else {
    Tree& child = node->children[(cluster >> shift) % Node::ways];
    child = joined(child, shift - Node::digit_bits, cluster, clock);
  }
  return node;
}

void ClusterClocks::join(std::uint64_t cluster, std::uint64_t clusters, const SparseClock& clock) {
  const int digits = (static_cast<int>(std::bit_width(clusters - 1)) + Node::digit_bits - 1) / Node::digit_bits;
  root_ = joined(root_, (digits - 1) * Node::digit_bits, cluster, clock);
  series_ = 0;
}

void ClusterClocks::join(const ClusterClocks& other) {
  if (other.root_ == nullptr) return;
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
  ClusterClocks others = x->others;
  ClusterClocks proxied = x->proxied;
  others.join(y->others);
  proxied.join(y->proxied);
  if (others == y->others && proxied == y->proxied && y->own.covers(x->own)) return y;
  if (others == x->others && proxied == x->proxied && x->own.covers(y->own)) return x;
  const auto both = copy_of(x);
  both->others = std::move(others);
  both->proxied = std::move(proxied);
  both->own.join(y->own);
  return both;
}

Known joined(const Known& known, const SparseClock& own) {
  if (known && known->own.covers(own)) return known;
  const auto both = copy_of(known);
  both->own.join(own);
  return both;
}

}  // namespace ptxact::executor
