// The rows that are built from a unit's structure, their coverage by position, and whole tiles.
#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <ptxact/golden/tensor_cases.hpp>
#include <ptxact/golden/tensor_generator.hpp>
#include <ptxact/golden/tensor_positions.hpp>
#include <ptxact/golden/tile_vectors.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <ptxact/tensor/matmul.hpp>
#include <sstream>

namespace ptxact::golden {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

const std::string f16_form = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32";
const std::string sparse_form = "mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32";
const std::string nvfp4_form = "tcgen05.mma.kind::mxf4nvf4.block_scale.block16.f32.e2m1.e2m1.ue4m3";

std::vector<std::string> classes_hit(const std::string& name, const std::vector<DotOperands>& rows) {
  const TensorForm form = parse_tensor_form(name);
  PositionCoverage coverage(form, tensor_unit(form));
  for (const DotOperands& row : rows) coverage.add(row);
  std::vector<std::string> names;
  for (const CoverageClass& entry : coverage.classes()) {
    if (entry.hits != 0) names.push_back(entry.name);
  }
  return names;
}

std::size_t classes_in_group(const std::string& name, std::string_view group) {
  const TensorForm form = parse_tensor_form(name);
  return std::ranges::count_if(PositionCoverage(form, tensor_unit(form)).classes(),
                               [&](const CoverageClass& entry) { return entry.group.starts_with(group); });
}

TEST(TensorGenerator, DirectedRowsReachEveryPosition) {
  EXPECT_EQ(classes_in_group(f16_form, "each special product"), 16 * 16);
  EXPECT_EQ(classes_in_group(f16_form, "each bit alone"), 16 * 2 * 15);
  EXPECT_EQ(classes_in_group(f16_form, "each element one bit from"), 16 * 2 * 15);
  EXPECT_EQ(classes_in_group(f16_form, "each term alone"), 17);
  EXPECT_EQ(classes_in_group(f16_form, "each term at each distance"), 17 * 28);
  EXPECT_EQ(classes_in_group(sparse_form, "each code of each chunk"), 8 * 12);
  EXPECT_EQ(classes_in_group(nvfp4_form, "each code of each scale"), 4 * 2 * 128);
  EXPECT_EQ(classes_in_group(nvfp4_form, "each term at each distance"),
            (4 * 29) + 38);  // Two scales span 29 exponents.
}

TEST(TensorGenerator, AClassCountsOnlyWhereTheResultShowsIt) {
  DotOperands row;
  row.a.set(Type::f16, 5, 0x7c00);
  EXPECT_THAT(classes_hit(f16_form, {row}), testing::ElementsAre("k = 5 is infinity times zero"));
  row.b.set(Type::f16, 9, 0x7e00);
  EXPECT_THAT(classes_hit(f16_form, {row}), testing::IsEmpty());

  // 2^-12 x 2^-13 is kept under 1 x 1, but only shows once c has cancelled that.
  row = {.a = {{0x0c00'3c00}}, .b = {{0x0800'3c00}}};
  const std::string deep = "k = 1 is 25 under the shared exponent, in a sum that fits";
  EXPECT_THAT(classes_hit(f16_form, {row}), Not(Contains(deep)));
  row.c = 0xbf800000;
  EXPECT_THAT(classes_hit(f16_form, {row}), Contains(deep));
}

TEST(TensorGenerator, EveryFormGetsLegalRowsThatOnlyTheirTailTakesFromTheSeed) {
  for (const TensorForm& form : all_tensor_forms()) {
    const TensorGenerator first(form, latest_tensor_generator, 1);
    const TensorGenerator second(form, latest_tensor_generator, 2);
    const std::uint64_t directed = first.directed_count();
    ASSERT_GE(first.default_count(), directed + 1000) << form.name;
    ASSERT_TRUE(first(directed - 1) == second(directed - 1)) << form.name;
    ASSERT_FALSE(first(directed + 3) == second(directed + 3)) << form.name;
    for (std::uint64_t i = directed - 100; i < directed + 12; ++i) {
      const DotOperands row = first(i);
      require_valid_metadata(form, row.metadata);
      ASSERT_LE(row.c, low_bits(lane_bits(form.accumulator))) << form.name;
    }
  }
}

TEST(TensorGenerator, EachVersionGivesTheSameRowsInEveryRelease) {
  std::uint64_t hash = 0;
  for (const std::string& name :
       {f16_form, sparse_form, nvfp4_form, std::string("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64"),
        std::string("mma.sync.aligned.m16n8k16.row.col.f16.e4m3.e5m2.f16"),
        std::string("mma.sync.aligned.m8n8k32.row.col.s32.s4.u4.s32")}) {
    const TensorForm form = parse_tensor_form(name);
    EXPECT_TRUE(TensorGenerator(form, 3, 7)(5) == aimed_case(form, 7, 5));
    EXPECT_EQ(TensorGenerator(form, 3, 7).default_count(), 1000);
    const TensorGenerator generator(form, 4, 1);
    for (std::uint64_t i = 0; i < generator.default_count(); ++i) {
      const DotOperands row = generator(i);
      for (int word = 0; word < 16; ++word) hash = (((hash * 131) + row.a.words[word]) * 131) + row.b.words[word];
      for (const std::uint64_t word : {row.c, row.metadata, std::uint64_t{row.scale_a}, std::uint64_t{row.scale_b}})
        hash = (hash * 131) + word;
    }
  }
  EXPECT_EQ(hash, 0x4cae4fc282ec8b59U);
}

using Lines = std::vector<std::vector<std::string>>;

Lines tiles(const std::string& form, std::string_view order, std::uint64_t count = 2) {
  const auto path = std::filesystem::temp_directory_path() / ("ptxact-tiles-" + std::to_string(getpid()));
  generate_tiles({&form, 1}, order, {.count = count}, path);
  Lines lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    if (line[0] != '/')
      lines.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
  }
  std::filesystem::remove(path);
  return lines;
}

