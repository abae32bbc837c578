// Both engines against a GPU's recordings, and against each other.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>
#include <ptxact/detail/kernels.hpp>

#include "random_program.hpp"

namespace ptxact::executor {
namespace {

/// As record.py works it out.
std::uint32_t digest(const std::vector<std::uint32_t>& output, std::size_t word) {
  std::uint64_t state = 0;
  for (std::size_t i = word; i < output.size(); i += Probe::words) {
    state = (state ^ output[i]) * 0x9e3779b97f4a7c15U;
    state ^= state >> 32;
  }
  return static_cast<std::uint32_t>(state);
}

std::map<std::string, std::vector<std::uint32_t>> recordings() {
  std::map<std::string, std::vector<std::uint32_t>> digests;
  std::istringstream lines(read_probe_file("recorded.txt"));
  for (std::string line, name; std::getline(lines, line);) {
    std::istringstream fields(line);
    fields >> name >> std::hex;
    for (std::uint32_t value = 0; fields >> value;) digests[name].push_back(value);
  }
  return digests;
}

std::vector<Launch> fast_launches() {
  std::vector<Launch> launches;
  for (std::size_t set = 0; set < detail::runnable_kernels().size(); ++set)
    launches.push_back({.threads = 1, .instruction_set = set});
  return launches;
}

class Recorded : public testing::TestWithParam<const char*> {};

TEST_P(Recorded, EqualsTheGpuOnEachEngineAndThreadCount) {
  std::vector<Launch> launches = fast_launches();
  launches.insert(launches.end(), {{.threads = 1, .engine = Engine::plain}, {.threads = 2}, {.threads = 7}});
  launches.push_back({.findings = [](std::string_view finding) { ADD_FAILURE() << finding; }});
  const auto recorded = recordings();
  const std::vector<Probe> probes = Probe::read(std::string(GetParam()) + ".ptx");
  ASSERT_FALSE(probes.empty());
  for (const Probe& probe : probes) {
    std::vector<std::uint32_t> expected = recorded.at(probe.name);
    expected.resize(Probe::words);
    for (std::size_t i = 0; i < launches.size(); ++i) {
      SCOPED_TRACE(fmt::format("{}, launch {}", probe.name, i));
      const std::vector<std::uint32_t> output = probe.run(launches[i]);
      for (std::size_t word = 0; word < Probe::words; ++word)
        EXPECT_EQ(digest(output, word), expected[word]) << "word " << word;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Probes, Recorded, testing::Values("arithmetic", "control", "warps", "blocks"));

TEST(Engines, AgreeOnRandomProgramsOnEachInstructionSet) {
  const char* const asked = std::getenv("PTXACT_RANDOM_PROGRAMS");
  for (unsigned seed = 0; seed < (asked != nullptr ? std::stoul(asked) : 300); ++seed) {
    const Probe probe = RandomProgram(seed).probe();
    const std::vector<std::uint32_t> expected = probe.run({.threads = 1, .engine = Engine::plain});
    for (const Launch& launch : fast_launches()) {
      ASSERT_TRUE(probe.run(launch) == expected)
          << "seed " << seed << ", set " << launch.instruction_set << ", " << probe.shape << "\n"
          << probe.body;
    }
  }
}

/// The ISA wants one descriptor in all four warps. The fast engine must not count on that.
TEST(Engines, AgreeWhenAWarpgroupsDescriptorsDiffer) {
  for (const std::string operands : {"%rd1, %rd1, %p1", "%rd2, %rd1, %p1", "%rd1, %rd2, %p1", "%rd1, %rd1, %p2"}) {
    const Probe probe{
        "mov.u32 %r0, words; mad.lo.u32 %r1, %t, 16, %r0; st.shared.v2.b64 [%r1], {%x, %y}; bar.sync 0;"
        "shr.u32 %r0, %r0, 4; cvt.u64.u32 %rd1, %r0; or.b64 %rd1, %rd1, 0x1000080000;"
        "setp.eq.u32 %p1, 0, 0; shr.u32 %r2, %t, 5; setp.ne.u32 %p2, %r2, 6; add.u64 %rd2, %rd1, 1;"
        "@%p2 mov.b64 %rd2, %rd1;"
        "wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {%a, %b, %c, %r3}, " +
            operands + "; emit %a; emit %b; emit %c; emit %r3;",
        "block 256", ".shared .align 128 .b8 words[4096];"};
    const std::vector<std::uint32_t> expected = probe.run({.engine = Engine::plain});
    for (const Launch& launch : fast_launches()) EXPECT_TRUE(probe.run(launch) == expected) << operands;
  }
}

void expect_engines_agree(const Probe& probe) {
  const std::vector<std::uint32_t> expected = probe.run({.threads = 1, .engine = Engine::plain});
  for (const Launch& launch : fast_launches()) EXPECT_TRUE(probe.run(launch) == expected) << probe.body;
}

TEST(Engines, AgreeOnAtomicsThatCollide) {
  const std::pair<const char*, const char*> atomics[] = {
      {"add.u32 %a", "%a"},         {"add.s32 %a", "%b"},         {"add.f32 %a", "%c"},          {"add.u64 %x", "%x"},
      {"add.f64 %x", "%y"},         {"min.s32 %a", "%b"},         {"inc.u32 %a", "5"},           {"exch.b64 %x", "%y"},
      {"cas.b32 %a", "%r3, %lane"}, {"add.noftz.f16 %h0", "%h1"}, {"add.noftz.bf16x2 %a", "%b"}, {"xor.b32 %a", "%b"}};
  // One word for all, runs of neighbours, a word each, and scattered ones.
  for (const char* index : {"mov.u32 %r1, 3;", "shr.u32 %r1, %t, 3;", "mov.u32 %r1, %t;", "and.b32 %r1, %b, 15;"}) {
    for (const char* base : {"mov.u64 %rd0, %zeros;", "cvta.shared.u64 %rd0, words;"}) {
      for (const auto& [atomic, operands] : atomics) {
        // `%c` is so small that sums flush, where they do.
        const std::string body = fmt::format(
            "{0}{1} mad.wide.u32 %rd1, %r1, 8, %rd0; and.b32 %c, %c, 0x80ffffff; mov.b32 {{%h0, %h1}}, %b;"
            "and.b32 %r3, %b, 3; setp.ne.u32 %p0, %r3, 0; atom.{2}, [%rd1], {3}; @%p0 atom.{2}, [%rd1], {3};"
            "emit %a; mov.b64 {{%r0, %r2}}, %x; emit %r0; emit %r2; cvt.u32.u16 %r0, %h0; emit %r0;"
            "bar.sync 0; ld.v2.u32 {{%r0, %r2}}, [%rd1]; emit %r0; emit %r2;",
            index, base, atomic, operands);
        expect_engines_agree({body, "grid 2 block 70", ".shared .align 8 .b8 words[1024];"});
      }
    }
  }
}

/// A register holds a value in the caller, in the callee, in both or in neither.
TEST(Engines, AgreeOnEachWayOfPassingValues) {
  const std::string functions = R"(
    .func (.param .b32 r) held(.param .b32 a, .param .b64 b) { .reg .b32 x, y; .reg .pred p;
      ld.param.s8 x, [a]; ld.param.u32 y, [b]; st.param.b32 [r], x; setp.lt.s32 p, x, 0; @p ret;
      { .param .b32 r0, a0; .param .b64 b0; .reg .b64 w; ld.param.b64 w, [b]; shr.u64 w, w, 5; sub.u32 x, x, 37;
        st.param.b32 [a0], x; st.param.b64 [b0], w; call (r0), held, (a0, b0); ld.param.b32 x, [r0]; }
      add.u32 x, x, y; st.param.b32 [r], x; }
    .func (.param .b32 r) stored(.param .b32 a, .param .b64 b) { .reg .b32 x, y;
      ld.param.u16 x, [a+2]; ld.param.u32 y, [b+4]; st.param.b16 [r], x; st.param.b16 [r+2], y; })";
  const char* const calls[] = {
      "st.param.b32 [a], %a; st.param.b64 [b], %y; @%p0 call (r), CALLEE, (a, b); @%p0 ld.param.b32 %r0, [r];",
      "st.param.v2.b16 [a], {3, 9}; st.param.v2.b32 [b], {%b, %c}; call (r), CALLEE, (a, b); ld.param.u16 %r0, [r+2];",
      "@%p0 call (%r0), CALLEE, (%a, %y);", "call (%r0), CALLEE, (100, -9);",
      "call (%r1), held, (%t, -9); @%p0 call (%r0), CALLEE, (%t, 7); add.u32 %r0, %r0, %r1;"};
  for (const std::string call : calls) {
    for (const char* callee : {"held", "stored"}) {
      expect_engines_agree({"setp.gt.s32 %p0, %c, 0; mov.u32 %r0, 1; { .param .b32 r, a; .param .b64 b;" +
                                std::string(call).replace(call.find("CALLEE"), 6, callee) + "} emit %r0;",
                            "block 70", functions});
    }
  }
}

TEST(Engines, OneThreadRepeatsEvenAKernelThatRaces) {
  const Probe probe{"atom.global.add.u32 %r0, [%zeros], %a; emit %r0; mov.u32 %r0, %clock; emit %r0;",
                    "grid 40 block 64"};
  const std::vector<std::uint32_t> first = probe.run({.threads = 1});
  EXPECT_NE(first[Probe::words], 0);
  EXPECT_TRUE(probe.run({.threads = 1}) == first);
  EXPECT_TRUE(probe.run({.threads = 1, .engine = Engine::plain}) == first);
}

}  // namespace
}  // namespace ptxact::executor
