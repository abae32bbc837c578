// Coverage of a dot-product unit by position: it has a multiplier, a decoder and a shifter for each k.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <ptxact/golden/coverage.hpp>
#include <ptxact/tensor/unit.hpp>
#include <vector>

namespace ptxact::golden {

class PositionCoverage {
 public:
  /// A group of classes, and three numbers whose meaning is the group's.
  using Key = std::array<int, 4>;

  PositionCoverage(const TensorForm& form, const TensorUnit& unit) : form_(form), unit_(unit) {}

  void add(const DotOperands& operands);

  /// The classes that the generator's directed rows reach, or that these rows did. One with no hits is a real hole.
  [[nodiscard]] std::vector<CoverageClass> classes() const;

 private:
  TensorForm form_;
  TensorUnit unit_;
  std::map<Key, std::uint64_t> hits_;
};

}  // namespace ptxact::golden
