// One of CUTLASS's GEMMs for sm_100, chosen by -DKIND=Dense, Paired, Mxfp8, Nvfp4, Sparse or Grouped.
// It reads the bytes of A, of B transposed and of their scales, each row by row, and writes those of D.
#include "show.cuh"

// clang-format off
#include <cutlass/cutlass.h>
#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/transform/device/transform_universal_adapter.hpp>
#include <cutlass/transform/kernel/sparse_gemm_compressor.hpp>
// clang-format on

using namespace cute;
namespace gemm = cutlass::gemm;
namespace epilogue = cutlass::epilogue;

// M and N leave partial tiles.
constexpr int m = 296, n = 392, k = 512;

struct Dense {
  using Operand = half_t;
  using Class = cutlass::arch::OpClassTensorOp;
  using Tile = Shape<_64, _128, _64>;
  using Cluster = Shape<_1, _1, _1>;
  using Schedule = gemm::KernelTmaWarpSpecialized1SmSm100;
  using Ending = epilogue::TmaWarpSpecialized1Sm;
  using Problem = Shape<int, int, int, int>;
  using Rows = cutlass::layout::RowMajor;
  using Columns = cutlass::layout::ColumnMajor;
  static constexpr int bits = 16, scale_block = 0;
};

struct Paired : Dense {
  using Operand = bfloat16_t;
  using Tile = Shape<_128, _128, _64>;
  using Cluster = Shape<_4, _2, _1>;
  using Schedule = gemm::KernelTmaWarpSpecialized2SmSm100;
  using Ending = epilogue::TmaWarpSpecialized2Sm;
};

struct Mxfp8 : Dense {
  using Operand = cutlass::mx_float8_t<float_e4m3_t>;
  using Class = cutlass::arch::OpClassBlockScaledTensorOp;
  using Tile = Shape<_128, _192, _128>;
  using Schedule = gemm::KernelTmaWarpSpecialized1SmMxf8f6f4Sm100;
  static constexpr int bits = 8, scale_block = 32;
};

struct Nvfp4 : Paired {
  using Operand = cutlass::nv_float4_t<float_e2m1_t>;
  using Class = cutlass::arch::OpClassBlockScaledTensorOp;
  using Tile = Shape<_256, _128, _256>;
  using Cluster = Shape<_2, _2, _1>;
  using Schedule = gemm::KernelTmaWarpSpecialized2SmNvf4Sm100;
  static constexpr int bits = 4, scale_block = 16;
};

struct Sparse : Dense {
  using Class = cutlass::arch::OpClassSparseTensorOp;
  using Tile = Shape<_128, _128, _64>;
  using Schedule = gemm::KernelSparseTmaWarpSpecialized1SmSm100;
};

/// Two groups, which share out the rows.
struct Grouped : Dense {
  using Operand = float_e4m3_t;
  using Tile = Shape<_128, _128, _128>;
  using Schedule = gemm::KernelPtrArrayTmaWarpSpecialized1SmSm100;
  using Ending = epilogue::PtrArrayTmaWarpSpecialized1Sm;
  using Problem = gemm::GroupProblemShape<Shape<int, int, int>>;
  using Rows = cutlass::layout::RowMajor*;
  using Columns = cutlass::layout::ColumnMajor*;
  static constexpr int bits = 8;
};

void succeed(cutlass::Status status) {
  MUST(cudaDeviceSynchronize());
  if (status == cutlass::Status::kSuccess) return;
  std::fprintf(stderr, "%s\n", cutlassGetStatusString(status));
  std::exit(1);
}

template <class T>
T* read_bytes(int count) {
  return reinterpret_cast<T*>(device_array<std::uint8_t>(count, [](unsigned) { return std::getchar(); }));
}

std::uint8_t* room(std::size_t bytes) {
  return device_array<std::uint8_t>(bytes, [](unsigned) { return 0; });
}

template <class T>
T* pair_of(T first, T second) {
  return device_array<T>(2, [&](unsigned i) { return i == 0 ? first : second; });
}

template <class Scale, class Layout>
const Scale* read_scales(Layout layout, int rows, int block) {
  std::vector<std::uint8_t> codes(cosize(layout));
  for (int i = 0; i < rows * k; i += block) codes[layout(i / k, i % k, 0)] = std::getchar();
  return reinterpret_cast<Scale*>(device_array<std::uint8_t>(codes.size(), [&](unsigned i) { return codes[i]; }));
}

