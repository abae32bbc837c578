// Faults, limits, and what kernels ask of the system.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cfenv>
#include <thread>

#include "probe.hpp"

namespace ptxact::executor {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string header = ".version 8.7\n.target sm_90\n.address_size 64\n";

std::string fault_of(FaultKind kind, const std::function<void()>& run) {
  try {
    run();
  } catch (const Fault& fault) {
    EXPECT_EQ(fault.kind(), kind) << fault.what();
    return fault.what();
  }
  ADD_FAILURE() << "there was no fault";
  return {};
}

/// Both engines must give the same one.
std::string fault_of(FaultKind kind, const Probe& probe) {
  const std::string message = fault_of(kind, [&] { probe.run({.threads = 1}); });
  const std::string plain = fault_of(kind, [&] { probe.run({.threads = 1, .engine = Engine::plain}); });
  EXPECT_EQ(plain.substr(plain.find('\n') + 1), message.substr(message.find('\n') + 1));
  return message;
}

TEST(Faults, NameTheKernelBlockThreadAndLines) {
  const Probe probe{".loc 1 42 3\nmad.wide.u32 %rd1, %g, 16, %in;\nld.global.u32 %r0, [%rd1+48];", "grid 2 block 8 4",
                    ".file 1 \"app.cu\""};
  EXPECT_THAT(fault_of(FaultKind::illegal_address, probe),
              AllOf(HasSubstr("a read of 4 bytes at global address"),
                    HasSubstr("ends 4 bytes past an allocation of 1024 bytes"),
                    HasSubstr("in kernel probe, block (1, 0, 0), thread (5, 3, 0)"),
                    HasSubstr("`ld.global.u32 %r0, [%rd1+48]` (PTX line 3"), HasSubstr("app.cu:42")));
}

TEST(Faults, ComeFromEachKindOfBadAccessAndJump) {
  const std::string declarations =
      ".shared .align 8 .b8 words[64]; .const .u32 fixed[2];\n.func forever { call forever; ret; }\n"
      ".func greedy { .local .b8 big[100000]; st.local.b8 [big], 0; call greedy; ret; }";
  using enum FaultKind;
  const std::tuple<FaultKind, const char*, const char*> cases[] = {
      {illegal_address, "st.global.u32 [%zeros+-4], 1;", "starts 4 bytes before an allocation"},
      {illegal_address, "mov.u64 %rd0, 0; ld.u32 %r0, [%rd0];", "is in no allocation"},
      {illegal_address, "mul.lo.u64 %rd0, %x, 4; st.u32 [%rd0], 1;", "a write of 4 bytes"},
      {illegal_address, "mov.u32 %r0, words; mad.lo.u32 %r0, %t, 4, %r0; st.shared.u32 [%r0], 1;",
       "outside the block's 64 bytes"},
      {illegal_address, "mov.u32 %r0, words; mapa.shared::cluster.u32 %r0, %r0, 1; ld.shared::cluster.u32 %r0, [%r0];",
       "shared address"},
      {illegal_address, ".local .u32 own[2]; st.local.u32 [own+8], 1;", "outside the thread's 8 bytes"},
      {illegal_address, "ld.const.u32 %r0, [fixed+8];", "outside the module's 8 bytes"},
      {illegal_address, "ld.param.u32 %r0, [zeros+8];", "outside the kernel's 24 bytes"},
      {misaligned_address, "mad.wide.u32 %rd0, %t, 4, %zeros; ld.global.v2.u32 {%r0, %r1}, [%rd0];",
       "not a multiple of 8"},
      {misaligned_address, "atom.shared.add.u32 %r0, [words+2], 1;", "not a multiple of 4"},
      {invalid_address_space, ".local .u32 own; cvta.local.u64 %rd0, own; atom.add.u32 %r0, [%rd0], 1;",
       "an atomic update"},
      {trap, "setp.eq.u32 %p0, %t, 9; @%p0 trap;", "thread (9, 0, 0)"},
      {trap, "mbarrier.arrive.shared.b64 _, [words];", "not initialised"},
      {illegal_instruction, "bar.sync %a;", "there is no barrier"},
      {illegal_instruction, "setp.eq.u32 %p0, %t, 9; @%p0 bar.sync 1, 33;", "whole warps"},
      {invalid_jump, "table: .branchtargets end; brx.idx %t, table; end: ret;", "has no entry 1"},
      {invalid_jump, "shape: .callprototype _ (); call %x, (), shape;", "not the address of a device function"},
      {stack_overflow, "call forever;", "nested 4096 deep"},
      {stack_overflow, "call greedy;", "limit of 524288 bytes"},
      {deadlock, "shr.u32 %r0, %t, 5; bar.sync %r0;", "thread (0, 0, 0) and 63 more at `bar.sync %r0`"},
      {deadlock, "setp.eq.u32 %p0, %t, 0; @%p0 bar.warp.sync -1; bar.sync 0;", "at `@%p0 bar.warp.sync"},
      {deadlock, "spin: ld.volatile.global.u32 %r0, [%zeros]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;",
       "spins on memory"},
      {deadlock,
       "mov.u32 %r1, 0; spin: add.u32 %r1, %r1, 1; nanosleep.u32 20; ld.volatile.global.u32 %r0, [%zeros];"
       "setp.eq.u32 %p0, %r0, 0; @%p0 bra spin; emit %r1;",
       "spins on memory"},
      {deadlock,
       "mov.u32 %r1, 0; spin: add.u32 %r1, %r1, 1; rem.u32 %r1, %r1, 7; mad.wide.u32 %rd0, %r1, 4, %zeros;"
       "ld.volatile.global.u32 %r0, [%rd0]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;",
       "spins on memory"},
      {deadlock,
       "mbarrier.init.shared.b64 [words], 1; spin: mbarrier.try_wait.parity.shared.b64 %p0, [words], 0; @!%p0 bra "
       "spin;",
       "mbarrier.try_wait"},
  };
  for (const auto& [kind, body, message] : cases)
    EXPECT_THAT(fault_of(kind, {body, "block 64", declarations}), HasSubstr(message)) << body;
}

TEST(Faults, ComeFromALateLaneOfACopyOrAMatrix) {
  const std::string copy = "mad.wide.u32 %rd1, %r2, 1, %in; cp.async.cg.shared.global [%r1], [%rd1], 16;";
  const std::string load = "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r4, %r5, %r6, %r7}, [%r1];";
  using enum FaultKind;
  // Lane 31 alone is moved, from the last 16 bytes of its range.
  const std::tuple<FaultKind, std::string, const char*> cases[] = {
      {illegal_address, "@%p0 add.u32 %r1, %r1, 16;" + copy, "outside the block's 512 bytes"},
      {illegal_address, "@%p0 add.u32 %r2, %r2, 16;" + copy, "ends 16 bytes past an allocation of 512 bytes"},
      {illegal_address, "@%p0 sub.u32 %r1, %r1, 512;" + load, "outside the block's 512 bytes"},
      {misaligned_address, "@%p0 sub.u32 %r2, %r2, 8;" + copy, "not a multiple of 16"},
      {misaligned_address, "@%p0 sub.u32 %r1, %r1, 8;" + load, "not a multiple of 16"}};
  const std::string start = "mov.u32 %r0, words; shl.b32 %r2, %t, 4; add.u32 %r1, %r0, %r2; setp.eq.u32 %p0, %t, 31;";
  const std::string declarations = ".shared .align 16 .b8 words[512];";
  EXPECT_NO_THROW((Probe{start + copy + load, "block 32", declarations}.run()));
  for (const auto& [kind, body, message] : cases) {
    EXPECT_THAT(fault_of(kind, {start + body, "block 32", declarations}),
                AllOf(HasSubstr(message), HasSubstr("thread (31, 0, 0)")));
  }
}

TEST(Launches, NeitherFollowNorChangeTheCallersFloatingPointState) {
  const Probe probe{"div.rn.f32 %r0, %a, %b; emit %r0; fma.rn.f16x2 %r0, %a, %b, %c; emit %r0;"};
  const std::vector<std::uint32_t> expected = probe.run({.engine = Engine::plain});
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  const std::vector<std::uint32_t> found = probe.run();
  EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW), 0);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(found == expected);
}

