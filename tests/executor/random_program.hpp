// Writes programs aimed at the fast engine's short cuts: values that are linear and nearly wrap, writes under every
// kind of mask, addresses of every pattern, and values with one writer, which may be forwarded. They race, which both
// engines must resolve alike.
#pragma once

#include <fmt/core.h>

#include <random>

#include "probe.hpp"

namespace ptxact::executor {

class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {}

  Probe probe() {
    std::string body =
        "mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y; mov.u32 %r2, %ctaid.x; mov.u32 %r3, %a; mov.u32 %r4, %tid.x;\n";
    body += ".reg .b32 %s<2000>; .reg .b64 %w<2000>; .reg .b16 %v<2000>; .local .align 16 .b8 own[1040];\n";
    body += "mov.u32 %r10, words; mad.lo.u32 %r9, %t, 8, %r10; st.shared.b64 [%r9], %x;\n";
    body += "mad.wide.u32 %rd9, %t, 8, %zeros; st.global.b64 [%rd9], %y;\n";
    body += statements(28, 0);
    for (std::size_t i = 0; i < 24; ++i) body += fill("emit S;\n");
    for (int i = 0; i < 8; ++i) body += fmt::format("emit %r{};\n", i);
    for (int i = 1; i < 5; ++i) body += fmt::format("mov.b64 {{%r0, %r1}}, %rd{}; emit %r0; emit %r1;\n", i);
    return {body, pick({"grid 2 block 32", "grid 2 block 96", "block 77", "block 8 12", "block 16 4", "block 32 4"}),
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
  /// `N` is a register that nothing else writes, and `S` one of those that came before, which may not have been
  /// written.
  std::string fill(const std::string& pattern) {
    std::string text;
    for (const char letter : pattern) {
      if (letter == 'K' || (letter == 'V' && below(3) != 0)) {
        text += constant();
      } else if (letter == 'R' || letter == 'V') {
        text += fmt::format("%r{}", below(8));
      } else if (letter == 'N' || letter == 'S') {
        text += fmt::format("%s{}", letter == 'N' ? ++singles_ : below(singles_ + 1));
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
    const std::string space = pick({"shared", "shared", "local", "global"});
    const std::string type = pick({"b32", "b32", "b64", "v2.b32", "v4.b32", "v4.u8", "v2.b64", "s8", "u16"});
    const bool is_wide = type == "v4.b32" || type == "v2.b64";
    const int size = type == "s8" ? 1 : type == "u16" ? 2 : type == "b32" || type == "v4.u8" ? 4 : is_wide ? 16 : 8;
    // Runs, broadcasts and repeats, and the same with one thread astray.
    std::string text =
        pick({"mov.b32 %r9, R;", "mov.b32 %r9, %t;", "and.b32 %r9, %t, 7;", "and.b32 %r9, %t, 15;",
              "and.b32 %r9, %t, 31;", "shr.u32 %r9, %t, 3;", "bfe.u32 %r9, %t, 3, 1;", "xor.b32 %r9, %t, 8;"});
    if (below(4) == 0) text += fmt::format(" setp.eq.u32 %p6, %t, {}; @%p6 add.u32 %r9, %r9, 1;", below(96));
    text += fmt::format(" mul.lo.u32 %r9, %r9, {}; and.b32 %r9, %r9, {}; ", size * (below(2) == 0 ? 1 : below(6)),
                        1024 - size);
    text += space == "global"
                ? "mad.wide.u32 %rd9, %r9, 1, %zeros; "
                : fmt::format("mov.u32 %r10, {}; add.u32 %r9, %r9, %r10; ", space == "shared" ? "words" : "own");
    const std::string address = space == "global" ? "[%rd9+16]" : "[%r9+16]";
    const std::string value = type == "b64"            ? "D"
                              : type == "v2.b64"       ? "{%rd2, %rd3}"
                              : type == "v2.b32"       ? "{%r5, %r6}"
                              : type.starts_with("v4") ? "{%r5, %r3, %r7, %r6}"
                                                       : "R";
    return text + pick({"", "", "@P "}) +
           (below(3) != 0 ? fmt::format("ld.{}.{} {}, {};", space, type, value, address)
                          : fmt::format("st.{}.{} {}, {};", space, type, address, value));
  }

  /// Splits values and joins them again, rightly or nearly so.
  std::string halves() {
    const std::string pattern =
        pick({"mov.b32 {{%v{0}, %v{1}}}, {3}; mov.b32 N, {{%v{0}, %v{2}}};",
              "cvt.u16.u32 %v{0}, {3}; shr.s32 %s{5}, {3}, {4}; cvt.u16.u32 %v{1}, %s{5}; mov.b32 N, {{%v{0}, %v{2}}};",
              "cvt.sat.u16.u32 %v{0}, {3}; mov.b32 {{_, %v{1}}}, {3}; mov.b32 N, {{%v{0}, %v{1}}};",
              "mov.b32 {{%v{0}, _}}, S; mov.b32 {{_, %v{1}}}, {3}; mov.b32 N, {{%v{0}, %v{1}}}; mov.b32 N, {{%v{1}, "
              "%v{0}}};",
              "mov.b64 %w{0}, {{{3}, S}}; mov.b64 {{N, R}}, %w{0}; cvt.u32.u64 N, %w{0};",
              "cvt.s64.s32 %w{0}, {3}; mov.b64 {{N, N}}, %w{0};",
              "cvt.u64.u32 %w{0}, {3}; cvt.s64.s32 %w{1}, S; bfi.b64 %w{5}, %w{0}, %w{1}, 32, {6}; mov.b64 {{N, N}}, "
              "%w{5};"});
    const std::size_t first = singles_ + 1;
    const std::string source = fill(below(4) == 0 ? "R" : "S");
    singles_ += 3;
    return fmt::format(fmt::runtime(pattern), first, first + 1, first + (below(4) != 0 ? 1 : 0), source,
                       pick({"16", "16", "15"}), first + 2, pick({"32", "32", "31"}));
  }

  /// An index is widened and added to a base. The product may have another reader, or the add be jumped to.
  std::string indexing(int label) {
    const std::string product = fmt::format("%w{}", ++singles_);
    std::string text = fmt::format(fmt::runtime(pick({"mul.wide.s32 {}, R, V;", "mul.wide.u32 {}, R, V;",
                                                      "cvt.s64.s32 {}, R;", "cvt.u64.u32 {}, R;"})),
                                   product);
    text = below(6) == 0 ? fmt::format("@P bra add{0}; {1} add{0}: ", label, text) : pick({"", "", "", "@P "}) + text;
    return text + fmt::format(fmt::runtime(pick({"add.s64 D, {0}, D;", "add.u64 D, D, {0};", "add.s64 D, {0}, {0};",
                                                 "@P add.s64 D, D, {0};", "add.s64 D, D, D; xor.b64 D, D, {0};"})),
                              product);
  }

  /// Those lanes take part that are there.
  std::string collective() {
    return "activemask.b32 %r11; " +
           pick({"vote.sync.ballot.b32 R, P, %r11;", "vote.sync.any.pred P, P, %r11;",
                 "vote.sync.all.pred P, !P, %r11;", "vote.sync.uni.pred P, P, %r11;", "mov.b32 R, %r11;",
                 "shfl.sync.idx.b32 R|P, R, V, 0x181f, %r11;", "shfl.sync.up.b32 R|P, R, V, 0, %r11;",
                 "shfl.sync.down.b32 R, R, V, V, %r11;"});
  }

  std::string loop(int label, int depth) {
    return fmt::format("\nloop{0}: {2}sub.s32 %r{1}, %r{1}, 1; setp.gt.s32 %p7, %r{1}, 0; @%p7 bra loop{0};", label,
                       20 + depth, statements(4, depth + 1));
  }

  std::string statement(int depth) {
    const int label = ++labels_;
    switch (below(depth < 2 ? 18 : 15)) {
      case 0:
        return below(2) == 0 ? fill(comparison())
                             : fill(fmt::format(".reg .pred %q{0}, %u{0}; setp.lt.u32 %q{0}, R, V; not.pred %u{0}, "
                                                "%q{0}; {1}%u{0} add.u32 R, R, 1;",
                                                label, pick({"@", "@!"})));
      case 1:
      case 2: return fill(access());
      case 3:
        return fill(pick({"mov.u32 R, %tid.x;", "mov.u32 R, K;", "mov.u32 N, %tid.x;", "mov.u32 N, %tid.y;",
                          "mov.u32 N, %ctaid.x;", "mov.u32 N, %laneid;", "shfl.sync.bfly.b32 R, R, 1, 31, -1;"}));
      case 9: return fill(collective());
      case 4: return fill(access());
      case 5: return fill(halves());
      case 8: return fill(indexing(label));
      case 6:
      case 7:
        return fill(pick({"", "", "", "@P "}) +
                    pick({"mov.b32 N, S;", "mov.b32 N, V;", "mov.b32 R, S;", "add.s32 N, S, V;", "xor.b32 N, S, %b;",
                          "mul.hi.s32 N, K, K;", "add.s32 R, R, S;"}));
      case 17:
        // A few threads go round a loop by themselves.
        return fmt::format("xor.b32 %r{0}, %t, {1}; rem.u32 %r{0}, %r{0}, {2}; sub.s32 %r{0}, 9, %r{0};", 20 + depth,
                           below(64), pick({"24", "40", "99"})) +
               loop(label, depth);
      case 16:
        return fill(comparison() + " @P bra ") + fmt::format("skip{0};\n{1}skip{0}:", label, statements(4, depth + 1));
      case 15: return fill(fmt::format("and.b32 %r{}, R, 3;", 20 + depth)) + loop(label, depth);
      default:
        return fill(pick({"", "", "", "@P ", "@!P "}) + pick({"add.s32 R, R, V;",
                                                              "sub.u32 R, V, R;",
                                                              "mul.lo.s32 R, R, V;",
                                                              "mad.lo.s32 R, R, V, V;",
                                                              "shl.b32 R, R, V;",
                                                              "and.b32 R, R, V;",
                                                              "or.b32 R, R, V;",
                                                              "xor.b32 R, R, V;",
                                                              "shr.u32 R, R, V;",
                                                              "selp.b32 R, V, V, P;",
                                                              "mov.b32 R, R;",
                                                              "cvt.s64.s32 D, R;",
                                                              "cvt.u64.u32 D, R;",
                                                              "cvt.u32.u64 R, D;",
                                                              "cvt.s32.s8 R, R;",
                                                              "mul.wide.s32 D, R, V;",
                                                              "mad.wide.u32 D, R, V, D;",
                                                              "add.s64 D, D, D;",
                                                              "mul.lo.s64 D, D, K;",
                                                              "shl.b64 D, D, V;",
                                                              "setp.lt.s64 P, D, D;",
                                                              "setp.ge.u64 P, D, K;",
                                                              "mov.b64 D, {R, R};",
                                                              "shr.s32 R, R, K;",
                                                              "shr.u64 D, D, K;",
                                                              "div.u32 R, R, K;",
                                                              "rem.s32 R, R, K;",
                                                              "div.s64 D, D, K;",
                                                              "rem.u64 D, D, K;",
                                                              "min.s32 R, R, V;",
                                                              "max.u32 R, V, R;",
                                                              "neg.s32 R, R;",
                                                              "not.b32 R, R;",
                                                              "and.b64 D, D, K;",
                                                              "fma.rn.f32 R, R, R, R;",
                                                              "prmt.b32 R, R, V, K;"}));
    }
  }

  std::string statements(int count, int depth) {
    std::string text;
    for (int i = 0; i < count; ++i) {
      const std::string next = statement(depth);
      // Lanes that part may never meet at the same shuffle.
      if (depth == 0 || !next.starts_with("shfl")) text += next + "\n";
    }
    return text;
  }

  std::mt19937 random_;
  int labels_ = 0;
  std::size_t singles_ = 0;
};

}  // namespace ptxact::executor
