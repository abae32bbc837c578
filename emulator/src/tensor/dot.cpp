#include <ptxact/tensor/matmul.hpp>
#include <ptxact/tensor/model.hpp>

#include "elements.hpp"

namespace ptxact {

std::uint64_t dot(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  return evaluate(form, unit, operands);
}

DotOperands dot_operands(const TensorForm& form, const Matrices& matrices, std::size_t row, std::size_t column,
                         std::size_t first_k) {
  const tensor::Reach reach(form, matrices, first_k);
  DotOperands operands{.metadata = tensor::metadata_of(form, matrices, reach, row)};
  for (int i = 0; i < reach.a.count; ++i) {
    operands.a.set(form.a, i, tensor::element(matrices.a, form.a, row, reach.a.first + i));
  }
  for (int i = 0; i < reach.b.count; ++i) {
    operands.b.set(form.b, i, tensor::element(matrices.b, form.b, reach.b.first + i, column));
  }
  if (matrices.c.data != nullptr) operands.c = tensor::element(matrices.c, form.accumulator, row, column);
  for (int i = 0; i < reach.scales.count; ++i) {
    operands.scale_a |= tensor::element(matrices.scale_a, form.scale, row, reach.scales.first + i) << (8 * i);
    operands.scale_b |= tensor::element(matrices.scale_b, form.scale, reach.scales.first + i, column) << (8 * i);
  }
  return operands;
}

}  // namespace ptxact
