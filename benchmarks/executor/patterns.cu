// Ways to use memory and warps that each take another path through `--check`. Most blocks have 256 threads.
#include <cuda_pipeline.h>

#include <cub/block/block_radix_sort.cuh>
#include <cuda/atomic>
#include <cuda/barrier>

#define KERNEL extern "C" __global__ void

__device__ int own_index() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

// The padding is never written.
KERNEL transpose(const float* in, float* out) {
  __shared__ float tile[16][17];
  tile[threadIdx.x / 16][threadIdx.x % 16] = in[own_index()];
  __syncthreads();
  out[own_index()] = tile[threadIdx.x % 16][threadIdx.x / 16];
}

// The last round sums undefined values in the lanes whose sums are not used.
KERNEL shuffles(const float* in, float* out) {
  __shared__ float sums[32];
  float sum = in[own_index()];
  for (int width = 16; width != 0; width /= 2) sum += __shfl_down_sync(~0U, sum, width);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = sums[threadIdx.x % 32];
  for (int width = 4; width != 0; width /= 2) sum += __shfl_down_sync(~0U, sum, width);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

// Parties of `Width` lanes scan through shared memory.
template <unsigned Width>
__device__ void scan(const float* in, float* out) {
  __shared__ float partial[256];
  const unsigned party = ~0U >> (32 - Width) << (threadIdx.x % 32 / Width * Width);
  float sum = in[own_index()];
  for (unsigned step = 1; step < Width; step *= 2) {
    partial[threadIdx.x] = sum;
    __syncwarp(party);
    if (threadIdx.x % Width >= step) sum += partial[threadIdx.x - step];
    __syncwarp(party);
  }
  out[own_index()] = sum;
}

KERNEL warp_scan(const float* in, float* out) { scan<32>(in, out); }
KERNEL narrow_scan(const float* in, float* out) { scan<8>(in, out); }

// A barrier of one block settles nothing for the cluster.
KERNEL __cluster_dims__(2) clustered(const float* in, float* out) {
  __shared__ float tile[256];
  float sum = 0;
  for (unsigned round = 0; round < gridDim.x; ++round) {
    tile[threadIdx.x] = in[round * 256 + threadIdx.x];
    __syncthreads();
    for (unsigned k = 0; k < 16; ++k) sum += tile[k * 16 + threadIdx.x % 16];
    __syncthreads();
  }
  out[own_index()] = sum;
}

KERNEL hash_table(const float* in, float* out) {
  __shared__ unsigned keys[512];
  keys[threadIdx.x] = keys[threadIdx.x + 256] = 0;
  __syncthreads();
  const unsigned key = __float_as_uint(in[own_index()]) | 1;
  unsigned slot = key / 256 % 512;
  while (atomicCAS(&keys[slot], 0, key) != 0) slot = (slot + 1) % 512;
  out[own_index()] = __uint_as_float(slot);
}

KERNEL volatile_sum(const float* in, float* out) {
  __shared__ volatile float partial[256];
  partial[threadIdx.x] = in[own_index()];
  for (unsigned width = 128; width != 0; width /= 2) {
    __syncthreads();
    if (threadIdx.x < width) partial[threadIdx.x] = partial[threadIdx.x] + partial[threadIdx.x + width];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

KERNEL histogram(const float* in, float* out) {
  __shared__ unsigned counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int shift = 0; shift < 24; shift += 4) atomicAdd(&counts[(__float_as_uint(in[own_index()]) >> shift) % 256], 1);
  __syncthreads();
  out[own_index()] = __uint_as_float(counts[threadIdx.x]);
}

KERNEL local_table(const float* in, float* out) {
  float table[32] = {};
  const unsigned bits = __float_as_uint(in[own_index()]);
  for (int shift = 0; shift < 20; ++shift) table[(bits >> shift) % 32] += 1;
  out[own_index()] = table[bits % 32];
}

KERNEL radix_sort(const float* in, float* out) {
  float keys[1] = {in[own_index()]};
  cub::BlockRadixSort<float, 256, 1>().Sort(keys);
  out[own_index()] = keys[0];
}

// Each tile is copied while the last one is summed.
KERNEL pipeline(const float* in, float* out) {
  __shared__ float tiles[2][256];
  float sum = 0;
  for (unsigned tile = 0; tile <= gridDim.x; ++tile) {
    if (tile < gridDim.x) __pipeline_memcpy_async(&tiles[tile % 2][threadIdx.x], &in[tile * 256 + threadIdx.x], 4);
    __pipeline_commit();
    for (unsigned k = 0; tile != 0 && k < 16; ++k) sum += tiles[(tile - 1) % 2][k * 16 + threadIdx.x % 16];
    __pipeline_wait_prior(0);
    __syncthreads();
  }
  out[own_index()] = sum;
}

// Bytes are scattered over words that vector stores have cleared.
KERNEL mixed_sizes(const float* in, float* out) {
  __shared__ uint4 flags[256];
  const unsigned bits = __float_as_uint(in[own_index()]);
  unsigned count = 0;
  for (unsigned shift = 0; shift < 16; shift += 2) {
    flags[threadIdx.x] = {};
    reinterpret_cast<unsigned char*>(&flags[threadIdx.x])[(bits >> shift) % 16] = 1;
    __syncthreads();
    const uint4 other = flags[255 - threadIdx.x];
    count += other.x + other.y + other.z + other.w;
    __syncthreads();
  }
  out[own_index()] = __uint_as_float(count);
}

KERNEL mbarriers(const float* in, float* out) {
  __shared__ float tiles[2][256];
  __shared__ std::uint64_t room;
  auto& full = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>&>(room);
  if (threadIdx.x == 0) init(&full, 256);
  __syncthreads();
  float sum = in[own_index()];
  for (unsigned round = 0; round < gridDim.x; ++round) {
    tiles[round % 2][threadIdx.x] = sum;
    full.arrive_and_wait();
    sum += tiles[round % 2][255 - threadIdx.x];
  }
  out[own_index()] = sum;
}

KERNEL locked_sum(const float* in, float* out) {
  __shared__ float sums[32];
  __shared__ unsigned locks[32];
  if (threadIdx.x < 32) sums[threadIdx.x] = 0, locks[threadIdx.x] = 0;
  __syncthreads();
  const unsigned bin = __float_as_uint(in[own_index()]) / 256 % 32;
  for (bool is_done = false; !is_done;) {
    is_done = atomicCAS(&locks[bin], 0, 1) == 0;
    if (!is_done) continue;
    __threadfence_block();
    sums[bin] += in[own_index()];
    __threadfence_block();
    atomicExch(&locks[bin], 0);
  }
  __syncthreads();
  out[own_index()] = sums[bin];
}

// The loops below do nothing but what the check must follow.

template <int Threads, bool AlsoStores>
__device__ void exchange(const float* in, float* out) {
  __shared__ unsigned slots[Threads], others[Threads];
  slots[threadIdx.x] = __float_as_uint(in[own_index()]);
  unsigned value = threadIdx.x;
  __syncthreads();
  if (AlsoStores) static_cast<volatile unsigned*>(others)[threadIdx.x] = value;
  for (unsigned round = 0; round < gridDim.x; ++round)
    value = atomicExch(&slots[value / 256 % Threads], value * 69069 + 1);
  out[own_index()] = __uint_as_float(value);
}

KERNEL exchanges(const float* in, float* out) { exchange<256, true>(in, out); }
KERNEL wide_exchanges(const float* in, float* out) { exchange<1024, true>(in, out); }
KERNEL lone_exchanges(const float* in, float* out) { exchange<1024, false>(in, out); }

__device__ void rotate_in_parties(const float* in, float* out, unsigned rounds) {
  __shared__ float ring[256];
  const unsigned party = 0xFFU << (threadIdx.x & 24);
  float value = in[own_index()];
  for (unsigned round = 0; round < rounds; ++round) {
    ring[threadIdx.x] = value;
    __syncwarp(party);
    value = ring[(threadIdx.x & ~7U) | (threadIdx.x + 1) % 8];
    __syncwarp(party);
  }
  out[own_index()] = value;
}

KERNEL narrow_rotation(const float* in, float* out) { rotate_in_parties(in, out, gridDim.x); }
KERNEL lone_rotation(const float* in, float* out) { rotate_in_parties(in, out, 8192 * gridDim.x); }

KERNEL block_rotation(const float* in, float* out) {
  __shared__ float ring[256];
  float value = in[own_index()];
  for (unsigned round = 0; round < gridDim.x; ++round) {
    ring[threadIdx.x] = value;
    __syncthreads();
    value = ring[(threadIdx.x + 1) % 256];
    __syncthreads();
  }
  out[own_index()] = value;
}

// Each thread counts in a column of its own, with no barrier.
KERNEL own_counters(const float* in, float* out) {
  __shared__ unsigned counts[16][256];
  for (auto& row : counts) row[threadIdx.x] = 0;
  unsigned bits = __float_as_uint(in[own_index()]);
  for (unsigned round = 0; round < gridDim.x; ++round) ++counts[(bits *= 69069) >> 28][threadIdx.x];
  out[own_index()] = __uint_as_float(counts[bits % 16][threadIdx.x]);
}

KERNEL lookups(const float* in, float* out) {
  __shared__ unsigned table[256];
  unsigned value = table[threadIdx.x] = __float_as_uint(in[own_index()]);
  __syncthreads();
  for (unsigned round = 0; round < 1024 * gridDim.x; ++round) value += table[value / 256 % 256];
  out[own_index()] = __uint_as_float(value);
}

// The kernels below work in global memory.

KERNEL naive_product(const float* in, float* out) {
  constexpr unsigned n = 256;
  const unsigned row = blockIdx.x / 16 * 16 + threadIdx.x / 16;
  const unsigned column = blockIdx.x % 16 * 16 + threadIdx.x % 16;
  float sum = 0;
  for (unsigned k = 0; k < n; ++k) sum += in[row * n + k] * in[(n + k) * n + column];
  out[row * n + column] = sum;
}

KERNEL stencil(const float* in, float* out) {
  const int i = own_index() + 1024;
  out[i] = in[i - 1024] + in[i - 1] + in[i + 1] + in[i + 1024] - 4 * in[i];
}

KERNEL naive_transpose(const float* in, float* out) {
  out[own_index() % 1024 * 1024 + own_index() / 1024] = in[own_index()];
}

KERNEL permutation(const float* in, float* out) {
  const unsigned i = own_index();
  out[i * 69069 % (1 << 20)] = in[i * 1664525 % (1 << 20)];
}

KERNEL global_histogram(const float* in, float* out) { atomicAdd(&out[__float_as_uint(in[own_index()]) % 4096], 1.0F); }

KERNEL last_block(const float* in, float* out) {
  __shared__ bool is_last;
  static __device__ unsigned finished;
  out[own_index()] = in[own_index()];
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  float sum = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) sum += out[block * 256 + threadIdx.x];
  out[own_index()] = sum;
}

KERNEL grid_barriers(const float* in, float* out) {
  static __device__ unsigned arrivals;
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> count(arrivals);
  const unsigned size = gridDim.x * 256;
  float value = in[own_index()];
  for (unsigned round = 0; round < 8; ++round) {
    out[round % 2 * size + own_index()] = value;
    __syncthreads();
    if (threadIdx.x == 0) {
      const unsigned goal = (count.fetch_add(1, cuda::memory_order_release) / gridDim.x + 1) * gridDim.x;
      while (count.load(cuda::memory_order_acquire) < goal) __nanosleep(10);
    }
    __syncthreads();
    value += out[round % 2 * size + (own_index() + 300) % size];
  }
  out[2 * size + own_index()] = value;
}

struct Particle {
  float x, y, speed_x, speed_y, mass;
};

KERNEL structures(const Particle* in, Particle* out) {
  const Particle old = in[own_index()];
  out[own_index()] = {old.x + old.speed_x, old.y + old.speed_y, old.speed_x, old.speed_y - 1, old.mass};
}

__device__ __noinline__ float half_of_sum(float x, float y) { return (x + y) / 2; }

KERNEL calls(const float* in, float* out) {
  float mean = in[own_index()];
  for (unsigned round = 0; round < 64; ++round) mean = half_of_sum(mean, static_cast<float>(round));
  out[own_index()] = mean;
}

KERNEL running_sum(const float* in, float* out) {
  float sum = 0;
  for (unsigned i = 0; i < gridDim.x << 17; ++i) out[i] = sum += in[i];
}
