// Modules whose functions are parsed only when a kernel needs them, and what ordinary CUDA code asks of a kernel's
// surroundings. The figures that the ISA does not give are an H200's.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <malloc.h>

#include "probe.hpp"

namespace ptxact::executor {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string header = ".version 8.7\n.target sm_90\n.address_size 64\n";

/// Kernels that take the module past the size that is checked at once. Each has 104 lines.
std::string padding(int kernels = 200) {
  std::string text;
  for (int i = 0; i < kernels; ++i) {
    text += fmt::format(".visible .entry pad{}()\n{{\n.reg .b32 %r<4>; /* }} */ .pragma \"}}\";\n", i);
    for (int line = 0; line < 100; ++line) text += "  { add.s32 %r1, %r2, %r3; }  // {\n";
    text += "}\n";
  }
  return text;
}

std::uint32_t word_after(const Program& program, const std::string& kernel) {
  program.launch(*program.find_kernel(kernel), {});
  return *reinterpret_cast<const std::uint32_t*>(host_pointer(program.find_variable("out")->address));
}

TEST(LargeModules, RunWhatAKernelReachesAsSmallOnesDo) {
  const std::string library = R"(
    .visible .global .u32 out;
    .func (.reg .b32 r) later; .func (.reg .b32 r) other; .func (.reg .b32 r) one { mov.u32 r, 1; }
    .func (.reg .b32 r) ten { mov.u32 r, 10; } .global .u64 table[] = {ten}; .global .u64 kept;
    .visible .entry keep { .reg .b64 p; mov.u64 p, one; st.global.u64 [kept], p; }
    .visible .func (.reg .b32 r) count { .global .u32 n = 100; .const .u32 step = 100;
      ld.const.u32 r, [step]; atom.global.add.u32 r, [n], r; }
    .visible .entry sum { .reg .b32 a, b; .reg .b64 p; shape: .callprototype (.reg .b32 _) _ ();
      call (a), other; ld.global.u64 p, [kept]; call (b), p, (), shape; add.u32 a, a, b;
      ld.global.u64 p, [table]; call (b), p, (), shape; add.u32 a, a, b; st.global.u32 [out], a; }
    .func (.reg .b32 r) later { call (r), count; } .alias other, later;)";
  const std::string user = R"(.extern .global .u32 out; .extern .func (.reg .b32 r) count;
    .visible .entry again { .reg .b32 a; call (a), count; st.global.u32 [out], a; })";
  for (const std::string& rest : {std::string(), padding()}) {
    Memory memory;
    const Program program(memory, std::vector<PtxImage>{{header + user}, {header + rest + library}});
    word_after(program, "keep");
    EXPECT_EQ(word_after(program, "sum"), 111);
    EXPECT_EQ(word_after(program, "again"), 200);
    EXPECT_EQ(word_after(program, "sum"), 311);
  }
}

TEST(LargeModules, NameTheLinesOfTheWholeTextAndRefuseOnlyWhatIsMalformed) {
  const std::string flawed = ".entry fails { trap; }\n.entry bad { ret; } .entry worse {\n  frob; }\n";
  Memory memory;
  EXPECT_THROW(Program(memory, header + flawed), ParseError);
  const Program program(memory, header + padding() + flawed);
  EXPECT_EQ(program.kernel_names().size(), 203);
  EXPECT_THAT([&] { program.launch(*program.find_kernel("fails"), {}); },
              testing::ThrowsMessage<Fault>(HasSubstr("PTX line 20804")));
  EXPECT_EQ(program.refusal(*program.find_kernel("bad")), std::nullopt);
  EXPECT_THAT(program.refusal(*program.find_kernel("worse")).value_or(""),
              AllOf(HasSubstr("line 20806, column 3"), HasSubstr("'frob' is not an instruction")));
  EXPECT_THROW(Program(memory, header + padding() + ".entry open { {}"), ParseError);
}

TEST(LargeModules, KeepLittleMoreThanTheirText) {
  const std::string text = header + padding(1000);
  const auto bytes_in_use = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  const double before = bytes_in_use();
  if (before == 0) GTEST_SKIP() << "A sanitizer has its own heap.";
  Memory memory;
  std::optional<Program> program(std::in_place, memory, text);
  program->launch(*program->find_kernel("pad7"), {});
  EXPECT_LT(bytes_in_use() - before, 1.5 * static_cast<double>(text.size()));
  program.reset();
  EXPECT_LT(bytes_in_use() - before, 0.1 * static_cast<double>(text.size()));
}

TEST(Modules, DoNotLoadWithTooManyConstantsOrParameters) {
  Memory memory;
  EXPECT_THROW(Program(memory, header + ".visible .const .b8 c[131072];"), ParseError);
  EXPECT_THROW(Program(memory, header + ".entry k(.param .b8 p[32765]) {}"), ParseError);
}

std::vector<std::uint32_t> words_of(const Probe& probe, std::size_t count, const Launch& launch = {}) {
  std::vector<std::uint32_t> words = probe.run(launch);
  words.erase(words.begin(), words.end() - Probe::words);
  words.resize(count);
  return words;
}