TEST(Faults, AGridBarrierEndsOnlyIfTheChipHoldsEveryBlock) {
  const auto barrier_of = [](int blocks) {
    return Probe{fmt::format("red.global.add.u32 [%zeros], 1; spin: ld.acquire.gpu.u32 %r0, [%zeros]; setp.lt.u32 %p0, "
                             "%r0, {}; @%p0 bra spin; emit %r0;",
                             blocks),
                 fmt::format("grid {} block 1", blocks)};
  };
  constexpr std::size_t shared = 200'000;  // One block for each of the 132 multiprocessors.
  EXPECT_EQ(barrier_of(132).run({.dynamic_shared_bytes = shared, .cooperative = true})[0], 132);
  fault_of(FaultKind::cooperative_too_large,
           [&] { barrier_of(133).run({.dynamic_shared_bytes = shared, .cooperative = true}); });
  EXPECT_THAT(
      fault_of(FaultKind::deadlock, [&] { barrier_of(133).run({.dynamic_shared_bytes = shared, .threads = 1}); }),
      HasSubstr("sm_90 holds no more blocks at once"));
}

TEST(Deadlocks, AreNotFoundInALoopThatPollsAndWillEnd) {
  const std::string poll = "ld.volatile.global.u32 %r0, [%zeros]; setp.ne.u32 %p0, %r0, 0; @%p0 ret;";
  // Each keeps its count in another place.
  const std::string loops[] = {
      "mov.u32 %r1, 0; spin:" + poll + "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 9000; @%p0 bra spin;",
      ".local .u32 n; spin:" + poll +
          "ld.local.u32 %r1, [n]; add.u32 %r1, %r1, 1; st.local.u32 [n], %r1; setp.lt.u32 %p0, %r1, 9000; @%p0 bra "
          "spin;",
      "spin:" + poll + "mov.u32 %r1, %clock; setp.lt.u32 %p0, %r1, 9000000; @%p0 bra spin;",
      "mov.u32 %r1, 0; outer: mov.u32 %r2, 0; spin:" + poll +
          "add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 16; @%p0 bra spin;"
          "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 600; @%p0 bra outer;"};
  for (const std::string& loop : loops) {
    for (const Engine engine : {Engine::fast, Engine::plain})
      EXPECT_EQ((Probe{loop + "emit 5;", "grid 2 block 2"}.run({.engine = engine})[0]), 5) << loop;
  }
}

