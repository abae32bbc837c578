// Each kernel has one bug. The finding must have the words after `finds:`, and name just the lines that end in `here`.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include <cuda/barrier>

#include "checked.hpp"

namespace cg = cooperative_groups;
// NOLINTBEGIN(bugprone-dynamic-static-initializers): shared variables have no initialisers.

// finds: ends 4 bytes past an allocation of 16384 bytes
__global__ void off_by_one(Buffers b) {
  for (unsigned i = threadIdx.x; i <= Buffers::size; i += blockDim.x) b.out[i] = 0;  // here
}

// finds: leak: 1 allocation(s) of 24 bytes of kernels' malloc
__global__ void never_freed(Buffers b) {
  if (threadIdx.x + blockIdx.x == 0) *reinterpret_cast<void**>(b.out) = malloc(24);
}

// finds: a race
__global__ void unrolled_reduction(Buffers b) {
  __shared__ float sums[128];
  sums[threadIdx.x] = b.in[threadIdx.x];
  __syncthreads();
#pragma unroll
  for (unsigned width = 64; width != 0; width /= 2) {
    if (threadIdx.x < width) sums[threadIdx.x] += sums[threadIdx.x + width];  // here
  }
  if (threadIdx.x == 0) b.out[blockIdx.x] = sums[0];
}

// finds: a race
__global__ void tile_refilled_early(Buffers b) {
  __shared__ float tile[128];
  float sum = 0;
  for (unsigned round = 0; round < 2 * gridDim.x; ++round) {
    tile[threadIdx.x] = b.in[round * 128 + threadIdx.x];  // here
    __syncthreads();
    for (unsigned k = 0; k < 8; ++k) sum += tile[k * 16 + threadIdx.x % 16];  // here
  }
  b.out[threadIdx.x] = sum;
}

// finds: a race
__global__ void broadcast_overwritten(Buffers b) {
  __shared__ float slot[2];
  if (threadIdx.x == 127) slot[blockIdx.x] = b.in[1];
  __syncthreads();
  const float first = slot[blockIdx.x];                // here
  if (threadIdx.x == 127) slot[blockIdx.x] = b.in[2];  // here
  __syncthreads();
  b.out[blockIdx.x * blockDim.x + threadIdx.x] = first + slot[blockIdx.x];
}

// finds: a race
__global__ void tiles_of_a_warp(Buffers b) {
  __shared__ float staged[128];
  staged[threadIdx.x] = b.in[threadIdx.x];  // here
  cg::tiled_partition<16>(cg::this_thread_block()).sync();
  b.out[threadIdx.x] = staged[threadIdx.x ^ 16];  // here
}

// finds: a race
__global__ void counter_cleared_late(Buffers b) {
  __shared__ int counts[8];
  if (threadIdx.x < 8) counts[threadIdx.x] = 0;  // here
  atomicAdd(&counts[threadIdx.x % 8], 1);        // here
  __syncthreads();
  b.out[threadIdx.x] = static_cast<float>(counts[threadIdx.x % 8]);
}

// finds: a race
__global__ void flag_before_data(Buffers b) {
  __shared__ float data[2];
  __shared__ volatile int is_ready;
  if (threadIdx.x == 0) is_ready = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    is_ready = 1;
    __threadfence_block();
    data[blockIdx.x] = b.in[1];  // here
  }
  while (is_ready == 0) __threadfence_block();
  __threadfence_block();
  b.out[threadIdx.x] = data[blockIdx.x];  // here
}

// finds: a race
__global__ void barrier_used_as_it_is_made(Buffers b) {
  __shared__ __mbarrier_t barrier;
  if (threadIdx.x == 0) __mbarrier_init(&barrier, blockDim.x);          // here
  b.out[threadIdx.x] = __mbarrier_arrive(&barrier) == 0 ? 1.0F : 0.0F;  // here
}

// finds: is used after that block has ended
__global__ void __cluster_dims__(2) neighbour_has_ended(Buffers b) {
  __shared__ float staged[128];
  staged[threadIdx.x] = b.in[threadIdx.x];
  cg::this_cluster().sync();
  b.out[threadIdx.x] =
      cg::this_cluster().map_shared_rank(staged, static_cast<int>(blockIdx.x ^ 1))[threadIdx.x];  // here
}

