// The first argument chooses a kernel. The tests find lines by the words in capitals at their ends.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cassert>
#include <cstdio>
#include <cstring>
#include <string>

enum Colour { red, green = 5 };  // NOLINT(performance-enum-size): most have this size.
struct Base {
  int id;
};
struct Particle : Base {
  float2 position;
  int cells[3];
  int charge : 3;
  unsigned spin : 4;
  union {
    float mass;
    unsigned mass_bits;
  };
};

__constant__ float weights[4] = {0.5f, 1.5f, 2.5f, 3.5f};
namespace stats {
__device__ double total = 2.25;
}

// NOLINTBEGIN(performance-unnecessary-value-param): a kernel takes its arguments so.
__global__ void values(float* out, Particle particle, int n, __half2 pair) {
  __shared__ float tile[4][8];
  extern __shared__ int spare[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Colour colour = green;
  short negative = -i;
  float local[4];
  for (int j = 0; j < 4; ++j) {
    local[j] = weights[j] * i;  // LOOP_BODY
  }
  __nv_bfloat162 brain = __floats2bfloat162_rn(1.5f, i);
  __nv_fp8_e4m3 tiny(0.375f);
  Particle* pointer = &particle;
  float& result = out[i];
  tile[threadIdx.x / 8][threadIdx.x % 8] = i;
  spare[threadIdx.x] = 100 + i;
  __syncthreads();                                                  // BARRIER
  result = tile[0][1] + local[i % 4] + pointer->cells[1] + colour;  // VALUES
  if (i < n) result += negative + __low2float(pair) + __high2float(brain) + float(tiny) + stats::total;
}
// NOLINTEND(performance-unnecessary-value-param)

template <class T>
__device__ T twice(T value) {
  T sum = value + value;  // TWICE
  return sum;
}

__device__ __forceinline__ int tripled(int a) {
  int product = a * 3;  // TRIPLED
  return product + 1;
}

__device__ int factorial(int n) {
  if (n < 2) {
    return 1;  // BOTTOM
  }
  int rest = factorial(n - 1);  // RECURSE
  return n * rest;              // MULTIPLY
}

template <int Extra>
__global__ void calls(float* out) {
  int t = threadIdx.x;        // CALLS
  float a = twice<float>(t);  // CALL_TWICE
  int b = tripled(t);         // CALL_TRIPLED
  // NO_CODE
  int c = factorial(4);                     // CALL_FACTORIAL
  float d = __half2float(__float2half(a));  // CALL_HEADER
  out[t] = a + b + c + d + Extra;           // CALLS_END
}

__global__ void branches(float* out, int limit) {
  int t = threadIdx.x + threadIdx.y * blockDim.x;
  int y = t + 1000;
  if (t >= limit) return;
  if (t % 2 == 1) {  // IF
    y = t * 2;       // THEN
    out[t] = y;
  } else {
    out[t] = y;  // ELSE
    y = t * 3;
  }
  out[t] += y;  // JOIN
}

__global__ void cases(float* out) {
  int v = threadIdx.x;
  for (int round = 0; round < 3; ++round) {
    switch ((threadIdx.x + round) % 4) {
      case 0: v += 1; break;
      case 1: v = 7; break;
      case 2: break;
      default: v *= 2;
    }
    out[threadIdx.x] = v;  // AFTER_CASES
    __syncwarp();
  }
}

__device__ void put(float* to, int index, float value) {
  to[index] = value;  // PUT
}

__global__ void overrun(float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int stride = 3;
  int index = i * stride;
  put(out, index, i);  // CALL_PUT
}

__global__ void race(float* out) {
  __shared__ float tile[64];
  int t = threadIdx.x;
  tile[t] = t;
  out[t] = tile[63 - t];  // RACE
}

__global__ void roots(float* out) {
  float x = 40.f - threadIdx.x;
  out[threadIdx.x] = 1 / x;  // DIVIDE
}

__global__ void asserts(float* out) {
  int t = threadIdx.x;
  assert(t != 7);  // ASSERT
  out[t] = t;
}

__global__ void deadlock(volatile float* out) {
  int waits = threadIdx.x + 10;
  while (out[waits] == 0) continue;  // SPIN
}

__global__ void endless(float* out) {
  for (long long round = 0; round >= 0; ++round) out[threadIdx.x] = round;  // ENDLESS
}

/// Its bits depend on the order of the blocks, and on which products are fused.
__global__ void sums(float* out) {
  __shared__ float partial[64];
  float sum = 0;
  for (int k = 1; k < 20; ++k) {
    sum += __sinf(k * 0.37f + threadIdx.x) * (blockIdx.x + 0.1f);  // SUM
  }
  partial[threadIdx.x] = sum;
  __syncthreads();
  atomicAdd(&out[threadIdx.x % 4], partial[63 - threadIdx.x] + __shfl_xor_sync(~0U, sum, 1));  // ADD
}

int main(int, char** argv) {
  const std::string name = argv[1];
  float* out = nullptr;
  cudaMalloc(&out, 256 * sizeof(float));
  cudaMemset(out, 0, 256 * sizeof(float));
  const Particle particle{{9}, {1.5f, -2}, {1, 2, 3}, -2, 11, {1.0f}};
  if (name == "values") values<<<3, 32, 32 * sizeof(int)>>>(out, particle, 90, __floats2half2_rn(1.5f, -0.25f));
  if (name == "calls") calls<4><<<1, 64>>>(out);
  if (name == "calls") calls<5><<<1, 64>>>(out);
  if (name == "branches") branches<<<1, dim3(8, 8)>>>(out, 50);
  if (name == "cases") cases<<<1, 32>>>(out);
  if (name == "overrun") overrun<<<4, 32>>>(out);
  if (name == "race") race<<<1, 64>>>(out);
  if (name == "roots") roots<<<1, 64>>>(out);
  if (name == "asserts") asserts<<<1, 64>>>(out);
  if (name == "deadlock") deadlock<<<1, 32>>>(out);
  if (name == "endless") endless<<<4, 32>>>(out);
  for (int i = 0; i < 2 && name == "streams"; ++i) {
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);
    calls<4><<<1, 64, 0, stream>>>(i == 0 ? out : out + 64);
  }
  if (name == "sums") sums<<<8, 64>>>(out);
  unsigned bits[4] = {};
  const cudaError_t status = cudaMemcpy(bits, out, sizeof bits, cudaMemcpyDeviceToHost);
  std::printf("results %08x %08x %08x %08x\n", bits[0], bits[1], bits[2], bits[3]);
  return status == cudaSuccess ? 0 : 7;
}