TEST(Deadlocks, AreNotFoundInBlocksThatEachWaitForTheNext) {
  const Probe probe{
      "mad.wide.u32 %rd0, %g, 4, %zeros; setp.lt.u32 %p1, %g, 999;"
      "spin: ld.acquire.gpu.u32 %r0, [%rd0+4]; setp.eq.and.u32 %p0, %r0, 0, %p1; @%p0 bra spin;"
      "add.u32 %r0, %r0, 1; st.release.gpu.u32 [%rd0], %r0; emit %r0;",
      "grid 1000 block 1"};
  for (const int threads : {1, 3}) EXPECT_EQ(probe.run({.threads = threads})[0], 1000);
}

TEST(Deadlocks, AreNotFoundWhileTheHostMayWrite) {
  const Probe probe{"spin: ld.volatile.global.u32 %r0, [%zeros]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin; emit %r0;"};
  int questions = 0;
  // The write comes just before the answer that no more will.
  const auto host = [&](std::span<const std::uint64_t> polled) {
    if (++questions == 5) *reinterpret_cast<std::uint32_t*>(host_pointer(polled.front())) = 7;
    return questions < 5;
  };
  EXPECT_EQ(probe.run({.others_may_write = host})[0], 7);
}

TEST(SmallAtomics, MayUseTheWholeWordAtTheEndOfAnAllocation) {
  const auto run = [](const std::string& body) {
    Memory memory;
    const Program program(memory, header +
                                      ".global .align 4 .u8 g[6] = {1, 2, 3, 4, 5, 6}; .entry k { .reg .b32 a, b;" +
                                      ".shared .align 4 .u8 s[5];" + body + "}");
    program.launch(program.kernels()[0], {});
    return *reinterpret_cast<const std::uint16_t*>(host_pointer(program.variables()[0].address + 4));
  };
  EXPECT_EQ(run("ld.global.u32 a, [g+4]; add.u32 b, a, 0x100; atom.global.cas.b32 a, [g+4], a, b;"), 0x0705);
  EXPECT_EQ(run("red.shared.or.b32 [s+4], 9; ld.shared.u8 a, [s+4]; st.global.u8 [g+4], a;"), 0x0609);
  for (const char* body :
       {"red.global.or.b32 [g+4], 0x10000;", "red.global.or.b32 [g+8], 0;", "ld.global.u32 a, [g+4];",
        "red.global.or.b32 [g], 0; st.global.u32 [g+4], 0;", "red.shared.or.b32 [s+4], 0x100;"})
    fault_of(FaultKind::illegal_address, [&] { run(body); });
}

