// The MMA atoms under `launch`, and the GEMM example, against `matmul`.
#include <gmock/gmock.h>

#include <fstream>
#include <ptxact/tensor/matmul.hpp>

#include "atom_probe.cuh"

namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// The elements of words, each in a byte or in its own width.
std::vector<std::uint8_t> elements_in(const std::vector<std::uint32_t>& words, ptxact::Type type) {
  std::vector<std::uint8_t> bytes;
  for (const std::byte byte : std::as_bytes(std::span(words))) {
    bytes.push_back(static_cast<std::uint8_t>(byte));
    if (ptxact::lane_bits(type) == 4) bytes.push_back(static_cast<std::uint8_t>(byte >> 4));
  }
  return bytes;
}

template <class Mainloop>
void expect_bits_of_matmul() {
  const ptxact::TensorForm& form = Mainloop::Atom::form;
  const tensor_gemm::Problem<Mainloop> problem{.m = 19, .n = 37, .steps = 3};
  problem.run();
  const std::vector<std::uint8_t> a = elements_in(problem.a.to_host(), form.a);
  const std::vector<std::uint8_t> b = elements_in(problem.b.to_host(), form.b);
  const std::ptrdiff_t k = std::ptrdiff_t{3} * form.k;
  std::vector<float> d(problem.d.to_host().size());
  ptxact::Matrices matrices{19, 37, static_cast<std::size_t>(k), {a.data(), k}, {b.data(), 1, k}, {}, d.data(), 37};
  if (form.scale_count != 0) {
    matrices.scale_a = {problem.scales_a.data(), k / 16};
    matrices.scale_b = {problem.scales_b.data(), 1, k / 16};
  }
  ptxact::matmul(form, matrices);
  EXPECT_EQ(digest(problem.d.to_host()), digest(d));
}

TEST(TensorGemm, DenseMainloopHasTheBitsOfMatmul) { expect_bits_of_matmul<tensor_gemm::DenseMainloop>(); }
TEST(TensorGemm, Nvfp4MainloopHasTheBitsOfMatmul) { expect_bits_of_matmul<tensor_gemm::Nvfp4Mainloop>(); }

static_assert(!ptxact::block_scaled_mainloop<tensor_gemm::DenseMainloop>);
static_assert(ptxact::block_scaled_mainloop<tensor_gemm::Nvfp4Mainloop>);

TEST(MmaAtoms, GiveWhatTheGpuGave) {
  std::ifstream file(PTXACT_RECORDED_ATOMS);
  ASSERT_TRUE(file) << PTXACT_RECORDED_ATOMS;
  std::string recorded;
  for (std::string line; std::getline(file, line);) recorded += line.starts_with('#') ? "" : line + "\n";
  EXPECT_EQ(atom_probe::report(), recorded);
}

/// Each thread brings the same registers, so a result is 1 - 1 four times over, and then 2^-26 four times over.
template <class Atom>
__global__ void by_single_registers(float* result, int absent_lane) {
  if (static_cast<int>(threadIdx.x) == absent_lane) return;
  float others[3];
  Atom::fma(*result, others[0], others[1], others[2], 0xbc003c00, 0, 0x0c00, 0, 0x3c003c00, 0x0400, 0.0F, 0.0F, 0.0F,
            0.0F);
}

TEST(MmaAtoms, TakeAnArgumentForEachRegisterAndAChip) {
  float result = 1;
  ptxact::launch(by_single_registers<ptxact::SM80_16x8x16_F32F16F16F32_TN>, 1, 32, &result, -1);
  EXPECT_EQ(result, 0.0F);
  // sm_80's second step has only the small products.
  ptxact::launch(by_single_registers<ptxact::Mma<"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", 80>>, 1, 32,
                 &result, -1);
  EXPECT_EQ(result, 0x1p-24F);
}

TEST(MmaAtoms, NeedTheWholeWarp) {
  float result = 1;
  EXPECT_THAT([&] { ptxact::launch(by_single_registers<ptxact::SM80_16x8x16_F32F16F16F32_TN>, 1, 32, &result, 5); },
              ThrowsMessage<ptxact::LaunchError>(HasSubstr("all 32 threads")));
}

}  // namespace
