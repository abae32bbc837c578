#include <cstring>
#include <ptxact/golden/tensor_cases.hpp>

namespace ptxact::golden {

std::uint64_t ElementMatrix::get(std::size_t row, std::size_t column) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &data_[((row * columns_) + column) * bytes_], bytes_);
  return bits;
}

void ElementMatrix::set(std::size_t row, std::size_t column, std::uint64_t bits) {
  std::memcpy(&data_[((row * columns_) + column) * bytes_], &bits, bytes_);
}

TensorTile::TensorTile(const TensorForm& form, std::size_t rows, std::size_t columns, std::size_t instructions)
    : m(rows),
      n(columns),
      k(instructions * form.k),
      a(form.a, m, instructions * form.products()),
      b(form.b, k, n),
      c(form.accumulator, m, n),
      scale_a(form.scale, m, instructions * form.scale_count),
      scale_b(form.scale, instructions * form.scale_count, n),
      metadata(Type::u8, m, instructions * form.chunks()) {}

Matrices TensorTile::matrices(ElementMatrix* d) const {
  return {m,
          n,
          k,
          a.view(),
          b.view(),
          c.view(),
          d == nullptr ? nullptr : d->data(),
          static_cast<std::ptrdiff_t>(n),
          scale_a.view(),
          scale_b.view(),
          metadata.view()};
}

void TensorTile::set_row(const TensorForm& form, std::size_t row, const DotOperands& operands,
                         std::size_t instruction) {
  for (int i = 0; i < form.products(); ++i) a.set(row, (instruction * form.products()) + i, operands.a.get(form.a, i));
  for (int i = 0; i < form.scale_count; ++i)
    scale_a.set(row, (instruction * form.scale_count) + i, operands.scale_a >> (8 * i));
  for (int i = 0; i < form.chunks(); ++i)
    metadata.set(row, (instruction * form.chunks()) + i, (operands.metadata >> (4 * i)) & 15);
}

void TensorTile::set_column(const TensorForm& form, std::size_t column, const DotOperands& operands,
                            std::size_t instruction) {
  for (int i = 0; i < form.k; ++i) b.set((instruction * form.k) + i, column, operands.b.get(form.b, i));
  for (int i = 0; i < form.scale_count; ++i)
    scale_b.set((instruction * form.scale_count) + i, column, operands.scale_b >> (8 * i));
}

}  // namespace ptxact::golden
