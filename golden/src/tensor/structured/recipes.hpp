// The directed rows of a tensor form: for each part of a unit, a row for each of its positions.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "row.hpp"

namespace ptxact::golden::tensor {

struct Recipe {
  /// There is a row for each choice of three numbers under these.
  std::array<int, 3> counts;
  std::function<void(Row&, int, int, int)> build;

  [[nodiscard]] int rows() const { return counts[0] * counts[1] * counts[2]; }
};

/// The recipes refer to `form`.
std::vector<Recipe> recipes_of(const TensorForm& form);

/// More than the bits under the shared exponent that any chip keeps, with a term's integer bits.
int alignment_depth(const TensorForm& form);

}  // namespace ptxact::golden::tensor
