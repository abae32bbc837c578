// The search for races against the PTX memory model: its litmus tests, and its definitions on random programs.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <bitset>
#include <ptxact/executor/footprint.hpp>
#include <random>
#include <ranges>

#include "probe.hpp"

namespace ptxact::executor {
namespace {

std::vector<std::string> findings_of(const Probe& probe, Launch launch) {
  std::vector<std::string> findings;
  launch.findings = [&](std::string_view finding) { findings.emplace_back(finding); };
  probe.run(std::move(launch));
  return findings;
}

/// Its first line is `// finds: TEXT`.
void expect_verdict(const Probe& probe, const std::string& before, const std::string& after = "") {
  const std::size_t start = std::string_view("// finds: ").size();
  const std::string text = probe.body.substr(start, probe.body.find('\n') - start);
  Probe whole = probe;
  whole.body = "setp.eq.u32 %p7, %t, 0;" + before + '\n' + probe.body + '\n' + after;
  for (const auto& [engine, threads] : {std::pair(Engine::fast, 1), {Engine::fast, 3}, {Engine::plain, 1}}) {
    const std::vector<std::string> findings = findings_of(whole, {.threads = threads, .engine = engine});
    EXPECT_EQ(findings.empty(), text == "nothing") << probe.name << '\n' << testing::PrintToString(findings);
    EXPECT_THAT(findings, testing::Each(testing::HasSubstr(text))) << probe.name;
  }
}

/// Each runs with its blocks in both orders, and on one CPU thread and on several.
TEST(MemoryModel, LitmusTestsHaveTheirVerdictOnEverySchedule) {
  const std::vector<Probe> probes = Probe::read("litmus.txt");
  EXPECT_GE(probes.size(), 50);
  for (const Probe& probe : probes) {
    const std::string roles = "setp.eq.u32 %p4, %r30, 0; setp.eq.u32 %p5, %r30, 1; setp.eq.u32 %p6, %r30, 2;";
    expect_verdict(probe, "mov.u32 %r30, %ctaid.x;" + roles);
    expect_verdict(probe, "not.b32 %r30, %r1; mov.u32 %r29, %nctaid.x; add.u32 %r30, %r30, %r29;" + roles);
  }
}

TEST(MemoryModel, TensorWorkIsOverOnlyAfterItsWait) {
  const std::vector<Probe> probes = Probe::read("tensor_litmus.txt");
  EXPECT_GE(probes.size(), 10);
  for (const Probe& probe : probes) {
    // The product is 128 by 16 by 16, on zeros.
    expect_verdict(probe, R"(shr.u32 %r1, %t, 5; setp.eq.u32 %p1, %r1, 0; setp.eq.u32 %p2, %r1, 1;
        mov.u32 %r9, words; mad.lo.u32 %r8, %t, 32, %r9; st.shared.v4.b32 [%r8], {0, 0, 0, 0};
        st.shared.v4.b32 [%r8+16], {0, 0, 0, 0}; fence.proxy.async;
        shr.u32 %r7, %r9, 4; or.b32 %r7, %r7, 0x80000; mov.b64 %rd1, {%r7, 0x4010}; mov.u32 %r21, 0x8040010;
        @%p7 mbarrier.init.shared.b64 [first], 1; @%p7 mbarrier.init.shared.b64 [second], 1;
        @%p1 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [columns], 32;
        bar.sync 0; ld.shared.u32 %r20, [columns];)",
                   "bar.sync 0; @%p1 tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r20, 32;");
  }
}

TEST(MemoryModel, ALaunchThatMayStartEarlyMustWaitBeforeItTouchesTheLastOnesMemory) {
  const auto findings_in = [](const std::string& body, Touch earlier) {
    // The launch before has touched the first word alone.
    std::array<std::uint32_t, 2> words{};
    const auto before = std::make_shared<Footprint>();
    before->name = "kernel before";
    before->add_whole(earlier, device_address(words.data()), 4);
    before->finish();
    Memory memory;
    memory.borrow(words.data(), sizeof words);
    const Program program(
        memory,
        fmt::format(
            ".version 8.7 .target sm_90 .address_size 64 .entry after() {{ .reg .b32 r; .reg .b64 at; .reg .pred p;"
            "mov.u64 at, {}; mov.u32 r, %tid.x; setp.eq.u32 p, r, 0; {} }}",
            device_address(words.data()), body));
    Launch launch{.grid = {2}, .block = {64}, .threads = 1};
    std::string findings;
    launch.findings = [&](std::string_view finding) { findings += finding; };
    launch.unawaited = before;
    program.launch(program.kernels()[0], launch);
    return findings;
  };
  const auto is_reported =
      testing::AllOf(testing::StartsWith("a missing griddepcontrol.wait"), testing::HasSubstr("by kernel before"));
  EXPECT_THAT(findings_in("ld.u32 r, [at]; griddepcontrol.wait;", Touch::write), is_reported);
  EXPECT_THAT(findings_in("st.u32 [at], 1;", Touch::read), is_reported);
  EXPECT_THAT(findings_in("griddepcontrol.launch_dependents; ld.u32 r, [at];", Touch::write), is_reported);
  EXPECT_THAT(findings_in("@p griddepcontrol.wait; ld.u32 r, [at];", Touch::write), is_reported);
  EXPECT_EQ(findings_in("@p griddepcontrol.wait; bar.sync 0; ld.u32 r, [at];", Touch::write), "");
  EXPECT_EQ(findings_in("ld.u32 r, [at+4]; griddepcontrol.wait; ld.u32 r, [at];", Touch::write), "");
  EXPECT_EQ(findings_in("ld.u32 r, [at];", Touch::read), "");
}

TEST(MemoryModel, AByteIsRememberedWhileThousandsOfPagesAreTouched) {
  Memory memory;
  const Program program(memory, fmt::format(R"(.version 8.7 .target sm_90 .address_size 64 .entry bytes() {{
      .reg .b32 b, t, r; .reg .b64 at; .reg .pred p; mov.u32 b, %ctaid.x; mov.u32 t, %tid.x; mad.lo.u32 r, b, 4096, t;
      mad.wide.u32 at, r, 1, {0}; st.global.u8 [at], t; setp.eq.u32 p, r, 8187904; mov.u64 at, {0};
      @p ld.global.u8 r, [at+4133]; @p ld.global.u8 r, [at+4160]; }})",
                                            memory.allocate(std::size_t{2000} * 4096)));
  std::vector<std::string> findings;
  Launch launch{.grid = {2000}, .block = {64}, .threads = 1};
  launch.findings = [&](std::string_view finding) { findings.emplace_back(finding); };
  program.launch(program.kernels()[0], launch);
  EXPECT_THAT(findings, testing::ElementsAre(testing::HasSubstr("written by block (1, 0, 0), thread (37, 0, 0)")));
}

