// Both engines against a GPU's recordings, and against each other.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>
#include <ptxact/detail/kernels.hpp>
#include <random>

#include "probe.hpp"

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

/// Writes programs aimed at the fast engine's short cuts: values that are linear and nearly wrap, writes under every
/// kind of mask, and addresses of every pattern. They race, which both engines must resolve alike.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {}

  Probe probe() {
    std::string body =
        "mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y; mov.u32 %r2, %ctaid.x; mov.u32 %r3, %a; mov.u32 %r4, %tid.x;\n";
    body += statements(24, 0);
    for (int i = 0; i < 8; ++i) body += fmt::format("emit %r{};\n", i);
    for (int i = 1; i < 5; ++i) body += fmt::format("mov.b64 {{%r0, %r1}}, %rd{}; emit %r0; emit %r1;\n", i);
    return {body, pick({"grid 2 block 32", "grid 2 block 96", "block 77", "block 8 12", "block 16 4"}),
            ".shared .align 16 .b8 words[1040];"};
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  std::string pick(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }
  std::string constant() {
    return pick(
        {"0", "1", "3", "4", "8", "31", "32", "40", "124", "-1", "-4", "0x7fffffe0", "0x80000000", "0x2000000", "-40"});
  }

  /// Fills in `R` (a register), `V` (that or a constant), `D` (a 64-bit register), `P` (a predicate) and `K`.
  std::string fill(const std::string& pattern) {
    std::string text;
    for (const char letter : pattern) {
      if (letter == 'K' || (letter == 'V' && below(3) != 0)) {
        text += constant();
      } else if (letter == 'R' || letter == 'V') {
        text += fmt::format("%r{}", below(8));
      } else if (letter == 'D' || letter == 'P') {
        text += fmt::format("{}{}", letter == 'D' ? "%rd" : "%p", 1 + below(letter == 'D' ? 4 : 3));
      } else {
        text += letter;
      }
    }
    return text;
  }

  std::string comparison() {
    return fmt::format("setp.{}.{} P, R, V;", pick({"lt", "le", "gt", "ge", "eq", "ne"}), pick({"u32", "s32"}));
  }

  std::string access() {
    const std::string space = pick({"shared", "local"});
    const std::string address =
        fmt::format("shl.b32 %r9, R, {}; and.b32 %r9, %r9, 0x3f8; mov.u32 %r10, {}; add.u32 %r9, %r9, %r10; ", below(4),
                    space == "shared" ? "words" : "own");
    const std::string type = pick({"b32", "b64", "v2.b32", "s8"});
    const std::string value = type == "b64" ? "D" : type == "v2.b32" ? "{%r5, %r6}" : "R";
    return address + pick({"", "@P "}) +
           (below(2) == 0 ? fmt::format("ld.{}.{} {}, [%r9+8];", space, type, value)
                          : fmt::format("st.{}.{} [%r9+8], {};", space, type, value));
  }

  std::string statement(int depth) {
    const int label = ++labels_;
    switch (below(depth < 2 ? 12 : 10)) {
      case 0: return fill(comparison());
      case 1:
      case 2: return fill(access());
      case 3: return fill(pick({"mov.u32 R, %tid.x;", "mov.u32 R, K;", "shfl.sync.bfly.b32 R, R, 1, 31, -1;"}));
      case 10:
        return fill(comparison() + " @P bra ") + fmt::format("skip{0};\n{1}skip{0}:", label, statements(4, depth + 1));
      case 11:
        return fill(fmt::format("and.b32 %r{}, R, 3;", 20 + depth)) +
               fmt::format("\nloop{0}: {2}sub.s32 %r{1}, %r{1}, 1; setp.gt.s32 %p7, %r{1}, 0; @%p7 bra loop{0};", label,
                           20 + depth, statements(4, depth + 1));
      default:
        return fill(
            pick({"", "", "", "@P ", "@!P "}) +
            pick({"add.s32 R, R, V;",         "sub.u32 R, V, R;",     "mul.lo.s32 R, R, V;", "mad.lo.s32 R, R, V, V;",
                  "shl.b32 R, R, V;",         "and.b32 R, R, V;",     "or.b32 R, R, V;",     "xor.b32 R, R, V;",
                  "shr.u32 R, R, V;",         "selp.b32 R, V, V, P;", "mov.b32 R, R;",       "cvt.s64.s32 D, R;",
                  "cvt.u64.u32 D, R;",        "cvt.u32.u64 R, D;",    "cvt.s32.s8 R, R;",    "mul.wide.s32 D, R, V;",
                  "mad.wide.u32 D, R, V, D;", "add.s64 D, D, D;",     "mul.lo.s64 D, D, K;", "shl.b64 D, D, V;",
                  "setp.lt.s64 P, D, D;",     "setp.ge.u64 P, D, K;", "mov.b64 D, {R, R};"}));
    }
  }

  std::string statements(int count, int depth) {
    std::string text = depth == 0 ? ".local .align 8 .b8 own[1040];\n" : "";
    for (int i = 0; i < count; ++i) {
      const std::string next = statement(depth);
      // Lanes that part may never meet at the same shuffle.
      if (depth == 0 || !next.starts_with("shfl")) text += next + "\n";
    }
    return text;
  }

  std::mt19937 random_;
  int labels_ = 0;
};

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
