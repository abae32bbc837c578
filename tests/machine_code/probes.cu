// Kernels that are only ever read. .ci/stages/targets compiles them with each toolkit.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <ptxact/packed.hpp>

#ifdef __CUDA_ARCH__

namespace {

using ptxact::ptx;
using ptxact::detail::named_id;
using ptxact::detail::unguarded_twin;

/// Sixteen products and sums in a row, so that a cost for each shows against a cost for each kernel.
template <class Step>
__device__ void iterate(std::uint64_t* memory, Step step) {
  memory += threadIdx.x;
  std::uint64_t x = memory[0];
#pragma unroll
  for (int i = 0; i < 16; ++i) x = step(x, memory[32], memory[64]);
  memory[0] = x;
}

template <class T>
__device__ void fma_in_memory(T* memory) {
  memory += threadIdx.x;
  ptxact::fma(memory[0], memory[32], memory[64], memory[96]);
}

template <ptxact::FormName Name, class Bits>
__device__ void fma_of_bits(Bits* memory) {
  memory += threadIdx.x;
  memory[0] = ptx<Name>(memory[32], memory[64], memory[96]);
}

}  // namespace

extern "C" {

__global__ void unguarded_pairs(std::uint64_t* memory) {
  iterate(memory, [](auto a, auto b, auto c) {
    return unguarded_twin<named_id<"add.rn.f32x2">>({unguarded_twin<named_id<"mul.rn.f32x2">>({a, b}), c});
  });
}

__global__ void guarded_pairs(std::uint64_t* memory) {
  iterate(memory, [](auto a, auto b, auto c) { return ptx<"add.rn.f32x2">(ptx<"mul.rn.f32x2">(a, b), c); });
}

/// As many instructions as the pairs should take, and none that can be fused.
__global__ void pairs_of_sums(std::uint64_t* memory) {
  iterate(memory, [](auto a, auto b, auto c) { return ptx<"add.rn.f32x2">(ptx<"add.rn.f32x2">(a, b), c); });
}

__global__ void f32x2_bits(std::uint64_t* memory) { fma_of_bits<"fma.rn.f32x2">(memory); }
__global__ void f32x2_own(ptxact::float2* memory) { fma_in_memory(memory); }
__global__ void f32x2_cuda(float2* memory) { fma_in_memory(memory); }

__global__ void f16_bits(std::uint16_t* memory) { fma_of_bits<"fma.rn.f16">(memory); }
__global__ void f16_own(ptxact::half* memory) { fma_in_memory(memory); }
__global__ void f16_cuda(__half* memory) { fma_in_memory(memory); }

__global__ void f16x2_bits(std::uint32_t* memory) { fma_of_bits<"fma.rn.f16x2">(memory); }
__global__ void f16x2_own(ptxact::half2* memory) { fma_in_memory(memory); }
__global__ void f16x2_cuda(__half2* memory) { fma_in_memory(memory); }

#if __CUDA_ARCH__ >= 800
__global__ void bf16x2_bits(std::uint32_t* memory) { fma_of_bits<"fma.rn.bf16x2">(memory); }
__global__ void bf16x2_own(ptxact::bfloat162* memory) { fma_in_memory(memory); }
__global__ void bf16x2_cuda(__nv_bfloat162* memory) { fma_in_memory(memory); }
#endif
}

#endif
