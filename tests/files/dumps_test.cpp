// What simulators write, and the rule that `check` passes nothing that it did not check.
#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <ptxact/golden/vector_check.hpp>
#include <ptxact/lookup.hpp>

#include "table.hpp"

namespace ptxact::golden {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using namespace std::string_literals;

class Check : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "ptxact-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder_ = pattern;
  }
  void TearDown() override { fs::remove_all(folder_); }

  [[nodiscard]] fs::path file(const std::string& name, std::string_view bytes) const {
    std::ofstream(folder_ / name, std::ios::binary) << bytes;
    return folder_ / name;
  }

  /// The report, or `refused: ` and the message. The form is `add.rn.f16` unless the text or the options name one.
  [[nodiscard]] std::string outcome(std::string_view bytes, ReadOptions read = {}, const fs::path& results = {}) const {
    if (!read.form && bytes.find("instruction") == std::string_view::npos) read.form = parse_form("add.rn.f16");
    try {
      return report_text(check_files(std::array{file("dump", bytes)}, {.read = std::move(read), .results = results}));
    } catch (const InputError& error) {
      return "refused: "s + error.what();
    }
  }

 private:
  fs::path folder_;
};

/// Of the three rows 3c00 + 3c00, 4000 + 3c00 and 0001 + 0002.
const auto finds_the_slip =
    AllOf(HasSubstr("0x4000 0x3c00: expected 0x4200, observed 0x4201"), HasSubstr("FAIL: 1 mismatch in 3 rows"));

std::string npy(const std::string& type, const std::string& shape, std::string_view rows, bool fortran = false) {
  const std::string header =
      "{'descr': " + type + ", 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': " + shape + "}";
  return ("\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0').append(header).append(rows);
}

template <class Word>
std::string bytes_of(std::initializer_list<Word> words) {
  return {reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(Word)};
}

TEST_F(Check, ReadsDumpsAsSimulatorsWriteThem) {
  for (const std::string_view text : {
           "// 0x00000000\n3c00\n3c00\n4000\n4000\n// 0x00000004\n3c00\n4201\n0001\n0002\n0003\n",
           "@10\n3c00\n3c00\n4000\n@13 4000\n3c00\n4201\n0001\n0002\n0003\n",
           "@0\n3c003c004000\n40003c004201\n@8\n000100020003\n",
           "@0 3c00 3c00 4000\n@1 4000 3c00 4201\n@2 0001 0002 0003\n",
           "/* a\n0000 0000 1234\n*/ 3c00 /* b */ 3c00 4000\n4000 3c00 4201 /**/\n0001 0002 0003 // /* open\n",
           "from out/*.hex\n3c00 3c00 4000\n4000 3c00 4201\n0001 0002 0003\n",
           // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one transcript, on several lines.
           "# vsim -c tb\n# Start time: 10:00:00 on Dec 26,2026\n# //  Questa\n# Loading work.tb(fast)\nrun -all\n"
           "# 3c00 3c00 4000\n# 4000 3c00 4201\n# 0001 0002 0003\n# ** Note: $finish    : tb.sv(13)\n"
           "#    Time: 1 us  Iteration: 0  Instance: /tb\n# End time: 10:00:01\n# Errors: 0, Warnings: 0\n",
           "# instruction: add.f16\n# a=3c00 b=3c00 d=4000\n# a=4000 b=3c00 d=4201\n# a=0001 b=0002 d=0003\n",
           "# 0000 0000 1234\n3c00 3c00 4000\n4000 3c00 4201\n0001 0002 0003\n",
           "VCD info: dumpfile t.vcd\n3c00 3c00 4000\n4000 3c00 4201\n0001 0002 0003\nt.sv:9: $finish called at 30 "
           "(1s)\n",
           "3c00 3c00 4000\n- t.sv:9: Verilog $finish\n- S i m u l a t i o n   R e p o r t: Verilator 5.020\n"
           "4000 3c00 4201\n0001 0002 0003\n$finish at simulation time 30\nCPU Time: 0.2 seconds\n",
           "a=3c00 b=3c00 d=4000\nb=3c00 a=4000 d=4201\na = 1, b = 0x2, result = 16'h3\n",
           "[10] time=10 a=3c00 b=3c00 -> out=4000\n[20] time=20 a=4000 b=3c00 -> out=4201\n[30] a=1 b=2 -> out=3\n",
           "a,b,expected,actual\n3c00,3c00,4000,4000\n4000,3c00,4200,4201\n0001,0002,0003,0003\n",
           "a,b,d\n0x3c00,0x3c00,0x4000\na,b,d\na,b,d\n0x4000,0x3c00,0x4201\nb,dut,a\n2,3,1\n",
           "a b d\n3c00 3c00 4000\na b d\n4000 3c00 4201\n0001 0002 0003\n",
           "opA opB sum\n3c00 3c00 4000\nopA opB sum\n4000 3c00 4201\n0001 0002 0003\n",
           "a,b,d,note\n3c00,3c00,4000,\"/*\"\n4000,3c00,4201,\"*/\"\n0001,0002,0003\n",
           R"({"instruction":"add.f16","reference":"rev 2"}
              {"a":"3c00","b":"3c00","out":"4000"}
              {"a":"4000","b":"3c00","out":"4201"}
              {"a":1,"b":2,"out":3})",
           "b,a,y\n3c00,3c00,4000\n3c00,4000,4201\n0002,0001,0003\n",
       }) {
    EXPECT_THAT(outcome(text), finds_the_slip) << text;
  }
}