TEST(Launches, AreRefusedIfTheirShapeDoesNotSuit) {
  const auto run = [](const std::string& shape, std::size_t shared) {
    Probe{"", shape}.run({.dynamic_shared_bytes = shared});
  };
  fault_of(FaultKind::invalid_launch, [&] { run("block 1025", 0); });
  fault_of(FaultKind::invalid_launch, [&] { run("block 1 1 65", 0); });
  fault_of(FaultKind::invalid_launch, [&] { run("grid 0", 0); });
  fault_of(FaultKind::invalid_launch, [&] { run("block 1", 227 * 1024 + 1); });
  fault_of(FaultKind::invalid_cluster, [&] { run("grid 3 cluster 2", 0); });
  fault_of(FaultKind::invalid_cluster, [&] { run("grid 32 block 1 cluster 32", 0); });
  EXPECT_NO_THROW(run("block 1024", std::size_t{227} * 1024));
}

TEST(Launches, StopWhenProgressSaysSo) {
  fault_of(FaultKind::interrupted, [] {
    Probe{"again: bra again;", "grid 4"}.run({.progress = [](std::uint64_t, std::uint64_t) { return false; }});
  });
}

TEST(Launches, MayComeFromSeveralThreadsAtOnce) {
  Memory memory;
  const Program program(memory, header + ".global .u32 count; .entry bump { red.global.add.u32 [count], 1; }");
  {
    std::array<std::jthread, 4> hosts;
    for (std::jthread& host : hosts)
      host = std::jthread([&] { program.launch(program.kernels()[0], {.grid = {100}, .block = {50}}); });
  }
  EXPECT_EQ(*reinterpret_cast<const std::uint32_t*>(host_pointer(program.variables()[0].address)), 4 * 100 * 50);
}

TEST(Programs, RefuseOneKernelAndRunTheOthers) {
  Memory memory;
  const Program program(memory, header + ".entry bad { .reg .b64 a; multimem.st.u32 [a], 1; }\n.entry good { ret; }");
  EXPECT_THAT(program.refusal(*program.find_kernel("bad")).value_or(""),
              AllOf(HasSubstr("multimem is not emulated"), HasSubstr("PTX line 4")));
  fault_of(FaultKind::not_emulated, [&] { program.launch(*program.find_kernel("bad"), {}); });
  EXPECT_NO_THROW(program.launch(*program.find_kernel("good"), {}));
}

TEST(Programs, RefuseWhatTheyCannotRunByName) {
  const std::pair<const char*, const char*> cases[] = {
      {"ld.global.sideways.u32 %r0, [%in];", "ld with .sideways is not emulated"},
      {"mbarrier.frobnicate.b64 [%x];", "mbarrier.frobnicate.b64 is not emulated"},
      {"add.shared.u32 %r0, %a, %b;", "add.shared.u32 is not emulated"},
      {"ld.global.shared.u32 %r0, [%in];", "ld with .shared is not emulated"},
      {"ldmatrix.sync.aligned.m8n8.x1.global.b16 {%r0}, [%x];", "not emulated for global addresses"},
      {"cvt.u32.u16 %r0, %h0, %h1;", "takes 1 sources, not 2"},
      {"mov.u32 %p0, %a;", "%p0 has the wrong type"},
      {"mov.u32 %r0, %pm0;", "%pm0"},
      {"ld.shared.u32 %r0, [table];", "in global memory, not shared"},
      {"ld.global.u32 %r0, [elsewhere];", "no module defines elsewhere"},
      {"call cudaGetParameterBufferV2;", "dynamic parallelism"},
      {".local .b8 huge[600000]; st.local.b8 [huge], 0;", "524288 bytes of local memory"},
  };
  const std::string declarations =
      ".global .u32 table; .extern .global .u32 elsewhere; .extern .func cudaGetParameterBufferV2;";
  for (const auto& [body, message] : cases)
    EXPECT_THAT(fault_of(FaultKind::not_emulated, {body, "", declarations}), HasSubstr(message));
}

TEST(Programs, NeedAChipThatRunsTheirTarget) {
  Memory memory;
  EXPECT_THROW(Program(memory, header, {.chip = {80}}), InputError);
  EXPECT_THROW(Program(memory, ".version 8.7\n.target sm_90a\n", {.chip = {100}}), InputError);
  EXPECT_NO_THROW(Program(memory, header, {.chip = {120}}));
}

