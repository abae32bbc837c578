// Single elements of the matrices of a product, and the part of each that one instruction reads.
#pragma once

#include <algorithm>
#include <cstring>
#include <ptxact/tensor/matmul.hpp>

namespace ptxact::tensor {

inline std::size_t groups_begun(std::size_t count, std::size_t group) { return (count + group - 1) / group; }

/// The view whose element (0, 0) is this one's (`row`, `column`).
inline MatrixView from(MatrixView view, Type type, std::size_t row, std::size_t column) {
  if (view.data == nullptr) return view;
  const std::ptrdiff_t offset =
      (static_cast<std::ptrdiff_t>(row) * view.row_stride) + (static_cast<std::ptrdiff_t>(column) * view.column_stride);
  view.data = static_cast<const std::byte*>(view.data) + (offset * element_bytes(type));
  return view;
}

inline std::uint64_t element(MatrixView view, Type type, std::size_t row, std::size_t column) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, from(view, type, row, column).data, element_bytes(type));
  return bits;
}

inline void* result_at(const TensorForm& form, const Matrices& matrices, std::size_t row, std::size_t column) {
  const std::ptrdiff_t offset =
      (static_cast<std::ptrdiff_t>(row) * matrices.d_row_stride) + static_cast<std::ptrdiff_t>(column);
  return static_cast<std::byte*>(matrices.d) + (offset * element_bytes(form.accumulator));
}

/// The product that gives at most `rows` by `columns` of D, from (`row`, `column`) on.
inline Matrices block_of(const TensorForm& form, const Matrices& whole, std::size_t row, std::size_t column,
                         std::size_t rows, std::size_t columns) {
  return {.m = std::min(rows, whole.m - row),
          .n = std::min(columns, whole.n - column),
          .k = whole.k,
          .a = from(whole.a, form.a, row, 0),
          .b = from(whole.b, form.b, 0, column),
          .c = from(whole.c, form.accumulator, row, column),
          .d = result_at(form, whole, row, column),
          .d_row_stride = whole.d_row_stride,
          .scale_a = from(whole.scale_a, form.scale, row, 0),
          .scale_b = from(whole.scale_b, form.scale, 0, column),
          .metadata = from(whole.metadata, Type::u8, row, 0)};
}

/// What the instruction at `first_k` finds in the matrices. The rest of its operands is zeros.
struct Reach {
  struct Span {
    std::size_t first = 0;
    int count = 0;
  };

  Reach(const TensorForm& form, const Matrices& matrices, std::size_t first_k)
      : b{first_k, static_cast<int>(std::min<std::size_t>(form.k, matrices.k - first_k))}, a(b) {
    const auto in_groups = [this](int size) {
      return Span{b.first / size, static_cast<int>(groups_begun(b.count, size))};
    };
    if (form.scale_count != 0) scales = in_groups(form.scale_block());
    if (!form.sparse) return;
    chunks = in_groups(form.chunk_width());
    a = {first_k / 2, chunks.count * form.chunk_width() / 2};
  }

  Span b;
  Span a;
  Span scales;
  Span chunks;
};

inline std::uint64_t metadata_of(const TensorForm& form, const Matrices& matrices, const Reach& reach,
                                 std::size_t row) {
  constexpr std::uint64_t first_half = 0b0100;
  std::uint64_t metadata = 0;
  for (int i = 0; i < form.chunks(); ++i) {
    const bool given = i < reach.chunks.count;
    metadata |= (given ? element(matrices.metadata, Type::u8, row, reach.chunks.first + i) & 15 : first_half)
                << (4 * i);
  }
  return metadata;
}

}  // namespace ptxact::tensor
