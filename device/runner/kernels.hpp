// The kernels that the runner launches. They are compiled for every target; the runner is host code.
#pragma once

#include <cstdint>
#include <ptxact/gpu/gpu.hpp>

namespace ptxact::gpu {

inline constexpr unsigned threads_per_block = 256;

struct KernelArrays {
  void* source[max_sources];
  void* result;
  std::uint32_t count;
};

/// `(Target*)`: stores the target that the loaded code was compiled for.
Kernel target_kernel();

/// `(Form, KernelArrays, std::uint32_t first)`: fills the sources with a sweep's operands.
Kernel sweep_operands_kernel();

/// `(Form, KernelArrays, std::uint32_t first, std::uint64_t* digest)`: adds the results' terms, on any grid.
Kernel sweep_terms_kernel();

struct SliceTally {
  unsigned long long inputs;
  /// The lowest `a:b:c` of 16 bits each that is lane 0 of a failing case, or all ones.
  unsigned long long first_mismatch;
};

inline constexpr std::uint32_t fma_slice_threads = 1U << 20;
/// A slice takes this many launches, so that each stays far under a display's watchdog on a slow card.
inline constexpr std::uint32_t fma_slice_parts = 16;

/// `(std::uint32_t slice, std::uint32_t part, std::uint32_t spoil, SliceTally*)`, on `fma_slice_threads` threads. Each
/// lane 1 is lane 0 with every sign flipped.
Kernel fma_slice_kernel(Type type);

}  // namespace ptxact::gpu
