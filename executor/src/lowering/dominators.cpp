#include "dominators.hpp"

#include <algorithm>
#include <ranges>

namespace ptxact::executor {

std::optional<Dominators> Dominators::of(const std::vector<StepRange>& ranges) {
  const auto size = static_cast<std::uint32_t>(ranges.size());
  // The nearest that dominates each, by the jumps forward alone.
  std::vector<std::uint32_t> parent(size);
  for (std::uint32_t i = 1; i < size; ++i) {
    parent[i] = i;
    for (std::uint32_t before : ranges[i].predecessors | std::views::reverse) {
      if (before >= i) continue;
      if (parent[i] == i) parent[i] = before;
      while (parent[i] != before) parent[i] > before ? parent[i] = parent[parent[i]] : before = parent[before];
    }
    if (parent[i] == i) return std::nullopt;
  }

  Dominators tree;
  tree.count_.assign(size, 1);
  for (std::uint32_t i = size; i-- > 1;) tree.count_[parent[i]] += tree.count_[i];
  tree.place_.resize(size);
  std::vector<std::uint32_t> placed(size, 1);
  for (std::uint32_t i = 1; i < size; ++i) {
    tree.place_[i] = tree.place_[parent[i]] + placed[parent[i]];
    placed[parent[i]] += tree.count_[i];
  }
  for (std::uint32_t i = 0; i < size; ++i) {
    const auto enters_loop = [&](std::uint32_t before) { return before >= i && !tree.dominates(i, before); };
    if (std::ranges::any_of(ranges[i].predecessors, enters_loop)) return std::nullopt;
  }
  return tree;
}

}  // namespace ptxact::executor