TEST(Programs, LinkModulesAndFreeTheirVariables) {
  Memory memory;
  {
    const std::string user = header +
                             ".extern .global .u32 count; .extern .func bump; .weak .func twice { trap; }\n"
                             ".visible .entry run { call bump; call twice; }";
    const std::string library =
        header +
        ".visible .global .u32 count = 40; .visible .func bump { red.global.add.u32 [count], 1; }\n"
        ".visible .func twice { call bump; call bump; }";
    const Program program(memory, std::vector<PtxImage>{{user}, {library}});
    program.launch(program.kernels()[0], {});
    EXPECT_EQ(*reinterpret_cast<const std::uint32_t*>(host_pointer(program.find_variable("count")->address)), 43);
    EXPECT_THROW(Program(memory, std::vector<PtxImage>{{library}, {library}}), InputError);
  }
  EXPECT_TRUE(memory.ranges().empty());
}

std::string string_variable(const std::string& name, const std::string& text) {
  std::string bytes;
  for (const char letter : text) bytes += fmt::format("{}, ", int{letter});
  return fmt::format(".global .b8 {}[] = {{{}0}};\n", name, bytes);
}

TEST(SystemCalls, PrintfWritesInTheOrderOfTheBlocks) {
  const Probe probe{
      R"(.local .align 8 .b8 list[48]; cvta.local.u64 %rd0, list; mov.u64 %rd1, word; mov.u64 %rd2, format;
      st.u32 [%rd0], %g; st.f64 [%rd0+8], 2.5; st.u32 [%rd0+16], 4; st.u64 [%rd0+24], %rd1; st.u64 [%rd0+32], -3; st.u32 [%rd0+40], 65;
      call (%r0), vprintf, (%rd2, %rd0); emit %r0;)",
      "grid 2 block 2",
      ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);\n" + string_variable("word", "text") +
          string_variable("format", "%02u %.2f|%*.2s|%lld %c%% %n\n")};
  std::string output;
  EXPECT_EQ(probe.run({.print = [&](std::string_view text) { output += text; }})[0], 6);
  EXPECT_EQ(output, "00 2.50|  te|-3 A% %n\n01 2.50|  te|-3 A% %n\n02 2.50|  te|-3 A% %n\n03 2.50|  te|-3 A% %n\n");
}

TEST(SystemCalls, AssertIsWordedAsInCuda) {
  const Probe probe{
      "mov.u64 %rd0, test; mov.u64 %rd1, file; setp.gt.u32 %p0, %g, 2; @%p0 call __assertfail, (%rd0, %rd1, 7, %rd1, "
      "1);",
      "",
      ".extern .func __assertfail(.param .b64 m, .param .b64 f, .param .b32 l, .param .b64 n, .param .b64 s);\n" +
          string_variable("test", "i < 3") + string_variable("file", "a.cu")};
  EXPECT_THAT(
      fault_of(FaultKind::assertion, probe),
      AllOf(testing::StartsWith("a.cu:7: a.cu: block: [0,0,0], thread: [3,0,0] Assertion `i < 3` failed.\na.cu:7:"),
            HasSubstr("thread: [255,0,0] Assertion `i < 3` failed.\n  in kernel probe")));
}

TEST(SystemCalls, MallocGivesCheckedBlocksUpToTheHeapsSize) {
  const std::string heap = ".extern .func (.param .b64 r) malloc(.param .b64 s); .extern .func free(.param .b64 p);";
  const std::vector<std::uint32_t> output =
      Probe{
          "call (%rd0), malloc, (400); setp.eq.u64 %p0, %rd0, 0; @%p0 ret; st.u32 [%rd0+396], 8; ld.u32 %r0, "
          "[%rd0+396]; emit %r0;",
          "block 3", heap}
          .run({.heap_bytes = 1000});
  EXPECT_THAT((std::array{output[0], output[Probe::words], output[2 * Probe::words]}), testing::ElementsAre(8, 8, 0));
  const std::string freed = "call (%rd0), malloc, (8); st.u32 [%rd0], 1; call free, (%rd0); ";
  fault_of(FaultKind::illegal_address, {freed + "ld.u32 %r0, [%rd0];", "block 1", heap});
  EXPECT_THAT(fault_of(FaultKind::illegal_address, {freed + "call free, (%rd0);", "block 1", heap}),
              HasSubstr("already free"));
}

}  // namespace
}  // namespace ptxact::executor