/// Each access has all threads of one block, with a stride, a size and a start of its own.
TEST(MemoryModel, StridedAccessesRaceJustWhereTheyShareAByte) {
  constexpr std::size_t threads = 96, bytes = 1 << 15;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int races = 0;
  for (int round = 0; round < 300; ++round) {
    Memory memory;
    const std::uint64_t data = memory.allocate(bytes);
    const std::size_t usual_size = 1U << random() % 3, usual_stride = usual_size * (1 + random() % 24);
    std::array<std::array<std::bitset<bytes>, 2>, 2> touched;
    std::string body;
    for (std::size_t i = 0; i < 4; ++i) {
      const std::size_t size = random() % 8 != 0 ? usual_size : 1U << random() % 3;
      const std::size_t stride = random() % 8 != 0 && size == usual_size ? usual_stride : size * (1 + random() % 24);
      const std::size_t start = size * (random() % 2 != 0 ? random() % 12 : random() % 1000);
      const bool stores = random() % 2 != 0;
      for (std::size_t at = 0; at < threads * size; ++at)
        touched[i / 2][stores ? 1 : 0].set(start + at / size * stride + at % size);
      body += fmt::format("setp.eq.u32 p, b, {}; @!p bra after{}; mad.wide.u32 at, t, {}, {}; ", i / 2, i, stride,
                          data + start);
      body += stores ? fmt::format("st.global.u{} [at], {};", 8 * size, 0x01010101 * (i + 1) >> (32 - 8 * size))
                     : fmt::format("ld.global.u{} r, [at];", 8 * size);
      body += fmt::format("after{}: bar.sync 0;", i);
    }
    const Program program(memory,
                          ".version 8.7 .target sm_90 .address_size 64 .entry strided() { .reg .b32 b, t, r; "
                          ".reg .b64 at; .reg .pred p; mov.u32 b, %ctaid.x; mov.u32 t, %tid.x;" +
                              body + "}");
    bool has_finding = false;
    Footprint footprint;
    Launch launch{.grid = {2}, .block = {threads}, .threads = 1 + round % 2};
    launch.findings = [&](std::string_view /*finding*/) { has_finding = true; };
    launch.footprint = &footprint;
    program.launch(program.kernels()[0], launch);
    const auto& [first, second] = touched;
    const bool has_race = ((first[1] & (second[0] | second[1])) | (first[0] & second[1])).any();
    races += has_race ? 1 : 0;
    EXPECT_EQ(has_finding, has_race) << body;
    footprint.finish();
    for (std::size_t at = 0; at < bytes; at += 1 + random() % 16) {
      ASSERT_EQ(footprint.find(Touch::read, data + at, 1).has_value(), first[0][at] || second[0][at]) << at << body;
      ASSERT_EQ(footprint.find(Touch::write, data + at, 1).has_value(), first[1][at] || second[1][at]) << at << body;
    }
  }
  EXPECT_THAT(races, testing::AllOf(testing::Gt(50), testing::Lt(250)));
}

