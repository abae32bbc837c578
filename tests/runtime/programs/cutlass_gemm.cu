// One of CUTLASS's GEMMs, chosen by -DGEMM_FOR=61, 80, 90 or 120.
#include "show.cuh"

// clang-format off
#include <cutlass/cutlass.h>
#if GEMM_FOR < 90
#include <cutlass/gemm/device/gemm.h>
#else
#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#endif
// clang-format on

using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;

// M and N leave partial tiles.
constexpr int m = 200, n = 136, k = 256;

void succeed(cutlass::Status status) {
  if (status != cutlass::Status::kSuccess) std::printf("%s\n", cutlassGetStatusString(status));
  MUST(cudaDeviceSynchronize());
}

/// Halves of either sign, from 1/16 to 16, so that sums round.
cutlass::half_t* halves(int count, unsigned seed) {
  return reinterpret_cast<cutlass::half_t*>(
      device_array<std::uint16_t>(count, [=](unsigned i) { return (scramble(i + seed) & 0x9fff) + 0x2c00; }));
}

template <class T>
T* zeros(int count) {
  return device_array<T>(count, [](unsigned) { return 0; });
}

#if GEMM_FOR == 61

int main() {
  using cutlass::gemm::GemmShape;
  using Gemm =
      cutlass::gemm::device::Gemm<std::int8_t, Rows, std::int8_t, Columns, int, Rows, int, cutlass::arch::OpClassSimt,
                                  cutlass::arch::Sm61, GemmShape<64, 64, 32>, GemmShape<32, 32, 32>, GemmShape<1, 1, 4>,
                                  cutlass::epilogue::thread::LinearCombination<int, 1, int, int>>;
  const auto* const a = device_array<std::int8_t>(std::size_t{m} * k, scramble);
  const auto* const b = device_array<std::int8_t>(std::size_t{n} * k, [](unsigned i) { return scramble(~i); });
  int* const d = zeros<int>(m * n);
  succeed(Gemm()({{m, n, k}, {a, k}, {b, k}, {d, n}, {d, n}, {3, 0}}));
  show_digest("dp4a", d, sizeof(int) * m * n);
}

#elif GEMM_FOR == 80

int main() {
  using cutlass::gemm::GemmShape;
  using Gemm = cutlass::gemm::device::Gemm<cutlass::half_t, Rows, cutlass::half_t, Columns, float, Rows, float,
                                           cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80, GemmShape<64, 64, 32>,
                                           GemmShape<32, 32, 32>, GemmShape<16, 8, 16>>;
  float* const d = device_array<float>(std::size_t{m} * n, [](unsigned i) { return scramble(i) >> 22; });
  succeed(Gemm()({{m, n, k}, {halves(m * k, 0), k}, {halves(n * k, 1 << 20), k}, {d, n}, {d, n}, {0.3F, 1.7F}}));
  show_digest("mma.sync with cp.async", d, sizeof(float) * m * n);
}

#else

template <class Chip, class Class, class Operand, int alignment, class Tile, class Cluster, class Schedule,
          class EpilogueSchedule>
struct Built {
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      Chip, Class, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto, float, float, float, Rows, 4, float,
      Rows, 4, EpilogueSchedule>::CollectiveOp;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      Chip, Class, Operand, Rows, alignment, Operand, Columns, alignment, float, Tile, Cluster,
      cutlass::gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>,
      Schedule>::CollectiveOp;
  using Gemm = cutlass::gemm::device::GemmUniversalAdapter<
      cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue>>;

  static void run(typename Mainloop::Arguments operands, float* d, float alpha, float beta) {
    const auto rows = cute::make_stride(std::int64_t{n}, cute::_1{}, std::int64_t{0});
    succeed(Gemm().run(
        {cutlass::gemm::GemmUniversalMode::kGemm, {m, n, k, 1}, operands, {{alpha, beta}, d, rows, d, rows}}));
  }
};

const auto along_k = cute::make_stride(std::int64_t{k}, cute::_1{}, std::int64_t{0});

#if GEMM_FOR == 90

int main() {
  using namespace cute;
  float* const d = device_array<float>(std::size_t{m} * n, [](unsigned i) { return scramble(i) >> 22; });
  Built<cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, cutlass::half_t, 8, Shape<_128, _64, _64>,
        Shape<_2, _1, _1>, cutlass::gemm::KernelTmaWarpSpecializedCooperative,
        cutlass::epilogue::TmaWarpSpecializedCooperative>::run({halves(m * k, 0), along_k, halves(n * k, 1 << 20),
                                                                along_k},
                                                               d, 0.3F, 1.7F);
  show_digest("warp-specialised wgmma with tensor copies", d, sizeof(float) * m * n);
}

#else

constexpr int scale_block = 16;

/// From 1/4 to 4, for the `scale_block` elements of a row that start at `column`.
unsigned scale_of(unsigned seed, int row, int column) { return 0x28 + scramble(seed + row * k + column) % 32; }

template <class Layout>
auto* scales(Layout layout, int rows, unsigned seed) {
  std::vector<std::uint8_t> codes(cute::cosize(layout));
  for (int i = 0; i < rows * k; i += scale_block) codes[layout(i / k, i % k, 0)] = scale_of(seed, i / k, i % k);
  return reinterpret_cast<cutlass::float_ue4m3_t*>(
      device_array<std::uint8_t>(codes.size(), [&](unsigned i) { return codes[i]; }));
}

/// Writes the codes of A and of B, a byte for each pair along K, then their scales, and then D.
int main() {
  using namespace cute;
  using Nvfp4 =
      Built<cutlass::arch::Sm120, cutlass::arch::OpClassBlockScaledTensorOp,
            cutlass::nv_float4_t<cutlass::float_e2m1_t>, 32, Shape<_128, _128, _128>, Shape<_1, _1, _1>,
            cutlass::gemm::collective::KernelScheduleAuto, cutlass::epilogue::collective::EpilogueScheduleAuto>;
  using Layouts = Nvfp4::Mainloop::Sm1xxBlkScaledConfig;
  const auto a_layout = Layouts::tile_atom_to_shape_SFA(make_shape(m, n, k, 1));
  const auto b_layout = Layouts::tile_atom_to_shape_SFB(make_shape(m, n, k, 1));
  constexpr int pairs = (m + n) * k / 2;
  const auto* const a = reinterpret_cast<cutlass::float_e2m1_t*>(device_array<std::uint8_t>(pairs, scramble));
  float* const d = zeros<float>(m * n);
  Nvfp4::run(
      {a, along_k, a + m * k / 2, along_k, scales(a_layout, m, 0), a_layout, scales(b_layout, n, m * k), b_layout}, d,
      1, 0);

  for (int i = 0; i < pairs; ++i) std::putchar(static_cast<std::uint8_t>(scramble(i)));
  for (int i = 0; i < (m + n) * k; i += scale_block) std::putchar(static_cast<int>(scale_of(0, i / k, i % k)));
  std::vector<float> result(std::size_t{m} * n);
  MUST(cudaMemcpy(result.data(), d, sizeof(float) * m * n, cudaMemcpyDeviceToHost));
  std::fwrite(result.data(), sizeof(float), result.size(), stdout);
}

#endif
#endif
