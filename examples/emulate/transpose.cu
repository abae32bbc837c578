// Transposes a matrix through tiles of shared memory. Build with -DPAD=1 to remove its bank conflict.
#include <cstdio>

#ifndef PAD
#define PAD 0
#endif

constexpr int n = 256;

__global__ void transpose(const float* in, float* out) {
  __shared__ float tile[32][32 + PAD];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x];
  __syncthreads();
  out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + x] = tile[x][y];
}

int main() {
  float *in, *out;
  cudaMallocManaged(&in, sizeof(float) * n * n);
  cudaMallocManaged(&out, sizeof(float) * n * n);
  for (int i = 0; i < n * n; ++i) in[i] = i;
  transpose<<<dim3(n / 32, n / 32), dim3(32, 32)>>>(in, out);
  cudaDeviceSynchronize();
  int right = 0;
  for (int i = 0; i < n * n; ++i) right += out[i] == in[i % n * n + i / n];
  printf("%d of %d right\n", right, n * n);
}
