#include "factorisation.hpp"

#include <algorithm>

#include "sums.hpp"

namespace ptxact::cublas {
namespace {

/// Numbers that can be read as a matrix again.
Sums held(const Numbers& numbers, Element element, Index rows) {
  Sums column{{element.type, rows * (element.complex ? 2 : 1)}};
  column.matrix = {element, rows, 1, 1, 0, false, column.storage.bytes.data()};
  store(numbers, column.matrix);
  return column;
}

/// C becomes (1 - tau v v^H) C.
void reflect(const Matrix& c, const Matrix& v, const Numbers& tau) {
  if (c.columns != 0) add_outer_product(c, -(tau * load(v)), load(sum_products(v.adjoint(), c).matrix));
}

}  // namespace

void add_outer_product(const Matrix& c, const Numbers& x, const Numbers& y) {
  if (c.rows == 0 || c.columns == 0) return;
  const Sums column = held(x, c.element, c.rows);
  const Sums row = held(y, c.element, c.columns);
  store(fma(load(column.matrix.repeated(c.columns)), load(row.matrix.repeated(c.rows).transposed()), load(c)), c);
}

void solve_triangular(const Matrix& a, const Matrix& b, bool lower, bool unit_diagonal) {
  if (b.rows == 0 || b.columns == 0) return;
  if (!lower)
    return solve_triangular(a.upside_down().transposed().upside_down().transposed(), b.upside_down(), true,
                            unit_diagonal);
  for (Index i = 0; i < b.rows; ++i) {
    if (!unit_diagonal) store(load(b.row(i)) / load(a.cell(i, i)), b.row(i));
    add_outer_product(b.from(i + 1, 0), -load(a.from(i + 1, i).column(0)), load(b.row(i)));
  }
}

std::int32_t factorise_lu(const Matrix& a, std::int32_t* pivots) {
  std::int32_t first_zero = 0;
  for (Index i = 0; i < a.rows; ++i) {
    if (pivots != nullptr) {
      const Index pivot = i + place_of_extreme(magnitudes(load(a.from(i, i).column(0))));
      pivots[i] = static_cast<std::int32_t>(pivot + 1);
      if (pivot != i) exchange(a.row(i), a.row(pivot));
    }
    const Numbers diagonal = load(a.cell(i, i));
    if (diagonal.is_zero() && first_zero == 0) first_zero = static_cast<std::int32_t>(i + 1);
    if (diagonal.is_zero() || i + 1 == a.rows) continue;
    const Matrix below = a.from(i + 1, i).column(0);
    store(load(below) / diagonal, below);
    add_outer_product(a.from(i + 1, i + 1), -load(below), load(a.from(i, i + 1).row(0)));
  }
  return first_zero;
}

void solve_lu(const Matrix& lu, bool turned, const std::int32_t* pivots, const Matrix& b) {
  const auto pivot = [&](Index i) {
    if (pivots != nullptr && pivots[i] != i + 1) exchange(b.row(i), b.row(std::clamp<Index>(pivots[i], 1, b.rows) - 1));
  };
  for (Index i = 0; !turned && i < b.rows; ++i) pivot(i);
  solve_triangular(lu, b, true, !turned);
  solve_triangular(lu, b, false, turned);
  for (Index i = b.rows - 1; turned && i >= 0; --i) pivot(i);
}

void factorise_qr(const Matrix& a, const Matrix& tau, const Matrix& b) {
  const Type type = a.element.type;
  for (Index i = 0; i < std::min(a.rows, a.columns); ++i) {
    const Matrix v = a.from(i, i).column(0);
    const Matrix tail = v.from(1, 0);
    const Numbers head = load(v.cell(0, 0));
    if (norm_of(tail).is_zero() && (!head.is_complex() || head.imaginary.value(0) == 0)) {
      store({constant(type, 0)}, tau.cell(i, 0));
      continue;
    }
    const Numbers diagonal = head.real.value(0) < 0 ? norm_of(v) : -norm_of(v);
    const Numbers factor = (diagonal + -head) / diagonal;
    store(factor, tau.cell(i, 0));
    if (tail.rows != 0) store(load(tail) / (head + -diagonal), tail);
    store({constant(type, 1)}, v.cell(0, 0));
    reflect(a.from(i, i + 1), v, conjugate(factor));
    if (b.columns != 0) reflect(b.from(i, 0), v, conjugate(factor));
    store(diagonal, v.cell(0, 0));
  }
}

}  // namespace ptxact::cublas