TEST_F(Check, OptionsSayWhatAFileDoesNot) {
  const std::string_view timed = "10 3c00 3c00 4000\n20 4000 3c00 4201\n30 0001 0002 0003\n";
  EXPECT_THAT(outcome(timed), HasSubstr("name them all, as in --columns -,a,b,d"));
  EXPECT_THAT(outcome(timed, {.columns = {"-", "a", "b", "d"}}), finds_the_slip);
  EXPECT_THAT(outcome(timed, {.columns = {"a", "a", "b", "d"}}), HasSubstr("--columns must name each of a b d once"));
  const std::string_view both = "3c00 3c00 dead 4000\n4000 3c00 dead 4201\n0001 0002 dead 0003\n";
  EXPECT_THAT(outcome(both, {.result_column = "4"}), finds_the_slip);
  EXPECT_THAT(outcome(both, {.result_column = "dut"}), HasSubstr("no header names that column"));
  EXPECT_THAT(outcome("a b d mine\n"s.append(both), {.result_column = "Mine"}), finds_the_slip);
  const std::string_view log = "3c00 3c00 4000\nreset done\n";
  EXPECT_THAT(outcome(log), HasSubstr("--prefix TEXT"));
  EXPECT_THAT(outcome("@ 5 ROW 3c00 3c00 4000\n1 2 9\n@ 15 ROW 4000 3c00 4201\nROW 1 2 3\n", {.prefix = "ROW"}),
              finds_the_slip);
  const std::string_view renamed = "x=3c00 y=3c00 s=4000\nx=4000 y=3c00 s=4201\nx=1 y=2 s=3\n";
  EXPECT_THAT(outcome(renamed), HasSubstr("--columns gives"));
  EXPECT_THAT(outcome(renamed, {.columns = {"a", "b", "d"}}), finds_the_slip);
}

TEST_F(Check, ChecksEveryColumnThatResultsGoBy) {
  const std::string records = "[('a', '<u2'), ('b', '<u2'), ('d', '<u2'), ('dut', '<u2')]";
  for (const std::string& text :
       {"a,b,d,dut\n3c00,3c00,4000,dead\n"s, "a,b,d,dut\n3c00,3c00,dead,4000\n"s, "a,b,d,d\n3c00,3c00,4000,dead\n"s,
        "a,b,result,d\n3c00,3c00,4000,4000\n3c00,3c00,4000,4000\n3c00,3c00,4000,dead\n"s,
        "a=3c00 b=3c00 d=4000 got=dead\n"s, R"({"a":"3c00","b":"3c00","d":"4000","observed":"dead"})"s,
        npy(records, "(1,)", bytes_of<std::uint16_t>({0x3c00, 0x3c00, 0x4000, 0xdead}))}) {
    EXPECT_THAT(outcome(text), AllOf(HasSubstr("observed 0xdead"), HasSubstr("FAIL: 1 mismatch"))) << text;
  }
  EXPECT_THAT(outcome("a,b,d,dut\n3c00,3c00,xxxx,4000\n"), HasSubstr("observed 'xxxx' in column 'd'"));
  EXPECT_THAT(outcome("a,b,d,dut\n3c00,3c00,4000,\n"), HasSubstr("refused"));
  EXPECT_THAT(outcome("a,b,d,dut\n3c00,3c00,dead,4000\n", {.result_column = "dut"}), HasSubstr("PASS"));
}

