#include <fmt/core.h>
#include <gtest/gtest.h>

#include <ptxact/executor/parser.hpp>
#include <string>
#include <vector>

namespace ptxact::executor {
namespace {

using Kind = Operand::Kind;
using Lines = std::vector<std::string>;
using Bytes = std::vector<std::uint8_t>;

const std::string header = ".version 8.7\n.target sm_90a\n.address_size 64\n";

/// The body starts on line 5.
std::string kernel(const std::string& body) { return header + ".entry k() {\n" + body + "}\n"; }

Lines lines_of(const Module& module) {
  Lines lines;
  const Function& function = module.functions.back();
  for (const Instruction& instruction : function.body) lines.push_back(to_text(instruction, function, module));
  return lines;
}

std::string error_of(const std::string& text) {
  try {
    parse(text);
  } catch (const ParseError& error) {
    return error.what();
  }
  return "accepted";
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST(Parser, ReadsTheHeaderAndAKernelsSignature) {
  const Module module = parse(
      "\xEF\xBB\xBF// made by hand\r\n.version 9.0\r\n.target sm_120f, debug\r\n.address_size 64\r\n"
      ".visible .entry k(.param .u64 .ptr .global .align 1 p, .param .align 64 .b8 map[128])\r\n"
      ".maxntid 128, 2 .minnctapersm 3 .explicitcluster .reqnctapercluster 2, 1, 1 { ret; }\r\n");
  EXPECT_EQ(module.version, 90);
  EXPECT_EQ(module.target, 120);
  EXPECT_EQ(module.target_suffix, 'f');
  EXPECT_TRUE(module.debug);
  const Function& function = module.functions.at(0);
  EXPECT_TRUE(function.is_kernel);
  EXPECT_EQ(function.parameter_count, 2U);
  EXPECT_EQ(function.variables[0].alignment, 8U);
  EXPECT_EQ(function.variables[1].alignment, 64U);
  EXPECT_EQ(function.variables[1].size, 128U);
  EXPECT_EQ(function.bounds.max_threads, (Extent{128, 2, 1}));
  EXPECT_EQ(function.bounds.required_cluster, (Extent{2, 1, 1}));
}

TEST(Parser, ReadsEveryKindOfOperand) {
  const Module module = parse(kernel(R"(
    .reg .b32 %r<1000000000>; .reg .b64 a; .reg .pred p, q; .reg .v2 .f32 v; .shared .u32 s[8];
    @!p ld.shared::cta.v2.u32 {%r1, _}, [ s + 4 * 2 ];
    ld .global .u32 %r999999999, [a+-4];
    ld.shared.u32 %r1, s[3];
    mov.u32 %r1, s[3];
    mov.u32 %r1, %tid.x;
    setp.lt.and.f32 p|q, v.y, 1.5, !p;
    st.v2.f32 [16], v;
    vmad.s32.s32.s32 %r1, -%r2.h1, %r3.b0, WARP_SZ;
    prefetch.tensor [a, {%r1, -1}];)"));
  EXPECT_EQ(lines_of(module), (Lines{"@!p ld.shared::cta.v2.u32 {%r1, _}, [s+8]", "ld.global.u32 %r999999999, [a+-4]",
                                     "ld.shared.u32 %r1, [s+12]", "mov.u32 %r1, s+12", "mov.u32 %r1, %tid.x",
                                     "setp.lt.and.f32 p|q, v_1, 0d3FF8000000000000, !p", "st.v2.f32 [0+16], {v_0, v_1}",
                                     "vmad.s32.s32.s32 %r1, -%r2.h1, %r3.b0, 32", "prefetch.tensor [a, {%r1, -1}]"}));
  const Function& function = module.functions[0];
  EXPECT_EQ(function.registers.size(), 9U);
  EXPECT_EQ(function.body[5].operands[2].bits_as({DataType::Kind::floating, 32}), 0x3FC00000U);
}

TEST(Parser, FoldsConstantExpressionsByTheirTypes) {
  const std::pair<const char*, std::int64_t> cases[] = {
      {"1 + 2 * 3", 7},    {"(1 << 4) | 0b11", 19}, {"010 + 0x1eU", 38}, {"-8 >> 1", -4},     {"-8U >> 60", 15},
      {"-7 / 2", -3},      {"-7 % 3", 0},           {"-1 < 0U", 0},      {"(.s64)~0 < 0", 1}, {"!5 ? 1 : 2", 2},
      {"1.5e+0 > 1.0", 1}, {"1 && 0 || 3 >= 3", 1}, {"0x1e+1", 31},      {"2 - -2", 4},       {"WARP_SZ / 2 - 1", 15}};
  for (const auto& [text, value] : cases) {
    const Module module = parse(kernel(fmt::format(".reg .b64 r; mov.b64 r, {};", text)));
    EXPECT_EQ(static_cast<std::int64_t>(module.functions[0].body[0].operands[1].value), value) << text;
  }
}

TEST(Parser, KeepsTheNamesOfNestedScopesApart) {
  const Function function = parse(kernel(R"(
    .reg .b32 r<4>;
    again: mov.b32 r1, 0;
    { .reg .b32 r1; mov.b32 r1, r2; bra again; again: bra done; }
    { .reg .b32 r<2>; mov.b32 r1, r2; bra again; }
    done:)"))
                                .functions[0];
  const auto operand = [&](int instruction, int position) {
    return function.body[instruction].operands[position].index;
  };
  EXPECT_NE(operand(1, 0), operand(0, 0));
  EXPECT_NE(operand(4, 0), operand(0, 0));
  EXPECT_NE(operand(4, 0), operand(1, 0));
  EXPECT_EQ(operand(4, 1), operand(1, 1));
  EXPECT_EQ(function.labels[operand(2, 0)].instruction, 3U);
  EXPECT_EQ(function.labels[operand(3, 0)].instruction, 6U);
  EXPECT_EQ(function.labels[operand(5, 0)].instruction, 0U);
}

TEST(Parser, LaysOutInitialisers) {
  const Module module = parse(header + R"(
    .func f();
    .extern .global .u16 rows[2][3];
    .global .u16 rows[2][3] = {{1}, {0x203, -1}};
    .const .f32 open[] = {1.0, 0f40000000};
    .global .attribute(.managed) .u64 table[] = {f, generic(rows) + 2};
    .global .u8 packed[2] = {0xFF00(generic(open)), 0xFF00(0x1234)};
    .extern .shared .align 16 .b8 dynamic[];)");
  ASSERT_EQ(module.variables.size(), 5U);
  EXPECT_EQ(module.variables[0].size, 12U);
  EXPECT_EQ(module.variables[0].initial, (Bytes{1, 0, 3, 2, 0xFF, 0xFF}));
  EXPECT_EQ(module.variables[1].size, 8U);
  EXPECT_EQ(module.variables[1].initial, (Bytes{0, 0, 0x80, 0x3F, 0, 0, 0, 0x40}));
  const Variable& table = module.variables[2];
  EXPECT_TRUE(table.managed);
  EXPECT_EQ(table.relocations.at(0).symbol.kind, Kind::function);
  EXPECT_EQ(table.relocations.at(1).offset, 8U);
  EXPECT_TRUE(table.relocations[1].generic);
  EXPECT_EQ(table.relocations[1].symbol.value, 2U);
  EXPECT_EQ(module.variables[3].relocations.at(0).shift, 8);
  EXPECT_EQ(module.variables[3].initial, (Bytes{0, 0x12}));
  EXPECT_EQ(module.variables[4].size, 0U);
}

TEST(Parser, ResolvesCallsAliasesAndJumpTables) {
  const Module module = parse(header + R"(
    .func (.reg .b32 out) twice(.reg .b32 in);
    .func (.reg .b32 out) other(.reg .b32 in);
    .func (.reg .b32 out) twice(.reg .b32 in) { add.u32 out, in, in; ret; }
    .entry k() {
      .reg .b32 r; .reg .b64 pointer;
      call.uni (r), other, (r);
      shape: .callprototype (.param .b32 _) _ (.param .align 8 .b8 _[24]);
      call (r), pointer, (), shape;
      table: .branchtargets second, first;
      brx.idx r, table;
      first: ret;
      second: ret;
    }
    .alias other, twice;)");
  ASSERT_EQ(module.functions.size(), 3U);
  EXPECT_EQ(module.functions[0].variables[1].registers, std::vector{module.functions[0].body[0].operands[1].index});
  EXPECT_EQ(lines_of(module)[0], "call.uni (r), twice, (r)");
  const Function& function = module.functions[2];
  EXPECT_EQ(function.body[1].operands[3].kind, Kind::prototype);
  EXPECT_EQ(function.prototypes.at(0).parameters.at(0).size, 24U);
  EXPECT_EQ(function.body[2].operands[1].kind, Kind::branch_targets);
  EXPECT_EQ(function.labels[function.branch_targets.at(0).at(0)].instruction, 4U);
}

TEST(Parser, KeepsSourceLinesAndSkipsDebugSections) {
  const Module module =
      parse(kernel(" ret;\n .loc 2 17 3, function_name $L__info0+4, inlined_at 1 5 9\n  exit;\n") + R"(
    .file 1 "a.cu", 0, 0
    .file 2 "src" "caf\303\251.h"
    .section .debug_info { $L__info0: .b8 1, 2 .b32 .debug_loc+134 .b64 $L__tmp1-$L__tmp0 })");
  const std::vector<Instruction>& body = module.functions[0].body;
  EXPECT_EQ(module.describe(body[0].source), "");
  EXPECT_EQ(module.describe(body[1].source), "src/caf\303\251.h:17, inlined at a.cu:5");
  EXPECT_EQ(body[1].position.line, 7U);
  EXPECT_EQ(body[1].position.column, 3U);
}

TEST(Parser, NamesTheLineColumnAndCauseOfAnError) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "line 1, column 1: expected .version, with which PTX starts, but found the end"},
      {"\x7f"
       "ELF",
       "line 1, column 1: '\\x7f' cannot stand in PTX"},
      {".version 8.7 .target gfx90", "line 1, column 22: 'gfx90' is not a target such as sm_90a"},
      {kernel("/* a\nb */ bra nowhere;"), "line 6, column 10: 'nowhere' is not declared"},
      {kernel(".reg .b32 r<2>; mov.b32 r2, 0;"), "line 5, column 25: 'r2' is not declared"},
      {kernel(".reg .b32 r; mov.b32 r, 0\nret;"), "line 6, column 1: expected ',' or ';', but found 'ret'"},
      {kernel(".reg .b32 r, r;"), "line 5, column 14: 'r' is already declared in this scope"},
      {kernel(".reg .b32 r; @r ret;"), "line 5, column 15: 'r' is not a predicate register"},
      {kernel(".reg .f33 r;"), "line 5, column 6: expected a type such as .b32, but found '.f33'"},
      {kernel("nanosleep.u32 1 / 0;"), "line 5, column 17: this divides by zero"},
      {kernel("nanosleep.u32 0f3F80;"), "line 5, column 15: '0f3F80' needs 8 hex digits"},
      {kernel("a: a: ret;"), "line 5, column 4: the label 'a' is already defined in this scope"},
      {kernel("/* ret;"), "line 5, column 1: this comment never ends"},
      {kernel("") + ".entry k() {}", "line 6, column 8: 'k' is already defined"},
      {header + ".global .u8 x[1] = {1, 2};", "line 4, column 24: 'x' has room for only 1 here"}};
  for (const auto& [text, message] : cases) EXPECT_EQ(error_of(text), message);
}

TEST(Parser, SkipsTheSourcesThatCompilersEmbed) {
  const std::string text = header + R"(.entry k() .language 7, "cuda c++" {
.loc 1 2 3
.loc_intermediate 2 40 1
ret;
}
.nv_intermediate_source_section {
  .code_block { .ir_name: "TileIR" .sourceFileName: 2 .source_begin
%0 = #tile<"unpaired } /*
.source_end }
  .code_block { .ir_name: "TileIR" .sourceFileName: 3 .source: <<< #a<b<c<d>>> } >>>
  }
}
)";
  EXPECT_EQ(error_of(text), "accepted");
  EXPECT_EQ(error_of(text + "?"), "line 16, column 1: expected a function, a variable or a directive, but found '?'");
  EXPECT_EQ(error_of(header + ".source_begin"), "line 4, column 1: this embedded source never ends");
}

TEST(Parser, RefusesWhatPassesALimit) {
  EXPECT_EQ(error_of(kernel(repeated("{", limits::nesting - 1) + repeated("}", limits::nesting - 1))), "accepted");
  const std::pair<std::string, const char*> cases[] = {
      {kernel(repeated("{", 100000)), "limit of 200 levels"},
      {kernel("nanosleep.u32 " + repeated("(-", 100000)), "limit of 200 levels"},
      {kernel("nanosleep.u32 " + repeated("1?1:", 100000)), "limit of 200 levels"},
      {kernel("mov.b32 " + repeated("{[", 100000)), "limit of 200 levels"},
      {header + ".global .u64 x[1 << 32][1 << 32];", "limit of 1099511627776 bytes"},
      {header + ".global .u8 x<4000000000>;", "limit of 65536 variables"}};
  for (const auto& [text, message] : cases) EXPECT_NE(error_of(text).find(message), std::string::npos) << message;
}

}  // namespace
}  // namespace ptxact::executor
