// The aimed cases, the faults that they must catch, and what `gen` and `check` make of them.
#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <ptxact/detail/kernels.hpp>
#include <ptxact/golden/tensor_cases.hpp>
#include <ptxact/golden/tensor_faults.hpp>
#include <ptxact/golden/vector_check.hpp>
#include <ptxact/golden/vector_gen.hpp>
#include <ptxact/golden/vector_writer.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <ptxact/tensor/matmul.hpp>

namespace ptxact::golden {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

const std::string f16_form = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32";
constexpr std::uint64_t default_vector_count = 1000;

class TensorFiles : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  std::string report_on(const std::string& text, const CheckOptions& options = {}) {
    const fs::path path = folder_ / "rows.hex";
    std::ofstream(path) << text;
    return report_text(check_files({&path, 1}, options));
  }

  /// The generator's first rows with a unit's results, under the name of `chip`.
  template <class Unit>
  static std::string rows_from(const TensorForm& form, const char* chip, const Unit& unit) {
    Section section = generate_section(form, {.count = default_vector_count, .generator = 1});
    section.metadata = {{"chip", chip}};
    for (std::size_t i = 0; i < section.results.size(); ++i) {
      section.results.set(i, unit(std::get<DotOperands>(section.form.case_at(section.operands, i))));
    }
    return hex_text(section);
  }

  const fs::path folder_ = fs::temp_directory_path() / ("ptxact-tensor-" + std::to_string(getpid()));
};

TEST(TensorCases, TheDefaultRowsCatchEveryFaultAndTellEveryChipApart) {
  for (const TensorForm& form : all_tensor_forms()) {
    std::vector<DotOperands> cases;
    const auto differs = [&](const TensorUnit& unit, const auto& other) {
      for (std::uint64_t i = 0; i < default_vector_count; ++i) {
        if (i == cases.size()) cases.push_back(aimed_case(form, default_vector_seed, i));
        if (dot(form, unit, cases[i]) != other(cases[i])) return true;
      }
      return false;
    };
    const std::vector<ChipGroup> groups = chip_groups_of(form);
    for (const ChipGroup& group : groups) {
      for (const TensorFault& fault : all_tensor_faults()) {
        EXPECT_TRUE(!fault.applies(form, group.unit) ||
                    differs(group.unit, std::bind_front(fault.evaluate, form, group.unit)))
            << form.name << " on " << names_of(group.chips) << ": " << fault.name;
      }
      for (const ChipGroup* other = groups.data(); other != &group; ++other) {
        EXPECT_TRUE(differs(group.unit, std::bind_front(dot, form, other->unit)))
            << form.name << " on " << names_of(group.chips) << " and " << names_of(other->chips);
      }
    }
  }
}

TEST(TensorCases, EveryInstructionSetEqualsTheModelOnThem) {
  const std::size_t by_model = ptxact::detail::runnable_kernels().size() - 1;
  for (const TensorForm& form : all_tensor_forms()) {
    for (std::uint64_t index = 0; index < 26; ++index) {
      const TensorTile tile = aimed_tile(form, 7, index, 2, 8);
      const auto on_kernels = [&](std::size_t kernels) {
        ElementMatrix d(form.accumulator, tile.m, tile.n);
        ptxact::detail::multiply_tile_with(kernels, form, tensor_unit(form), tile.matrices(&d));
        return d;
      };
      const ElementMatrix expected = on_kernels(by_model);
      for (std::size_t kernels = 0; kernels < by_model; ++kernels) {
        ASSERT_TRUE(on_kernels(kernels) == expected) << form.name << ", tile " << index << ", kernels " << kernels;
      }
    }
  }
}

TEST(TensorCases, ASeedGivesTheSameRowsInEveryRelease) {
  std::uint64_t hash = 0;
  for (const char* name : {f16_form.c_str(), "mma.sp.sync.aligned.m16n8k64.row.col.satfinite.s32.s4.u4.s32",
                           "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64",
                           "tcgen05.mma.kind::mxf4nvf4.block_scale.block16.f32.e2m1.e2m1.ue4m3"}) {
    Section section = generate_section(parse_tensor_form(name), {.count = 130, .generator = 1});
    section.results = Column(section.form.result(), 130);
    std::string rows;
    VectorWriter(section.form, VectorFormat::hex).append_rows(section.operands, section.results, rows);
    for (const char digit : rows) hash = (hash * 131) + digit;
  }
  EXPECT_EQ(hash, 0xf29656b491b48c4U);
}

TEST_F(TensorFiles, CheckNamesEachFault) {
  const TensorForm form = parse_tensor_form(f16_form);
  const TensorUnit unit = tensor_unit(form, Chip{80});
  for (const TensorFault& fault : all_tensor_faults()) {
    if (!fault.applies(form, unit)) continue;
    EXPECT_THAT(report_on(rows_from(form, "sm_80", std::bind_front(fault.evaluate, form, unit))),
                HasSubstr("explained by: " + std::string(fault.name) + "\n"));
  }
  const auto stuck = [&](const DotOperands& operands) { return dot(form, unit, operands) | 1; };
  EXPECT_THAT(report_on(rows_from(form, "sm_80", stuck)), HasSubstr("no other chip and no known fault"));
}

TEST_F(TensorFiles, CheckNamesTheChipsThatAFileFits) {
  const TensorForm form = parse_tensor_form(f16_form);
  const auto on_ampere = std::bind_front(dot, form, tensor_unit(form, Chip{80}));
  EXPECT_THAT(report_on(rows_from(form, "sm_90", on_ampere)), HasSubstr("all of them fit sm_80, sm_86, sm_89:"));
  EXPECT_THAT(report_on(rows_from(form, "sm_86", on_ampere)), HasSubstr("0 mismatches in 1000 rows"));
}

