// cuBLAS's handles and settings, and its copies between the host and the device.
#include "handle.hpp"

#include <memory>

#include "../driver.hpp"

namespace ptxact::cublas {
namespace {

template <class T>
void give(T* to, T value) {
  require(to != nullptr);
  *to = value;
}

/// `CUDA_MEMCPY2D`.
struct Copy {
  struct Side {
    std::size_t x = 0, y = 0;
    int memory_type = 4;  // Unified: the driver knows which side an address is on.
    const void* host = nullptr;
    const void* address;
    const void* array = nullptr;
    std::size_t pitch;
  } from, to;
  std::size_t width, height;
};

void copy_matrix(Index rows, Index columns, Index bytes, const void* from, Index from_leading, void* to,
                 Index to_leading, void* stream, bool waits) {
  require(rows >= 0 && columns >= 0 && bytes > 0 && from_leading >= std::max<Index>(rows, 1) &&
          to_leading >= std::max<Index>(rows, 1));
  if (rows == 0 || columns == 0) return;
  const auto size = [&](Index elements) { return static_cast<std::size_t>(elements * bytes); };
  const Copy copy{{.address = from, .pitch = size(from_leading)},
                  {.address = to, .pitch = size(to_leading)},
                  size(rows),
                  static_cast<std::size_t>(columns)};
  use_context();
  require(cuMemcpy2DAsync_v2(&copy, stream) == 0, Status::execution_failed);
  if (waits) wait_for(stream);
}

}  // namespace

PTXACT_CUBLAS_API Status cublasCreate_v2(Handle** handle) {
  return call(__func__, [&] {
    require(handle != nullptr);
    use_context();
    *handle = std::make_unique<Handle>().release();
  });
}

PTXACT_CUBLAS_API Status cublasDestroy_v2(Handle* handle) {
  delete handle;
  return handle != nullptr ? Status::success : Status::not_initialized;
}

PTXACT_CUBLAS_API Status cublasGetVersion_v2(Handle* /*handle*/, int* result) {
  return call(__func__, [&] { give(result, version); });
}
PTXACT_CUBLAS_API Status cublasGetProperty(int which, int* value) { return get_property(version, which, value); }
PTXACT_CUBLAS_API std::size_t cublasGetCudartVersion() { return version / 10000 * std::size_t{1000}; }
PTXACT_CUBLAS_API const char* cublasGetStatusName(int status) { return name_of(status); }
PTXACT_CUBLAS_API const char* cublasGetStatusString(int status) { return description_of(status); }

PTXACT_ROUTINE(cublasSetWorkspace_v2, (void* /*workspace*/, std::size_t /*bytes*/), )
PTXACT_ROUTINE(cublasSetStream_v2, (void* stream), handle->stream = stream)
PTXACT_ROUTINE(cublasGetStream_v2, (void** stream), give(stream, handle->stream))
PTXACT_ROUTINE(cublasSetPointerMode_v2, (int mode), require(mode == 0 || mode == 1); handle->pointer_mode = mode)
PTXACT_ROUTINE(cublasGetPointerMode_v2, (int* mode), give(mode, handle->pointer_mode))
PTXACT_ROUTINE(cublasSetMathMode, (int mode), require(mode >= 0 && mode < 32); handle->math_mode = mode)
PTXACT_ROUTINE(cublasGetMathMode, (int* mode), give(mode, handle->math_mode))
PTXACT_ROUTINE(cublasSetAtomicsMode, (int mode), handle->atomics_mode = mode)
PTXACT_ROUTINE(cublasGetAtomicsMode, (int* mode), give(mode, handle->atomics_mode))
PTXACT_ROUTINE(cublasSetSmCountTarget, (int count), require(count >= 0); handle->multiprocessor_target = count)
PTXACT_ROUTINE(cublasGetSmCountTarget, (int* count), give(count, handle->multiprocessor_target))

// A vector is a matrix of one row, whose leading dimension is its step.
#define COPIES(direction, suffix, Int)                                                                                 \
  PTXACT_CUBLAS_API Status cublas##direction##Matrix##suffix(Int rows, Int columns, Int bytes, const void* a, Int lda, \
                                                             void* b, Int ldb) {                                       \
    return call(__func__, [&] { copy_matrix(rows, columns, bytes, a, lda, b, ldb, nullptr, true); });                  \
  }                                                                                                                    \
  PTXACT_CUBLAS_API Status cublas##direction##MatrixAsync##suffix(Int rows, Int columns, Int bytes, const void* a,     \
                                                                  Int lda, void* b, Int ldb, void* stream) {           \
    return call(__func__, [&] { copy_matrix(rows, columns, bytes, a, lda, b, ldb, stream, false); });                  \
  }                                                                                                                    \
  PTXACT_CUBLAS_API Status cublas##direction##Vector##suffix(Int n, Int bytes, const void* x, Int incx, void* y,       \
                                                             Int incy) {                                               \
    return call(__func__, [&] { copy_matrix(1, n, bytes, x, incx, y, incy, nullptr, true); });                         \
  }                                                                                                                    \
  PTXACT_CUBLAS_API Status cublas##direction##VectorAsync##suffix(Int n, Int bytes, const void* x, Int incx, void* y,  \
                                                                  Int incy, void* stream) {                            \
    return call(__func__, [&] { copy_matrix(1, n, bytes, x, incx, y, incy, stream, false); });                         \
  }
PTXACT_BOTH_WIDTHS(COPIES, Set)
PTXACT_BOTH_WIDTHS(COPIES, Get)

}  // namespace ptxact::cublas
