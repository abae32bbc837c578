// Whole matrix products, with the bits of a kernel that issues one tensor form along k in rising order.
#pragma once

#include <cstddef>
#include <optional>
#include <ptxact/tensor/lookup.hpp>
#include <span>

namespace ptxact {

/// The bytes of an element in a matrix. One narrower than a byte has the low bits of a byte to itself.
constexpr int element_bytes(Type type) { return (lane_bits(type) + 7) / 8; }

/// The bits of element (i, j) are at `data[i * row_stride + j * column_stride]`, counting in elements.
struct MatrixView {
  const void* data = nullptr;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t column_stride = 1;
};

/// D = A x B + C. A k that is no multiple of the form's is padded with zeros.
struct Matrices {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
  /// m by k, k by n, and m by n. A null `c` is all +0.
  MatrixView a;
  MatrixView b;
  MatrixView c;
  /// m by n, with its rows `d_row_stride` elements apart. It may be `c` itself, and must overlap nothing else.
  void* d = nullptr;
  std::ptrdiff_t d_row_stride = 0;
  /// For a block-scaled form: m by blocks, and blocks by n, with a block for each `scale_block()` of k begun.
  MatrixView scale_a;
  MatrixView scale_b;
  /// For a sparse form: m by chunks, each in the low bits of a byte. `a` then has only its stored half, m by k / 2.
  MatrixView metadata;
};

struct MatmulOptions {
  /// By default sm_90, or else the lowest chip that has the form.
  std::optional<Chip> chip;
  /// 0 for every core. The result does not depend on it.
  int threads = 0;
};

/// Throws `InputError`, before it writes anything, for a chip whose bits are unknown, a missing or surplus matrix, or
/// bad metadata. A sparse form with no metadata takes the whole of A, which must have the zeros that the form needs.
void matmul(const TensorForm& form, const Matrices& matrices, const MatmulOptions& options = {});

/// Several products, of any sizes, which share the threads. No `d` may overlap another product's matrices.
void matmul_batch(const TensorForm& form, std::span<const Matrices> batch, const MatmulOptions& options = {});

/// The work of `matmul` on the calling thread, with no checks: for single tiles. A sparse form needs its metadata.
void multiply_tile(const TensorForm& form, const TensorUnit& unit, const Matrices& matrices);

/// What decides element (`row`, `column`) in the instruction that starts at `first_k`, with c from `matrices.c`.
DotOperands dot_operands(const TensorForm& form, const Matrices& matrices, std::size_t row, std::size_t column,
                         std::size_t first_k = 0);

/// The scalar model's `evaluate`, compiled once.
std::uint64_t dot(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands);

namespace detail {

/// `multiply_tile` on entry `index` of `runnable_kernels()`.
void multiply_tile_with(std::size_t index, const TensorForm& form, const TensorUnit& unit, const Matrices& matrices);

}  // namespace detail
}  // namespace ptxact
