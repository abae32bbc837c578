// An ordinary CUDA test, which knows nothing of ptxact.
#include <cstdio>

__device__ float add(float a, float b);

__global__ void add_indices(float* sums, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) sums[i] = add(static_cast<float>(i), 0.5F);
}

int main() {
  const int count = 1000;
  float* sums = nullptr;
  if (cudaMallocManaged(&sums, count * sizeof(float)) != cudaSuccess) return 1;
  add_indices<<<4, 256>>>(sums, count);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;

  int right = 0;
  for (int i = 0; i < count; ++i) right += sums[i] == static_cast<float>(i) + 0.5F;
  std::printf("%d of %d sums are right\n", right, count);
  return right == count ? 0 : 1;
}
