#include "device_runtime.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace ptxact::runtime {
namespace {

// A handle is the address of a cooperative launch's workspace, whose first 8 bytes are for NVIDIA's headers. The next 8
// count the blocks that have arrived at any barrier so far.
constexpr std::string_view grid_barrier = R"(.version 6.0
.target sm_60
.address_size 64
.weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  .reg .b32 high, low;
  .reg .b64 workspace;
  mov.u32 high, %envreg1;
  mov.u32 low, %envreg2;
  mov.b64 workspace, {low, high};
  st.param.b64 [handle], workspace;
  ret;
}
.weak .func (.param .b32 error) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
  .reg .pred p;
  .reg .b32 x, y, z;
  .reg .b64 workspace, blocks, arrived, awaited;
  barrier.sync 0;
  mov.u32 x, %tid.x;
  mov.u32 y, %tid.y;
  mov.u32 z, %tid.z;
  or.b32 x, x, y;
  or.b32 x, x, z;
  setp.ne.u32 p, x, 0;
  @p bra done;
  mov.u32 x, %nctaid.x;
  mov.u32 y, %nctaid.y;
  mov.u32 z, %nctaid.z;
  mul.lo.u32 y, y, z;
  mul.wide.u32 blocks, x, y;
  ld.param.b64 workspace, [handle];
  membar.gl;
  atom.global.add.u64 arrived, [workspace+8], 1;
  div.u64 awaited, arrived, blocks;
  mad.lo.u64 awaited, awaited, blocks, blocks;
again:
  ld.volatile.global.u64 arrived, [workspace+8];
  setp.lt.u64 p, arrived, awaited;
  @p bra again;
  membar.gl;
done:
  barrier.sync 0;
  st.param.b32 [error], 0;
  ret;
}
)";

bool asks_for_the_grid(const executor::PtxImage& image) {
  constexpr std::string_view name = "cudaCGGetIntrinsicHandle";
  return memmem(image.text.data(), image.text.size(), name.data(), name.size()) != nullptr;
}

}  // namespace

void add_device_runtime(std::vector<executor::PtxImage>& images) {
  if (std::ranges::any_of(images, asks_for_the_grid)) images.emplace_back().text = grid_barrier;
}

}  // namespace ptxact::runtime
