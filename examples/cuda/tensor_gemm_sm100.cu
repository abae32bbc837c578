// The GEMM of tensor_gemm.cuh on Blackwell's tensor memory, with an epilogue: D = alpha * A * B^T + bias.
// The scale-factor traits choose between dense f16 and NVFP4, `tcgen05.mma` multiplies, and f32x2 finishes.
//
//     ptxact emulate nvcc -std=c++20 -arch=sm_100a -Iemulator/include -Idevice/include tensor_gemm_sm100.cu
//     ptxact emulate --chip sm_100 ./a.out
#include <cstdio>
#include <exception>
#include <ptxact/ptx.hpp>

#include "tensor_gemm.cuh"

namespace {

using tensor_gemm::step_words;

/// A block has a thread, and a lane of tensor memory, for each row of its tile.
constexpr int tile_m = 128;
constexpr int tile_n = 32;
/// In tensor memory, the sums come first, then A's scales and then B's.
constexpr unsigned scales_of_a = tile_n;
constexpr unsigned scales_of_b = scales_of_a + (tile_m / 32);
constexpr unsigned columns = 64;

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

/// One instruction's part of A or B, with no swizzle: eight rows of 16 bytes make a core matrix.
template <int Rows>
struct alignas(128) SharedTile {
  std::uint32_t words[Rows / 8][2][8][4];

  /// Zero beyond the last row.
  __device__ void load(int own_row, const std::uint32_t* matrix, int rows, int row, int step, int steps) {
    for (int i = 0; i < step_words; ++i)
      words[own_row / 8][i / 4][own_row % 8][i % 4] =
          row < rows ? matrix[(((row * steps) + step) * step_words) + i] : 0;
  }

  __device__ std::uint64_t descriptor() const {
    constexpr std::uint64_t along_k = sizeof(words[0][0]) / 16, along_rows = sizeof(words[0]) / 16;
    return (shared_address(words) / 16 % 0x4000) | (along_k << 16) | (along_rows << 32) | (std::uint64_t{1} << 46);
  }
};

__device__ void meet() {
  asm volatile("tcgen05.wait::st.sync.aligned; fence.proxy.async; tcgen05.fence::before_thread_sync;" ::: "memory");
  __syncthreads();
  asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

__device__ void store_cell(unsigned address, std::uint32_t value) {
  asm volatile("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};" ::"r"(address), "r"(value));
}

template <class Mainloop>
__device__ void multiply(unsigned base, std::uint64_t a, std::uint64_t b, int accumulates) {
  constexpr unsigned shape = (tile_n / 8 << 17) | (tile_m / 16 << 24);
  if constexpr (ptxact::block_scaled_mainloop<Mainloop>) {
    constexpr unsigned e2m1_by_e2m1 = (1 << 7) | (1 << 10);
    asm volatile(
        "{ .reg .pred p; setp.ne.s32 p, %6, 0;"
        "tcgen05.mma.cta_group::1.kind::mxf4nvf4.block_scale.block16 [%0], %1, %2, %3, [%4], [%5], p; }" ::"r"(base),
        "l"(a), "l"(b), "r"(shape | e2m1_by_e2m1), "r"(base + scales_of_a), "r"(base + scales_of_b), "r"(accumulates));
  } else {
    constexpr unsigned f32_sums = 1 << 4;
    asm volatile(
        "{ .reg .pred p; setp.ne.s32 p, %4, 0; tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, p; }" ::"r"(base),
        "l"(a), "l"(b), "r"(shape | f32_sums), "r"(accumulates));
  }
}

template <class Mainloop, class Swizzle>
__global__ void kernel(const tensor_gemm::Arguments<Mainloop> in, float alpha, float bias) {
  __shared__ SharedTile<tile_m> a;
  __shared__ SharedTile<tile_n> b;
  __shared__ std::uint64_t done;
  __shared__ unsigned base;
  const int thread = threadIdx.x;
  const uint3 block = blockIdx;
  const dim3 grid = gridDim;
  const ptxact::Index3 tile = Swizzle::swizzle(block, grid);
  const int row = (tile.y * tile_m) + thread;
  const int first_column = tile.x * tile_n;
  const int column = first_column + (thread % tile_n);

  if (thread == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(&done)));
  if (thread < 32) {
    asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(shared_address(&base)),
                 "n"(columns));
    asm volatile("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;");
  }
  meet();
  const unsigned own_lanes = base + ((thread & 96) << 16);