template <class Device>
void launch(const typename Device::Arguments& arguments) {
  succeed(Device().run(arguments, room(Device::get_workspace_size(arguments) + 1)));
}

template <class Kind>
void multiply(float* d) {
  using Chip = cutlass::arch::Sm100;
  using Operand = typename Kind::Operand;
  using Rows = typename Kind::Rows;
  constexpr int alignment = 128 / Kind::bits;
  using Epilogue = typename epilogue::collective::CollectiveBuilder<
      Chip, typename Kind::Class, typename Kind::Tile, typename Kind::Cluster, epilogue::collective::EpilogueTileAuto,
      float, float, void, Rows, 4, float, Rows, 4, typename Kind::Ending>::CollectiveOp;
  using Mainloop = typename gemm::collective::CollectiveBuilder<
      Chip, typename Kind::Class, Operand, Rows, (is_same_v<Kind, Sparse> ? 2 : 1) * alignment, Operand,
      typename Kind::Columns, alignment, float, typename Kind::Tile, typename Kind::Cluster,
      gemm::collective::StageCount<3>, typename Kind::Schedule>::CollectiveOp;
  using Gemm =
      gemm::device::GemmUniversalAdapter<gemm::kernel::GemmUniversal<typename Kind::Problem, Mainloop, Epilogue>>;
  using Element = typename Gemm::ElementB;

  const Element* const a = read_bytes<Element>(m * k * Kind::bits / 8);
  const Element* const b = read_bytes<Element>(n * k * Kind::bits / 8);
  const auto shape = make_shape(m, n, k, 1);
  const auto along_k = make_stride(std::int64_t{k}, _1{}, std::int64_t{0});
  const auto along_n = make_stride(std::int64_t{n}, _1{}, std::int64_t{0});
  const auto run = [&](typename Mainloop::Arguments operands, auto stride) {
    launch<Gemm>({gemm::GemmUniversalMode::kGemm, shape, operands, {{}, nullptr, stride, d, stride}});
  };
  if constexpr (is_same_v<Kind, Grouped>) {
    constexpr int upper = 136;
    const auto twice = [](int stride) {
      const auto packed = make_stride(std::int64_t{stride}, _1{}, _0{});
      return pair_of(packed, packed);
    };
    launch<Gemm>({gemm::GemmUniversalMode::kGrouped,
                  {2, pair_of(make_shape(upper, n, k), make_shape(m - upper, n, k)), nullptr},
                  {pair_of(a, a + std::ptrdiff_t{upper} * k), twice(k), pair_of(b, b), twice(k)},
                  {{}, nullptr, twice(n), pair_of(d, d + std::ptrdiff_t{upper} * n), twice(n)},
                  {0, 3}});
  } else if constexpr (is_same_v<Kind, Sparse>) {
    using Config = typename Mainloop::SparseConfig;
    using Compressor =
        cutlass::transform::kernel::StructuredSparseCompressor<Dense::Problem, Element, Rows, Config, Chip>;
    auto* const stored = reinterpret_cast<Element*>(room(std::size_t{m} * k));
    std::uint8_t* const metadata = room(std::size_t{m} * k);
    launch<cutlass::transform::device::TransformUniversalAdapter<Compressor>>(
        {shape, {a, along_k, stored, metadata}, {0, 3}});
    run({stored, Config::fill_layoutA(shape), b, along_k, metadata, Config::fill_layoutE(shape)}, along_n);
  } else if constexpr (Kind::scale_block != 0) {
    using Scale = typename Mainloop::ElementSF;
    const auto of_a = Mainloop::Sm1xxBlkScaledConfig::tile_atom_to_shape_SFA(shape);
    const auto of_b = Mainloop::Sm1xxBlkScaledConfig::tile_atom_to_shape_SFB(shape);
    const Scale* const scales_of_a = read_scales<Scale>(of_a, m, Kind::scale_block);
    run({a, along_k, b, along_k, scales_of_a, of_a, read_scales<Scale>(of_b, n, Kind::scale_block), of_b}, along_n);
  } else {
    run({a, along_k, b, along_k}, along_n);
  }
}

int main() {  // NOLINT(bugprone-exception-escape): the test then fails, as it should.
  std::vector<float> result(std::size_t{m} * n);
  auto* const d = reinterpret_cast<float*>(room(sizeof(float) * m * n));
  multiply<KIND>(d);
  MUST(cudaMemcpy(result.data(), d, sizeof(float) * m * n, cudaMemcpyDeviceToHost));
  std::fwrite(result.data(), sizeof(float), result.size(), stdout);
}
