// The search for races against its definition, on random programs.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "probe.hpp"

namespace ptxact::executor {
namespace {

constexpr int threads = 128;

/// Keeps every access, and for each thread the last step of each other one that it knows of.
class Definition {
 public:
  struct Use {
    int thread, step, first, size;
    bool writes, is_atomic;
  };

  /// Threads meet if `party_of` gives them the same number.
  template <class PartyOf>
  void meet(int step, const PartyOf& party_of) {
    std::vector<Knowledge> pooled(threads);
    for (int thread = 0; thread < threads; ++thread) {
      known_[thread][thread] = step;
      int* const pool = pooled[party_of(thread)].data();
      const int* const known = known_[thread].data();
      for (int other = 0; other < threads; ++other)
        pool[other] = pool[other] < known[other] ? known[other] : pool[other];
    }
    for (int thread = 0; thread < threads; ++thread) known_[thread] = pooled[party_of(thread)];
  }

  bool races(const std::vector<Use>& uses) const {
    const auto conflict = [&](const Use& x, const Use& y) {
      return x.first < y.first + y.size && y.first < x.first + x.size && x.thread != y.thread &&
             (x.writes || y.writes) && !(x.is_atomic && y.is_atomic) && known_[y.thread][x.thread] < x.step;
    };
    return std::ranges::any_of(uses, [&](const Use& use) {
      const auto with_it = [&](const Use& other) { return conflict(other, use); };
      return std::ranges::any_of(uses_, with_it) || std::ranges::any_of(uses, with_it);
    });
  }

  void add(const std::vector<Use>& uses) { uses_.insert(uses_.end(), uses.begin(), uses.end()); }

 private:
  using Knowledge = std::array<int, threads>;

  std::vector<Knowledge> known_{threads};
  std::vector<Use> uses_;
};

/// Only its last access may race, and only in the last block. Up to there that block repeats the others.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {
    const int length = 2 + below(14);
    while (step_ < length) below(3) == 0 ? add_meeting() : add_safe_access();
    if (below(3) == 0) add_loop();
    add_last_access();
  }

  std::string body =
      "mov.u32 %r1, %ctaid.x; setp.eq.u32 %p1, %r1, 3;\n"
      "mov.u32 %r9, words; setp.lt.u32 %p0, %t, 2; mad.lo.u32 %r1, %t, 8, %r9;\n"
      "@%p0 mbarrier.init.shared.b64 [%r1+4080], 64; bar.sync 0;\n";
  bool races = false;

 private:
  /// Thread t, if it is among the `count` from `first` on, uses the element `(t ^ flipped) & kept` after `offset`.
  struct Pattern {
    int flipped = 0, kept = 0, offset = 0, first = 0, count = 0;
  };
  struct Kind {
    bool writes;
    int size;
    bool is_atomic = false;
  };
  /// If asked, it says whether it races.
  using Statement = std::function<bool(bool)>;

  int below(int limit) { return static_cast<int>(random_() % limit); }
  int one_of(std::initializer_list<int> choices) { return choices.begin()[below(static_cast<int>(choices.size()))]; }

  /// Puts a statement into the definition, and keeps it for a loop.
  void run(const Statement& statement) {
    statement(false);
    round_.push_back(statement);
  }

  void meet(const std::function<int(int)>& party_of) {
    run([this, party_of](bool) {
      definition_.meet(++step_, party_of);
      return false;
    });
  }

  /// It has enough rounds for the search to leave some out. If the second would race, there is only one.
  void add_loop() {
    constexpr int rounds = 40;
    body += "mov.u32 %r10, 0; again:\n";
    round_.clear();
    for (int left = 2 + below(4); left != 0; --left) below(2) == 0 ? add_meeting() : add_safe_access();
    const Definition after_one = definition_;
    if (std::ranges::any_of(round_, [](const Statement& statement) { return statement(true); })) {
      definition_ = after_one;
      return;
    }
    for (std::size_t i = 0; i < (rounds - 2) * round_.size(); ++i) round_[i % round_.size()](false);
    body += fmt::format("add.u32 %r10, %r10, 1; setp.lt.u32 %p0, %r10, {}; @%p0 bra again;\n", rounds);
  }

  void add_meeting() {
    const int kind = below(9);
    if (kind == 0) {
      body += "bar.sync 0;\n";
      meet([](int) { return 0; });
    } else if (kind == 6) {
      // Each pair of warps has an mbarrier.
      body += fmt::format(
          "bfe.u32 %r1, %t, 6, 1; mad.lo.u32 %r1, %r1, 8, %r9; mbarrier.arrive.shared.b64 %rd1, [%r1+4080];\n"
          "wait{0}: mbarrier.test_wait.shared.b64 %p0, [%r1+4080], %rd1; @!%p0 bra wait{0};\n",
          step_);
      meet([](int thread) { return thread / 64; });
    } else if (kind > 6) {
      // These parties cut across the tiles below.
      const int kept = one_of({1, 3, 9});
      body += fmt::format("and.b32 %r1, %t, {}; shl.b32 %r1, {:#x}, %r1; bar.warp.sync %r1;\n", kept,
                          kept == 1   ? 0x55555555
                          : kept == 3 ? 0x11111111
                                      : 0x00550055);
      meet([kept](int thread) { return thread & (kept | ~31); });
    } else if (kind < 3) {
      const int bit = one_of({5, 6});
      body += fmt::format("bfe.u32 %r1, %t, {}, 1; add.u32 %r1, %r1, 1; barrier.sync %r1, 64;\n", bit);
      meet([bit](int thread) { return (thread >> bit) & 1; });
    } else {
      const int tile = one_of({8, 16, 32, 32});
      body += fmt::format("and.b32 %r1, %t, {}; shl.b32 %r1, {:#x}, %r1; bar.warp.sync %r1;\n", 32 - tile,
                          ~0U >> (32 - tile));
      meet([tile](int thread) { return thread / tile; });
    }
  }