TEST_F(Check, RefusesAnyOtherColumnThatCouldBeAResult) {
  const std::string records = "[('a', '<u2'), ('b', '<u2'), ('d', '<u2'), ('mine', '<u2')]";
  for (const std::string& text :
       {"a,b,d,mine\n3c00,3c00,4000,\n3c00,3c00,4000,dead\n"s, "a,b,d,value\n3c00,3c00,4000,2.5\n"s,
        ",a,b,d\n10,3c00,3c00,4000\n1f,3c00,3c00,4000\n"s, "a=3c00 b=3c00 d=4000 dead\n"s,
        "3c00 3c00 4000 00\n3c00 3c00 4000 ff\n"s, R"({"a":"3c00","b":"3c00","d":"4000","mine":57005})"s,
        R"({"a":"3c00","b":"3c00","d":"4000","unit":{"d":"dead"}})"s,
        npy(records, "(1,)", bytes_of<std::uint16_t>({0x3c00, 0x3c00, 0x4000, 0xdead}))}) {
    EXPECT_THAT(outcome(text), HasSubstr("could be the unit's result; give --result-column")) << text;
  }
  EXPECT_THAT(outcome(R"({"a":"3c00","b":"3c00","d":"dead","d":"4000"})"), HasSubstr("a key twice"));
  EXPECT_THAT(outcome("time,a,b,d,status\n15,3c00,3c00,4000,ok\n"), HasSubstr("PASS"));
}

TEST_F(Check, TakesNoResultOfEightBitsForFlags) {
  ReadOptions read{parse_form("cvt.rn.satfinite.e2m1x2.f32")};
  const std::string_view stuck = "3f800000 40000000 24 00\n";
  EXPECT_THAT(outcome(stuck, read), HasSubstr("say which is the unit's result with --result-column"));
  EXPECT_THAT(outcome("3F800000 40000000 24 00\n3F800000 40000000 24 01\n", read), HasSubstr("could be the unit's"));
  EXPECT_THAT(outcome("3F800000 40000000 24 00\n", read), AllOf(HasSubstr("TestFloat's flags"), HasSubstr("PASS")));
  read.format = VectorFormat::testfloat;
  EXPECT_THAT(outcome(stuck, read), HasSubstr("PASS"));
}

TEST_F(Check, LosesNoRowInWhatItSkips) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"3c00 3c00 4000\n/* 4000 3c00 4201\n", "dump:2: the comment that starts here with /* never ends"},
      {"3c00 3c00 4000\n4000 3c00 t.sv:9: $finish\n", "dump:2: the row has 4 columns"},
      {"3c00 3c00 4001- tb.sv:205: Verilog $finish\n3c00 3c00 4000\n", "dump:1: the row has 6 columns"},
      {"0 0 1- tb.sv:205: Verilog $finish at the end\n3c00 3c00 4000\n", "dump:1: the row has 9 columns"},
      {"3c00 3c00 4001Run over with no errors whatsoever\n3c00 3c00 4000\n", "dump:1: the row has 8 columns"},
      {"3c00 3c00 4000\n$finish\nlate 4000 3c00 4201\n", "dump:3: the row has 4 columns"},
      {"first row of the run: 4000 3c00 4201\n3c00 3c00 4000\n", "dump:1: the row has 8 columns"},
      {"3c00\n3c00\n4000\n@4\n4000\n3c00\n4200\n", "dump:4: the address jumps to 4 from 3"},
      {"3c00\n3c00\n4000\n4000\n3c00\n", "dump:4: the row has 2 columns"},
      {"0000\n0000\n0000\n0000\n0000\n0000\n", "seems to be results alone"},
      {"4000\n4200\n0003\n4400\n7fff\n0001\n", "seems to be results alone"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(outcome(text), AllOf(HasSubstr("refused"), HasSubstr(message)));
  EXPECT_THAT(outcome("0000\n0000\n0000\n", {.word_a_line = true}), HasSubstr("PASS: 0 mismatches in 1 row"));
}

