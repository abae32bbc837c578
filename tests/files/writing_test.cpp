#include <gtest/gtest.h>

#include <fstream>
#include <ptxact/golden/tensor_cases.hpp>
#include <ptxact/golden/vector_gen.hpp>
#include <ptxact/golden/vector_writer.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <random>
#include <sstream>

#include "fuzz_readers.hpp"
#include "table.hpp"

namespace ptxact::golden {
namespace {

std::string file_bytes(const Section& section, VectorFormat format) {
  const VectorWriter writer(section.form, format);
  std::string bytes = writer.header(section.metadata, section.results.size());
  writer.append_rows(section.operands, section.results, bytes);
  return bytes + writer.footer();
}

Table table_of(const Section& section) {
  Table table;
  append_rows(table, section.form, section.operands, section.results);
  return table;
}

/// Written by release 1.0.0, and never to be changed.
std::string sample(const VectorFormatName& format) {
  std::ostringstream bytes;
  bytes << std::ifstream(std::string(SAMPLES "/version-1/fma.rn.f16").append(format.extension)).rdbuf();
  return bytes.str();
}

void expect_round_trips(const RowForm& form, std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Section section{form, {}, Batch(form.sources(), count), Column(form.result(), count)};
  for (std::size_t i = 0; i < count; ++i) {
    for (Column& source : section.operands.sources) source.set(i, random());
    if (form.tensor() != nullptr) form.set_case(section.operands, i, aimed_case(*form.tensor(), seed, i));
    section.results.set(i, random());
  }
  for (const VectorFormatName& format : vector_formats) {
    if (format.format == VectorFormat::c) continue;
    ReadOptions options{.form = form, .count = count};
    const bool flags_look_like_results = format.format == VectorFormat::testfloat && form.result().bits() == 8;
    if (format.format == VectorFormat::bin || flags_look_like_results) options.format = format.format;
    ASSERT_EQ(parse_table(file_bytes(section, format.format), options), table_of(section))
        << form.name() << " as " << format.name << ", seed " << seed;
  }
}

TEST(Formats, EveryFormRoundTripsInEveryFormat) {
  for (const Form& form : all_forms()) expect_round_trips(form, 1 + (form.index % 7), form.index);
}

TEST(Formats, EveryTensorFormRoundTripsInEveryFormat) {
  for (const TensorForm& form : all_tensor_forms()) expect_round_trips(form, 3, 1);
}

TEST(Formats, RowsSurviveTheEdgesOfBatches) {
  for (const std::size_t count : {255, 256, 257, 9000}) expect_round_trips(parse_form("fma.rn.f32.f16"), count, count);
}

TEST(Formats, FilesOfVersionOneAreStillReadAndWritten) {
  const Section stored = parse_sections(sample(names_of(VectorFormat::hex)), "sample").at(0);
  const Table rows = {{0x520b, 0x00e9, 0x2ff6, 0x3001}, {0x5d00, 0x5802, 0x0001, 0x7903}, {0x7c00, 0, 0xbc00, 0x7fff}};
  for (const VectorFormatName& format : vector_formats) {
    EXPECT_EQ(file_bytes(stored, format.format), sample(format)) << format.name;
    if (format.format != VectorFormat::c) {
      EXPECT_EQ(parse_table(sample(format), {stored.form, format.format}), rows) << format.name;
    }
  }
}

TEST(FormatsDeathTest, DamagedFilesAreReadOrRefused) {
  const auto damage_samples = [](std::uint32_t seed) {
    std::mt19937 random(seed);
    constexpr std::string_view likely = "0f,; _x\n\r\"/#{}:'()";
    for (const VectorFormatName& format : vector_formats) {
      for (int round = 0; round < 500; ++round) {
        std::string bytes = sample(format);
        for (int edit = 0; edit <= round % 3; ++edit) {
          const char byte = random() % 4 == 0 ? static_cast<char>(random()) : likely[random() % likely.size()];
          const std::size_t place = random() % bytes.size();
          const std::size_t removed = random() % 3;
          bytes.replace(place, removed, random() % 2, byte);
        }
        bytes += {static_cast<char>(format.format), static_cast<char>(round % 2 == 0 ? 16 : random())};
        LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
      }
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(damage_samples(1), testing::ExitedWithCode(0), "");
}

TEST(Gen, AShortFileIsTheStartOfALongOne) {
  const Form form = parse_form("dp4a.s32.u32");
  Table longer = table_of(generate_section(form, {.count = 3000, .seed = 5}));
  EXPECT_NE(longer, table_of(generate_section(form, {.count = 3000, .seed = 6})));
  longer.resize(2000);
  EXPECT_EQ(longer, table_of(generate_section(form, {.count = 2000, .seed = 5})));
}

TEST(Gen, AnExhaustiveFileCountsThroughEveryInput) {
  const Section section = generate_section(parse_form("abs.f16"), {.exhaustive = true});
  ASSERT_EQ(section.results.size(), 65536);
  for (std::uint64_t i = 0; i < 65536; ++i) ASSERT_EQ(section.operands[i].a, i);
  EXPECT_EQ(section.results[0xbc00], 0x3c00);
}

TEST(Gen, RefusesOptionsThatMakeNoSense) {
  const Form form = parse_form("abs.f16");
  for (const GenOptions& options : std::initializer_list<GenOptions>{{.count = 0},
                                                                     {.count = ~0ULL},
                                                                     {.generator = 0},
                                                                     {.generator = (1ULL << 32) + 1},
                                                                     {.count = 5, .exhaustive = true},
                                                                     {.seed = 5, .exhaustive = true},
                                                                     {.operands_format = VectorFormat::bin}}) {
    EXPECT_THROW(generate_section(form, options), InputError);
  }
  EXPECT_THROW(generate_section(parse_form("fma.rn.f16"), {.exhaustive = true}), InputError);
}

}  // namespace
}  // namespace ptxact::golden
