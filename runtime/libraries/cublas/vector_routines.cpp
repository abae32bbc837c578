// BLAS's level 1, and the routines that work on each element of a matrix.
#include <cstring>
#include <memory>

#include "factorisation.hpp"
#include "handle.hpp"
#include "sums.hpp"

namespace ptxact::cublas {
namespace {

/// Queues `work`, which writes one element. For a result on the host it waits, as cuBLAS does.
void reduce(const Handle& handle, Element element, void* result, const std::function<void(const Matrix&)>& work) {
  require(result != nullptr);
  if (handle.pointer_mode != 0)
    return submit(handle.stream, [=] { work(vector_operand(element, result, 1).open_result()); });
  const auto bytes = std::make_shared<std::vector<std::byte>>(element.bytes());
  submit(handle.stream, [=] { work({element, 1, 1, 1, 1, false, bytes->data()}); });
  wait_for(handle.stream);
  std::memcpy(result, bytes->data(), bytes->size());
}

/// Routines on one vector take a step below 1 for an empty one.
Operand lone_vector(Element element, const void* x, Index n, Index step) {
  return vector_operand(element, x, step > 0 ? n : 0, step);
}

void dot(const Handle& handle, const Operand& x, const Operand& y, bool conjugates, Element element, void* result) {
  require(x.shape.element == y.shape.element && x.shape.element == element && is_float(element.type),
          Status::not_supported);
  reduce(handle, element, result, [=](const Matrix& to) {
    const Sums sums = sum_products(conjugates ? x.open().adjoint() : x.open().transposed(), y.open());
    const Numbers sum = load(sums.matrix);
    store(Numbers{constant(sum.real.type, 1)} * sum, to);  // For the GPU's NaN.
  });
}

void norm(const Handle& handle, const Operand& x, void* result) {
  reduce(handle, x.shape.element.real(), result, [=](const Matrix& to) { store(norm_of(x.open()), to); });
}

void sum_magnitudes(const Handle& handle, const Operand& x, void* result) {
  reduce(handle, x.shape.element.real(), result, [=](const Matrix& to) {
    Lanes sizes = magnitudes(load(x.open()));
    store(sum_rows(sizes.as_matrix(1, sizes.size())), to);
  });
}

template <class Int>
void find_extreme(const Handle& handle, const Operand& x, bool greatest, Int* result) {
  reduce(handle, {sizeof(Int) == 4 ? Type::s32 : Type::s64}, result, [=](const Matrix& to) {
    const auto place =
        static_cast<Int>(x.shape.rows == 0 ? 0 : place_of_extreme(magnitudes(load(x.open())), greatest) + 1);
    std::memcpy(to.data, &place, sizeof place);
  });
}

void scale(const Handle& handle, const Factor& alpha, const Operand& x) {
  if (x.shape.rows != 0) submit(handle.stream, [=] { store(alpha.read() * load(x.open()), x.open_result()); });
}

void axpy(const Handle& handle, const Factor& alpha, const Operand& x, const Operand& y) {
  if (x.shape.rows != 0)
    submit(handle.stream, [=] { store(fma(alpha.read(), load(x.open()), load(y.open())), y.open_result()); });
}

void move(const Handle& handle, void (*how)(const Matrix&, const Matrix&), const Operand& x, const Operand& y) {
  submit(handle.stream, [=] { how(x.open(), y.open_result()); });
}

void ger(const Handle& handle, const Factor& alpha, const Operand& x, Operand y, bool conjugates, const Operand& a) {
  require(x.shape.row_stride != 0 && y.shape.row_stride != 0);
  y.shape.conjugate = conjugates;
  submit(handle.stream, [=] { add_outer_product(a.open_result(), load(x.open()), alpha.read() * load(y.open())); });
}

/// A matrix whose factor is 0 is not read.
void geam(const Handle& handle, const Factor& alpha, const Operand& a, const Factor& beta, const Operand& b,
          const Operand& c) {
  if (c.shape.rows == 0 || c.shape.columns == 0) return;
  submit(handle.stream, [=] {
    Numbers sum = beta.read().is_zero() ? beta.read() : beta.read() * load(b.open());
    if (!alpha.read().is_zero())
      sum = beta.read().is_zero() ? alpha.read() * load(a.open()) : fma(alpha.read(), load(a.open()), sum);
    store(sum, c.open_result());
  });
}

void dgmm(const Handle& handle, bool on_right, Operand a, const void* x, Index step, Operand c) {
  if (c.shape.rows == 0 || c.shape.columns == 0) return;
  if (on_right) a = a.transposed(), c = c.transposed();
  const Operand diagonal = vector_operand(a.shape.element, x, a.shape.rows, step);
  submit(handle.stream,
         [=] { store(load(diagonal.open().repeated(a.shape.columns)) * load(a.open()), c.open_result()); });
}

}  // namespace

#define X(T) vector_operand(T, x, n, incx)
#define Y(T) vector_operand(T, y, n, incy)
#define LONE_X(T) lone_vector(T, x, n, incx)

#define SAME_FOR_EACH_TYPE(L, suffix, Int)                                                                           \
  PTXACT_ROUTINE(cublas##L##scal_v2##suffix, (Int n, const void* alpha, void* x, Int incx),                          \
                 scale(*handle, handle->factor(type_##L, alpha), LONE_X(type_##L)))                                  \
  PTXACT_ROUTINE(cublas##L##axpy_v2##suffix, (Int n, const void* alpha, const void* x, Int incx, void* y, Int incy), \
                 axpy(*handle, handle->factor(type_##L, alpha), X(type_##L), Y(type_##L)))                           \
  PTXACT_ROUTINE(cublas##L##copy_v2##suffix, (Int n, const void* x, Int incx, void* y, Int incy),                    \
                 move(*handle, copy, X(type_##L), Y(type_##L)))                                                      \
  PTXACT_ROUTINE(cublas##L##swap_v2##suffix, (Int n, void* x, Int incx, void* y, Int incy),                          \
                 move(*handle, exchange, X(type_##L), Y(type_##L)))                                                  \
  PTXACT_ROUTINE(cublas##L##geam##suffix,                                                                            \
                 (Operation turn_a, Operation turn_b, Int m, Int n, const void* alpha, const void* a, Int lda,       \
                  const void* beta, const void* b, Int ldb, void* c, Int ldc),                                       \
                 geam(*handle, handle->factor(type_##L, alpha), matrix_operand(type_##L, a, m, n, lda, turn_a),      \
                      handle->factor(type_##L, beta), matrix_operand(type_##L, b, m, n, ldb, turn_b),                \
                      matrix_operand(type_##L, c, m, n, ldc)))                                                       \
  PTXACT_ROUTINE(cublas##L##dgmm##suffix,                                                                            \
                 (int side, Int m, Int n, const void* a, Int lda, const void* x, Int incx, void* c, Int ldc),        \
                 dgmm(*handle, side != 0, matrix_operand(type_##L, a, m, n, lda), x, incx,                           \
                      matrix_operand(type_##L, c, m, n, ldc)))
PTXACT_EACH_TYPE(SAME_FOR_EACH_TYPE)

/// `c` is "c" to conjugate and "u" not to, and real types have neither.
#define PRODUCTS(L, c, conjugates, suffix, Int)                                                                    \
  PTXACT_ROUTINE(cublas##L##dot##c##_v2##suffix,                                                                   \
                 (Int n, const void* x, Int incx, const void* y, Int incy, void* result),                          \
                 dot(*handle, X(type_##L), Y(type_##L), conjugates, type_##L, result))                             \
  PTXACT_ROUTINE(                                                                                                  \
      cublas##L##ger##c##_v2##suffix,                                                                              \
      (Int m, Int n, const void* alpha, const void* x, Int incx, const void* y, Int incy, void* a, Int lda),       \
      ger(*handle, handle->factor(type_##L, alpha), vector_operand(type_##L, x, m, incx), Y(type_##L), conjugates, \
          matrix_operand(type_##L, a, m, n, lda)))

/// These names spell the result's type too, as in `Scnrm2`.
#define REDUCTIONS(L, l, spelt, suffix, Int)                                                     \
  PTXACT_ROUTINE(cublas##spelt##nrm2_v2##suffix, (Int n, const void* x, Int incx, void* result), \
                 norm(*handle, LONE_X(type_##L), result))                                        \
  PTXACT_ROUTINE(cublas##spelt##asum_v2##suffix, (Int n, const void* x, Int incx, void* result), \
                 sum_magnitudes(*handle, LONE_X(type_##L), result))                              \
  PTXACT_ROUTINE(cublasI##l##amax_v2##suffix, (Int n, const void* x, Int incx, void* result),    \
                 find_extreme(*handle, LONE_X(type_##L), true, static_cast<Int*>(result)))       \
  PTXACT_ROUTINE(cublasI##l##amin_v2##suffix, (Int n, const void* x, Int incx, void* result),    \
                 find_extreme(*handle, LONE_X(type_##L), false, static_cast<Int*>(result)))

#define DOT_EX(name, conjugates, Int)                                                                           \
  PTXACT_ROUTINE(                                                                                               \
      name,                                                                                                     \
      (Int n, const void* x, DataType x_type, Int incx, const void* y, DataType y_type, Int incy, void* result, \
       DataType result_type, DataType /*computing*/),                                                           \
      dot(*handle, X(element_of(x_type)), Y(element_of(y_type)), conjugates, element_of(result_type), result))

// clang-format off
#define SPELT_BY_TYPE(unused, suffix, Int)                                                                             \
  PRODUCTS(S, , false, suffix, Int) PRODUCTS(C, u, false, suffix, Int) PRODUCTS(C, c, true, suffix, Int)               \
  PRODUCTS(D, , false, suffix, Int) PRODUCTS(Z, u, false, suffix, Int) PRODUCTS(Z, c, true, suffix, Int)               \
  REDUCTIONS(S, s, S, suffix, Int) REDUCTIONS(C, c, Sc, suffix, Int)                                                   \
  REDUCTIONS(D, d, D, suffix, Int) REDUCTIONS(Z, z, Dz, suffix, Int)                                                   \
  DOT_EX(cublasDotEx##suffix, false, Int) DOT_EX(cublasDotcEx##suffix, true, Int)                                      \
  PTXACT_ROUTINE(cublasCsscal_v2##suffix, (Int n, const void* alpha, void* x, Int incx),                               \
                 scale(*handle, handle->factor(type_S, alpha), LONE_X(type_C)))                                        \
  PTXACT_ROUTINE(cublasZdscal_v2##suffix, (Int n, const void* alpha, void* x, Int incx),                               \
                 scale(*handle, handle->factor(type_D, alpha), LONE_X(type_Z)))
// clang-format on
PTXACT_BOTH_WIDTHS(SPELT_BY_TYPE, )

}  // namespace ptxact::cublas