TEST(Parameters, AreAlignedAsPtxasAlignsThemAndCanBeReadAsGlobalMemory) {
  const std::string ptx = R"(.version 8.7 .target sm_75 .address_size 64 .global .u32 out;
    .entry k(.param .u8 p, .param .align 64 .b8 m[128], .param .u8 q, .param .align 256 .b8 n[256]) {
      .reg .b64 a; .reg .b32 v, low; mov.u64 a, m; cvta.param.u64 a, a; cvta.to.global.u64 a, a;
      ld.global.nc.u32 v, [a+4]; cvt.u32.u64 low, a; and.b32 low, low, 63; add.u32 v, v, low; st.global.u32 [out], v; })";
  for (const auto [sm, second, last] : {std::array{75, 32, 416}, {90, 48, 240}, {100, 64, 256}}) {
    Memory memory;
    const Program program(memory, ptx, {.chip = {sm}});
    const Kernel& kernel = program.kernels()[0];
    EXPECT_EQ(kernel.parameters[1].offset, second);
    EXPECT_EQ(kernel.parameters[3].offset, last);
    std::vector<std::byte> bytes(kernel.parameter_bytes);
    bytes[second + 4] = std::byte{9};
    program.launch(kernel, {.parameters = std::span<const std::byte>(bytes)});
    EXPECT_EQ(*reinterpret_cast<const std::uint32_t*>(host_pointer(program.variables()[0].address)), 9);
  }
}

TEST(ReservedSharedMemory, IsEachBlocksOwnAndOnlyForKernelsThatAskForIt) {
  const Probe probe{
      "mov.u32 %r0, %reserved_smem_offset_1; cvt.u64.u32 %rd0, %r0; cvta.shared.u64 %rd0, %rd0; st.u32 [%rd0+284], %g;"
      "barrier.cluster.arrive; barrier.cluster.wait; ld.shared.u32 %r1, [284]; emit %r1;"
      "mov.u32 %r1, %reserved_smem_offset_cap; sub.u32 %r1, %r1, %r0; emit %r1;",
      "grid 2 block 1 cluster 2"};
  EXPECT_THAT(words_of(probe, 2), ElementsAre(1, 0x400));
  EXPECT_THROW(Probe{"ld.shared.u32 %r1, [284];"}.run(), Fault);
}

TEST(Heap, GivesAlignedBlocksWithExactBounds) {
  const std::string heap =
      ".extern .func (.param .b64 r) __cuda_syscall_aligned_malloc(.param .b64 s, .param .b64 a);"
      ".extern .func free(.param .b64 p);";
  const std::string body = "call (%rd0), __cuda_syscall_aligned_malloc, (40, 4096); st.u32 [%rd0+36], 1;";
  EXPECT_THAT(words_of({body + "cvt.u32.u64 %r0, %rd0; and.b32 %r0, %r0, 4095; emit %r0; call free, (%rd0); emit 1;",
                        "block 8", heap},
                       2),
              ElementsAre(0, 1));
  EXPECT_THROW((Probe{body + "st.u32 [%rd0+40], 1;", "block 1", heap}.run()), Fault);
}

TEST(Stack, LimitsRecursionAlone) {
  const auto run = [](int depth) {
    Probe{fmt::format("call deep, ({});", depth), "block 1",
          ".func deep(.reg .b32 n) { .local .b8 room[600]; .reg .pred p; st.local.b8 [room], 0;"
          "sub.u32 n, n, 1; setp.ne.u32 p, n, 0; @p call deep, (n); }"}
        .run({.stack_bytes = 1024});
  };
  EXPECT_NO_THROW(run(2));
  EXPECT_THAT([&] { run(3); }, testing::ThrowsMessage<Fault>(HasSubstr("cudaLimitStackSize")));
}

TEST(RarePtx, RunsAsOnAGpu) {
  const std::string declarations =
      ".global .u32 g[8] = {1, 2, 3, 4, 5, 6, 7, 8}; .shared .align 8 .b64 barrier;"
      ".func (.param .b32 r) f(.param .b32 a, .param .align 8 .b8 rest[]) {"
      "  .reg .b32 x; ld.param.b32 x, [rest+12]; st.param.b32 [r], x; }";
  const Probe probe{
      "mov.u64 %rd0, 4; ld.global.u32 %r0, g[%rd0]; emit %r0; ld.global.u32 %r0, g[%t+2]; emit %r0;"
      "ts: .branchtargets N<2>; brx.idx 1, ts; N0: emit 5; N1: emit 6;"
      "{ .param .b32 r, a; .param .align 8 .b8 v[16]; st.param.b32 [v+12], 7; call (r), f, (a, v);"
      "  ld.param.b32 %r0, [r]; } emit %r0;"
      "mov.u32 %r0, barrier; mbarrier.init.shared.b64 [%r0], 1; cp.async.mbarrier.arrive.noinc.b64 [%r0];"
      "mbarrier.test_wait.parity.shared.b64 %p0, [%r0], 0; selp.u32 %r0, 1, 0, %p0; emit %r0;"
      "mov.u32 %r0, %gridid; emit %r0; mov.u32 %r0, %globaltimer_hi; emit %r0;",
      "block 1", declarations};
  EXPECT_THAT(words_of(probe, 7, {.number = 3}), ElementsAre(5, 3, 6, 7, 1, 3, 32));
}

}  // namespace
}  // namespace ptxact::executor
