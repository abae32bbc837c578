// `--check`, `--stop-at-nan` and `--trace`.
#include <gmock/gmock.h>

#include <ptxact/executor/every_thread.hpp>

#include "probe.hpp"

namespace ptxact::executor {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// A fault counts as one.
std::vector<std::string> findings_of(const Probe& probe, Engine engine) {
  std::vector<std::string> findings;
  try {
    probe.run({.engine = engine, .findings = [&](std::string_view finding) { findings.emplace_back(finding); }});
  } catch (const Fault& fault) {
    findings.emplace_back(fault.what());
  }
  return findings;
}

/// What the launch stops with, after any notes.
std::string nan_in(const std::string& body, const std::string& shape = "block 8") {
  std::string said;
  try {
    Probe{body, shape, ".shared .align 16 .u32 words[64];"}.run(
        {.stop_at_nan = true, .trace = [&](std::string_view note) { said += note; }});
  } catch (const Fault& fault) {
    EXPECT_EQ(fault.kind(), FaultKind::trap);
    return said + "stop: " + fault.what();
  }
  return said;
}

TEST(Numbers, TheFirstNanOrInfinityStopsALaunchAndIsDecoded) {
  EXPECT_THAT(
      nan_in("cvt.rn.f32.u32 %r0, %t; sub.rn.f32 %r0, 2.0, %r0; sqrt.rn.f32 %r0, %r0;"),
      AllOf(
          HasSubstr("sqrt.rn.f32 made a NaN from finite operands\n  a = 0xbf800000 (-1)\n  result = 0x7fffffff (nan)"),
          HasSubstr("thread (3, 0, 0)")));
  EXPECT_THAT(nan_in("add.u32 %r0, %t, 0x7b007c00; add.rn.f16x2 %r1, %r0, %r0;"), HasSubstr("made an infinity"));
  EXPECT_THAT(nan_in("mov.f32 %r1, 0f7F800000; fma.rn.f32 %r0, 0fBF800000, %r1, %r1;"),
              HasSubstr("stop: fma.rn.f32 made a NaN"));
  EXPECT_THAT(nan_in("red.shared.add.noftz.f16x2 [words], 0x00007000;"),
              HasSubstr("stop: add.rn.f16x2 made an infinity"));
}

TEST(Numbers, ANanFromAnInfinityGetsOneNote) {
  const std::string infinity = "and.b32 %r0, %t, 1; shl.b32 %r0, %r0, 31; or.b32 %r0, %r0, 0x7f800000; ";
  EXPECT_THAT(nan_in(infinity + "sub.rn.f32 %r0, %r0, %r0; add.rn.f32 %r0, %r0, %r0;"),
              testing::MatchesRegex("ptxact: note: sub.rn.f32 made a NaN from an infinity, in kernel probe\n[^\n]*\n"
                                    "  a = 0x7f800000 .inf.\n  b = 0x7f800000 .inf.\n  result = 0x7fffffff .nan.\n"));
  EXPECT_EQ(nan_in(infinity + "add.rn.f32 %r0, %r0, 1.0;"), "");
}

TEST(Numbers, AMatrixInstructionIsJudgedByEachElementsOwnOperands) {
  // Row 0 of A is infinite from the start. Lane 4 holds part of row 1, and lane 8 part of column 2.
  EXPECT_THAT(
      nan_in("setp.eq.u32 %p0, %t, 0; selp.b32 %r0, 0x7c00, 0, %p0; setp.eq.u32 %p0, %t, 4; @%p0 mov.b32 %r0, 0x5c00;"
             "setp.eq.u32 %p0, %t, 8; selp.b32 %r1, 0x5c00, 0x3c00, %p0; mov.b32 %r2, 0;"
             "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r4, %r5}, {%r0, %r2}, {%r1}, {%r2, %r2};",
             "block 32"),
      AllOf(testing::StartsWith("stop: mma."),
            HasSubstr("for row 1 and column 2 of the warp's tile\n  a = 0x5c00 (256), 0x0000 (0)")));
}

TEST(Numbers, ATraceHasALineForEachOfOneThreadsInstructions) {
  std::string trace;
  const Probe probe{
      "cvt.rn.f32.u32 %r0, %g;\nsetp.lt.u32 %p0, %t, 2;\n@%p0 neg.f32 %r0, %r0;\nbar.red.popc.u32 %r1, 0, %p0;\nret;",
      "grid 2 block 40"};
  probe.run(
      {.traced_thread = ThreadPlace{{1, 0, 0}, {3, 0, 0}}, .trace = [&](std::string_view line) { trace += line; }});
  EXPECT_THAT(trace,
              testing::ContainsRegex(
                  "cvt.rn.f32.u32 %r0, %g  // %r0 = 0x422c0000 .43.\n +[0-9]+  setp.lt.u32 %p0, %t, 2  // %p0 = false\n"
                  " +[0-9]+  @%p0 neg.f32 %r0, %r0  // skipped\n +[0-9]+  bar.red.popc.u32 %r1, 0, %p0  // %r1 = "
                  "0x00000002 .2.\n"
                  " +[0-9]+  ret\n$"));
}

TEST(Numbers, TheTraceOfEveryThreadHasEachInstructionOnceWithItsRegisters) {
  std::vector<std::string> lines;
  const Probe probe{
      "mov.u32 %r0, %g;\nsetp.lt.u32 %p0, %t, 2;\n@%p0 add.u32 %r0, %r0, %r0;\nbar.red.popc.u32 %r1, 0, %p0;\nret;",
      "grid 2 block 40"};
  probe.run({.threads = 1, .traced_thread = every_thread, .trace = [&](std::string_view text) {
               for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
                 lines.emplace_back(text.substr(0, end));
             }});
  using testing::Contains;
  EXPECT_EQ(lines[0], R"({"format-version":1,"launch":1,"kernel":"probe","grid":[2,1,1],"block":[40,1,1]})");
  EXPECT_THAT(lines, Contains(HasSubstr("format-version")).Times(1));
  EXPECT_THAT(lines, Contains(AllOf(HasSubstr(R"("block":[1,0,0],"thread":[1,0,0],"line":)"),
                                    HasSubstr(R"(%r0","reads":{"%r0":"0x00000029"},"writes":{"%r0":"0x00000052"}})"))));
  EXPECT_THAT(lines, Contains(HasSubstr(R"(add.u32 %r0, %r0, %r0","skipped":true})")).Times(2UL * 38));
  EXPECT_THAT(lines, Contains(HasSubstr(R"("reads":{"%p0":false},"writes":{"%r1":"0x00000002"}})")).Times(2UL * 38));
  EXPECT_THAT(lines, Contains(HasSubstr("bar.red")).Times(80));
  EXPECT_THAT(lines, Contains(HasSubstr(R"("ret","reads":{},"writes":{}})")).Times(80));
}

TEST(Numbers, ATraceNamesItsKernelOrSaysThatTheThreadIsMissing) {
  const auto trace_of = [](ThreadPlace place) {
    std::string trace;
    Probe{"", "grid 8 block 4"}.run({.traced_thread = place, .trace = [&](std::string_view line) { trace += line; }});
    return trace;
  };
  EXPECT_THAT(trace_of({{7, 0, 0}, {3, 0, 0}}),
              testing::StartsWith("kernel probe, block (7, 0, 0), thread (3, 0, 0)\n"));
  EXPECT_EQ(trace_of({{8, 0, 0}, {3, 0, 0}}),
            "ptxact: kernel probe is not traced: its launch has no block (8, 0, 0), thread (3, 0, 0)\n");
}

TEST(Checks, FindEachPlantedBugOnceAndNothingElse) {
  for (const char* file : {"bugs.txt", "near_misses.txt", "undefined.txt"}) {
    const std::vector<Probe> probes = Probe::read(file);
    EXPECT_GE(probes.size(), 10);
    for (const Probe& probe : probes) {
      // Its first line is `// finds: TEXT`.
      const std::size_t start = std::string_view("// finds: ").size();
      const std::string text = probe.body.substr(start, probe.body.find('\n') - start);
      const std::vector<testing::Matcher<std::string>> expected(text == "nothing" ? 0 : 1, HasSubstr(text));
      for (const Engine engine : {Engine::fast, Engine::plain})
        EXPECT_THAT(findings_of(probe, engine), testing::ElementsAreArray(expected)) << probe.name;
    }
  }
}

TEST(Checks, NameBothAccessesOfARace) {
  std::string finding;
  Probe{
      "mov.u32 %r9, words; mad.lo.u32 %r8, %t, 4, %r9;\n.loc 1 5 1\nst.shared.u32 [%r8], %a;\n.loc 1 6 "
      "1\nld.shared.u32 %r0, [%r9+252];",
      "block 64", ".shared .u32 words[64];\n.file 1 \"a.cu\""}
      .run({.findings = [&](std::string_view text) { finding += text; }});
  EXPECT_THAT(finding, testing::MatchesRegex("a race at shared address 0x4fc, in kernel probe\n"
                                             "  written by block .0, 0, 0., thread .63, 0, 0. at `st.shared.*a.cu:5.\n"
                                             "  read by block .0, 0, 0., thread .0, 0, 0. at `ld.shared.*a.cu:6."));
}

}  // namespace
}  // namespace ptxact::executor
