// CUDA's qualifiers, for the CPU.
#pragma once

// NOLINTBEGIN(*-reserved-identifier): as in CUDA.

#define __host__
#define __device__
#define __global__
#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __forceinline__ inline
// Empty, since the standard library writes `__attribute__((__noinline__))`.
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
// A CPU thread runs one block at a time, from start to end.
#define __shared__ thread_local

// nvcc takes `__shared__ alignas(16) int x`, where C++ allows only the GNU attribute. The lambda lets the keyword
// itself read its argument, which may be a type, a value or a pack.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wkeyword-macro"
#endif
// clang-format off
#define alignas(...) __attribute__((aligned([] { struct Aligned { alignas(__VA_ARGS__) char byte; }; return alignof(Aligned); }())))
// clang-format on
#ifdef __clang__
#pragma clang diagnostic pop
#endif

#if !__has_builtin(__builtin_assume)
#define __builtin_assume(condition) static_cast<void>(0)
#endif

// NOLINTEND(*-reserved-identifier)
