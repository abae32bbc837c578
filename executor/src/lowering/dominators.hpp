// One range of steps dominates another if no thread can get to the second without passing the first.
#pragma once

#include <optional>

#include "passes.hpp"

namespace ptxact::executor {

class Dominators {
 public:
  /// Nothing unless every jump back goes to a range that dominates the jump, as it does in loops with one entry. Then a
  /// range lies after all that dominate it.
  static std::optional<Dominators> of(const std::vector<StepRange>& ranges);

  bool dominates(std::uint32_t first, std::uint32_t second) const {
    return place_[second] - place_[first] < count_[first];
  }

 private:
  /// In an order in which each range is followed by those that it dominates; and how many those are, with itself.
  std::vector<std::uint32_t> place_;
  std::vector<std::uint32_t> count_;
};

}  // namespace ptxact::executor
