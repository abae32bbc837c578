// ptxact::launch(kernel, grid, block, args...): the grid runs on the GPU under nvcc, and otherwise on CPU threads.
#pragma once

#include <cstddef>
#include <ptxact/error.hpp>
#include <stdexcept>
#include <string>
#include <type_traits>

#ifdef __CUDACC__
#include <cuda_runtime.h>
#else
#include <ptxact/cuda/qualifiers.hpp>
#include <ptxact/cuda/scheduler.hpp>
#endif

/// Goes before a kernel that declares `extern __shared__ type name[];`, in the kernel's namespace.
#ifdef __CUDACC__
#define PTXACT_EXTERN_SHARED(type, name) static_assert(true)
#else
// In an unnamed namespace g++ calls this file's thread-local initialiser, so the pointer makes sure of one.
#define PTXACT_EXTERN_SHARED(type, name)                                \
  extern "C" thread_local type name[] __asm__("ptxact_dynamic_shared"); \
  [[maybe_unused]] static thread_local const volatile void* const ptxact_address_of_##name = name
#endif

namespace ptxact {

/// The dynamic shared memory of each block: the third value in `<<<>>>`.
struct SharedBytes {
  std::size_t count = 0;
};

/// The kernel failed. On the CPU, the message names the block, the thread and the line.
class LaunchError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

inline constexpr std::size_t max_shared_bytes = std::size_t{227} * 1024;

inline std::string text_of(dim3 index) {
  return "(" + std::to_string(index.x) + ", " + std::to_string(index.y) + ", " + std::to_string(index.z) + ")";
}

inline void check_extent(const char* what, dim3 extent, dim3 limit) {
  if (extent.x - 1 < limit.x && extent.y - 1 < limit.y && extent.z - 1 < limit.z) return;
  throw InputError(std::string("launch: the ") + what + " is " + text_of(extent) + ", and must be from (1, 1, 1) to " +
                   text_of(limit));
}

/// The limits are sm_90's and sm_100's.
inline void check_launch(dim3 grid, dim3 block, SharedBytes shared) {
  check_extent("grid", grid, {0x7fffffff, 65535, 65535});
  check_extent("block", block, {1024, 1024, 64});
  if (block.x * block.y * block.z > 1024) {
    throw InputError("launch: the block is " + text_of(block) + ", which is more than 1024 threads");
  }
  if (shared.count > max_shared_bytes) {
    throw InputError("launch: " + std::to_string(shared.count) + " bytes of shared memory is more than the limit of " +
                     std::to_string(max_shared_bytes));
  }
}

#ifdef __CUDACC__
inline void check_status(cudaError_t status) {
  if (status != cudaSuccess) throw LaunchError(std::string("launch: ") + cudaGetErrorString(status));
}
#endif

}  // namespace detail

// Two names for the linker, so that one program can hold both.
#ifdef __CUDACC__
inline namespace on_gpu {
#else
inline namespace on_cpu {
#endif

/// Makes later launches on the CPU refuse two things that a GPU allows: a `return` above a barrier, and a shuffle
/// from a lane that takes no part. Until this is called, they do so if `PTXACT_STRICT_LAUNCH` is 1.
inline void set_strict_launches([[maybe_unused]] bool strict) {
#ifndef __CUDACC__
  detail::set_strict(strict);
#endif
}

/// Returns when the grid has finished. Throws `InputError` for a size that no GPU takes, and `LaunchError`.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, SharedBytes shared,
            std::type_identity_t<Parameters>... arguments) {
  detail::check_launch(grid, block, shared);
#ifdef __CUDACC__
  if (shared.count != 0) {
    detail::check_status(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared.count));
  }
  kernel<<<grid, block, shared.count>>>(arguments...);
  detail::check_status(cudaGetLastError());
  detail::check_status(cudaDeviceSynchronize());
#else
  const auto call = [&] { kernel(arguments...); };
  const auto run = [](const void* closure) { (*static_cast<decltype(&call)>(closure))(); };
  detail::run_grid({grid, block, shared.count, run, &call});
#endif
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::type_identity_t<Parameters>... arguments) {
  ptxact::launch(kernel, grid, block, SharedBytes{}, arguments...);
}
}
}  // namespace ptxact
