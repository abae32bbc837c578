// Tensor-core instructions, copies and rewrites, against what a GPU made of the same kernels.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <fstream>
#include <map>
#include <ptxact/detail/kernels.hpp>
#include <ptxact/executor/program.hpp>
#include <ptxact/executor/tensor_map.hpp>

#include "recorded/cases.hpp"

namespace ptxact::recorded {
namespace {

using namespace executor;

TensorMap encode(const MapArguments& map, std::uint64_t address) {
  const TensorLayout layout{.data_type = map.data_type,
                            .rank = static_cast<std::uint32_t>(map.dimensions.size()),
                            .address = address,
                            .dimensions = map.dimensions.data(),
                            .strides = map.strides.data(),
                            .element_strides = map.steps.data(),
                            .swizzle = map.swizzle,
                            .fill = map.fill};
  if (!map.im2col) return encode_tiled(default_chip, layout, map.box.data());
  return encode_im2col(default_chip, layout, map.lower.data(), map.upper.data(), map.box[0], map.box[1]);
}

std::uint64_t upload(Memory& memory, const std::vector<std::uint64_t>& words) {
  const std::uint64_t address = memory.allocate(buffer_bytes);
  std::memcpy(host_pointer(address), words.data(), buffer_bytes);
  return address;
}

/// The outcome as results.txt spells it, and the fault's message if there is one.
std::pair<std::string, std::string> run(const Case& kernel, const LoadOptions& options = {}, Launch launch = {}) {
  Memory memory;
  std::string ptx = kernel.ptx();
  ptx.replace(ptx.find("sm_90"), 5, name_of(options.chip));
  if (options.chip.sm >= 100) ptx.replace(ptx.find("8.5"), 3, "8.8");
  const Program program(memory, ptx, options);
  const std::array buffers{upload(memory, kernel.initial_input()), upload(memory, kernel.initial_output())};
  const TensorMap map = kernel.map ? encode(*kernel.map, buffers[1]) : TensorMap{};
  std::vector<std::byte> parameters(program.kernels()[0].parameter_bytes);
  std::memcpy(parameters.data(), &buffers, sizeof buffers);
  std::memcpy(&parameters[program.kernels()[0].parameters[2].offset], &map, sizeof map);
  launch.grid = {kernel.blocks};
  launch.block = {kernel.threads};
  launch.parameters = std::span<const std::byte>(parameters);
  try {
    program.launch(program.kernels()[0], launch);
  } catch (const Fault& fault) {
    return {fmt::format("fault{}", static_cast<int>(fault.kind())), fault.what()};
  }
  return {digest_of({reinterpret_cast<const std::uint64_t*>(host_pointer(buffers[1])), buffer_bytes / 8}), ""};
}

const std::map<std::string, std::string>& recordings() {
  static const auto results = [] {
    std::map<std::string, std::string> read;
    std::ifstream file(PTXACT_EXECUTOR_TESTS "/recorded/results.txt");
    for (std::string line; std::getline(file, line);)
      read[line.substr(0, line.find(' '))] = line.substr(line.find(' ') + 1);
    return read;
  }();
  return results;
}

void expect_recorded(const std::vector<Case>& cases, Launch launch = {}) {
  launch.on_unproven = [](std::string_view) {};  // With no ptxas to ask, the likeliest reading must still be right.
  ASSERT_FALSE(cases.empty());
  for (const Case& kernel : cases) {
    ASSERT_TRUE(recordings().contains(kernel.name)) << kernel.name << " has no recording";
    const auto [outcome, message] = run(kernel, {}, launch);
    EXPECT_EQ(outcome, recordings().at(kernel.name)) << "in " << kernel.name << " " << message;
  }
}

TEST(Recorded, MatrixInstructionsGiveTheGpusBytes) { expect_recorded(matrix_cases()); }
TEST(Recorded, CopiesGiveTheGpusBytes) { expect_recorded(copy_cases()); }
TEST(Recorded, RewritesGiveTheGpusBytes) { expect_recorded(rewrite_cases()); }

TEST(Recorded, MatricesAndCopiesAreTheSameOnThePlainEngineAndOtherInstructionSets) {
  for (const std::vector<Case>& cases : {matrix_cases(), copy_cases()}) {
    expect_recorded(cases, {.engine = Engine::plain});
    for (std::size_t set = 1; set + 1 < detail::runnable_kernels().size(); ++set)
      expect_recorded(cases, {.instruction_set = set});
  }
}

TEST(Recorded, RunLiterallyTheRewrittenKernelsDiffer) {
  LoadOptions literally;
  literally.ptxas.rewrites = false;
  for (const Case& kernel : rewrite_cases()) {
    // These show where ptxas changes nothing, or where the unit's reciprocal happens to be the rounded one.
    if (kernel.name.ends_with("-constant")) continue;
    if (kernel.name.ends_with("select-bits") || kernel.name.starts_with("rewrite/f64/")) continue;
    if (kernel.name.starts_with("rewrite/kept/")) continue;
    EXPECT_NE(run(kernel, literally).first, recordings().at(kernel.name)) << kernel.name;
  }
}

TEST(Recorded, FaultsOfPtxasAreRealAndAreRefused) {
  for (const Case& kernel : fault_cases()) {
    EXPECT_THAT(run(kernel).second, testing::HasSubstr("cannot be proven")) << kernel.name;
    const auto [outcome, message] = run(kernel, {}, {.on_unproven = [](std::string_view) {}});
    EXPECT_EQ(message, "");
    EXPECT_NE(outcome, recordings().at(kernel.name)) << kernel.name;
  }
}

TEST(Recorded, WhatIsNotEmulatedIsRefusedByName) {
  const std::pair<const char*, const char*> refused[] = {
      {"ldmatrix.sync.aligned.m8n8.x8.shared.b16 {t0, t1}, [shared];", "only with .x1 or .x2 or .x4"},
      {"mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {t0}, {t1, t2}, {t3}, {t4, t5};", "has 1 parts, and needs 2"},
      {"@first movmatrix.sync.aligned.m8n8.trans.b16 t0, tid;", "all 32 lanes"},
      {"mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {t0, t1}, {tid, tid}, {tid, tid}, {tid, tid}, block, 0;",
       "metadata 0b0000"},
      {"cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [map, {0}], [shared];", "are no tensor map"}};
  for (const auto& [body, reason] : refused) EXPECT_THAT(run({"refused", body}).second, testing::HasSubstr(reason));
}

TEST(TensorMaps, AreRefusedWithTheRuleThatTheyBreak) {
  const std::pair<MapArguments, const char*> refused[] = {
      {{1, {64, 4}, {100}, {8, 4}}, "multiple of 16 bytes, and under"},
      {{1, {64, 0}, {128}, {8, 4}}, "each dimension"},
      {{1, {64, 4}, {128}, {4, 4}}, "first dimension must be a multiple"},
      {{1, {64, 4}, {128}, {64, 4}, 2}, "swizzle's span"},
      {{1, {64, 4}, {128}, {8, 257}}, "1 to 256"},
      {{1, {64, 4}, {128}, {8, 4}, 0, 1}, "floating-point type"},
      {{7, {256, 256}, {1024}, {256, 256}}, "fit in shared memory"},
      {{13, {64, 4}, {128}, {32, 4}}, "one of the chip's"}};
  for (const auto& entry : refused) {
    EXPECT_THAT([&] { encode(entry.first, 256); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(entry.second)));
  }
}

// No sm_120 has run this. A and B are all ones in e2m1, so each sum shows which scales the instruction picked.
TEST(BlockScales, ComeFromTheChosenThreadAndBytes) {
  // A thread's byte j holds 2^(tid % 4 + j) in ue8m0.
  const Case kernel{.name = "scaled",
                    .body =
                        "and.b32 i, tid, 3; mad.lo.u32 j, i, 0x01010101, 0x8281807F; mov.b32 t4, 0x22222222;"
                        "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0"
                        " {t0, t1, t2, t3}, {t4, t4, t4, t4}, {t4, t4}, {0, 0, 0, 0}, j, {2, 1}, j, {0, 3};" +
                        store('t', 4, 0)};
  // Rows 0 to 7 take 2^4 and 2^5 from thread 2, rows 8 to 15 twice that from thread 3, and columns 2^3 and 2^4.
  const float upper = 32 * (0x1p7F + 0x1p9F);
  std::vector<std::uint64_t> expected = kernel.initial_output();
  for (std::size_t i = 0; i < 64; ++i)
    expected[i] = std::bit_cast<std::uint32_t>(i < 32 ? upper : 2 * upper) * 0x100000001U;
  LoadOptions options;
  options.chip = Chip{120};
  EXPECT_EQ(run(kernel, options), std::pair(digest_of(expected), std::string()));
}

}  // namespace
}  // namespace ptxact::recorded
