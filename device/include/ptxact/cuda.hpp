// CUDA's types and intrinsics for a plain C++ compiler, with the GPU's bits. Under nvcc this is CUDA's own headers.
#pragma once

#ifdef __CUDACC__

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>
#if CUDART_VERSION >= 12080
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#endif

#include <ptxact/launch.hpp>
#include <ptxact/ptx.hpp>

#elif defined(__VECTOR_TYPES_H__)

#error "ptxact: CUDA's own headers came first. Put ptxact/cuda/toolkit before the Toolkit on the include path"

#else

// A user may define __CUDA_ARCH__ to choose a kernel's paths. Ours must stay the host's.
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDA_ARCH__
#include <ptxact/cuda/atomic.hpp>
#include <ptxact/cuda/fast_math.hpp>
#include <ptxact/cuda/float.hpp>
#include <ptxact/cuda/half_arithmetic.hpp>
#include <ptxact/cuda/half_comparison.hpp>
#include <ptxact/cuda/half_conversion.hpp>
#include <ptxact/cuda/half_math.hpp>
#include <ptxact/cuda/half_operators.hpp>
#include <ptxact/cuda/integer.hpp>
#include <ptxact/cuda/memory.hpp>
#include <ptxact/cuda/narrow_conversion.hpp>
#include <ptxact/cuda/narrow_types.hpp>
#include <ptxact/cuda/packed_integer.hpp>
#include <ptxact/cuda/qualifiers.hpp>
#include <ptxact/cuda/refused.hpp>
#include <ptxact/cuda/runtime_device.hpp>
#include <ptxact/cuda/runtime_memory.hpp>
#include <ptxact/cuda/runtime_streams.hpp>
#include <ptxact/cuda/thread.hpp>
#include <ptxact/cuda/warp.hpp>
#include <ptxact/launch.hpp>
#pragma pop_macro("__CUDA_ARCH__")

#endif