TEST_F(TensorFiles, OtherNansAreExcusedAndHideNothing) {
  const TensorForm form = parse_tensor_form(f16_form);
  const auto with_ieee_nans = [&](int sm) {
    return rows_from(form, "sm_90", [&, unit = tensor_unit(form, Chip{sm})](const DotOperands& operands) {
      const std::uint64_t result = dot(form, unit, operands);
      return result == 0x7fffffff ? 0x7fc00000 : result;
    });
  };
  const auto names_the_nan = HasSubstr("explained by: gives a NaN with only the quiet bit set");
  const CheckOptions isa_only{.strictness = Strictness::isa_only};
  EXPECT_THAT(report_on(with_ieee_nans(90)), AllOf(names_the_nan, HasSubstr("FAIL")));
  EXPECT_THAT(report_on(with_ieee_nans(90), isa_only), AllOf(names_the_nan, HasSubstr("PASS")));
  for (const CheckOptions& options : {CheckOptions{}, isa_only}) {
    EXPECT_THAT(report_on(with_ieee_nans(80), options), AllOf(names_the_nan, HasSubstr("all of them fit sm_80")));
  }
}

TEST_F(TensorFiles, CheckFitsAUnitOfItsOwnAndThenPassesIt) {
  const TensorForm form = parse_tensor_form(f16_form);
  const char* const own = "sm_90,step=4,bits=27,terms=rz,sum=rn";
  const auto unit = std::bind_front(dot_on, form, RowForm(form).on(parse_chip_choice(own)).unit());
  EXPECT_THAT(report_on(rows_from(form, "sm_90", unit)), HasSubstr(std::string("give --chip ") + own));
  EXPECT_THAT(report_on(rows_from(form, own, unit)), HasSubstr("PASS"));
  for (const char* bad : {"sm_90,step=3", "sm_90,bits=99", "sm_90,sum=up", "sm_90,size=8"}) {
    EXPECT_THROW(report_on(rows_from(form, bad, unit)), InputError) << bad;
  }
}

TEST_F(TensorFiles, SymptomsLeadToThePositionThatSlips) {
  const TensorForm form = parse_tensor_form(f16_form);
  const auto flushes_one = [&](const DotOperands& operands) {
    const RowForm rows = form;
    Case row = operands;
    const std::span<std::byte> element = rows.bytes_of(row, 0).subspan(10, 2);
    if ((element[1] & std::byte{0x7c}) == std::byte{}) std::ranges::fill(element, std::byte{});
    return rows.evaluate(row);
  };
  EXPECT_THAT(report_on(rows_from(form, "sm_90", flushes_one)), AllOf(HasSubstr("subnormal"), HasSubstr("k = 5")));
}

TEST_F(TensorFiles, CheckRefusesRowsWithNoMeaning) {
  EXPECT_THAT([&] { report_on("// instruction: " + f16_form + "\n// chip: sm_75\n0 0 0 0\n"); },
              ThrowsMessage<InputError>(HasSubstr("sm_75 does not have")));
  EXPECT_THAT(
      [&] { report_on("// instruction: mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32\n0 0 0 4454 0\n"); },
      ThrowsMessage<InputError>(HasSubstr("rows.hex:2: chunk 1 of the metadata")));
}

TEST_F(TensorFiles, CoverageFindsTheHolesInTameRows) {
  const std::string report = report_on("// instruction: " + f16_form + "\n3c00 4000 0 40000000\n", {.coverage = true});
  EXPECT_THAT(report, HasSubstr("missing  a negative product loses bits"));
  EXPECT_THAT(report, HasSubstr("missing  opposite infinities meet"));
  EXPECT_THAT(report, Not(HasSubstr("a product alone sets the shared exponent")));
  EXPECT_THAT(report, Not(HasSubstr("the result overflows"))) << "no sum of f16 products reaches 2^128";
}

TEST_F(TensorFiles, AFolderOfEveryFormChecksOut) {
  const std::vector<std::string> patterns = {"tensor", "add.f32"};
  for (const VectorFormat format : {VectorFormat::hex, VectorFormat::wide, VectorFormat::npy, VectorFormat::jsonl}) {
    const fs::path folder = folder_ / names_of(format).name;
    generate(patterns, {.count = 3, .format = format}, folder);
    const CheckReport report = check_files({&folder, 1}, {});
    EXPECT_EQ(report.rows, 3 * (all_tensor_forms().size() + 1));
    EXPECT_EQ(report.mismatches, 0U);
  }
}

TEST_F(TensorFiles, GenFillsInOwnOperandsAndWritesNothingItCannot) {
  const fs::path output = folder_ / "out.hex";
  std::ofstream(folder_ / "operands.txt") << "3c00 4000 3f800000\r\n";
  generate({&f16_form, 1}, {.operands = folder_ / "operands.txt"}, output);
  const std::string text(std::istreambuf_iterator<char>(std::ifstream(output).rdbuf()), {});
  EXPECT_THAT(text, testing::EndsWith("4000 3f800000 40400000\n"));

  fs::remove(output);
  EXPECT_THROW(generate({&f16_form, 1}, {.exhaustive = true}, output), InputError);
  EXPECT_FALSE(fs::exists(output));
}

}  // namespace
}  // namespace ptxact::golden
