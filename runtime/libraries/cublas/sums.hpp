// The sums of a matrix product, each as the chip makes it in rising k.
#pragma once

#include <optional>
#include <ptxact/chip.hpp>
#include <ptxact/tensor/form.hpp>

#include "numbers.hpp"

namespace ptxact::cublas {

/// The chip's tensor instruction for those types, if it has one. `scale` asks for one with block scales of that type.
std::optional<TensorForm> tensor_form_for(Chip chip, Type a, Type b, Type sum, std::optional<Type> scale = {});

struct Summing {
  /// Without one, the sums are chains of `fma` in f32 or f64, or of integers, after the operands' type.
  std::optional<TensorForm> form;
  Chip chip;
};

/// A matrix that owns its elements.
struct Sums {
  Lanes storage;
  Matrix matrix;
};

/// With block scales, those are m by blocks and blocks by n.
Sums sum_products(const Matrix& a, const Matrix& b, const Summing& summing = {}, const Matrix& scale_a = {},
                  const Matrix& scale_b = {});

/// The sum of each row.
Numbers sum_rows(const Matrix& matrix);
/// The Euclidean norm of a vector.
Numbers norm_of(const Matrix& vector);

}  // namespace ptxact::cublas