constexpr int block_threads = 64;
constexpr int blocks = 4;
constexpr int cluster_blocks = 2;

enum Scope : std::uint8_t { weak, cta, cluster, gpu };

struct Operation {
  enum Kind : std::uint8_t { load, store, atom, red, fence, barrier };

  bool reads() const { return kind == load || kind == atom; }
  bool writes() const { return kind == store || kind == atom || kind == red; }
  bool includes(const Operation& other) const {
    const int unit = scope == cta ? block_threads : cluster_blocks * block_threads;
    return scope == gpu || (scope != weak && thread / unit == other.thread / unit);
  }

  Kind kind = load;
  Scope scope = weak;
  bool acquires = false;
  bool releases = false;
  int address = 0;
  int size = 0;
  /// In the grid.
  int thread = 0;
};

/// The relations of the ISA's chapter on memory, between all pairs of operations. They come in the order of memory.
/// It is wider in the two ways that the manual gives: see `synchronise` and `overtaken`.
class Model {
 public:
  enum Verdict : std::uint8_t { no_conflict, ordered_by_barriers, ordered_by_flags, race };

  void add_barrier(int first_thread, int count) {
    Node node{{.kind = Operation::barrier}};
    for (int thread = first_thread; thread < first_thread + count; ++thread) follow(node, thread);
    nodes_.push_back(node);
  }

  /// The worst with any earlier operation.
  Verdict add(const Operation& operation) {
    Node node{operation};
    follow(node, operation.thread);
    if (operation.reads() && operation.scope != weak) observe(node);
    nodes_.push_back(node);
    // It is only later operations that an acquire orders.
    Verdict verdict = no_conflict;
    for (std::size_t i = 0; i + 1 < nodes_.size(); ++i) verdict = std::max(verdict, judge(i, node));
    if (operation.acquires) synchronise();
    return verdict;
  }

 private:
  using Set = std::bitset<2048>;

  /// The first two sets have the operation itself.
  struct Node {
    Operation operation;
    /// In base causality order.
    Set before;
    /// In program order and through barriers.
    Set plainly_before;
    /// In observation order.
    Set observed;
    /// Those and the older writes, which come before them in coherence order.
    Set overtaken;
  };

  static bool are_morally_strong(const Operation& x, const Operation& y) {
    return x.thread == y.thread || (x.includes(y) && y.includes(x));
  }
  static bool overlap(const Operation& x, const Operation& y) {
    return x.address < y.address + y.size && y.address < x.address + x.size;
  }