TEST_F(Check, TakesResultsFromASecondFile) {
  const std::string_view vectors = "3c00 3c00 4000\n4000 3c00 4200\n0001 0002 0003\n";
  for (const std::string& results :
       {"// 0x00000000\n4000\n4201\n0003\n"s, "@4\n4000\n4201\n@6 3\n"s,
        "# 4000\n# 4201\n# 0003\n# ** Note: $finish\n"s, "time,dut\n1,4000\n2,4201\n3,3\n"s,
        npy("'<u2'", "(3,)", bytes_of<std::uint16_t>({0x4000, 0x4201, 3}))}) {
    EXPECT_THAT(outcome(vectors, {}, file("results", results)), finds_the_slip) << results;
  }
  EXPECT_THAT(outcome(vectors, {}, file("results", "4000\n\nxxxx\n0003\n")), HasSubstr("results:3: mismatch"));
  EXPECT_THAT(outcome(vectors, {}, file("results", "4000\n4200\n")), HasSubstr("has 2 results, but"));
  EXPECT_THAT(outcome(vectors, {}, file("results", "4000\n4200\n3\n3\n")), HasSubstr("has 4 results, but"));
  EXPECT_THAT(outcome(vectors, {}, file("results", "4000\n4200\n@3\n3\n")), HasSubstr("the address jumps"));
  EXPECT_THAT(outcome(vectors, {}, file("results", vectors)), HasSubstr("--results takes results alone"));
}

TEST_F(Check, ReadsArraysAsNumPySavesThem) {
  const std::string rows = bytes_of<std::uint16_t>({0x3c00, 0x3c00, 0x4000, 0x4000, 0x3c00, 0x4201, 1, 2, 3});
  const std::string columns = bytes_of<std::uint16_t>({0x3c00, 0x4000, 1, 0x3c00, 0x3c00, 2, 0x4000, 0x4201, 3});
  EXPECT_THAT(outcome(npy("'<V2'", "(3, 3)", rows)), finds_the_slip);
  EXPECT_THAT(outcome(npy("'<u2'", "(3, 3)", columns, true)), finds_the_slip);
  EXPECT_THAT(outcome(npy("'<u2'", "(4, 3)", columns, true)), HasSubstr("has 18 bytes, but its shape needs 24"));
  EXPECT_THAT(outcome(npy("'|V1'", "(3, 3)", rows)), HasSubstr("does not hold the bits of f16"));
  EXPECT_THAT(outcome(npy("'<i8'", "(1, 3)", bytes_of<std::int64_t>({-0x4400, 0xbc00, -0x4000}))), HasSubstr("PASS"));
  EXPECT_THAT(outcome(npy("'<i8'", "(1, 3)", bytes_of<std::int64_t>({-0x8001, 0, 0}))), HasSubstr("is wider than"));
}

TEST_F(Check, NamesFilesThatAreNoText) {
  EXPECT_THAT(outcome("\xff\xfe"
                      "0\0 \0"s),
              HasSubstr("iconv -f UTF-16"));
  EXPECT_THAT(outcome("\x1f\x8b\x08\0"s), HasSubstr("gzip"));
  EXPECT_THAT(outcome("PK\x03\x04\0arr_0.npy"s), HasSubstr("npz"));
  EXPECT_THAT(outcome("PK\x03\x04\0xl/workbook.xml"s), HasSubstr("save the sheet as CSV"));
}

TEST_F(Check, ReadsTensorRowsAsAnyOthers) {
  const std::string name = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32";
  const std::string header = "// instruction: " + name + "\n";
  const RowForm form = parse_row_form(name);
  // 1 + 5 * 2^-25. sm_80 keeps too few bits for the small terms.
  const std::string sources = "3c0008000800080008000800 3c000c000c000c000c000c00 0";
  const std::string row = sources + " 3f800001\n";
  EXPECT_THAT(outcome(header + row + "// instruction: neg.f16\n0000 8000\n" + header + "// chip: sm_80\n" + row),
              AllOf(HasSubstr("dump:7: mismatch in " + name + " on sm_80"), HasSubstr("FAIL: 1 mismatch in 3 rows")));
  EXPECT_THAT(outcome(row, {.form = form}), HasSubstr("PASS: 0 mismatches in 1 row"));
  EXPECT_THAT(outcome(row, {.form = form, .chip = Chip{80}}), HasSubstr("FAIL"));
  EXPECT_THAT(outcome(sources + " 0\n", {.form = form}, file("results", "3f800001\n")), HasSubstr("PASS"));
  EXPECT_THAT(outcome(std::string(65, '1') + " 0 0 0\n", {.form = form}), HasSubstr("wider than the 256 bits"));
  EXPECT_THAT(outcome(header + row + "// chip: sm_80\n"), HasSubstr("dump:3: the chip must stand"));
  EXPECT_THAT(outcome(header + "// chip: H100\n" + row), HasSubstr("refused"));
  EXPECT_THAT(outcome(header + "// chip: sm_80\n" + row, {.chip = Chip{90}}),
              HasSubstr("the chip is sm_80 here, but sm_90 was asked for"));
}

}  // namespace
}  // namespace ptxact::golden
