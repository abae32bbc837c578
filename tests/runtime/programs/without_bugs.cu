// Correct kernels, in which `--check` must find nothing. Most come close to a bug.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#include "checked.hpp"

namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;
// NOLINTBEGIN(bugprone-dynamic-static-initializers): shared variables have no initialisers.

__device__ float& result(Buffers b) { return b.out[blockIdx.x * blockDim.x + threadIdx.x]; }

__global__ void warp_synchronous(Buffers b) {
  __shared__ float sums[128];
  float sum = b.in[threadIdx.x];
  for (unsigned width = 16; width != 0; width /= 2) {
    sums[threadIdx.x] = sum;
    __syncwarp();
    sum += sums[threadIdx.x ^ width];
    __syncwarp();
  }
  result(b) = sum;
}

__global__ void parts_of_a_warp(Buffers b) {
  __shared__ float staged[128];
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  staged[threadIdx.x] = b.in[threadIdx.x];
  tile.sync();
  result(b) = cg::reduce(tile, staged[threadIdx.x ^ 7], cg::plus<float>()) + cg::inclusive_scan(tile, 1.0F);
  if (threadIdx.x % 3 == 0) result(b) += cg::reduce(cg::coalesced_threads(), 1.0F, cg::plus<float>());
}

__global__ void volatile_last_warp(Buffers b) {
  __shared__ float sums[64];
  sums[threadIdx.x] = b.in[threadIdx.x];
  __syncthreads();
  volatile float* shared = sums;
  for (unsigned width = 32; threadIdx.x < 32 && width != 0; width /= 2)
    shared[threadIdx.x] = shared[threadIdx.x] + shared[threadIdx.x + width];
  if (threadIdx.x == 0) result(b) = sums[0];
}

__global__ void unused_sums_are_undefined(Buffers b) {
  __shared__ float sums[32];
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = b.in[threadIdx.x];
  __syncthreads();
  float sum = sums[threadIdx.x % 32];
  for (int width = 2; width != 0; width /= 2) sum += __shfl_down_sync(~0U, sum, width);
  if (threadIdx.x == 0) result(b) = sum;
}

__global__ void some_write_and_leave(Buffers b) {
  __shared__ float staged[128];
  staged[threadIdx.x] = b.in[threadIdx.x];
  if (threadIdx.x >= 40) return;
  __syncthreads();
  result(b) = staged[127 - threadIdx.x];
}

struct alignas(16) Padded {
  char tag;
  short count;
  double value;
};

__global__ void padding_is_copied(Buffers b) {
  __shared__ Padded staged[128];
  Padded& own = staged[threadIdx.x];
  own.tag = 1;
  own.count = 2;
  own.value = b.in[threadIdx.x];
  __syncthreads();
  reinterpret_cast<Padded*>(b.out)[blockIdx.x * 128 + threadIdx.x] = staged[127 - threadIdx.x];
}

struct Pair {
  int key;
  double value;
};

__global__ void padding_has_a_word_of_its_own(Buffers b) {
  __shared__ Pair staged[128];
  staged[threadIdx.x].key = 1;
  staged[threadIdx.x].value = b.in[threadIdx.x];
  __syncthreads();
  reinterpret_cast<Pair*>(b.out)[blockIdx.x * 128 + threadIdx.x] = staged[127 - threadIdx.x];
}

__global__ void flags_and_locks(Buffers b) {
  __shared__ float total;
  __shared__ volatile int is_ready;
  __shared__ int lock;
  if (threadIdx.x == 0) is_ready = lock = 0;
  __syncthreads();
  if (threadIdx.x == 100) {
    total = b.in[1];
    __threadfence_block();
    is_ready = 1;
  }
  while ((threadIdx.x < 64 ? atomicAdd(const_cast<int*>(&is_ready), 0) : is_ready) == 0) __nanosleep(10);
  while (atomicCAS(&lock, 0, 1) != 0) __nanosleep(10);
  __threadfence_block();
  total += 1;
  __threadfence_block();
  threadIdx.x % 2 == 0 ? void(atomicExch(&lock, 0)) : void(*static_cast<volatile int*>(&lock) = 0);
  __syncthreads();
  result(b) = total;
}