  void follow(Node& node, int thread) {
    node.before.set(nodes_.size());
    node.plainly_before.set(nodes_.size());
    const std::optional<std::size_t> last = std::exchange(last_[thread], nodes_.size());
    if (!last) return;
    node.before |= nodes_[*last].before;
    node.plainly_before |= nodes_[*last].plainly_before;
  }

  void observe(Node& read) const {
    const Operation* reader = &read.operation;
    for (std::size_t i = nodes_.size(); i-- != 0;) {
      const Operation& write = nodes_[i].operation;
      if (!write.writes() || !overlap(write, read.operation)) continue;
      read.overtaken[i] = write.includes(read.operation) && read.operation.includes(write);
      read.observed[i] = reader != nullptr && are_morally_strong(write, *reader);
      reader = read.observed[i] && write.kind != Operation::store ? &write : nullptr;
    }
  }

  /// The last operation ends an acquire pattern. A barrier may stand between a pattern's fence and its flag.
  void synchronise() {
    Node& last = nodes_.back();
    Set writes = last.observed;
    for (std::size_t i = 0; last.operation.kind == Operation::fence && i < nodes_.size(); ++i) {
      if (last.plainly_before[i]) writes |= nodes_[i].observed;
    }
    for (std::size_t w = 0; w < nodes_.size(); ++w) {
      const Operation& write = nodes_[w].operation;
      for (std::size_t i = 0; writes[w] && write.scope != weak && i <= w; ++i) {
        const Operation& first = nodes_[i].operation;
        const bool leads = first.kind == Operation::fence ? nodes_[w].plainly_before[i]
                                                          : first.thread == write.thread && overlap(first, write);
        if (first.releases && leads && are_morally_strong(first, last.operation)) last.before |= nodes_[i].before;
      }
    }
  }

  Verdict judge(std::size_t earlier, const Node& later) const {
    const Operation& x = nodes_[earlier].operation;
    const Operation& y = later.operation;
    if (!overlap(x, y) || !(x.writes() || y.writes()) || are_morally_strong(x, y)) return no_conflict;
    if (later.plainly_before[earlier]) return ordered_by_barriers;
    bool is_ordered = later.before[earlier];
    for (std::size_t i = earlier; !is_ordered && i + 1 < nodes_.size(); ++i)
      is_ordered = later.before[i] && nodes_[i].overtaken[earlier];
    return is_ordered ? ordered_by_flags : race;
  }

  std::vector<Node> nodes_;
  std::array<std::optional<std::size_t>, std::size_t{blocks} * block_threads> last_;
};

/// Only its last access may race. The blocks take turns by a counter that they read and write weakly, so that it orders
/// nothing. The races on it, through `%rd15`, do not count.
class RandomProgram {
 public:
  RandomProgram(unsigned seed, bool data_is_shared) : random_(seed), data_is_shared_(data_is_shared) {
    body = data_is_shared ? "cvta.shared.u64 %rd14, words; mapa.u64 %rd14, %rd14, 0;" : "mov.u64 %rd14, %zeros;";
    body += "add.u64 %rd15, %zeros, 8192; mov.u32 %r30, %ctaid.x; mov.u32 %r20, 0;\n";
    for (int rounds = 1 + below(4); rounds != 0; --rounds) {
      for (int left = 1 + below(3); left != 0; --left) add_data_access(Model::ordered_by_flags);
      hand_over();
    }
    // Half of the programs look for an access that only just does not race.
    const Model::Verdict wanted = seed % 2 == 0 ? Model::race : Model::ordered_by_flags;
    for (int tries = 0; tries < 30 && verdict != wanted; ++tries) add_data_access(wanted, wanted);
    body += "setp.eq.u32 %p0, %r20, 1; @%p0 nanosleep.u32 0;\n";
    if (data_is_shared) body += "barrier.cluster.arrive; barrier.cluster.wait;\n";
  }

  std::string body;
  Model::Verdict verdict = Model::no_conflict;

 private:
  struct Threads {
    int first = 0;
    int count = 1;
  };

