// D = A * B^T on tensor cores, generic over its mainloop. The scale-factor traits choose between dense f16, and NVFP4:
// e2m1 with a ue4m3 scale for each 16 elements of A and of B.
#pragma once

#include <cstdint>
#include <ptxact/cuda.hpp>
#include <ptxact/mma.hpp>
#include <ptxact/scale_factors.hpp>
#include <ptxact/swizzle.hpp>

#include "support.cuh"

namespace tensor_gemm {

/// A warp makes 16 by 8 of D, and the warps of a block stand side by side.
constexpr int warps = 4;
/// Either instruction takes eight words of each row of A and of B.
constexpr int step_words = 8;

/// The scales that one instruction takes from a row stand together, and so load as one register.
struct ScalesByRow {
  __device__ static int offset(int row, int step, int steps) { return 4 * ((row * steps) + step); }
};

struct DenseMainloop {
  using Atom = ptxact::SM80_16x8x16_F32F16F16F32_TN;
  /// Two f16 from 2^-7 to 2^0, far enough apart that the sums are cut.
  static std::uint32_t random_word(std::uint32_t bits) { return (bits & 0x9fff9fff) | 0x20002000; }
};

struct Nvfp4Mainloop {
  using Atom = ptxact::SM120_16x8x64_NVFP4_TN;
  using ElementSF = __nv_fp8_e4m3;
  using LayoutSFA = ScalesByRow;
  using LayoutSFB = ScalesByRow;
  static std::uint32_t random_word(std::uint32_t bits) { return bits; }
};

/// Each row of A and of B has `steps * step_words` words.
template <class Mainloop>
struct Arguments {
  int m, n, steps;
  const std::uint32_t* a;
  const std::uint32_t* b;
  /// `const void*` for a dense mainloop.
  const ptxact::ElementSFType_t<Mainloop>* scales_a;
  const ptxact::ElementSFType_t<Mainloop>* scales_b;
  float* d;
};

/// Zero beyond the last row.
template <class Layout, class Scale>
__device__ std::uint32_t load_scales(const Scale* scales, int rows, int row, int step, int steps) {
  return row < rows ? *reinterpret_cast<const std::uint32_t*>(scales + Layout::offset(row, step, steps)) : 0;
}

template <class Mainloop, class Swizzle>
__global__ void kernel(const Arguments<Mainloop> in) {
  using Atom = typename Mainloop::Atom;
  if constexpr (Atom::is_available) {
    // Four neighbouring threads share rows `row` and `row + 8` of A and D, and row `column` of B.
    const uint3 block = blockIdx;
    const dim3 grid = gridDim;
    const ptxact::Index3 tile = Swizzle::swizzle(block, grid);
    const int in_quad = threadIdx.x % 4;
    const int row = (tile.y * 16) + (threadIdx.x / 4);
    const int first_column = ((tile.x * warps) + threadIdx.y) * 8;
    const int column = first_column + (threadIdx.x / 4);

    typename Atom::CRegisters sums = {};
    for (int step = 0; step < in.steps; ++step) {
      const auto load = [&](const std::uint32_t* matrix, int rows, int from, int part) {
        return from < rows ? matrix[(((from * in.steps) + step) * step_words) + (4 * part) + in_quad] : 0;
      };
      const typename Atom::ARegisters a = {load(in.a, in.m, row, 0), load(in.a, in.m, row + 8, 0),
                                           load(in.a, in.m, row, 1), load(in.a, in.m, row + 8, 1)};
      const typename Atom::BRegisters b = {load(in.b, in.n, column, 0), load(in.b, in.n, column, 1)};
      if constexpr (ptxact::block_scaled_mainloop<Mainloop>) {
        Atom::fma(
            sums, a, b, sums,
            load_scales<ptxact::LayoutSFAType_t<Mainloop>>(in.scales_a, in.m, row + (in_quad % 2 * 8), step, in.steps),
            load_scales<ptxact::LayoutSFBType_t<Mainloop>>(in.scales_b, in.n, column, step, in.steps));
      } else {
        Atom::fma(sums, a, b, sums);
      }
    }
    for (int i = 0; i < 4; ++i) {
      const int y = row + (i / 2 * 8);
      const int x = first_column + (2 * in_quad) + (i % 2);
      if (y < in.m && x < in.n) in.d[(y * in.n) + x] = sums[i];
    }
  }
}

template <class Atom>
__global__ void ask_availability(bool* answer) {
  *answer = Atom::is_available;
}

/// Random inputs.
template <class Mainloop>
struct Problem {
  int m, n, steps;
  DeviceArray<std::uint32_t> a{random_values(count(m, step_words), 1, Mainloop::random_word)};
  DeviceArray<std::uint32_t> b{random_values(count(n, step_words), 2, Mainloop::random_word)};
  DeviceArray<__nv_fp8_e4m3> scales_a{random_values(count(m, 4), 3, random_scale)};
  DeviceArray<__nv_fp8_e4m3> scales_b{random_values(count(n, 4), 4, random_scale)};
  DeviceArray<float> d{std::vector<float>(static_cast<std::size_t>(m) * n)};

  /// Whether the code that this GPU loaded has the mainloop's instruction. On the CPU it always has.
  static bool can_run() {
    const DeviceArray<std::uint8_t> answer{{0}};
    ptxact::launch(ask_availability<typename Mainloop::Atom>, 1, 1, reinterpret_cast<bool*>(answer.data()));
    return answer.to_host()[0] != 0;
  }

  template <class Swizzle = ptxact::GroupedBlockSwizzle<4>>
  void run() const {
    const Arguments<Mainloop> arguments{m, n, steps, a.data(), b.data(), scales_a.data(), scales_b.data(), d.data()};
    const dim3 grid((n + (8 * warps) - 1) / (8 * warps), (m + 15) / 16);
    ptxact::launch(kernel<Mainloop, Swizzle>, grid, dim3(32, warps), arguments);
  }

 private:
  std::size_t count(std::size_t rows, int in_a_step) const { return rows * steps * in_a_step; }

  /// Any that is not NaN.
  static __nv_fp8_e4m3 random_scale(std::uint32_t bits) {
    __nv_fp8_e4m3 scale;
    scale.__x = bits % 0x7f;
    return scale;
  }
};

}  // namespace tensor_gemm