__global__ void last_warp_sums(Buffers b) {
  __shared__ float staged[128];
  __shared__ int finished;
  if (threadIdx.x == 0) finished = 0;
  __syncthreads();
  staged[threadIdx.x] = b.in[threadIdx.x];
  __syncwarp();
  __threadfence_block();
  const int before = __shfl_sync(~0U, threadIdx.x % 32 == 0 ? atomicAdd(&finished, 1) : 0, 0);
  __threadfence_block();
  __syncwarp();
  if (before == 3) result(b) = staged[threadIdx.x % 32] + staged[threadIdx.x % 32 + 64];
}

__global__ void pipeline_of_a_block(Buffers b) {
  __shared__ alignas(16) float tiles[2][128];
  auto& state = shared_room<cuda::pipeline_shared_state<cuda::thread_scope_block, 2>>();
  const auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  float sum = 0;
  for (std::size_t fetched = 0, used = 0; used < 8; ++used) {
    for (; fetched < 8 && fetched < used + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % 2], b.in + fetched * 128, sizeof(tiles[0]), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum += tiles[used % 2][127 - threadIdx.x];
    pipeline.consumer_release();
  }
  cg::sync(block);
  cg::memcpy_async(block, tiles[0], b.in, sizeof(tiles[0]));
  cg::wait(block);
  result(b) = sum + tiles[0][127 - threadIdx.x];
}

__global__ void producer_and_consumers(Buffers b) {
  __shared__ alignas(16) float tiles[2][96];
  auto& [full, empty] = shared_room<Barrier[2][2]>();
  if (threadIdx.x < 2) {
    init(&full[threadIdx.x], 97);
    init(&empty[threadIdx.x], 97);
  }
  __syncthreads();
  float sum = 0;
  for (std::size_t round = 0; round < 8; ++round) {
    const std::size_t stage = round % 2;
    if (threadIdx.x == 96) {
      empty[stage].arrive_and_wait();
      cuda::memcpy_async(tiles[stage], b.in + round * 96, cuda::aligned_size_t<16>(sizeof(tiles[0])), full[stage]);
      static_cast<void>(full[stage].arrive());
    } else if (threadIdx.x < 96) {
      if (round < 2) static_cast<void>(empty[stage].arrive());
      full[stage].arrive_and_wait();
      sum += tiles[stage][95 - threadIdx.x];
      static_cast<void>(empty[stage].arrive());
    }
  }
  result(b) = sum;
}

__global__ void __cluster_dims__(2) neighbours(Buffers b) {
  __shared__ float staged[128];
  const auto cluster = cg::this_cluster();
  cluster.sync();
  cluster.map_shared_rank(staged, static_cast<int>(blockIdx.x ^ 1))[threadIdx.x] = b.in[threadIdx.x];
  cluster.sync();
  const float given = staged[127 - threadIdx.x];
  __syncthreads();
  staged[threadIdx.x] = given;
  cluster.sync();
  result(b) = cluster.map_shared_rank(staged, 0)[threadIdx.x];
  cluster.sync();
}

__global__ void matrices_of_each_warp(Buffers b) {
  using namespace nvcuda::wmma;
  __shared__ alignas(32) __half inputs[4][256];
  __shared__ alignas(32) float outputs[4][256];
  const unsigned warp = threadIdx.x / 32;
  for (unsigned i = threadIdx.x % 32; i < 256; i += 32) inputs[warp][i] = __float2half(b.in[i % 4]);
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, __half, row_major> left;
  fragment<matrix_b, 16, 16, 16, __half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  load_matrix_sync(left, inputs[warp], 16);
  load_matrix_sync(right, inputs[warp], 16);
  mma_sync(sums, left, right, sums);
  store_matrix_sync(outputs[warp], sums, 16, mem_row_major);
  __syncwarp();
  result(b) = outputs[warp][threadIdx.x];
}

// NOLINTEND(bugprone-dynamic-static-initializers)

int main(int count, char** words) {
  return run_named(
      count, words,
      {CASE(warp_synchronous), CASE(parts_of_a_warp), CASE(volatile_last_warp, 64), CASE(unused_sums_are_undefined),
       CASE(some_write_and_leave), CASE(padding_is_copied), CASE(padding_has_a_word_of_its_own), CASE(flags_and_locks),
       CASE(last_warp_sums), CASE(pipeline_of_a_block), CASE(producer_and_consumers), CASE(neighbours),
       CASE(matrices_of_each_warp)});
}