  int below(int limit) { return static_cast<int>(random_() % limit); }
  int one_of(std::initializer_list<int> choices) { return choices.begin()[below(static_cast<int>(choices.size()))]; }
  Scope any_scope() { return static_cast<Scope>(one_of({cta, cluster, gpu, gpu, gpu, gpu, gpu, gpu})); }
  Threads any_threads() {
    const int count = one_of({1, 1, 1, 2, 32, block_threads});
    return {count > 2 ? below(block_threads / count) * count : one_of({0, 0, 0, 1, 32}), count};
  }

  /// `instruction` runs in these threads of the block whose turn it is.
  void add_turn(Threads threads, const std::string& instruction) {
    body += fmt::format(
        "setp.ne.u32 %p0, %r30, {0}; @%p0 bra after{1};\n"
        "wait{1}: nanosleep.u32 0; ld.global.u32 %r1, [%rd15]; setp.ne.u32 %p0, %r1, {1}; @%p0 bra wait{1};\n"
        "sub.u32 %r1, %t, {2}; setp.lt.u32 %p0, %r1, {3}; {4}\n"
        "st.global.u32 [%rd15], {5}; after{1}:\n",
        block_, turns_, threads.first, threads.count, instruction, turns_ + 1);
    ++turns_;
  }

  static std::string semantics_of(const Operation& operation) {
    if (operation.scope == weak) return "";
    const char* const order = operation.acquires && operation.releases ? "acq_rel"
                              : operation.acquires                     ? "acquire"
                              : operation.releases                     ? "release"
                                                                       : "relaxed";
    return fmt::format(".{}.{}", order, std::array{"", "cta", "cluster", "gpu"}[operation.scope]);
  }

  /// Thread t has the element `(t ^ flipped) & kept`. Nothing is added unless the verdict is between the two.
  void add_access(Operation access, Threads threads, int flipped, int kept, bool is_flag, Model::Verdict least,
                  Model::Verdict most) {
    Model model = model_;
    Model::Verdict worst = Model::no_conflict;
    for (int t = threads.first; t < threads.first + threads.count; ++t) {
      Operation each = access;
      each.thread = block_ * block_threads + t;
      each.address += ((t ^ flipped) & kept) * access.size;
      worst = std::max(worst, model.add(each));
    }
    if (worst < least || worst > most) return;
    model_ = std::move(model);
    verdict = worst;
    const int size = access.size;
    const char* const type = size == 2 ? "u16" : size == 4 ? "u32" : "v2.u32";
    // No two stores have the same value in any 16 bits, and every value that is read is acted on.
    const std::string semantics = semantics_of(access);
    add_turn(threads,
             fmt::format("xor.b32 %r1, %t, {}; and.b32 %r1, %r1, {}; mad.wide.u32 %rd1, %r1, {}, {}; add.u64 %rd1, "
                         "%rd1, {}; mad.lo.u32 %r0, %t, 0x10001, {}; @%p0 {}; {}",
                         flipped, kept, size, is_flag ? "%zeros" : "%rd14", access.address,
                         (turns_ + 1) * block_threads * 0x10001,
                         access.kind == Operation::load
                             ? fmt::format("ld{}.{} {}, [%rd1]", semantics, type, size == 8 ? "{%r2, %r3}" : "%r2")
                         : access.kind == Operation::store
                             ? fmt::format("st{}.{} [%rd1], {}", semantics, type, size == 8 ? "{%r0, %r0}" : "%r0")
                         : access.kind == Operation::atom ? fmt::format("atom{}.exch.b32 %r2, [%rd1], %r0", semantics)
                                                          : fmt::format("red{}.xor.b32 [%rd1], 0x80008000", semantics),
                         access.reads() && access.scope != weak ? "@%p0 or.b32 %r20, %r20, %r2;" : ""));
  }

  void add_data_access(Model::Verdict most, Model::Verdict least = Model::no_conflict) {
    const auto kind = below(2) == 0 ? Operation::load : Operation::store;
    if (!data_is_shared_ && below(6) == 0)
      return add_access({.kind = kind, .address = any_flag(), .size = 4}, {one_of({0, 0, 1})}, 0, 0, true, least, most);
    add_access({.kind = kind, .address = one_of({0, 0, 0, 128}), .size = one_of({2, 4, 4, 4, 8})}, any_threads(),
               one_of({0, 0, 1, 32}), one_of({63, 63, 63, 0, 15, 48}), false, least, most);
  }

