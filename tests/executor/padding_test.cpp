// Bits that the ISA wants to be zero, and that a card reads all the same.
#include <gtest/gtest.h>

#include <array>
#include <ptxact/executor/program.hpp>

namespace ptxact::executor {
namespace {

TEST(Padding, ThatUnderAnE2m1CountsOnSm120) {
  // Each byte is 1 as an e2m1, and 1.375 as an e2m3.
  const std::string text = R"(.version 8.8
    .target sm_120a
    .address_size 64
    .visible .entry k(.param .u64 out) {
      .reg .b32 x, z, d<4>;
      .reg .b64 p;
      mov.b32 x, 0x0b0b0b0b;
      mov.b32 z, 0;
      mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32 {d0,d1,d2,d3}, {x,x,x,x}, {x,x}, {z,z,z,z};
      ld.param.u64 p, [out];
      st.global.b32 [p], d0;
    })";
  Memory memory;
  const std::array addresses{memory.allocate(4)};
  const Program program(memory, text, {.chip = {120}});
  program.launch(program.kernels()[0], {.block = {32}, .parameters = std::as_bytes(std::span(addresses))});
  EXPECT_EQ(*reinterpret_cast<const float*>(host_pointer(addresses[0])), 32 * 1.375F * 1.375F);
}

}  // namespace
}  // namespace ptxact::executor
