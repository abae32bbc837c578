// The f32 product that a GPU's ordinary cores give: each element is one chain of `fma.rn.f32`, in rising k.
#pragma once

#include "numbers.hpp"

namespace ptxact::cublas {

/// What the rows and the columns of `sums` must be padded to, and so the rows in its `column_stride`.
inline constexpr Index chain_rows = 64;
inline constexpr Index chain_columns = 6;

/// Adds A x B to `sums`, whose columns are contiguous. A NaN has the CPU's bits, until a form next reads it.
void add_fma_chains(const Matrix& a, const Matrix& b, const Matrix& sums, int threads);

}  // namespace ptxact::cublas
