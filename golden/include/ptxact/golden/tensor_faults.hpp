// Realistic faults of a dot-product unit, and the corner cases that bring them to light.
#pragma once

#include <cstdint>
#include <ptxact/golden/coverage.hpp>
#include <ptxact/golden/tensor_positions.hpp>
#include <ptxact/tensor/unit.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace ptxact::golden {

struct TensorFault {
  /// What the faulty unit does.
  std::string_view name;
  /// Whether the unit has the part that goes wrong, and some operands show it.
  bool (*applies)(const TensorForm&, const TensorUnit&);
  std::uint64_t (*evaluate)(const TensorForm&, const TensorUnit&, const DotOperands&);
  /// Whose units do this by design, if any do.
  std::string_view remark{};
};

std::span<const TensorFault> all_tensor_faults();

/// Null if there is none.
const TensorFault* find_tensor_fault(std::string_view name);

class TensorCoverage {
 public:
  TensorCoverage(const TensorForm& form, const TensorUnit& unit);

  void add(const DotOperands& operands);

  /// The classes that the generator's first cases reach, or that these rows did. One with no hits is a real hole.
  [[nodiscard]] std::vector<CoverageClass> classes() const;

 private:
  TensorForm form_;
  TensorUnit unit_;
  std::vector<std::uint64_t> hits_;
  PositionCoverage positions_;
};

}  // namespace ptxact::golden
