#include "sums.hpp"

#include <algorithm>
#include <cmath>
#include <ptxact/tensor/matmul.hpp>
#include <tuple>

#include "call.hpp"
#include "fma_chain.hpp"

namespace ptxact::cublas {
namespace {

Index round_up(Index count, Index unit) { return (count + unit - 1) / unit * unit; }

/// The matrix itself if it has that type, and otherwise a copy that `storage` keeps.
Matrix as_type(const Matrix& matrix, Type type, Lanes& storage) {
  if (matrix.element.type == type) return matrix;
  if (std::abs(matrix.row_stride) > std::abs(matrix.column_stride) && matrix.columns > 1) {
    return as_type(matrix.transposed(), type, storage).transposed();
  }
  storage = convert(load(matrix).real, type);
  return storage.as_matrix(matrix.rows, matrix.columns);
}

/// `matmul` writes rows, so it is given the transposed product, which has the same terms in the same order.
Sums by_tensor_form(const Matrix& a, const Matrix& b, const TensorForm& form, Chip chip, const Matrix& scale_a = {},
                    const Matrix& scale_b = {}) {
  const auto turned = [](const Matrix& matrix) {
    return MatrixView{matrix.data, matrix.column_stride, matrix.row_stride};
  };
  Lanes a_storage;
  Lanes b_storage;
  Sums sums{{form.accumulator, a.rows * b.columns}};
  sums.matrix = sums.storage.as_matrix(a.rows, b.columns);
  matmul(form,
         {.m = static_cast<std::size_t>(b.columns),
          .n = static_cast<std::size_t>(a.rows),
          .k = static_cast<std::size_t>(a.columns),
          .a = turned(as_type(b, form.a, b_storage)),
          .b = turned(as_type(a, form.b, a_storage)),
          .d = sums.matrix.data,
          .d_row_stride = a.rows,
          .scale_a = turned(scale_b),
          .scale_b = turned(scale_a)},
         {chip, threads()});
  return sums;
}

Sums by_chains(const Matrix& a, const Matrix& b) {
  // These tensor forms are such chains, and the same on every chip.
  static const TensorForm in_f64 = parse_tensor_form("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64");
  static const TensorForm in_s32 = parse_tensor_form("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32");
  if (a.element.type == Type::f64) return by_tensor_form(a, b, in_f64, default_chip);
  if (a.element.type == Type::s8) return by_tensor_form(a, b, in_s32, default_chip);
  const Index rows = round_up(a.rows, chain_rows);
  const Index columns = round_up(b.columns, chain_columns);
  Sums sums{{Type::f32, rows * columns}};
  sums.matrix = sums.storage.as_matrix(rows, columns).block(0, 0, a.rows, b.columns);
  Lanes a_storage;
  Lanes b_storage;
  add_fma_chains(as_type(a, Type::f32, a_storage), as_type(b, Type::f32, b_storage), sums.matrix, threads());
  return sums;
}

/// As a real product of twice the rows and twice the depth, in which a + bi of A is the block (a -b; b a).
Sums sum_complex_products(const Matrix& a, const Matrix& b, const Summing& summing) {
  const Element element = a.element;
  Lanes wide_a(element.type, 4 * a.rows * a.columns);
  const Matrix even{element, a.rows, a.columns, 1, 2 * a.rows, false, wide_a.bytes.data()};
  Numbers values = load(a);
  store(values, even);
  store({compute("neg", values.imaginary), std::move(values.real)}, even.block(a.rows, 0, a.rows, a.columns));
  Lanes wide_b(element.type, 2 * b.rows * b.columns);
  store(load(b), {element, b.rows, b.columns, 1, b.rows, false, wide_b.bytes.data()});
  Sums sums =
      sum_products(wide_a.as_matrix(2 * a.rows, 2 * a.columns), wide_b.as_matrix(2 * b.rows, b.columns), summing);
  sums.matrix = {element, a.rows, b.columns, 1, sums.matrix.column_stride / 2, false, sums.matrix.data};
  return sums;
}

}  // namespace

std::optional<TensorForm> tensor_form_for(Chip chip, Type a, Type b, Type sum, std::optional<Type> scale) {
  // The newest instruction, with its greatest depth.
  const auto rank = [](const TensorForm& form) { return std::tuple(form.op, form.k, form.m); };
  const TensorForm* best = nullptr;
  for (const TensorForm& form : all_tensor_forms()) {
    // `by_tensor_form` exchanges A and B.
    if (form.a != b || form.b != a || form.accumulator != sum || form.sparse || form.satfinite) continue;
    if (form.bit_count != BitCount::none) continue;
    if (form.rounding != Rounding::rn || (form.scale_count != 0 ? std::optional(form.scale) : std::nullopt) != scale)
      continue;
    if (scale && form.scale_block() != (scale == Type::ue4m3 ? 16 : 32)) continue;
    if (find_tensor_unit(form, chip) && (best == nullptr || rank(form) > rank(*best))) best = &form;
  }
  return best != nullptr ? std::optional(*best) : std::nullopt;
}

Sums sum_products(const Matrix& a, const Matrix& b, const Summing& summing, const Matrix& scale_a,
                  const Matrix& scale_b) {
  if (a.element.complex) return sum_complex_products(a, b, summing);
  return summing.form ? by_tensor_form(a, b, *summing.form, summing.chip, scale_a, scale_b) : by_chains(a, b);
}

Numbers sum_rows(const Matrix& matrix) {
  Lanes one = constant(matrix.element.type == Type::f64 ? Type::f64 : Type::f32, 1);
  return load(sum_products(matrix, one.as_matrix(1, 1).repeated(matrix.columns).transposed()).matrix);
}

Numbers norm_of(const Matrix& vector) {
  const Numbers values = load(vector);
  const Type type = values.real.type;
  if (vector.rows == 0) return {constant(type, 0)};
  // A power of two scales without rounding, and keeps the squares in range.
  const Lanes sizes = magnitudes(values);
  const double greatest = sizes.value(place_of_extreme(sizes));
  const Numbers scale{
      constant(type, std::isfinite(greatest) && greatest != 0 ? std::ldexp(1, std::ilogb(greatest)) : 1)};
  const Element element{type, vector.element.complex};
  Lanes parts(type, vector.rows * (element.complex ? 2 : 1));
  store(values / scale, {element, vector.rows, 1, 1, 0, false, parts.bytes.data()});
  const Matrix column = parts.as_matrix(parts.size(), 1);
  return Numbers{compute("sqrt.rn", load(sum_products(column.transposed(), column).matrix).real)} * scale;
}

}  // namespace ptxact::cublas