// finds: a missing wait for asynchronous work
__global__ void waits_for_one_too_few(Buffers b) {
  __shared__ float tiles[2][128];
  for (unsigned stage = 0; stage < 2; ++stage) {
    __pipeline_memcpy_async(&tiles[stage][threadIdx.x], &b.in[stage * 128 + threadIdx.x], 4);  // here
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  __syncthreads();
  b.out[threadIdx.x] = tiles[0][127 - threadIdx.x];
  b.out[threadIdx.x] += tiles[1][127 - threadIdx.x];  // here
}

// finds: a missing wait for asynchronous work
__global__ void arrives_and_does_not_wait(Buffers b) {
  __shared__ alignas(16) float tile[128];
  auto& barrier = shared_room<cuda::barrier<cuda::thread_scope_block>>();
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  if (threadIdx.x == 0) cuda::memcpy_async(tile, b.in, cuda::aligned_size_t<16>(sizeof(tile)), barrier);  // here
  auto token = barrier.arrive();
  __syncthreads();
  b.out[threadIdx.x] = tile[threadIdx.x];  // here
  barrier.wait(cuda::std::move(token));
}

// finds: an undefined value is written to global memory
__global__ void tail_of_a_tile(Buffers b) {
  __shared__ float tile[128];
  if (threadIdx.x < 100) tile[threadIdx.x] = b.in[threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (const float value : tile) sum += value;  // here
  b.out[threadIdx.x] = sum;                     // here
}

// finds: an undefined value is written to global memory
__global__ void undefined_operand_of_an_atomic(Buffers b) {
  if (threadIdx.x == 0) b.out[blockIdx.x] = 0;
  __syncthreads();
  const float share = b.fresh[threadIdx.x];  // here
  atomicAdd(&b.out[blockIdx.x], share);      // here
}

// finds: an undefined value is written to global memory
__global__ void unwritten_halves(Buffers b) {
  const __half value = reinterpret_cast<const __half*>(b.fresh)[threadIdx.x];  // here
  b.out[threadIdx.x] = __half2float(value);                                    // here
}

// finds: an undefined value is printed
__global__ void printed(Buffers b) {
  const float value = b.fresh[threadIdx.x];         // here
  if (threadIdx.x == 5) printf("%f\n", value * 2);  // here
}

// finds: an undefined value is written to global memory
__device__ __noinline__ float pick(unsigned index, unsigned written, const float* from) {
  float table[16];
  for (unsigned i = 0; i < written; ++i) table[i] = from[i];
  return table[index % 16];  // here
}

__global__ void stale_stack(Buffers b) {
  b.out[threadIdx.x] = pick(threadIdx.x, 8 * gridDim.x, b.in);
  b.out[threadIdx.x] = pick(threadIdx.x, 4 * gridDim.x, b.in);  // here
}

// finds: an undefined value is written to global memory
__global__ void shuffle_in_a_short_warp(Buffers b) {
  float sum = b.in[threadIdx.x];
  for (int width = 16; width != 0; width /= 2) sum += __shfl_down_sync(~0U, sum, width);  // here
  if (threadIdx.x % 32 == 0) b.out[threadIdx.x / 32] = sum;                               // here
}

// finds: a warp mask leaves out the thread that gives it
__global__ void mask_of_the_wrong_half(Buffers b) {
  if (threadIdx.x % 32 >= 16) b.out[threadIdx.x] = __any_sync(0xffff, b.in[threadIdx.x] > 20) ? 1 : 0;  // here
}

// finds: deadlock
__global__ void mask_of_lanes_that_wait_elsewhere(Buffers b) {
  float value = b.in[threadIdx.x];
  if (threadIdx.x % 32 < 16) value = __shfl_xor_sync(~0U, value, 1);  // here
  __syncthreads();                                                    // here
  b.out[threadIdx.x] = value;
}

// NOLINTEND(bugprone-dynamic-static-initializers)

int main(int count, char** words) {
  return run_named(count, words,
                   {CASE(off_by_one),
                    CASE(never_freed),
                    CASE(unrolled_reduction),
                    CASE(tile_refilled_early),
                    CASE(broadcast_overwritten),
                    CASE(tiles_of_a_warp),
                    CASE(counter_cleared_late),
                    CASE(flag_before_data),
                    CASE(barrier_used_as_it_is_made),
                    CASE(neighbour_has_ended),
                    CASE(waits_for_one_too_few),
                    CASE(arrives_and_does_not_wait),
                    CASE(tail_of_a_tile),
                    CASE(undefined_operand_of_an_atomic),
                    CASE(unwritten_halves),
                    CASE(printed),
                    CASE(stale_stack),
                    CASE(shuffle_in_a_short_warp, 48),
                    CASE(mask_of_the_wrong_half),
                    CASE(mask_of_lanes_that_wait_elsewhere)});
}
