// For the GPU alone: runs the intrinsics that we compose beside CUDA's on all 2^32 inputs, and counts where they agree.
#include <cstdio>
#include <ptxact/cuda/compositions.hpp>

#include "../../../examples/cuda/support.cuh"
#include "probe.cuh"

namespace {

namespace ours = ptxact::detail;

template <class T>
__device__ bool quotient_agrees(std::uint32_t i) {
  const T a = from_bits<T>(i >> 16);
  const T b = from_bits<T>(i & 0xffff);
  return from_bits<std::uint16_t>(__hdiv(a, b)) == from_bits<std::uint16_t>(ours::quotient_in_16_bits(a, b));
}

__device__ bool same(float a, float b) { return __float_as_uint(a) == __float_as_uint(b); }

__device__ bool rsqrt_agrees(std::uint32_t i) {
  const float a = __uint_as_float(i);
  return same(__frsqrt_rn(a), ours::rounded_rsqrt(a));
}

__device__ bool fast_functions_agree(std::uint32_t i) {
  const float a = __uint_as_float(i);
  return same(__expf(a), ours::fast_exp(a)) && same(__exp10f(a), ours::fast_exp10(a)) &&
         same(__logf(a), ours::fast_log(a)) && same(__log10f(a), ours::fast_log10(a)) &&
         same(__tanf(a), ours::fast_tan(a));
}

template <bool (*Agrees)(std::uint32_t)>
__global__ void count_agreements(unsigned long long* total) {
  const int count = __syncthreads_count(Agrees((blockIdx.x * blockDim.x) + threadIdx.x));
  if (threadIdx.x == 0) atomicAdd(total, count);
}

bool report(const char* name, void (*kernel)(unsigned long long*)) {
  const DeviceArray total{std::vector<unsigned long long>(1)};
  ptxact::launch(kernel, 1U << 24, 256, total.data());
  const unsigned long long agreements = total.to_host()[0];
  std::printf("%s: %llu of 4294967296 inputs agree\n", name, agreements);
  return agreements == 1ULL << 32;
}

}  // namespace

int main() try {
  const bool halves = report("half __hdiv", count_agreements<quotient_agrees<half>>);
  const bool bfloat16s = report("bfloat16 __hdiv", count_agreements<quotient_agrees<nv_bfloat16>>);
  const bool roots = report("__frsqrt_rn", count_agreements<rsqrt_agrees>);
  const bool fast = report("__expf, __exp10f, __logf, __log10f and __tanf", count_agreements<fast_functions_agree>);
  return halves && bfloat16s && roots && fast ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "exhaustive: %s\n", error.what());
  return 1;
}
