// Small models of bugs that others have reported, each with its cure. The finding must match the pattern after
// `finds:`.
#include <cuda_fp16.h>

#include <cmath>
#include <vector>

#include "mended.hpp"

// Shared variables have no initialisers, and indices have 32 bits, as in most kernels.
// NOLINTBEGIN(bugprone-dynamic-static-initializers,bugprone-implicit-widening-of-multiplication-result)
namespace {

float* zeros(std::size_t count = 1024) {
  auto* const memory = on_device<float>(count);
  cudaMemset(memory, 0, count * sizeof(float));
  cudaDeviceSynchronize();
  return memory;
}

__global__ void row_sums(float* to, const float* from, int rows, bool waits) {
  __shared__ float products[64];
  for (int row = 0; row < rows; ++row) {
    products[threadIdx.x] = 2 * from[row * 64 + threadIdx.x];
    __syncthreads();
    float sum = 0;
    for (int i = 0; threadIdx.x == 0 && i < 64; ++i) sum += products[i];
    if (threadIdx.x == 0) to[row] = sum;
    if (waits) __syncthreads();
  }
}

// NVIDIA/cuml 6578: the next round overwrites what thread 0 is still summing.
// finds: a race at shared
void sum_overtaken(bool is_fixed) { row_sums<<<1, 64>>>(zeros(), zeros(), 3, is_fixed); }

__global__ void expand_levels(float* to, bool waits) {
  __shared__ int levels[32];
  const unsigned lane = threadIdx.x;
  if (lane % 16 == 0) levels[lane] = levels[lane + 8] = static_cast<int>(lane);
  if (waits) __syncwarp();
  if (lane % 8 == 0) to[lane] = static_cast<float>(levels[lane]);
}

// tpruvot/ccminer 75: lanes hand down a tree with no __syncwarp.
// finds: a race at shared
void tree_in_a_warp(bool is_fixed) { expand_levels<<<1, 32>>>(zeros(), is_fixed); }

__global__ void unpack_segments(float* to, const float* from, unsigned length, unsigned longest) {
  if (threadIdx.x < min(length, longest))
    to[blockIdx.x * length + threadIdx.x] = from[blockIdx.x * longest + threadIdx.x];
}
__global__ void descend(float* weights, const float* gradients) {
  weights[threadIdx.x] -= 0.1F * gradients[threadIdx.x];
}

// pytorch/FBGEMM 5754: the rows that were cut off get no gradient.
// finds: an undefined value
void truncated_segments(bool is_fixed) {
  float* const gradients = is_fixed ? zeros() : on_device<float>();
  unpack_segments<<<4, 32>>>(gradients, zeros(), 10, 8);
  descend<<<1, 40>>>(zeros(), gradients);
}

__global__ void masked_softmax(float* to, const __half* keys, unsigned length) {
  const float share = __expf(__half2float(keys[threadIdx.x]) + (threadIdx.x < length ? 0 : -INFINITY));
  float sum = share;
  for (int width = 16; width != 0; width /= 2) sum += __shfl_xor_sync(~0U, sum, width);
  if (threadIdx.x < length) to[threadIdx.x] = share / sum;
}

// deepbeepmeep/Wan2GP 1628: adding minus infinity does not hide a NaN in the cache's unused slots.
// finds: an undefined value
void mask_by_addition(bool is_fixed) {
  auto* const keys = on_device<__half>();
  cudaMemset(keys, 0, (is_fixed ? 32 : 21) * sizeof(__half));
  masked_softmax<<<1, 32>>>(zeros(), keys, 21);
}

__global__ void attend(float* to, unsigned requests) {
  if (blockIdx.x < requests) to[blockIdx.x * 32 + threadIdx.x] = 1;
}
__global__ void largest(float* peak, const float* from) {
  float own = fabsf(from[blockIdx.x * 32 + threadIdx.x]);
  for (int width = 16; width != 0; width /= 2) own = fmaxf(own, __shfl_xor_sync(~0U, own, width));
  if (threadIdx.x == 0) atomicMax(reinterpret_cast<int*>(peak), __float_as_int(own));
}

// vllm-project/vllm 37442: the rows that pad a batch are skipped, and the scale is taken over them all.
// finds: an undefined value
void padded_batch(bool is_fixed) {
  float* const rows = is_fixed ? zeros() : on_device<float>();
  attend<<<8, 32>>>(rows, 1);
  largest<<<8, 32>>>(zeros(), rows);
}

// intel/llvm 1798: a copy from pageable memory may return before the device has the bytes.
// finds: note: .*written by a copy to the device
void copy_returns_early(bool is_fixed) {
  float *const weights = zeros(), *const gradients = zeros();
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMemcpy(gradients, std::vector<float>(1024, 1).data(), 4096, cudaMemcpyHostToDevice);
  if (is_fixed) cudaStreamSynchronize(nullptr);
  descend<<<1, 1024, 0, stream>>>(weights, gradients);
}

// NVIDIA/cudf 22284: a pinned staging buffer goes back to its pool while the copy is still queued.
// finds: the host writes
void staging_returned_to_its_pool(bool is_fixed) {
  char* pool = nullptr;
  cudaMallocHost(&pool, 1 << 20);
  for (int call = 0; call < 2; ++call) {
    float* const views = zeros();
    for (int column = 0; column < 2; ++column) {
      std::memset(pool + 8448, 0, 160);
      cudaMemcpyAsync(views + 40 * column, pool + 8448, 160, cudaMemcpyHostToDevice);
      if (is_fixed) cudaStreamSynchronize(nullptr);
    }
    descend<<<1, 80>>>(zeros(), views);
  }
}

// ashfaq1701/tempest 70: a buffer's front is dropped by a copy onto itself.
// finds: overlap
void shifted_in_place(bool is_fixed) {
  float* const edges = zeros();
  cudaMemcpy(is_fixed ? zeros() : edges, edges + 100, 900 * sizeof(float), cudaMemcpyDeviceToDevice);
  descend<<<1, 900>>>(zeros(), edges);
}

__device__ __noinline__ void choose(int* chosen, int count, unsigned seed) {
  for (int i = 0; i < 4; ++i) chosen[i] = static_cast<int>(1 + (seed + i) % count);
}
__global__ void score_parents(float* to, const float* scores, int nodes, int extra) {
  int before[9], chosen[4], count = 1;
  for (int node = 0; node < nodes; ++node) before[count++] = node;
  choose(chosen, count - 1 + extra, threadIdx.x);
  to[threadIdx.x] = scores[before[chosen[threadIdx.x % 4]] & 1023];
}

// ORNL/HeCBench 251: a count that starts at 1 leads one past the filled part of a local list.
// finds: an undefined value|an overrun
void one_past_a_local_list(bool is_fixed) { score_parents<<<1, 32>>>(zeros(), zeros(), 6, is_fixed ? 0 : 1); }

template <class Index>
__global__ void start_rows(__half* scores, int stride) {
  scores += static_cast<Index>(blockIdx.x) * stride + static_cast<int>(threadIdx.x);
  *scores = 0;
}

// microsoft/onnxruntime 32299: a row's offset is a product of two ints.
// finds: a 32-bit index has overflowed
void rows_past_two_billion(bool is_fixed) {
  auto* const scores = on_device<__half>(std::size_t{9} << 28);
  is_fixed ? start_rows<std::ptrdiff_t><<<9, 32>>>(scores, 1 << 28) : start_rows<int><<<9, 32>>>(scores, 1 << 28);
}

}  // namespace
// NOLINTEND(bugprone-dynamic-static-initializers,bugprone-implicit-widening-of-multiplication-result)

int main(int count, char** words) {
  return run_named(count, words,
                   {CASE(sum_overtaken), CASE(tree_in_a_warp), CASE(truncated_segments), CASE(mask_by_addition),
                    CASE(padded_batch), CASE(copy_returns_early), CASE(staging_returned_to_its_pool),
                    CASE(shifted_in_place), CASE(one_past_a_local_list), CASE(rows_past_two_billion)});
}
