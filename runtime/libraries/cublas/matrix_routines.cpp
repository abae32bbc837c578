// cuBLAS's GEMM and GEMV in every batching, its triangular solvers, and its batched LU and QR.
#include "factorisation.hpp"
#include "gemm.hpp"
#include "handle.hpp"

namespace ptxact::cublas {
namespace {

/// One operand as the caller describes it.
struct Given {
  Element element;
  const void* address;
  /// The leading dimension, or a vector's step.
  Index leading;
  Index batch_stride = 0;
};

struct Batching {
  Index count = 1;
  bool indirect = false;
};

Operand matrix(const Given& given, Batching batching, Index rows, Index columns, Operation turn = Operation::none) {
  require(batching.count >= 0);
  return {matrix_operand(given.element, given.address, rows, columns, given.leading, turn).shape, given.address,
          given.batch_stride, batching.indirect};
}

Operand vector(const Given& given, Batching batching, Index count) {
  require(given.leading != 0);
  return {vector_operand(given.element, given.address, count, given.leading).shape, given.address, given.batch_stride,
          batching.indirect};
}

Compute compute_for(Element element) {
  if (element.type == Type::f16) return Compute::f16;
  if (element.type == Type::s32) return Compute::s32;
  return element.type == Type::f64 ? Compute::f64 : Compute::f32;
}

/// C programs may still give a `cudaDataType` here. The handle's math mode can allow tf32.
Compute compute_for(const Handle& handle, int asked) {
  constexpr int tensor_op_math = 1, pedantic_math = 2, tf32_math = 3;
  const Compute compute =
      asked < static_cast<int>(Compute::f16) ? compute_for(element_of(DataType{asked})) : Compute{asked};
  const int math = handle.math_mode & 15;
  if (compute != Compute::f32) return compute;
  if (math == pedantic_math) return Compute::f32_pedantic;
  return math == tensor_op_math || math == tf32_math ? Compute::f32_fast_tf32 : compute;
}

void gemm(const Handle& handle, Operation turn_a, Operation turn_b, Index m, Index n, Index k, const void* alpha,
          const Given& a, const Given& b, const void* beta, const Given& c, Compute compute, Batching batching = {}) {
  const Element factors = factor_element(compute, c.element);
  submit(handle.stream, Gemm{.a = matrix(a, batching, m, k, turn_a),
                             .b = matrix(b, batching, k, n, turn_b),
                             .c = matrix(c, batching, m, n),
                             .d = matrix(c, batching, m, n),
                             .alpha = handle.factor(factors, alpha),
                             .beta = handle.factor(factors, beta),
                             .compute = compute,
                             .batches = batching.count});
}

void gemv(const Handle& handle, Operation turn, Index m, Index n, const void* alpha, const Given& a, const Given& x,
          const void* beta, const Given& y, Batching batching = {}) {
  if (turn != Operation::none) std::swap(m, n);
  const Gemm product{.a = matrix(a, batching, m, n, turn),
                     .b = vector(x, batching, n),
                     .c = vector(y, batching, m),
                     .d = vector(y, batching, m),
                     .alpha = handle.factor(a.element, alpha),
                     .beta = handle.factor(a.element, beta),
                     .compute = compute_for(a.element),
                     .batches = batching.count};
  if (n != 0) submit(handle.stream, product);
}

void for_each_batch(const Handle& handle, Batching batching, const std::function<void(Index)>& work) {
  submit(handle.stream, [=] {
    for (Index batch = 0; batch < batching.count; ++batch) work(batch);
  });
}

/// `fill` is 0 for the lower triangle, and `diagonal` 1 for one of ones.
void solve(const Handle& handle, const Operand& a, int fill, bool turned, int diagonal, const Factor& alpha,
           const Operand& b, Batching batching = {}) {
  require((fill == 0 || fill == 1) && (diagonal == 0 || diagonal == 1));
  if (b.shape.rows == 0 || b.shape.columns == 0) return;
  for_each_batch(handle, batching, [=](Index batch) {
    if (alpha.read().is_zero()) return store(alpha.read(), b.open_result(batch));
    store(alpha.read() * load(b.open(batch)), b.open_result(batch));
    solve_triangular(a.open(batch), b.open(batch), (fill == 0) != turned, diagonal == 1);
  });
}

void trsm(const Handle& handle, int side, int fill, Operation turn, int diagonal, Index m, Index n, const void* alpha,
          const Given& a, const Given& b, Batching batching = {}) {
  require(side == 0 || side == 1);
  const Operand triangle = matrix(a, batching, side == 0 ? m : n, side == 0 ? m : n, turn);
  const Operand sides = matrix(b, batching, m, n);
  solve(handle, side == 0 ? triangle : triangle.transposed(), fill, (turn != Operation::none) != (side == 1), diagonal,
        handle.factor(a.element, alpha), side == 0 ? sides : sides.transposed(), batching);
}

/// The `count` numbers of one matrix of a batch, or null if the caller gave none.
std::int32_t* integers(const void* address, Index count, Index batch) {
  if (address == nullptr) return nullptr;
  return reinterpret_cast<std::int32_t*>(Operand{{{Type::s32}, count, 1}, address, count}.open(batch).data);
}

void getrf(const Handle& handle, Index n, const Given& a, const void* pivots, const void* outcomes, Batching batching) {
  const Operand square = matrix(a, batching, n, n);
  for_each_batch(handle, batching, [=](Index batch) {
    const std::int32_t first_zero = factorise_lu(square.open_result(batch), integers(pivots, n, batch));
    if (outcomes != nullptr) *integers(outcomes, 1, batch) = first_zero;
  });
}

/// The host's `info`, which says that the parameters are valid.
void accept(int* info) {
  require(info != nullptr);
  *info = 0;
}

void getrs(const Handle& handle, Operation turn, Index n, Index count, const Given& a, const void* pivots,
           const Given& b, Batching batching) {
  const Operand lu = matrix(a, batching, n, n, turn);
  const Operand sides = matrix(b, batching, n, count);
  for_each_batch(handle, batching, [=](Index batch) {
    solve_lu(lu.open(batch), turn != Operation::none, integers(pivots, n, batch), sides.open_result(batch));
  });
}

void geqrf(const Handle& handle, Index m, Index n, const Given& a, const void* tau, Batching batching) {
  const Operand whole = matrix(a, batching, m, n);
  const Operand factors = vector({a.element, tau, 1}, batching, std::min(m, n));
  for_each_batch(handle, batching,
                 [=](Index batch) { factorise_qr(whole.open_result(batch), factors.open(batch), {}); });
}

void gels(const Handle& handle, Operation turn, Index m, Index n, Index count, const Given& a, const Given& c,
          const void* outcomes, Batching batching) {
  require(turn == Operation::none && m >= n, Status::not_supported);
  const Operand whole = matrix(a, batching, m, n);
  const Operand sides = matrix(c, batching, m, count);
  for_each_batch(handle, batching, [=](Index batch) {
    const Matrix r = whole.open(batch);
    std::vector<std::byte> tau(n * r.element.bytes());
    factorise_qr(r, {r.element, n, 1, 1, 0, false, tau.data()}, sides.open_result(batch));
    std::int32_t first_zero = 0;
    for (Index i = n; i > 0; --i)
      first_zero = load(r.cell(i - 1, i - 1)).is_zero() ? static_cast<std::int32_t>(i) : first_zero;
    if (outcomes != nullptr) *integers(outcomes, 1, batch) = first_zero;
    if (first_zero == 0) solve_triangular(r.block(0, 0, n, n), sides.open(batch).block(0, 0, n, count), false, false);
  });
}

}  // namespace

#define GEMM_HEAD(Int) Operation turn_a, Operation turn_b, Int m, Int n, Int k, const void *alpha
#define GEMM(...) gemm(*handle, turn_a, turn_b, m, n, k, alpha, __VA_ARGS__)
#define TYPED_COMPUTE(L) compute_for(*handle, static_cast<int>(compute_for(type_##L)))

#define TYPED_GEMMS(L, plain, suffix, Int)                                                                             \
  PTXACT_ROUTINE(cublas##L##plain##suffix,                                                                             \
                 (GEMM_HEAD(Int), const void* a, Int lda, const void* b, Int ldb, const void* beta, void* c, Int ldc), \
                 GEMM({type_##L, a, lda}, {type_##L, b, ldb}, beta, {type_##L, c, ldc}, TYPED_COMPUTE(L)))             \
  PTXACT_ROUTINE(                                                                                                      \
      cublas##L##gemmBatched##suffix,                                                                                  \
      (GEMM_HEAD(Int), const void* a, Int lda, const void* b, Int ldb, const void* beta, void* c, Int ldc, Int count), \
      GEMM({type_##L, a, lda}, {type_##L, b, ldb}, beta, {type_##L, c, ldc}, TYPED_COMPUTE(L), {count, true}))         \
  PTXACT_ROUTINE(cublas##L##gemmStridedBatched##suffix,                                                                \
                 (GEMM_HEAD(Int), const void* a, Int lda, Index stride_a, const void* b, Int ldb, Index stride_b,      \
                  const void* beta, void* c, Int ldc, Index stride_c, Int count),                                      \
                 GEMM({type_##L, a, lda, stride_a}, {type_##L, b, ldb, stride_b}, beta, {type_##L, c, ldc, stride_c},  \
                      TYPED_COMPUTE(L), {count}))

#define MIXED_HEAD(Int)                                                                                               \
  GEMM_HEAD(Int), const void *a, DataType a_type, Int lda, const void *b, DataType b_type, Int ldb, const void *beta, \
      void *c, DataType c_type, Int ldc
#define MIXED_GEMM(...) \
  GEMM({element_of(a_type), a, lda}, {element_of(b_type), b, ldb}, beta, {element_of(c_type), c, ldc}, __VA_ARGS__)

#define MIXED_GEMMS(unused, suffix, Int)                                                                         \
  TYPED_GEMMS(H, gemm, suffix, Int)                                                                              \
  PTXACT_ROUTINE(cublasSgemmEx##suffix, (MIXED_HEAD(Int)), MIXED_GEMM(TYPED_COMPUTE(S)))                         \
  PTXACT_ROUTINE(cublasCgemmEx##suffix, (MIXED_HEAD(Int)), MIXED_GEMM(TYPED_COMPUTE(C)))                         \
  PTXACT_ROUTINE(cublasGemmEx##suffix, (MIXED_HEAD(Int), int compute, int /*algorithm*/),                        \
                 MIXED_GEMM(compute_for(*handle, compute)))                                                      \
  PTXACT_ROUTINE(cublasGemmBatchedEx##suffix, (MIXED_HEAD(Int), Int count, int compute, int /*algorithm*/),      \
                 MIXED_GEMM(compute_for(*handle, compute), {count, true}))                                       \
  PTXACT_ROUTINE(cublasGemmStridedBatchedEx##suffix,                                                             \
                 (GEMM_HEAD(Int), const void* a, DataType a_type, Int lda, Index stride_a, const void* b,        \
                  DataType b_type, Int ldb, Index stride_b, const void* beta, void* c, DataType c_type, Int ldc, \
                  Index stride_c, Int count, int compute, int /*algorithm*/),                                    \
                 GEMM({element_of(a_type), a, lda, stride_a}, {element_of(b_type), b, ldb, stride_b}, beta,      \
                      {element_of(c_type), c, ldc, stride_c}, compute_for(*handle, compute), {count}))
PTXACT_BOTH_WIDTHS(MIXED_GEMMS, )

#define GEMV_HEAD(Int) Operation turn, Int m, Int n, const void *alpha, const void *a, Int lda
#define TRSM_HEAD(Int)                                                                                                \
  int side, int fill, Operation turn, int diagonal, Int m, Int n, const void *alpha, const void *a, Int lda, void *b, \
      Int ldb

#define TYPED_ROUTINES(L, suffix, Int)                                                                                 \
  TYPED_GEMMS(L, gemm_v2, suffix, Int)                                                                                 \
  PTXACT_ROUTINE(cublas##L##gemv_v2##suffix,                                                                           \
                 (GEMV_HEAD(Int), const void* x, Int incx, const void* beta, void* y, Int incy),                       \
                 gemv(*handle, turn, m, n, alpha, {type_##L, a, lda}, {type_##L, x, incx}, beta, {type_##L, y, incy})) \
  PTXACT_ROUTINE(cublas##L##gemvBatched##suffix,                                                                       \
                 (GEMV_HEAD(Int), const void* x, Int incx, const void* beta, void* y, Int incy, Int count),            \
                 gemv(*handle, turn, m, n, alpha, {type_##L, a, lda}, {type_##L, x, incx}, beta, {type_##L, y, incy},  \
                      {count, true}))                                                                                  \
  PTXACT_ROUTINE(cublas##L##gemvStridedBatched##suffix,                                                                \
                 (GEMV_HEAD(Int), Index stride_a, const void* x, Int incx, Index stride_x, const void* beta, void* y,  \
                  Int incy, Index stride_y, Int count),                                                                \
                 gemv(*handle, turn, m, n, alpha, {type_##L, a, lda, stride_a}, {type_##L, x, incx, stride_x}, beta,   \
                      {type_##L, y, incy, stride_y}, {count}))                                                         \
  PTXACT_ROUTINE(cublas##L##trsm_v2##suffix, (TRSM_HEAD(Int)),                                                         \
                 trsm(*handle, side, fill, turn, diagonal, m, n, alpha, {type_##L, a, lda}, {type_##L, b, ldb}))       \
  PTXACT_ROUTINE(                                                                                                      \
      cublas##L##trsmBatched##suffix, (TRSM_HEAD(Int), Int count),                                                     \
      trsm(*handle, side, fill, turn, diagonal, m, n, alpha, {type_##L, a, lda}, {type_##L, b, ldb}, {count, true}))   \
  PTXACT_ROUTINE(cublas##L##trsv_v2##suffix,                                                                           \
                 (int fill, Operation turn, int diagonal, Int n, const void* a, Int lda, void* x, Int incx),           \
                 solve(*handle, matrix({type_##L, a, lda}, {}, n, n, turn), fill, turn != Operation::none, diagonal,   \
                       Factor(type_##L, 1), vector({type_##L, x, incx}, {}, n)))
PTXACT_EACH_TYPE(TYPED_ROUTINES)

#define FACTORISATIONS(L)                                                                                        \
  PTXACT_ROUTINE(cublas##L##getrfBatched, (int n, void* a, int lda, int* pivots, int* outcomes, int count),      \
                 getrf(*handle, n, {type_##L, a, lda}, pivots, outcomes, {count, true}))                         \
  PTXACT_ROUTINE(cublas##L##getrsBatched,                                                                        \
                 (Operation turn, int n, int sides, const void* a, int lda, const int* pivots, void* b, int ldb, \
                  int* info, int count),                                                                         \
                 accept(info),                                                                                   \
                 getrs(*handle, turn, n, sides, {type_##L, a, lda}, pivots, {type_##L, b, ldb}, {count, true}))  \
  PTXACT_ROUTINE(cublas##L##geqrfBatched, (int m, int n, void* a, int lda, void* tau, int* info, int count),     \
                 accept(info), geqrf(*handle, m, n, {type_##L, a, lda}, tau, {count, true}))                     \
  PTXACT_ROUTINE(cublas##L##gelsBatched,                                                                         \
                 (Operation turn, int m, int n, int sides, void* a, int lda, void* c, int ldc, int* info,        \
                  int* outcomes, int count),                                                                     \
                 accept(info),                                                                                   \
                 gels(*handle, turn, m, n, sides, {type_##L, a, lda}, {type_##L, c, ldc}, outcomes, {count, true}))
FACTORISATIONS(S)
FACTORISATIONS(D)
FACTORISATIONS(C)
FACTORISATIONS(Z)

}  // namespace ptxact::cublas
