// The runtime API's version and errors, for a program that builds for both CPU and GPU.
#pragma once

// CUDA gives device code these without being asked.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The release whose bits the header gives.
#define CUDART_VERSION 13000
#ifndef CUDA_VERSION
#define CUDA_VERSION CUDART_VERSION
#endif

#define PTXACT_EACH_ERROR(macro)                                                                \
  macro(cudaSuccess, 0, "no error") macro(cudaErrorInvalidValue, 1, "invalid argument")         \
      macro(cudaErrorMemoryAllocation, 2, "out of memory")                                      \
          macro(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                       \
              macro(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")   \
                  macro(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")           \
                      macro(cudaErrorInvalidDevice, 101, "invalid device ordinal")              \
                          macro(cudaErrorInvalidResourceHandle, 400, "invalid resource handle") \
                              macro(cudaErrorNotReady, 600, "device not ready")

#define PTXACT_ENUMERATOR(name, code, text) name = (code),
enum cudaError : int { PTXACT_EACH_ERROR(PTXACT_ENUMERATOR) };  // NOLINT(*-enum-size): as in CUDA.
#undef PTXACT_ENUMERATOR
using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st*;

namespace ptxact::detail {

struct ErrorText {
  const char* name = "unrecognized error code";
  const char* description = "unrecognized error code";
};

constexpr ErrorText text_of_error(cudaError_t error) {
#define PTXACT_TEXT(name, code, text) \
  if (error == (name)) return {#name, text};
  PTXACT_EACH_ERROR(PTXACT_TEXT)
#undef PTXACT_TEXT
#undef PTXACT_EACH_ERROR
  return {};
}

inline thread_local cudaError_t last_error = cudaSuccess;

/// What a failed call returns, so that `cudaGetLastError` learns of it.
inline cudaError_t failure(cudaError_t error = cudaErrorInvalidValue) { return last_error = error; }

/// Answers a query through its pointer.
template <class T, class Value>
cudaError_t answer(T* place, const Value& value) {
  if (place == nullptr) return failure();
  *place = value;
  return cudaSuccess;
}

}  // namespace ptxact::detail

inline const char* cudaGetErrorName(cudaError_t error) { return ptxact::detail::text_of_error(error).name; }
inline const char* cudaGetErrorString(cudaError_t error) { return ptxact::detail::text_of_error(error).description; }

// `launch` throws its errors, so these give those of the other calls.
inline cudaError_t cudaPeekAtLastError() { return ptxact::detail::last_error; }
inline cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  ptxact::detail::last_error = cudaSuccess;
  return error;
}

inline cudaError_t cudaRuntimeGetVersion(int* version) { return ptxact::detail::answer(version, CUDART_VERSION); }
inline cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
