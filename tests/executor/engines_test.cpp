// The engines against each other. tests/recordings compares the same probes with a GPU's recording.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <ptxact/detail/kernels.hpp>

#include "random_program.hpp"

namespace ptxact::executor {
namespace {

std::vector<Launch> fast_launches() {
  std::vector<Launch> launches;
  for (std::size_t set = 0; set < detail::runnable_kernels().size(); ++set)
    launches.push_back({.threads = 1, .instruction_set = set});
  return launches;
}

class Recorded : public testing::TestWithParam<const char*> {};

TEST_P(Recorded, IsTheSameOnEachEngineAndThreadCount) {
  std::vector<Launch> launches = fast_launches();
  launches.insert(launches.end(), {{.threads = 1, .engine = Engine::plain}, {.threads = 2}, {.threads = 7}});
  launches.push_back({.findings = [](std::string_view finding) { ADD_FAILURE() << finding; }});
  const std::vector<Probe> probes = Probe::read(std::string(GetParam()) + ".ptx");
  ASSERT_FALSE(probes.empty());
  for (const Probe& probe : probes) {
    const std::vector<std::uint32_t> expected = probe.run();
    for (std::size_t i = 0; i < launches.size(); ++i)
      EXPECT_EQ(probe.run(launches[i]), expected) << probe.name << ", launch " << i;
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
  for (const char* index : {"mov.u32 %r1, 3;", "shr.u32 %r1, %t, 3;", "mov.u32 %r1, %tid.x;", "and.b32 %r1, %b, 15;"}) {
    for (const char* base : {"mov.u64 %rd0, %zeros;", "cvta.shared.u64 %rd0, words;"}) {
      for (const auto& [atomic, operands] : atomics) {
        // `%c` is so small that sums flush, where they do.
        const std::string body = fmt::format(
            "{0}{1} mad.wide.u32 %rd1, %r1, {4}, %rd0; and.b32 %c, %c, 0x80ffffff; mov.b32 {{%h0, %h1}}, %b;"
            "and.b32 %r3, %b, 3; setp.ne.u32 %p0, %r3, 0; atom.{2}, [%rd1], {3}; @%p0 atom.{2}, [%rd1], {3};"
            "emit %a; mov.b64 {{%r0, %r2}}, %x; emit %r0; emit %r2; cvt.u32.u16 %r0, %h0; emit %r0;"
            "bar.sync 0; ld.u32 %r0, [%rd1]; ld.u32 %r2, [%rd1+4]; emit %r0; emit %r2;",
            index, base, atomic, operands, std::string_view(atomic).find("64") == std::string_view::npos ? 4 : 8);
        expect_engines_agree({body, "grid 2 block 70", ".shared .align 8 .b8 words[1024];"});
      }
    }
  }
}

/// The `index`th group of `count` registers, in braces.
std::string fragment(char name, std::size_t index, std::size_t count) {
  std::string list;
  for (std::size_t i = 0; i < count; ++i) list += fmt::format("{}%{}{}", i == 0 ? "{" : ", ", name, index * count + i);
  return list + "}";
}

/// Grids of every shape and order, with chains along k. Some cannot be one product: a result is also an operand, or is
/// read later, or a corner is missing.
std::string run_of_mma(unsigned seed) {
  std::mt19937 random(seed);
  const char* const forms[] = {"m16n8k16.row.col.f32.f16.f16.f32", "m16n8k8.row.col.f32.tf32.tf32.f32",
                               "m16n8k32.row.col.satfinite.s32.s8.u8.s32", "m16n8k64.row.col.s32.s4.s4.s32"};
  const std::size_t rows = 1 + random() % 3, columns = 1 + random() % 3, depth = 1 + random() % 3;
  const std::size_t chains = rows * columns;
  // From one link of a chain to the next one's registers.
  const std::size_t onward = random() % 2 * chains;
  const bool is_deep_first = random() % 2 == 0;
  const std::size_t odd_one = random() % (3 * chains * depth);
  std::string body = ".reg .b32 %m<200>, %n<200>;";
  for (int i = 0; i < 400; ++i)
    body += fmt::format("mad.lo.u32 %a, %a, 69069, %b; and.b32 %{}{}, %a, 0xbbffbbff;", "mn"[i % 2], i / 2);
  for (std::size_t i = 0; i < chains * depth; ++i) {
    if (i == odd_one && seed % 3 == 0) continue;
    const auto [chain, k] = is_deep_first ? std::pair(i / depth, i % depth) : std::pair(i % chains, i / chains);
    const std::string a =
        i == odd_one ? fragment('n', seed % 2 * chains, 4) : fragment('m', chain / columns * depth + k, 4);
    body += fmt::format("mma.sync.aligned.{} {}, {}, {}, {};\n", forms[seed % 4],
                        fragment('n', (k + 1) * onward + chain, 4), a,
                        fragment('m', 20 + chain % columns * depth + k, 2), fragment('n', k * onward + chain, 4));
  }
  for (std::size_t i = 0; i < 4 * chains; ++i) body += fmt::format("emit %n{};", 4 * depth * onward + i);
  return seed % 5 == 0 ? body + fmt::format("emit %n{};", 4 * chains) : body;
}

TEST(Engines, AgreeOnRunsOfMma) {
  for (unsigned seed = 0; seed < 60; ++seed) expect_engines_agree({run_of_mma(seed), "block 64"});
}

TEST(Engines, AgreeOnLoadsOfNeighbouringWords) {
  for (const int apart : {0, 4, 8, 12, 16, 32, 100}) {
    for (const char* index : {"mov.u32 %r9, %tid.x;", "xor.b32 %r9, %t, 8;", "and.b32 %r9, %a, 31;"}) {
      std::string body =
          fmt::format("{} rem.u32 %r9, %r9, 32; mad.wide.u32 %rd1, %r9, {}, %in; mov.u32 %r2, 5;", index, apart);
      // The third load's register is read before it, and the seventh changes the base.
      for (int i = 0; i < 10; ++i) {
        body += fmt::format("ld.global.u32 %r{}, [%rd1+{}]; xor.b32 %c, %c, %r{};", i, 4 * i, i == 1 ? 2 : i);
        if (i == 6) body += "add.u64 %rd1, %rd1, 8;";
      }
      for (int i = 0; i < 10; ++i) body += fmt::format("emit %r{};", i);
      expect_engines_agree({body + "emit %c;", "grid 8 block 32"});
    }
  }
}

/// Each thread goes along its own row, and writes to it between one series of loads and the next. The last series
/// reaches the end of the allocation.
TEST(Engines, AgreeOnLoadsThatAreFarApart) {
  for (const char* start : {"0", "2000"}) {
    for (const std::vector<int>& places : {std::vector{0, 1, 2, 3}, {1, 0, 4, 3, 2, 9, 8, 1, 7}, {9, 9, 5, 9}}) {
      std::string body =
          fmt::format("mov.u32 %r1, %tid.x; mad.lo.u32 %r1, %r1, 2048, {}; mov.u32 %r2, 0; again:", start);
      for (int i = 0; i < 12; ++i) {
        body += fmt::format("mad.wide.u32 %rd1, %r1, 1, %zeros; mad.lo.u32 %a, %a, 5, 1; st.global.u32 [%rd1+{}], %a;",
                            4 * i);
      }
      for (const int place : places) {
        body += fmt::format(
            "add.u32 %r3, %r1, {}; mad.wide.u32 %rd2, %r3, 1, %zeros; ld.global.u32 %r4, [%rd2+8];"
            "mad.lo.u32 %c, %c, 3, %r4;",
            4 * place);
      }
      body += "emit %c; add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 3; @%p0 bra again;";
      expect_engines_agree({body, "block 32"});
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

TEST(Engines, AgreeOnLongSumsOfFloats) {
  for (const char* mask : {"0xbfffffff", "0x81ffffff", "0xffffffff"}) {
    for (const char* index : {"mov.u32 %r1, 0;", "mov.u32 %r1, %tid.x;", "and.b32 %r1, %b, 7;"}) {
      expect_engines_agree({fmt::format("{} mad.wide.u32 %rd1, %r1, 4, %zeros; and.b32 %r2, %a, {};"
                                        "atom.global.add.f32 %r0, [%rd1], %r2; emit %r0;",
                                        index, mask),
                            "grid 9 block 40"});
    }
  }
}

/// Each block's turn comes after another's, in an order that no round of turns follows.
TEST(Engines, BlocksThatWaitInAnyOrderEnd) {
  const Probe probe{
      "mov.u32 %r1, %ctaid.x; mul.lo.u32 %r1, %r1, 157; rem.u32 %r1, %r1, 401; mad.wide.u32 %rd1, %r1, 4, %zeros;"
      "mov.u32 %r2, 7; setp.eq.u32 %p0, %r1, 0; @%p0 bra go;"
      "wait: ld.volatile.global.u32 %r2, [%rd1+-4]; setp.eq.u32 %p0, %r2, 0; @%p0 bra wait;"
      "go: add.u32 %r2, %r2, 1; st.volatile.global.u32 [%rd1], %r2; emit %r2;",
      "grid 401 block 1"};
  for (const int threads : {1, 3}) {
    const std::vector<std::uint32_t> output = probe.run({.threads = threads});
    for (std::size_t block = 0; block < 401; ++block) ASSERT_EQ(output[block * Probe::words], 8 + block * 157 % 401);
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