  for (int step = 0; step < in.steps; ++step) {
    a.load(thread, in.a, in.m, row, step, in.steps);
    if (thread < tile_n) b.load(thread, in.b, in.n, column, step, in.steps);
    if constexpr (ptxact::block_scaled_mainloop<Mainloop>) {
      // Each warp's lanes need their own rows' scales, and a copy of all of B's.
      using tensor_gemm::load_scales;
      store_cell(own_lanes + scales_of_a + (thread / 32),
                 load_scales<ptxact::LayoutSFAType_t<Mainloop>>(in.scales_a, in.m, row, step, in.steps));
      store_cell(own_lanes + scales_of_b,
                 load_scales<ptxact::LayoutSFBType_t<Mainloop>>(in.scales_b, in.n, column, step, in.steps));
    }
    meet();
    if (thread == 0) {
      multiply<Mainloop>(base, a.descriptor(), b.descriptor(), step);
      asm volatile(
          "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(shared_address(&done)));
    }
    asm volatile(
        "{ .reg .pred p; wait: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra wait; }"
        "tcgen05.fence::after_thread_sync;" ::"r"(shared_address(&done)),
        "r"(step % 2)
        : "memory");
  }

  const auto twice = [](float x) { return __float_as_uint(x) * std::uint64_t{0x100000001}; };
  for (int i = 0; i < tile_n; i += 2) {
    std::uint64_t sums;
    asm volatile(
        "{ .reg .b32 low, high; tcgen05.ld.sync.aligned.32x32b.x2.b32 {low, high}, [%1];"
        "tcgen05.wait::ld.sync.aligned; mov.b64 %0, {low, high}; }"
        : "=l"(sums)
        : "r"(own_lanes + i));
    const std::uint64_t pair = ptxact::ptx<"fma.rn.f32x2">(sums, twice(alpha), twice(bias));
    for (int half = 0; half < 2; ++half) {
      const int x = first_column + i + half;
      if (row < in.m && x < in.n) in.d[(row * in.n) + x] = __uint_as_float(pair >> (32 * half));
    }
  }
  meet();
  if (thread < 32) asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" ::"r"(base), "n"(columns));
}

template <class Mainloop>
void report(const char* name) {
  // Neither side is a whole number of tiles.
  const tensor_gemm::Problem<Mainloop> in{.m = 190, .n = 106, .steps = 8};
  const tensor_gemm::Arguments<Mainloop> arguments{
      in.m, in.n, in.steps, in.a.data(), in.b.data(), in.scales_a.data(), in.scales_b.data(), in.d.data()};
  const dim3 grid((in.n + tile_n - 1) / tile_n, (in.m + tile_m - 1) / tile_m);
  kernel<Mainloop, ptxact::GroupedBlockSwizzle<4>><<<grid, tile_m>>>(arguments, 0.3F, 1.7F);
  check(cudaGetLastError());
  std::printf("tensor_gemm_sm100, %s: digest %016llx\n", name, digest(in.d.to_host()));
}

}  // namespace

int main() try {
  report<tensor_gemm::DenseMainloop>("dense f16");
  report<tensor_gemm::Nvfp4Mainloop>("NVFP4");
} catch (const std::exception& error) {
  std::fprintf(stderr, "tensor_gemm_sm100: %s\n", error.what());
  return 1;
}
