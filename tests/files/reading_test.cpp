#include <gmock/gmock.h>

#include <ptxact/golden/vector_sections.hpp>
#include <ptxact/lookup.hpp>
#include <string>

#include "table.hpp"

namespace ptxact::golden {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

const std::string fma_line = "// instruction: fma.rn.f16\n";
const std::string row = "520b 00e9 2ff6 3001\n";
const Table two_rows = {{0x520b, 0x00e9, 0x2ff6, 0x3001}, {0x5d00, 0x5802, 0x0001, 0x7903}};

ReadOptions as(std::string_view form) { return {parse_form(form)}; }

std::string refusal(std::string_view bytes, const ReadOptions& options = {}) {
  try {
    parse_table(bytes, options);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string npy(std::string_view dictionary, std::string_view rows) {
  return ("\x93NUMPY\x01\x00"s + static_cast<char>(dictionary.size()) + '\0').append(dictionary).append(rows);
}

TEST(TextFiles, AreReadAsSimulatorsAndPeopleWriteThem) {
  for (const std::string_view text : {
           "520b 00e9 2ff6 3001\n5d00 5802 0001 7903",
           "520b 00e9 2ff6 3001\r\n5d00 5802 0001 7903\r\n",
           "520b 00e9 2ff6 3001\r5d00 5802 0001 7903\r",
           "\ufeff520B 00E9 2FF6 3001\n5D00 5802 0001 7903\n",
           "0x520b 0XE9 0x2ff6 0x3001\n16'h5d00 'h5802 16'H1 16'h7903\n",
           "520b_00e9_2ff6_3001\n0x5d00_5802_1_7903 // wide\n",
           "520b00e92ff63001\n5d00580200017903\n",
           "52_0b 00_e9 2f_f6 30_01\n5_d00 5802 0000_0001 7903\n",
           "\n  520b\te9\t2ff6\t3001  \n\n\n5d00 5802 1 7903// fine\n# done\n",
           "520b,00e9,2ff6,3001,\n,,,,\n5d00; 5802; 0001; 7903\n",
           ",520b,00e9,2ff6,3001\n,5d00,5802,0001,7903\n",
           "\"a\",\"b\",\"c\",\"d\"\n\"520b\",\"00e9\",\"2ff6\",\"3001\"\n\"5d00\",\"5802\",\"0001\",\"7903\"\n",
           "FMA results, run 12\n-----\nopA opB opC out\n520b 00e9 2ff6 3001\n5d00 5802 0001 7903\n",
           "a b c d\n520b 00e9 2ff6 3001\n5d00 5802 0001 7903\n",
           "a b c d\n---- ----\n520b 00e9 2ff6 3001\n5d00 5802 0001 7903\n",
           "A_B_C_D\n520b_00e9_2ff6_3001\n5d00_5802_0001_7903\n",
           "a b c expected\n520b 00e9 2ff6 3001\n5d00 5802 0001 7903\n",
           "d a b c\n3001 520b 00e9 2ff6\n7903 5d00 5802 0001\n",
           ",a,b,c,Result,note\n0,520b,00e9,2ff6,3001,\"a tie, almost\"\n1,5d00,5802,0001,7903,\n",
           "520B 00E9 2FF6 3001 01\n5D00 5802 0001 7903 00\n",
           "// count: 2\n// INSTRUCTION: FMA.RN.F16\n520b 00e9 2ff6 3001\n5d00 5802 0001 7903\n",
           "\"// instruction: fma.rn.f16\",,,\n520b,00e9,2ff6,3001\n5d00,5802,0001,7903\n// count: 2,,,\n",
           R"(# exported
{"a": 21003, "b": "E9", "c": "0x2ff6", "d": 12289, "note": [1]}

{"instruction": "fma.rn.f16", "result": "7903", "c": 1, "b": "5802", "a": "5d00"})",
       }) {
    EXPECT_EQ(refusal(text, as("fma.rn.f16")), "accepted") << text;
    EXPECT_EQ(parse_table(text, as("fma.rn.f16")), two_rows) << text;
  }
}

TEST(TextFiles, OnlyTheFirstRowOfLettersIsAHeader) {
  EXPECT_EQ(parse_table(fma_line + "a b c d\na b c d\n"), (Table{{10, 11, 12, 13}}));
  EXPECT_EQ(parse_table(fma_line + "a b c e\n"), (Table{{10, 11, 12, 14}}));
  EXPECT_EQ(parse_table("a b d\na b a\n", as("min.f16")), (Table{{10, 11, 10}}));
  EXPECT_EQ(parse_table("a b c d\na b a\n", as("min.f16")), (Table{{10, 11, 10}}));
  EXPECT_EQ(parse_table("a b a\n", as("min.f16")), (Table{{10, 11, 10}}));
}

TEST(TextFiles, AreRefusedWithCauseAndPlace) {
  const std::pair<std::string, std::string> cases[] = {
      {row, "file:1: the file does not name its form"},
      {"// instruction: fma.f16\n", "file:1: "},
      {fma_line + row + "520b 00e9 2ff6\n", "file:3: the row has 3 columns, but fma.rn.f16 needs 4"},
      {fma_line + "520b\n" + row, "file:2: the row has 1 column"},
      {fma_line + "520b 00e9 2ff6 3001 00\n", "file:2: the row has 5 columns"},
      {fma_line + "520b,,2ff6,3001\n", "file:2: column b: '' has no digits"},
      {fma_line + row + "520b 00e9 12ff6 3001\n", "file:3: column c: '12ff6' is wider than the 16 bits"},
      {fma_line + "520b 00e9 2ff6 xxxxx\n", "file:2: column d: 'xxxxx' is wider than the 16 bits"},
      {fma_line + "520b 0ge9 2ff6 3001\n" + row, "file:2: column b: '0ge9' is not hexadecimal"},
      {fma_line + "fg0b_00e9_2ff6_3001\n" + row, "file:2: column a: 'fg0b' is not hexadecimal"},
      {fma_line + "1.5 -2.0 0.25 -2.75\n" + row, "file:2: column a: '1.5' is not hexadecimal"},
      {fma_line + "xxxx 00e9 2ff6 3001\n", "file:2: column a: 'xxxx' has x or z digits"},
      {fma_line + row + "simulation finished\n", "file:3: the row has 2 columns"},
      {fma_line + "// count: 2\n" + row, "file:2: the count is 2, but the section ends after 1 row"},
      {fma_line + "// count: 1\n" + row + row + fma_line + row, "file:2: the count is 1, but the section ends after 2"},
      {fma_line + "// count: 1\n" + row + "// count: 2\n", "file:4: the count is 2 here, but 1 at file:2"},
      {fma_line + "// count: 1,000\n", "file:2: the count '1,000' is not a plain decimal number"},
      {fma_line + row + fma_line, "file:3: the section of fma.rn.f16 has no rows"},
      {fma_line + "// format-version: 2\n" + row, "file:2: format version 2 needs a newer ptxact"},
      {fma_line + std::string(max_line_bytes + 1, ' ') + "\n", "file:2: the line is longer than 65536 bytes"},
      {"\xff\xfe/\0/\0"s, "file:1: this is not UTF-8 or ASCII text"},
      {R"({"instruction": "neg.f16", "format-version": 2})", "file:1: format version 2 needs a newer ptxact"},
      {R"({"instruction": "neg.f16", "a": 1})", "file:1: a row of neg.f16 has the keys a d"},
      {R"({"instruction": "neg.f16", "a": 1, "d": -1})", "file:1: column d: '-1' is not a register's bits"},
      {R"({"instruction": "neg.f16", "a": 1.0, "d": 1})", "file:1: column a: '1.0' is not a register's bits"},
      {R"({"instruction": "neg.f16", "a": 65536, "d": 1})", "file:1: column a: '65536' is wider"},
      {R"({"instruction": "neg.f16", "a": 1, "d": )", "is not a whole JSON object"},
      {"[\n  {\"a\": 1, \"d\": 1}\n]", "file:1: '[' is not a whole JSON object"},
      {R"({"x": 1})", "file:1: the object is neither a row"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(text), HasSubstr(message)) << text.substr(0, 200);
}

TEST(TextFiles, MustAgreeWithTheOptions) {
  EXPECT_EQ(refusal(fma_line + row, as("fma.rn.sat.f16")),
            "file:1: the file holds fma.rn.f16, but fma.rn.sat.f16 was asked for");
  EXPECT_EQ(refusal(fma_line + row, {.count = 2}), "file:2: the file ends after 1 row, but should have 2");
  EXPECT_THAT(refusal(row, as("add.f16")), HasSubstr("the row has 4 columns, but add.rn.f16 needs 3"));
}

TEST(TextFiles, ALogIsNotOneLongTitle) {
  std::string log;
  for (int i = 0; i < 21; ++i) log += "step " + std::to_string(i) + " is going well\n";
  EXPECT_THAT(refusal(fma_line + log + row), HasSubstr("file:22: 'step 20 is going well' is not a row"));
}

TEST(TextFiles, UnknownDigitsAreMarkedEvenWhereTheyLookLikeAPrefix) {
  std::vector<std::uint64_t> lines;
  const auto take = [&](const Rows& rows) {
    for (const UnknownResult& unknown : rows.unknown) lines.push_back(rows.lines[unknown.row]);
  };
  parse_vectors("0000 0000\n0000 xxxx\n0000 00Z0\n0000 0x00\n0x0000 0x00\n0 x\n0000 0x0000\n", "file", as("abs.f16"),
                {take});
  EXPECT_THAT(lines, testing::ElementsAre(2, 3, 4, 6));
}

TEST(OperandFiles, NeedNoResults) {
  const auto operands = [](std::string_view form, std::string_view text) {
    Table table = parse_table(text, {.form = parse_form(form), .operands_only = true});
    for (auto& values : table) values.pop_back();
    return table;
  };
  EXPECT_EQ(operands("add.f16", "a b\n3c00 1\n3c00_0002\n"), (Table{{0x3c00, 1}, {0x3c00, 2}}));
  EXPECT_EQ(operands("add.f16", "3c00 0001 xxxx\n"), (Table{{0x3c00, 1}}));
  EXPECT_EQ(operands("add.f16", R"({"a": 1, "b": 2})"), (Table{{1, 2}}));
  EXPECT_EQ(operands("cvt.f32.f32", "3f80_0000\n"), (Table{{0x3f800000}}));
  EXPECT_EQ(operands("cvt.f32.f32", "3f800000_bf800000\n"), (Table{{0x3f800000}}));
}

TEST(BinaryFiles, AreReadOrRefusedByTheirHeader) {
  const ReadOptions neg = as("neg.f16");
  const std::string pair = "\x01\x3c\x01\xbc";
  const Table expected = {{0x3c01, 0xbc01}};
  const auto table = [](std::string_view type, std::string_view shape, std::string_view order = "False") {
    return "{'descr': "s.append(type).append(", 'fortran_order': ").append(order).append(", 'shape': ").append(shape) +
           "}";
  };
  EXPECT_EQ(parse_table(npy(table("'<f2'", "(1, 2)"), pair), neg), expected);
  EXPECT_EQ(parse_table(npy(table("'<i4'", "(1, 2)"), "\x01\x3c\0\0\x01\xbc\0\0"s), neg), expected);
  EXPECT_EQ(parse_table(npy(table("[('d', '<u2'), ('a', '<u2')]", "(1,)"), pair), neg), (Table{{0xbc01, 0x3c01}}));

  const std::pair<std::string, std::string> cases[] = {
      {npy(table("'<u2'", "(2, 2)"), pair), "the count is 2, but the section ends after 1 row"},
      {npy(table("'<u2'", "(1, 2)"), pair + "\x01"), "file:2: the file ends 1 byte into this row"},
      {npy(table("'<u4'", "(1, 2)"), pair + pair), "file:1: column a: 'bc013c01' is wider"},
      {npy(table("'<u2'", "(1, 3)"), pair), "the array has 3 columns, but neg.f16 needs 2"},
      {npy(table("'>u2'", "(1, 2)"), pair), "'>u2' is not a little-endian number"},
      {npy(table("'<f4'", "(1, 2)"), pair + pair), "'<f4' does not hold the bits of f16; use uint16"},
      {npy(table("[('a', '<u2', (2,))]", "(1,)"), pair), "more than plain columns"},
      {npy(table("'<u2'", "(1, 2)"), "").substr(0, 30), "the file ends inside its .npy header"},
  };
  for (const auto& [bytes, message] : cases) EXPECT_THAT(refusal(bytes, neg), HasSubstr(message));
  EXPECT_THAT(refusal(pair + "\x01", {neg.form, VectorFormat::bin}), HasSubstr("file:2: the file ends 1 byte into"));
}

TEST(Sections, KeepTheirMetadataOnOneLine) {
  std::vector<Section> sections = parse_sections(
      fma_line + "// Source: a GPU, sm_90\n// Not a key: value\n" + row + "// instruction: add.f32x2\n// count: 0\n",
      "file");
  ASSERT_EQ(sections.size(), 2);
  sections[0].metadata.emplace_back("note", "two\n0000 lines");
  const std::string text = hex_text(sections[0]) + hex_text(sections[1]);
  EXPECT_EQ(text, fma_line + "// format-version: 1\n// source: a GPU, sm_90\n// note: two 0000 lines\n// count: 1\n" +
                      row + "// instruction: add.rn.f32x2\n// format-version: 1\n// count: 0\n");
  EXPECT_EQ(hex_text(parse_sections(text, "file")[0]), hex_text(sections[0]));
  EXPECT_THROW(parse_sections(fma_line + "0 0 0 x\n", "file"), InputError);
}

}  // namespace
}  // namespace ptxact::golden
