// Kernels whose counts can be worked out by hand. A comment names each line that the tests look at.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>
#include <unistd.h>

__global__ void axpy(float* y, const float* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = 2 * x[i] + y[i];  // axpy
}

__global__ void branches(float* y, double* z) {
  const int i = threadIdx.x;
  if (i % 4 == 0) {
    atomicAdd(z, 1.0);  // quarter
  }
  __syncthreads();  // barrier
#pragma unroll 1
  for (int k = 0; k <= i % 32; ++k) {
    y[i] = __shfl_sync(__activemask(), y[i], 31);  // ragged
  }
}

// The same instruction meets another pattern in each round, each block and each warp.
__global__ void strides(float* y, const float* x) {
  __shared__ float room[2048];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int i = threadIdx.x; i < 2048; i += blockDim.x) room[i] = i;
  __syncthreads();
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < 6; ++k) {
    sum += room[lane * (k + blockIdx.x + warp) + k];  // shared strides
    sum += x[lane * (1 + blockIdx.x * warp) + k];     // global strides
  }
  y[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__device__ __noinline__ float fetch(const volatile float* from) {
  return *from;  // generic
}

__global__ void generic(float* y, const float* x) {
  __shared__ float room[1024];
  for (int i = threadIdx.x; i < 1024; i += 32) room[i] = i;
  __syncwarp();
  y[threadIdx.x] = fetch((threadIdx.x < 8 ? room : x) + threadIdx.x * 32UL);
}

__global__ void copies(float4* y, const float4* x) {
  __shared__ float4 room[64];
  __pipeline_memcpy_async(&room[threadIdx.x * 2UL], &x[threadIdx.x], 16);          // whole copy
  __pipeline_memcpy_async(&room[threadIdx.x * 2UL + 1], &x[threadIdx.x], 16, 16);  // empty copy
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncwarp();
  y[threadIdx.x] = room[threadIdx.x];
}

__global__ void product(float* d, const half* a) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, a, 16);
  mma_sync(sum, left, right, sum);  // product
  store_matrix_sync(d, sum, 16, mem_row_major);
}

int main() {
  float *x, *y;
  cudaMalloc(&x, 1 << 16);
  cudaMalloc(&y, 1 << 16);
  cudaMemset(x, 0, 1 << 16);
  cudaMemset(y, 0, 1 << 16);
  axpy<<<8, 256>>>(y, x);
  axpy<<<8, 256>>>(y, x);
  axpy<<<1, 48, 40000>>>(y, x);
  branches<<<1, 64>>>(y, reinterpret_cast<double*>(x + 8192));
  strides<<<4, 96>>>(y, x);
  generic<<<1, 32>>>(y, x);
  copies<<<1, 32>>>(reinterpret_cast<float4*>(y), reinterpret_cast<float4*>(x));
  product<<<1, 32>>>(y, reinterpret_cast<half*>(x));
  _exit(cudaDeviceSynchronize());  // The counts must not depend on a tidy end.
}