  Kind any_kind() { return below(6) == 0 ? Kind{true, 4, true} : Kind{below(2) == 0, one_of({2, 4, 4, 4, 4, 8, 16})}; }

  Pattern any_pattern() {
    const int count = one_of({1, 1, 8, 32, 64, threads, threads});
    return {one_of({0, 0, 0, 1, 8, 16, 32, 64}), one_of({127, 127, 127, 0, 15, 31, 63, 96, 112, 120}),
            one_of({0, 0, 0, 64, 512}), below(threads / count) * count, count};
  }

  std::vector<Definition::Use> uses_of(Kind kind, Pattern pattern) const {
    std::vector<Definition::Use> uses;
    for (int thread = pattern.first; thread < pattern.first + pattern.count; ++thread) {
      const int element = (thread ^ pattern.flipped) & pattern.kept;
      uses.push_back({thread, step_ + 1, element * kind.size + pattern.offset, kind.size, kind.writes, kind.is_atomic});
    }
    return uses;
  }

  void add_safe_access() {
    const Kind kind = any_kind();
    const Pattern pattern = any_pattern();
    if (definition_.races(uses_of(kind, pattern))) return;
    run([this, kind, pattern](bool checks) {
      const std::vector<Definition::Use> uses = uses_of(kind, pattern);
      ++step_;
      const bool has_race = checks && definition_.races(uses);
      definition_.add(uses);
      return has_race;
    });
    add_address("", kind, pattern);
    add_instruction(kind);
  }

  void add_last_access() {
    const Kind kind = any_kind();
    const Pattern ordinary = any_pattern();
    Pattern departing = any_pattern();
    // Often the two then differ in no more than which thread has which address.
    if (below(2) == 0) departing = {departing.flipped, ordinary.kept, ordinary.offset, ordinary.first, ordinary.count};
    races = definition_.races(uses_of(kind, departing));
    add_address("", kind, definition_.races(uses_of(kind, ordinary)) ? Pattern{} : ordinary);
    add_address("@%p1 ", kind, departing);
    add_instruction(kind);
  }

  void add_address(const char* guard, Kind kind, Pattern pattern) {
    body += fmt::format(
        "sub.u32 %r1, %t, {1}; {0}setp.lt.u32 %p0, %r1, {2}; xor.b32 %r1, %t, {3}; and.b32 %r1, %r1, {4}; "
        "mad.lo.u32 %r1, %r1, {5}, %r9; {0}add.u32 %r8, %r1, {6};\n",
        guard, pattern.first, pattern.count, pattern.flipped, pattern.kept, kind.size, pattern.offset);
  }

  void add_instruction(Kind kind) {
    const int size = kind.size;
    // No two stores have the same value in any 16 bits.
    body += fmt::format("mad.lo.u32 %r0, %t, 0x10001, {:#x}; @%p0 ", ++instructions_ * threads * 0x10001);
    const char* type = size == 2 ? "u16" : size == 4 ? "u32" : size == 8 ? "v2.u32" : "v4.u32";
    const char* stored = size <= 4 ? "%r0" : size == 8 ? "{%r0, %r0}" : "{%r0, %r0, %r0, %r0}";
    const char* loaded = size <= 4 ? "%r2" : size == 8 ? "{%r2, %r3}" : "{%r2, %r3, %r4, %r5}";
    body += kind.is_atomic ? "red.shared.xor.b32 [%r8], 0x80008000;\n"
            : kind.writes  ? fmt::format("st.shared.{} [%r8], {};\n", type, stored)
                           : fmt::format("ld.shared.{} {}, [%r8];\n", type, loaded);
  }

  std::mt19937 random_;
  Definition definition_;
  std::vector<Statement> round_;
  int step_ = 0;
  int instructions_ = 0;
};

TEST(Races, AreFoundJustWhereTheirDefinitionHasOne) {
  const char* const asked = std::getenv("PTXACT_RANDOM_PROGRAMS");
  const unsigned programs = asked != nullptr ? std::stoul(asked) : 200;
  unsigned with_races = 0;
  for (unsigned seed = 0; seed < programs; ++seed) {
    const RandomProgram program(seed);
    with_races += program.races ? 1 : 0;
    for (const Engine engine : {Engine::fast, Engine::plain}) {
      // In a cluster, a block's barrier does not settle all that came before it.
      std::string findings;
      Probe{program.body, seed % 4 == 0 ? "block 128 grid 4 cluster 2" : "block 128 grid 4",
            ".shared .align 16 .b8 words[4096];"}
          .run({.threads = 1, .engine = engine, .findings = [&](std::string_view finding) { findings += finding; }});
      EXPECT_EQ(!findings.empty(), program.races) << "seed " << seed << '\n' << program.body << findings;
    }
  }
  EXPECT_GT(with_races, programs / 4);
  EXPECT_LT(with_races, programs * 3 / 4);
}

}  // namespace
}  // namespace ptxact::executor
