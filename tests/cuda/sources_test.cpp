// The idioms of real kernels build and behave as they do under nvcc.
#define __CUDA_ARCH__ 900  // NOLINT(bugprone-reserved-identifier): as if from the command line.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <ptxact/packed.hpp>

namespace {

static_assert(__CUDA_ARCH__ == 900 && CUDART_VERSION >= 12080 && CUDA_VERSION == CUDART_VERSION);
static_assert(std::is_trivial_v<half> && std::is_trivial_v<half2> && std::is_standard_layout_v<nv_bfloat162>);
static_assert(std::is_trivial_v<__nv_fp8_e4m3> && !std::is_convertible_v<float, __nv_fp8_e4m3>);
static_assert(__half_as_ushort(half(1.5F)) == 0x3e00);

struct __align__(4) QuantisedBlock {
  union {
    half2 scale_and_offset;
    std::uint32_t bits;
  };
  std::uint8_t nibbles[16];
};

__constant__ const int ones = 0x01010101;

template <int Words>
__device__ __noinline__ float block_sum(const QuantisedBlock* __restrict__ block) {
  int sum = 0;
#pragma unroll
  for (int i = 0; i < Words; ++i) {
    const int low = reinterpret_cast<const int*>(block->nibbles)[i] & 0x0f0f0f0f;
    sum = __dp4a(static_cast<int>(__vsubss4(low, 0x08080808)), ones, sum);
  }
  const float2 factors = __half22float2(block->scale_and_offset);
  return (factors.x * sum) + factors.y;
}

__global__ void __launch_bounds__(32, 1) sum_blocks(const QuantisedBlock* blocks, half* out) {
  static __shared__ __align__(16) half staged[32];
  volatile half* const own = &staged[threadIdx.x];
  *own = __float2half(block_sum<4>(&blocks[threadIdx.x]));
  __syncwarp();
  const volatile half& other = staged[min(threadIdx.x + 1, 1)];
  out[threadIdx.x] = __hadd(static_cast<__half_raw>(other), 1.0F);
}

TEST(Sources, AQuantisedKernelRunsUnchanged) {
  QuantisedBlock blocks[2]{};
  blocks[1].scale_and_offset = {0.5F, 3};
  memset(blocks[1].nibbles, 0xab, sizeof(blocks[1].nibbles));
  half out[2];
  ptxact::launch(sum_blocks, 1, 2, blocks, out);
  EXPECT_EQ(static_cast<float>(out[0]), (0.5F * 16 * (0xb - 8)) + 3 + 1);
}

TEST(Sources, CudasTypesGoIntoPtxAndThePackedFunctions) {
  const half2 pair = ptxact::ptx<"fma.rn.f16x2">(half2(2, 3), half2(4, 5), half2(1, 1));
  EXPECT_TRUE(pair == half2(9, 16));
  const nv_bfloat16 negated = ptxact::ptx<"neg.bf16">(nv_bfloat16(2));
  EXPECT_EQ(__bfloat16_as_ushort(negated), 0xc000);
  const float2 product = ptxact::mul(make_float2(2, 3), make_float2(4, 5));
  EXPECT_EQ(product.y, 15);
}

// The sm_90 recording is of CUDA's software for these types. This ties it to the sm_100 instructions.
TEST(Sources, NarrowConversionsEqualTheInstructions) {
  using ptxact::ptx;
  for (unsigned i = 0; i < 1U << 15; ++i) {
    const unsigned low = i << 17;
    const unsigned high = (~i << 17) | 1;
    const float2 pair = make_float2(__uint_as_float(low), __uint_as_float(high));
    ASSERT_EQ(__nv_fp4x2_e2m1(pair).__x, ptx<"cvt.rn.satfinite.e2m1x2.f32">(high, low));
    ASSERT_EQ(__nv_fp6x2_e2m3(pair).__x, ptx<"cvt.rn.satfinite.e2m3x2.f32">(high, low));
    ASSERT_EQ(__nv_fp6x2_e3m2(pair).__x, ptx<"cvt.rn.satfinite.e3m2x2.f32">(high, low));
    ASSERT_EQ(__nv_fp8x2_e8m0(pair).__x, ptx<"cvt.rp.satfinite.ue8m0x2.f32">(high, low));
    ASSERT_EQ(__nv_cvt_float2_to_e8m0x2(pair, __NV_NOSAT, cudaRoundZero), ptx<"cvt.rz.ue8m0x2.f32">(high, low));
  }
}

template <class T, int Count>
struct alignas(Count > 16 ? 16 : Count) Padded {
  alignas(T) char bytes[sizeof(T)];
};
static_assert(alignof(Padded<short, 64>) == 16 && alignof(Padded<double, 1>) == 8);

template <class T>
__global__ void misalignment(std::uintptr_t* out) {
  __shared__ char before;
  __shared__ alignas(64 * sizeof(T)) T first[3];
  alignas(128) __shared__ T second[3];
  static __shared__ alignas(float4) T third;
  const auto address = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  *out = before + (address(first) % (64 * sizeof(T))) + (address(second) % 128) + (address(&third) % 16);
}

TEST(Sources, AlignasStandsOnEitherSideOfShared) {
  std::uintptr_t out = 1;
  ptxact::launch(misalignment<short>, 1, 1, &out);
  EXPECT_EQ(out, 0U);
}

TEST(Sources, TheRuntimeReportsBadRequests) {
  char* memory = nullptr;
  EXPECT_EQ(cudaMalloc(static_cast<char**>(nullptr), 1), cudaErrorInvalidValue);
  ASSERT_EQ(cudaMallocManaged(&memory, 3), cudaSuccess);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory) % 256, 0U);
  EXPECT_STREQ(cudaGetErrorString(cudaMemcpy(memory, nullptr, 3, cudaMemcpyDefault)), "invalid argument");
  EXPECT_EQ(cudaFree(memory), cudaSuccess);
}

}  // namespace