  int any_flag() { return one_of({1024, 1024, 1028}); }

  void add_flag_access(Operation::Kind kind, int flag, bool synchronises) {
    Operation access{kind, any_scope(), false, false, flag, 4};
    access.acquires = access.reads() && synchronises;
    access.releases = access.writes() && synchronises;
    add_access(access, below(5) == 0 ? any_threads() : Threads{}, 0, 0, true, Model::no_conflict,
               Model::ordered_by_flags);
  }

  void add_fence() {
    const int order = below(8);
    const Threads threads = below(2) == 0 ? any_threads() : Threads{};
    Operation fence{Operation::fence, any_scope(), order != 0, order != 1};
    for (int t = threads.first; t < threads.first + threads.count; ++t) {
      fence.thread = block_ * block_threads + t;
      model_.add(fence);
    }
    add_turn(threads, fmt::format("@%p0 fence{};", semantics_of(fence)));
  }

  void add_barrier() {
    const int size = one_of({32, block_threads, block_threads, block_threads});
    for (int first = 0; first < block_threads; first += size) model_.add_barrier(block_ * block_threads + first, size);
    add_turn({}, size == 32 ? "bar.warp.sync -1;" : one_of({0, 1}) == 0 ? "bar.sync 0;" : "barrier.sync 1, 64;");
  }

  /// Mostly a release and an acquire, of which any part may be missing, misplaced or too narrow.
  void hand_over() {
    const auto add_fence_between_barriers = [&](bool has_fence) {
      if (below(2) == 0) add_barrier();
      if (has_fence) add_fence();
      if (below(2) == 0) add_barrier();
    };
    const int flag = any_flag();
    const bool releases = below(3) == 0;
    add_fence_between_barriers(!releases && below(8) != 0);
    add_flag_access(static_cast<Operation::Kind>(one_of({Operation::store, Operation::atom, Operation::red})), flag,
                    releases);
    if (below(4) == 0) {
      if (below(2) == 0) choose_block();
      add_flag_access(static_cast<Operation::Kind>(one_of({Operation::store, Operation::atom, Operation::red})), flag,
                      false);
    }
    choose_block();
    const bool acquires = below(3) == 0;
    add_flag_access(static_cast<Operation::Kind>(one_of({Operation::load, Operation::load, Operation::atom})), flag,
                    acquires);
    add_fence_between_barriers(!acquires && below(8) != 0);
  }

  void choose_block() { block_ = below(data_is_shared_ ? cluster_blocks : blocks); }

  std::mt19937 random_;
  bool data_is_shared_;
  Model model_;
  int block_ = 0;
  int turns_ = 0;
};

TEST(MemoryModel, RacesAreFoundJustWhereItsDefinitionsHaveOne) {
  const char* const asked = std::getenv("PTXACT_RANDOM_PROGRAMS");
  const unsigned programs = asked != nullptr ? std::stoul(asked) : 300;
  std::array<unsigned, 4> verdicts{};
  // These have more exchanges than are remembered, one that looks like a lock's, and a flag that is read again.
  std::vector<unsigned> seeds{3836, 4155, 24113};
  std::ranges::copy(std::views::iota(0U, programs), std::back_inserter(seeds));
  for (const unsigned seed : seeds) {
    const RandomProgram program(seed, seed % 8 >= 6);
    ++verdicts[program.verdict];
    std::vector<std::string> findings =
        findings_of({program.body, "block 64 grid 4 cluster 2", ".shared .align 16 .b8 words[1024];"},
                    {.threads = 1, .engine = seed % 5 == 0 ? Engine::plain : Engine::fast});
    std::erase_if(findings, [](const std::string& finding) { return finding.find("%rd15") != std::string::npos; });
    EXPECT_EQ(!findings.empty(), program.verdict == Model::race) << "seed " << seed << '\n'
                                                                 << program.body << testing::PrintToString(findings);
  }
  EXPECT_GT(verdicts[Model::race], programs / 4);
  EXPECT_GT(verdicts[Model::ordered_by_flags], programs / 8);
}

}  // namespace
}  // namespace ptxact::executor