/// Element 0 is the least significant.
std::string element(const std::string& word, std::size_t digits, std::size_t index) {
  return word.substr(word.size() - (digits * (index + 1)), digits);
}

// The places are those of the PTX ISA's figures for m16n8k16, and not `place_of`.
TEST(TileVectors, TheThreeOrdersHoldTheSameTiles) {
  const Lines matrices = tiles(f16_form, "matrices");
  const Lines fragments = tiles(f16_form, "fragments");
  const Lines elements = tiles(f16_form, "elements");
  ASSERT_EQ(matrices.size(), 2);
  ASSERT_EQ(fragments.size(), 2 * 32);
  ASSERT_EQ(elements.size(), 2 * 16 * 8);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const std::size_t tile = i / 128;
    const std::size_t row = i / 8 % 16;
    const std::size_t column = i % 8;
    const auto thread = [&](std::size_t line, std::size_t along) {
      return fragments[(32 * tile) + (line % 8 * 4) + (along % 8 / 2)];
    };
    for (const int sum : {2, 3}) {
      ASSERT_EQ(element(matrices[tile][sum], 8, i % 128), elements[i][sum]);
      ASSERT_EQ(element(thread(row, column)[sum], 8, (row / 8 * 2) + (column % 2)), elements[i][sum]);
    }
    for (std::size_t k = 0; k < 16; ++k) {
      ASSERT_EQ(element(matrices[tile][0], 4, (16 * row) + k), element(elements[i][0], 4, k));
      ASSERT_EQ(element(matrices[tile][1], 4, (8 * k) + column), element(elements[i][1], 4, k));
      ASSERT_EQ(element(thread(row, k)[0], 4, (k / 8 * 4) + (row / 8 * 2) + (k % 2)), element(elements[i][0], 4, k));
      ASSERT_EQ(element(thread(column, k)[1], 4, (k / 8 * 2) + (k % 2)), element(elements[i][1], 4, k));
    }
  }
}

TEST(TileVectors, FragmentsOfEveryFormHoldEachBitOfTheMatrices) {
  const auto ones_by_column = [](const Lines& lines) {
    std::vector<int> ones(lines[0].size());
    for (const auto& line : lines) {
      for (std::size_t i = 0; i < ones.size(); ++i) {
        for (const char digit : line[i])
          ones[i] += std::popcount(static_cast<unsigned>(digit <= '9' ? digit - '0' : digit - 'a' + 10));
      }
    }
    return ones;
  };
  for (const TensorForm& form : all_tensor_forms()) {
    const Lines matrices = tiles(form.name, "matrices", 1);
    if (form.op == TensorOp::tcgen05) continue;
    ASSERT_EQ(ones_by_column(tiles(form.name, "fragments", 1)), ones_by_column(matrices)) << form.name;
  }
}

TEST(TileVectors, WhatHasNoTilesIsRefused) {
  EXPECT_THAT([] { tiles("add.f32", "matrices"); }, ThrowsMessage<InputError>(HasSubstr("one tensor form")));
  EXPECT_THAT([] { tiles(nvfp4_form, "fragments"); }, ThrowsMessage<InputError>(HasSubstr("no fragments")));
  EXPECT_THAT([] { tiles(f16_form, "rows"); }, ThrowsMessage<InputError>(HasSubstr("give matrices, fragments or")));
  EXPECT_THAT([] { tiles(f16_form, "elements", 0); }, ThrowsMessage<InputError>(HasSubstr("count of tiles")));
}

}  // namespace
}  // namespace ptxact::golden
