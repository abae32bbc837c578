// Triangular systems, LU and QR, by the textbook's elimination, a column at a time.
#pragma once

#include <cstdint>

#include "numbers.hpp"

namespace ptxact::cublas {

/// C += x y, for a column x and a row y.
void add_outer_product(const Matrix& c, const Numbers& x, const Numbers& y);

/// B becomes the X of A X = B. Only that triangle of A is read.
void solve_triangular(const Matrix& a, const Matrix& b, bool lower, bool unit_diagonal);

/// A becomes L and U. `pivots` count from 1, and null means no pivoting. Gives the first zero on U's diagonal, or 0.
std::int32_t factorise_lu(const Matrix& a, std::int32_t* pivots);

/// `lu` may be turned, as the transpose or the adjoint of what `factorise_lu` left.
void solve_lu(const Matrix& lu, bool turned, const std::int32_t* pivots, const Matrix& b);

/// A becomes R and LAPACK's Householder vectors, with their factors in `tau`. `b` becomes Q's adjoint times itself.
void factorise_qr(const Matrix& a, const Matrix& tau, const Matrix& b);

}  // namespace ptxact::cublas
