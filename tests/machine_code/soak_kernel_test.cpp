// The soak's kernels assemble for each generation, with no remark such as that `wgmma` was serialised.
#include <gtest/gtest.h>

#include <ptxact/gpu/soak_kernel.hpp>
#include <ptxact/lookup.hpp>

#include "toolkit.hpp"

namespace ptxact::machine_code {
namespace {

using SoakKernel = NeedsToolkit;

TEST_F(SoakKernel, Assembles) {
  const std::tuple<int, const char*, const char*> cases[] = {
      {61, nullptr, "fma.rn.f16x2"},
      {70, "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32", "fma.rn.f64"},
      {75, "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32", "dp4a.s32.s32"},
      {80, "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", "setp.lt.f32"},
      {89, "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32", "cvt.rn.satfinite.e4m3x2.f32"},
      {90, "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16", "fma.rn.f64"},
      {100, "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64", "fma.rn.f32x2"},
      {120, "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32", "cvt.rn.satfinite.e2m1x2.f32"}};
  for (const auto& [sm, tensor, scalar] : cases) {
    if (sm < 75 && toolkit_release() >= 1300) continue;
    const gpu::SoakLoop second = gpu::soak_loop(parse_form(scalar));
    const gpu::SoakLoop first = tensor == nullptr ? second : gpu::TensorChains(parse_tensor_form(tensor)).loop(0);
    const ToolOutput output = run_ptxas(gpu::soak_kernel({first, second}), target_of({sm}));
    EXPECT_TRUE(output.succeeded) << sm;
    EXPECT_EQ(output.text.find("ptxas"), std::string::npos) << sm << output.text;
  }
}

}  // namespace
}  // namespace ptxact::machine_code
