// The runtime API's memory. Device memory is the heap, and a symbol is an ordinary variable.
#pragma once

#include <ptxact/cuda/runtime.hpp>
#include <type_traits>

enum cudaMemcpyKind {  // NOLINT(*-enum-size): as in CUDA.
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};

inline constexpr unsigned cudaMemAttachGlobal = 1;
inline constexpr unsigned cudaHostAllocDefault = 0;

/// Aligned as on a GPU, and not a byte longer than asked, so that AddressSanitizer sees an overrun.
template <class T>
cudaError_t cudaMalloc(T** pointer, size_t bytes) {
  if (pointer == nullptr) return ptxact::detail::failure();
  // AddressSanitizer ends the program at a request over 2^40 bytes, which no GPU has either.
  void* memory = nullptr;
  if (bytes >> 39 != 0 || posix_memalign(&memory, 256, bytes) != 0) {
    return ptxact::detail::failure(cudaErrorMemoryAllocation);
  }
  *pointer = static_cast<T*>(memory);
  return cudaSuccess;
}

template <class T>
cudaError_t cudaMallocManaged(T** pointer, size_t bytes, unsigned /*flags*/ = cudaMemAttachGlobal) {
  return cudaMalloc(pointer, bytes);
}

template <class T>
cudaError_t cudaMallocHost(T** pointer, size_t bytes, unsigned /*flags*/ = cudaHostAllocDefault) {
  return cudaMalloc(pointer, bytes);
}

template <class T>
cudaError_t cudaHostAlloc(T** pointer, size_t bytes, unsigned /*flags*/) {
  return cudaMalloc(pointer, bytes);
}

template <class T>
cudaError_t cudaMallocAsync(T** pointer, size_t bytes, cudaStream_t /*stream*/) {
  return cudaMalloc(pointer, bytes);
}

template <class T>
cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
  if (pitch == nullptr) return ptxact::detail::failure();
  *pitch = (width + 511) / 512 * 512;
  size_t bytes = 0;
  return cudaMalloc(pointer, *pitch < width || __builtin_mul_overflow(*pitch, height, &bytes) ? SIZE_MAX : bytes);
}

inline cudaError_t cudaFree(void* pointer) {
  free(pointer);
  return cudaSuccess;
}
inline cudaError_t cudaFreeHost(void* pointer) { return cudaFree(pointer); }
inline cudaError_t cudaFreeAsync(void* pointer, cudaStream_t /*stream*/) { return cudaFree(pointer); }

inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/) {
  if (bytes == 0) return cudaSuccess;
  if (to == nullptr || from == nullptr) return ptxact::detail::failure();
  memcpy(to, from, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t /*stream*/ = nullptr) {
  return cudaMemcpy(to, from, bytes, kind);
}

inline cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                size_t height, cudaMemcpyKind /*kind*/) {
  if (width == 0 || height == 0) return cudaSuccess;
  if (width > to_pitch || width > from_pitch) return ptxact::detail::failure(cudaErrorInvalidPitchValue);
  if (to == nullptr || from == nullptr) return ptxact::detail::failure();
  for (size_t row = 0; row < height; ++row) {
    memcpy(static_cast<char*>(to) + (row * to_pitch), static_cast<const char*>(from) + (row * from_pitch), width);
  }
  return cudaSuccess;
}

inline cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  if (bytes == 0) return cudaSuccess;
  if (to == nullptr) return ptxact::detail::failure();
  memset(to, value, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t /*stream*/ = nullptr) {
  return cudaMemset(to, value, bytes);
}

namespace ptxact::detail {

/// `host_kind` is the one direction that involves the host.
inline cudaError_t check_symbol_copy(size_t size, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                     cudaMemcpyKind host_kind) {
  if (offset > size || bytes > size - offset) return failure();
  const bool is_right_way = kind == host_kind || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault;
  return is_right_way ? cudaSuccess : failure(cudaErrorInvalidMemcpyDirection);
}

}  // namespace ptxact::detail

template <class T>
cudaError_t cudaMemcpyToSymbol(T& symbol, const void* from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  static_assert(!std::is_const_v<T>,
                "ptxact: a compiler may fold a const symbol's value into its uses; drop the const");
  const cudaError_t status = ptxact::detail::check_symbol_copy(sizeof(T), bytes, offset, kind, cudaMemcpyHostToDevice);
  return status != cudaSuccess ? status : cudaMemcpy((char*)&symbol + offset, from, bytes, kind);
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, T& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  const cudaError_t status = ptxact::detail::check_symbol_copy(sizeof(T), bytes, offset, kind, cudaMemcpyDeviceToHost);
  return status != cudaSuccess ? status : cudaMemcpy(to, (const char*)&symbol + offset, bytes, kind);
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(T& symbol, const void* from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t /*stream*/ = nullptr) {
  return cudaMemcpyToSymbol(symbol, from, bytes, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, T& symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t /*stream*/ = nullptr) {
  return cudaMemcpyFromSymbol(to, symbol, bytes, offset, kind);
}

template <class T>
cudaError_t cudaGetSymbolAddress(void** address, T& symbol) {
  return ptxact::detail::answer(address, (void*)&symbol);
}

template <class T>
cudaError_t cudaGetSymbolSize(size_t* size, T& /*symbol*/) {
  return ptxact::detail::answer(size, sizeof(T));
}
