// What is expected to fuse or fold was read from the sm_90 machine code that ptxas 13.0 makes of the same text.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <ptxact/executor/parser.hpp>
#include <ptxact/executor/rewrites.hpp>
#include <string>
#include <vector>

namespace ptxact::executor {
namespace {

using testing::HasSubstr;
using testing::Not;

/// a to e come from memory, k is a parameter, and p and q are unknown. w is stored at the end.
Module module_with(const std::string& body, const std::string& target = "sm_90") {
  return parse(fmt::format(R"(.version 8.7
    .target {}
    .address_size 64
    .const .b32 table[4];
    .func helper() {{ ret; }}
    .func (.param .b32 r) square(.param .b32 s) {{
      .reg .b32 a; ld.param.b32 a, [s]; mul.f32 a, a, a; st.param.b32 [r], a; }}
    .entry k(.param .u64 data, .param .b32 factor) {{
      .reg .b32 a, b, c, d, e, k, t, u, v, w, i; .reg .b64 m, x, y, z; .reg .b16 g, h; .reg .pred p, q;
      ld.param.u64 m, [data]; ld.param.b32 k, [factor]; ld.global.v4.b32 {{a, b, c, d}}, [m]; ld.global.b32 e, [m+16];
      setp.eq.u32 p, e, 1; setp.eq.u32 q, e, 2;
      {}
      st.global.b32 [m], w; }})",
                           target, body));
}

std::string rewritten(const std::string& body, const RewriteOptions& options = {},
                      const std::string& target = "sm_90") {
  Module module = module_with(body, target);
  rewrite(module.functions.back(), module, options);
  std::string text;
  const Function& function = module.functions.back();
  for (const Instruction& instruction : function.body) text += to_text(instruction, function, module) + "; ";
  return text;
}

struct Between {
  const char* text;
  bool fuses;
};

TEST(Rewrites, FuseWithinWhatPtxasTakesForABasicBlock) {
  const Between cases[] = {{"", true},
                           {"bar.sync 0;", true},
                           {"bra L; M: ret; L:", true},
                           {"@p add.u32 c, c, 1;", true},
                           {"@p ld.global.b32 v, [m];", true},
                           {"@p bra L; add.f32 v, d, e; L:", true},
                           {"@p bra L; mov.b32 v, 1; bra M; L: mov.b32 v, 2; M:", true},
                           {"setp.eq.u32 p, 1, 1; @p st.global.b32 [m+4], d;", true},
                           {"setp.eq.u32 p, 1, 2; @p st.global.b32 [m+4], t;", true},
                           {"div.u32 c, c, d;", true},
                           {"div.full.f32 c, c, d;", true},
                           {"sqrt.rn.f32 c, 2.0;", true},
                           {"abs.f32 v, t;", true},
                           {"@p ld.global.b32 c, [m];", false},
                           {"@p st.global.b32 [m+4], d;", false},
                           {"@p ret;", false},
                           {"@p bra L; mov.b32 c, d; L:", false},
                           {"div.s32 c, c, d;", false},
                           {"bfind.u64 c, m;", false},
                           {"div.rn.f32 v, c, d;", false},
                           {"membar.gl;", false},
                           {"call helper;", false},
                           {"st.global.b32 [m+4], t;", false},
                           {"@p mov.b32 t, d;", false}};
  for (const auto& [text, fuses] : cases) {
    const std::string result = rewritten(fmt::format("mul.f32 t, a, b; {} add.f32 w, t, c;", text));
    EXPECT_EQ(result.find("fma.rn.f32 w, a, b, c") != std::string::npos, fuses) << text << "\n" << result;
  }
}

TEST(Rewrites, FuseAcrossBlocksWhenAFactorTakesNoRegister) {
  const Between cases[] = {{"mov.b32 u, 0f40400000;", true},
                           {"mov.b32 u, k;", true},
                           {"neg.f32 u, k;", true},
                           {"cvt.rn.f32.u32 u, 3;", true},
                           {"mov.u64 x, table; ld.const.b32 u, [x+4];", true},
                           {"ld.const.b32 u, [e];", false},
                           {"add.f32 u, k, k;", false}};
  for (const auto& [text, fuses] : cases) {
    const std::string result = rewritten(fmt::format("{} mul.f32 t, a, u; @p ret; add.f32 w, t, c;", text));
    EXPECT_EQ(result.find("fma.rn.f32 w") != std::string::npos, fuses) << text << "\n" << result;
  }
}

TEST(Rewrites, SeeThroughCopiesAndSigns) {
  const Between cases[] = {
      {"mov.b32 u, t;", true},
      {"neg.f32 u, t;", true},
      {"mul.f32 u, t, 1.0;", true},
      {"max.f32 u, t, t;", true},
      {"cvt.f32.f32 u, t;", true},
      {"selp.f32 u, t, t, p;", true},
      {"mov.b64 x, {t, d}; mov.b64 {u, v}, x;", true},
      {".local .b32 s[4]; st.local.b32 [s+4], t; ld.local.b32 u, [s+4];", true},
      {".local .b32 s[4]; st.local.b32 [s+4], t; mov.u32 i, s; add.u32 v, i, e; ld.local.b32 u, [v];", false},
      {".shared .b32 s[4]; st.shared.b32 [s+4], t; ld.shared.b32 u, [s+4];", false},
      {"neg.ftz.f32 u, t;", false},
      {"abs.f32 u, t;", false},
      {"xor.b32 u, t, 0x80000000;", false},
      {"selp.f32 u, t, d, p;", false}};
  for (const auto& [text, fuses] : cases) {
    const std::string result = rewritten(fmt::format("mul.f32 t, a, b; {} add.f32 w, u, c;", text));
    EXPECT_EQ(result.find("fma.rn.f32 w") != std::string::npos, fuses) << text << "\n" << result;
  }
}

TEST(Rewrites, FuseOnlyWhereTheModifiersAllow) {
  const std::pair<const char*, const char*> fused[] = {
      {"mul.ftz.f32 t, a, b; add.ftz.sat.f32 w, t, c;", "fma.rn.ftz.sat.f32 w, a, b, c"},
      {"mul.f32 t, a, 3.0; sub.f32 w, c, t;", "fma.rn.f32 w, a, 0fC0400000, c"},
      {"mul.bf16x2 t, a, b; @p add.bf16x2 w, c, t;", "@p fma.rn.bf16x2 w, a, b, c"},
      {"mul.f64 x, m, m; add.f64 y, x, m; cvt.u32.u64 w, y;", "fma.rn.f64 y, m, m, m"},
      {"mul.rn.f32x2 x, m, m; add.rn.f32x2 y, x, m; cvt.u32.u64 w, y;", "fma.rn.f32x2 y, m, m, m"}};
  for (const auto& [text, result] : fused) EXPECT_THAT(rewritten(text), HasSubstr(result));
  for (const char* text :
       {"mul.rn.f32 t, a, b; add.f32 w, t, c;", "mul.f32 t, a, b; add.rn.f32 w, t, c;",
        "mul.ftz.f32 t, a, b; add.f32 w, t, c;", "mul.sat.f32 t, a, b; add.f32 w, t, c;",
        "mul.f16x2 t, a, b; add.bf16x2 w, t, c;", "mul.f32 t, 1.1, 3.3; add.f32 w, t, c;",
        "mul.f32 t, a, b; add.f32 w, t, t;", "mul.f32 t, a, b; mul.f32 u, b, a; add.f32 w, t, u;",
        "@p mul.f32 t, a, b; add.f32 w, t, c;", "mul.bf16x2 t, a, b; neg.bf16x2 u, t; add.bf16x2 w, u, c;"}) {
    EXPECT_THAT(rewritten(text), Not(HasSubstr("fma")));
  }
}

TEST(Rewrites, ChooseBetweenTwoProductsAsPtxasDoes) {
  const std::string products = "mul.f32 t, a, b; mul.f32 u, c, d; ";
  EXPECT_THAT(rewritten(products + "add.f32 w, u, t;"), HasSubstr("fma.rn.f32 w, c, d, t"));
  // The product with one use wins, and the loser is fused nowhere, not even earlier.
  EXPECT_THAT(rewritten(products + "add.f32 v, t, e; st.global.b32 [m+4], v; add.f32 w, t, u;"),
              testing::AllOf(HasSubstr("add.f32 v, t, e"), HasSubstr("fma.rn.f32 w, c, d, t")));
  // Between products with several uses, what was fused earlier stays.
  EXPECT_THAT(
      rewritten(products + "add.f32 v, u, e; add.f32 i, t, e; st.global.v2.b32 [m+8], {v, i}; add.f32 w, t, u;"),
      testing::AllOf(HasSubstr("fma.rn.f32 v, c, d, e"), HasSubstr("fma.rn.f32 w, a, b, u")));
}

TEST(Rewrites, SeeThroughALoopThatChangesNothing) {
  EXPECT_THAT(rewritten("neg.f32 t, a; L: selp.f32 w, b, t, q; @p mov.b32 t, t; @q bra L;"), HasSubstr("xor.b32"));
}

TEST(Rewrites, KeepAFactorThatIsOverwritten) {
  EXPECT_THAT(rewritten("mul.f32 t, a, b; mov.b32 a, d; add.f32 w, t, a;"),
              testing::ContainsRegex("mov.b32 %ptxas[0-9]+, a; mov.b32 a, d; fma.rn.f32 w, %ptxas[0-9]+, b, a"));
}

TEST(Rewrites, FoldApproximationsAndDropIdentities) {
  const std::pair<const char*, const char*> cases[] = {
      {"ex2.approx.f32 w, 1.3;", "mov.b32 w, 1075680804"},
      {"ex2.approx.f32 w, -130.3;", "mov.b32 w, 425853"},
      {"lg2.approx.f32 w, 0f000116C2;", "mov.b32 w, 3271876748"},
      {"rsqrt.approx.f32 w, 0f000116C2;", "mov.b32 w, 1621981450"},
      {"sin.approx.f32 w, 100.0;", "mov.b32 w, 3204555054"},
      {"tanh.approx.f32 w, 1.3;", "tanh.approx.f32 w"},
      {"neg.f32 w, 0f7FA00001;", "mov.b32 w, 4292870145"},
      {"div.full.f32 w, a, 3.0;", "mul.f32 w, 0f3EAAAAAB, "},
      {"div.full.f32 w, a, b;", "e, 2; div.full.f32 w, a, b; st"},
      {"div.approx.ftz.f32 t, a, b; add.ftz.f32 w, t, c;", "fma.rn.ftz.f32 w, "},
      {"rcp.approx.f32 t, a; add.f32 w, t, c;", "fma.rn.f32 w, "},
      {"rcp.approx.ftz.f32 t, a; rcp.approx.ftz.f32 w, t;", "mov.b32 w, a"},
      {"ex2.approx.ftz.f32 t, a; rcp.approx.ftz.f32 w, t;", "ex2.approx.ftz.f32 w, "},
      {"mul.f32 w, a, 1.0;", "mov.b32 w, a"},
      {"mul.rn.f32 w, a, 1.0;", "mul.rn.f32 w, a"},
      {"mul.f32 t, a, -1.0; neg.f32 w, t;", "mov.b32 w, a"},
      {"mul.f32 t, a, 2.0; sub.f32 w, t, a;", "mov.b32 w, a"},
      {"mul.f32 t, a, 2.0; sub.f32 w, a, t;", "mul.f32 w, a, "},
      {"mul.f32 t, a, 2.0; add.f32 w, t, a;", "fma.rn.f32 w, a, "},
      {"min.f32 w, a, a;", "mov.b32 w, a"}};
  for (const auto& [text, result] : cases) EXPECT_THAT(rewritten(text), HasSubstr(result));
}

TEST(Rewrites, FollowTheOptions) {
  const std::string pair = "mul.f32 t, a, b; add.f32 w, t, c;";
  EXPECT_THAT(rewritten(pair, {.fuse = false}), HasSubstr(pair));
  EXPECT_THAT(rewritten(pair, {.optimise = false}), HasSubstr(pair));
  EXPECT_THAT(rewritten(pair, {}, "sm_90, debug"), HasSubstr(pair));
}

TEST(Rewrites, FuseRoundedPairsOnlyUpToRelease13) {
  const auto fuses = [](const char* rounding, const RewriteOptions& options) {
    const std::string body = fmt::format("mul{0}.f32x2 x, m, m; add{0}.f32x2 y, x, m; cvt.u32.u64 w, y;", rounding);
    return rewritten(body, options, "sm_100").find("fma") != std::string::npos;
  };
  EXPECT_TRUE(fuses(".rn", {.release = {12, 9}, .fuse = false}));
  EXPECT_TRUE(fuses(".rn", {.release = {13, 0}}));
  EXPECT_FALSE(fuses(".rn", {.release = {13, 1}}));
  EXPECT_TRUE(fuses("", {.release = {13, 4}}));
  EXPECT_FALSE(fuses("", {.release = {13, 4}, .fuse = false}));
}

TEST(Rewrites, ReportWhatWasFused) {
  Module fused = module_with("mul.f32 t, a, b;\nadd.f32 w, t, c;");
  const std::vector<Rewrite> made = rewrite(fused.functions.back(), fused, {}).changes;
  ASSERT_EQ(made.size(), 1U);
  EXPECT_EQ(made[0].position.line, 13U);
  EXPECT_EQ(made[0].description, "add.f32 takes the unrounded product of line 12");
}

/// Whether, with no ptxas to ask, anything is left to be checked as the kernel runs.
bool doubts(const std::string& body, const RewriteOptions& options = {}) {
  return rewritten(body, options).find(unproven_opcode) != std::string::npos;
}

TEST(Rewrites, DoubtOnlyWhereCodeMayMove) {
  EXPECT_TRUE(doubts("mov.b32 t, b; L: add.f32 w, t, w; mul.f32 t, w, a; @p bra L;"));
  EXPECT_TRUE(doubts("mul.f32 t, a, b; L: add.f32 w, t, c; @p bra L;"));
  EXPECT_TRUE(doubts("mul.f32 t, a, a; add.f32 w, t, a; @q st.global.b32 [m], t; @p ret;"));
  EXPECT_TRUE(doubts(".local .b32 s; mul.f32 t, a, b; st.local.b32 [s], t; add.f32 w, t, c;"));
  EXPECT_FALSE(doubts("mul.f32 t, a, b; add.f32 w, t, c; @p ret;"));
  EXPECT_FALSE(doubts("mul.f32 t, a, b; st.global.b32 [m], t; add.f32 w, t, c;"));
  EXPECT_TRUE(doubts("mul.f32 t, a, b; add.f32 w, t, c;", {.follows_rules = false}));
}

/// A ptxas whose code stays the same under just the changes for which `is_same` holds.
RewriteOptions answering(int& runs, const std::function<bool(const std::string&)>& is_same) {
  return {.follows_rules = false, .assemble = [&runs, is_same](std::span<const Respelling> changes) {
            ++runs;
            const auto is_harmless = [&](const std::string& text) { return text.ends_with(' ') || is_same(text); };
            const bool same = std::ranges::all_of(changes, is_harmless, &Respelling::text);
            return Answer{CodeHash{same ? 0U : 1U, 0}};
          }};
}

TEST(Rewrites, TakePtxasAtItsWord) {
  const std::string body = "mul.f32 t, a, b; mul.f32 u, c, d; add.f32 w, t, u;";
  const auto after = [&](const std::string& spelling, int most_runs) {
    int runs = 0;
    const std::string text =
        rewritten(body, answering(runs, [&](const std::string& change) { return change == spelling; }));
    EXPECT_LE(runs, most_runs) << spelling;
    return text;
  };
  const auto proven = [](const char* text) { return testing::AllOf(HasSubstr(text), Not(HasSubstr(unproven_opcode))); };
  EXPECT_THAT(after("fma.rn.f32 w, a, b, u", 2), proven("fma.rn.f32 w, a, b, u"));
  EXPECT_THAT(after("fma.rn.f32 w, c, d, t", 7), proven("fma.rn.f32 w, c, d, t"));
  EXPECT_THAT(after("add.rn.f32 w, t, u", 3), proven("add.f32 w, t, u"));
  EXPECT_THAT(after("nothing", 18), HasSubstr(unproven_opcode));
}

TEST(Rewrites, InferNoScalingOfAProductThatHasOtherReaders) {
  int runs = 0;
  const RewriteOptions options = answering(runs, [](const std::string&) { return false; });
  const std::string scaled = "mul.f32 t, a, a; mul.f32 w, t, 2.0;";
  EXPECT_THAT(rewritten(scaled, options), Not(HasSubstr(unproven_opcode)));
  EXPECT_THAT(rewritten(scaled + "rcp.approx.f32 u, t; st.global.b32 [m+8], u;", options),
              testing::AllOf(HasSubstr("mul.f32 w, t,"), HasSubstr(unproven_opcode)));
}

TEST(Rewrites, DoubtTheReciprocalOfAPowerThatIsStoredInLocalMemory) {
  const std::string power = ".local .b32 s; ex2.approx.ftz.f32 t, a;";
  EXPECT_TRUE(doubts(power + "st.local.b32 [s], t; div.approx.ftz.f32 w, b, t;"));
  EXPECT_TRUE(doubts(power + "st.local.b32 [s], t; ld.local.b32 u, [s]; rcp.approx.ftz.f32 w, u;"));
  EXPECT_FALSE(doubts(power + "st.local.b32 [s], b; rcp.approx.ftz.f32 w, t;"));
}

TEST(Rewrites, DoubtAHalfWhoseNegatedCopyIsOverwrittenUnderAGuard) {
  const std::string first = ".reg .b16 n, o, r; mov.b32 {g, h}, a; mul.bf16 o, g, h; neg.bf16 n, h;";
  const std::string second = "mul.bf16 r, g, n; mov.b32 w, {o, r};";
  EXPECT_TRUE(doubts(first + "@p neg.bf16 n, n;" + second));
  EXPECT_FALSE(doubts(first + second));
}

TEST(Rewrites, InferNothingFromAPtxasWhoseCodeVariesByChance) {
  const auto after = [](const std::function<std::uint64_t(const std::string&)>& code_of) {
    const auto assemble = [&](std::span<const Respelling> changes) {
      return Answer{CodeHash{changes.empty() ? 0 : code_of(changes[0].text), 0}};
    };
    return rewritten("mul.f32 t, a, b; add.f32 w, t, c;", {.follows_rules = false, .assemble = assemble});
  };
  // It does not fuse, and has two ways to write that.
  EXPECT_THAT(after([](const std::string& text) { return text.starts_with("fma") ? 2 : 1; }),
              testing::AllOf(HasSubstr("add.f32 w, t, c"), Not(HasSubstr(unproven_opcode))));
  EXPECT_THAT(after(std::hash<std::string>{}), HasSubstr(unproven_opcode));
}

TEST(Rewrites, FollowASumThatIsFusedForSomeReadersAlone) {
  int runs = 0;
  const RewriteOptions options = answering(runs, [](const std::string& change) {
    return change.ends_with("fma.rn.f32 %ptxact_fused, a, b, c; add.rn.f32 u, t, c") ||
           change == "mul.rn.f32 w, %ptxact_fused, d";
  });
  EXPECT_THAT(
      rewritten("mul.f32 t, a, b; add.f32 u, t, c; st.global.v2.b32 [m+8], {t, u}; mul.rn.f32 w, u, d; @p ret;",
                options),
      testing::ContainsRegex("fma.rn.f32 %ptxas12, a, b, c; add.f32 u, t, c; .*t, u.; mul.rn.f32 w, %ptxas12, d"));
}

TEST(Rewrites, CheckEachParameterThatMayBeAScale) {
  const auto checks = [](bool gets_scale) {
    Module module = parse(R"(.version 8.7 .target sm_90 .address_size 64
      .func (.reg .b32 r) product(.reg .b32 x, .reg .b32 y) { mul.f32 r, x, y; ret; })");
    return rewrite(module.functions.back(), module, {.gets_scale = gets_scale}).changes.size();
  };
  EXPECT_EQ(checks(true), 2U);
  EXPECT_EQ(checks(false), 0U);
}

TEST(Rewrites, FindTheOneWrongPredictionAmongManyInFewRuns) {
  std::string body;
  for (int i = 0; i < 64; ++i)
    body +=
        fmt::format("mul.f32 t, a, {}.5; add.f32 {}, t, c; st.global.v2.b32 [m], {{u, v}};", i, i == 40 ? "v" : "u");
  int runs = 0;
  const std::string text = rewritten(body, answering(runs, [](const std::string& change) {
                                       return change.starts_with("fma.rn.f32 u") || change.starts_with("add.rn.f32 v");
                                     }));
  EXPECT_THAT(text,
              testing::AllOf(HasSubstr("add.f32 v"), Not(HasSubstr("add.f32 u")), Not(HasSubstr(unproven_opcode))));
  EXPECT_LE(runs, 16);
}

/// Text that is in doubt, and the change to it after which it is not.
struct Doubtful {
  std::string text;
  std::string_view part;
  std::string_view harmless;
};

TEST(Rewrites, DoubtEachKindAndNotItsHarmlessNeighbour) {
  const std::string loop = "mov.u32 i, 0; L: .pragma \"nounroll\";";
  const std::string again = "st.global.b32 [m+8], w; add.u32 i, i, 1; setp.lt.u32 q, i, e; @q bra L;";
  const auto call = [](const char* argument, const char* result) {
    return fmt::format("{{ .param .b32 r, s; st.param.b32 [s], {}; call (r), square, (s); ld.param.b32 {}, [r]; }}",
                       argument, result);
  };
  const Doubtful cases[] = {
      // A copy of the sum, or the sum itself, in a later block.
      {"mul.f32 t, a, b; add.f32 u, t, a; st.global.v2.b32 [m+8], {t, u}; add.f32 w, u, b; @p ret;", "@p ret;", ""},
      {"mul.f32 t, a, b; add.f32 u, t, c; st.global.b32 [m+8], u; add.f32 w, t, d; @p ret;", "@p ret;", ""},
      {"mul.f32 t, a, b; add.f32 u, t, c; mul.f32 v, u, d; mul.f32 w, u, e; st.global.b32 [m+8], v; call helper;",
       "call helper;", "@p ret;"},
      {"mul.f32 t, a, b; add.f32 w, t, c; add.f32 a, c, d; @p st.global.b32 [m+8], a;", "add.f32 a,", "add.f32 v,"},
      {"ex2.approx.ftz.f32 t, a; st.global.b32 [m+8], t; rcp.approx.ftz.f32 w, t; @p ret;", "@p ret;", ""},
      {"ex2.approx.f32 i, e; mul.f16x2 t, a, b; sub.f16x2 u, t, a; mul.f16x2 w, c, t; st.global.v2.b32 [m+8], {i, u};",
       "approx", "approx.ftz"},
      // Code that is removed late.
      {"mul.f32 t, a, b; add.f32 u, t, c; sub.f32 v, a, t; ex2.approx.ftz.f32 i, t; setp.lt.f32 q, i, 0.0; selp.b32 w, "
       "u, "
       "v, q;",
       "0.0", "3.0"},
      {"mul.f32 t, a, b; shfl.sync.idx.b32 v, t, 1, 31, -1; add.f32 w, t, c;", "b32 v,", "b32 c,"},
      {".local .b32 s[2]; mul.f32 t, a, b; st.local.b32 [s], t; ld.local.b32 u, [s]; add.f32 v, u, c;"
       "mov.u32 i, s; add.u32 i, i, e; ld.local.b32 d, [i]; xor.b32 w, v, d;",
       "[s], t", "[s], a"},
      {loop + "mul.f32 t, a, b; add.f32 a, a, c; add.f32 w, t, d;" + again, "mul.f32 t", "mul.rn.f32 t"},
      {"mul.f32 t, a, b; mul.rn.f32 u, t, 1.0; add.f32 w, u, c;", "1.0", "3.0"},
      {"mul.f32 t, a, b; mul.f32 u, t, 2.0; sub.f32 w, u, t;", "mul.f32 t", "add.f32 t"},
      {"mul.f32 t, a, 2.0; sub.f32 u, a, t; add.f32 w, u, t;", "2.0", "3.0"},
      {"abs.ftz.f32 t, a; mul.ftz.f32 u, t, b; mul.f32 w, u, 2.0;", "mul.f32 w", "mul.ftz.f32 w"},
      {"rsqrt.approx.f32 t, 3.0; sub.f32 w, t, 3.0;", "w, t, 3.0", "w, t, a"},
      {"mul.f32 t, a, b; ex2.approx.f32 u, 2.0; div.full.ftz.f32 w, t, u;", "ex2.approx.f32", "mov.f32"},
      {"add.f32 t, a, b; setp.lt.ftz.f32 q, t, 0.0; selp.b32 w, c, d, q;", "add.f32", "add.ftz.f32"},
      {call("a", "t") + call("b", "u") + "mul.f32 v, t, u; abs.f32 w, v;", "t, u;", "t, a;"},
      // The payloads of NaNs.
      {"neg.f32 w, a; @p bra M; @q add.f32 w, b, c; M:", "@p bra M;", ""},
      {"neg.f32 t, a; neg.f32 u, a; selp.f32 w, t, u, p;", "u, a", "u, b"},
      {"neg.f32 t, a; selp.f32 w, t, b, q; @p bra M; mov.b32 t, c; M: st.global.b32 [m+8], t;", "mov.b32 t, c;", ""},
      // Faults that are not among the recorded kernels.
      {"add.sat.f32 t, a, b; add.f32 u, t, -1.0; abs.f32 w, u;", "-1.0", "-0.5"},
      {".reg .b16 h<5>; ld.global.v4.b16 {h0, h1, h2, h3}, [m]; mul.rn.f16 g, h1, h0; mov.b16 h4, 0xBC00; @p mul.f16 "
       "h1, h4, h0; mul.f16 h, h1, h2; mov.b32 w, {g, h};",
       "0xBC00", "0xBD00"},
      {"add.s32 t, a, b; sub.sat.s32 w, t, b;", ".sat", ""},
      {"mul.sat.f32 t, a, b; mul.f32 v, t, 0.0; add.f32 u, v, 1.0; mul.f32 w, u, c;", "0.0", "3.0"},
      {"mul.f32 t, a, 2.0; st.global.b32 [m+8], t; sub.f32 w, t, a;", "2.0", "3.0"},
      {"mul.sat.f32 t, a, b; add.sat.f32 u, t, 1.0; mul.f32 w, u, c;", "1.0", "0.5"},
      {".reg .b16 h<6>; ld.global.v4.b16 {h0, h1, h2, h3}, [m]; add.f16 g, h0, h1; selp.b16 h4, h2, h1, p; add.f16 h, "
       "h4, h3; mov.b32 w, {g, h};",
       "h4, h3", "h4, h1"},
      {"mov.b32 w, a; cvt.u16.u32 g, b; cvt.u16.u32 h, c; @p set.ne.s32.u16 w, g, h;", "@p", ""},
      {"cos.approx.f32 t, a; shr.u64 x, m, t; cvt.u32.u64 w, x;", "m, t;", "m, b;"},
      {"add.sat.f32 t, a, b; abs.f16x2 w, t;", "abs.f16x2", "neg.f16x2"},
      {"neg.f32 t, a; mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {v, w}, {b, c}, {t}, {d, e};", "neg.f32",
       "not.b32"},
      {"@p bra M; setp.lt.ftz.f32 q, a, b; @q mul.f32 w, b, c; M:", ".ftz", ""},
      {"@p bra M; setp.lt.ftz.f32 q, a, b; mul.f32 t, b, c; selp.f32 w, t, w, q; M:", "@p bra M;", ""},
      {"@!p bra M;" + loop + "@p add.f32 w, w, b; setp.lt.f32 p, w, c;" + again + "M:", "@!p bra M;", ""},
      {"mov.b32 u, 0xBC00BC00; mul.sat.f16x2 t, a, u;"
       "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {v, w}, {b, c}, {t}, {d, e};",
       "mul.sat", "mul"}};
  for (auto [text, part, harmless] : cases) {
    EXPECT_TRUE(doubts(text)) << text;
    text.replace(text.find(part), part.size(), harmless);
    EXPECT_FALSE(doubts(text)) << text;
  }
}

}  // namespace
}  // namespace ptxact::executor
