// `verify` on tensor forms: its evidence, and that it can fail.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdio>
#include <ptxact/golden/tensor_faults.hpp>
#include <ptxact/gpu/tensor_twin.hpp>
#include <ptxact/properties/subject.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <set>
#include <tuple>

namespace ptxact::properties {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr const char* f16_form = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32";

/// Leaves every result zero. It is evidence about the checker only.
class DeadGpu final : public gpu::Gpu {
 public:
  explicit DeadGpu(int sm) : info_{.name = "Dead", .sm = sm, .driver = "0 (CUDA 12.6)", .code = {sm}} {}

  [[nodiscard]] const gpu::GpuInfo& info() const override { return info_; }
  void run(const Form& /*form*/, const gpu::Arrays& /*arrays*/) override {}
  void run_kernel(gpu::Kernel /*kernel*/, const Form& /*layout*/, const gpu::Arrays& /*arrays*/) override {}
  void run_ptx(const std::string& /*ptx*/, const std::string& /*kernel*/, gpu::LaunchShape /*shape*/,
               std::span<const gpu::Buffer> /*buffers*/) override {}
  std::uint64_t sweep_digest(const Form& /*form*/, std::uint64_t /*first*/, std::uint64_t /*count*/) override {
    return 0;
  }
  gpu::SliceOutcome compare_fma_slice(Type /*type*/, std::uint32_t /*slice*/, std::uint32_t /*spoil*/) override {
    return {};
  }

 private:
  gpu::GpuInfo info_;
};

Result on_dead_gpu(const char* form, int sm) {
  return verify({.patterns = {form}, .cases = 256}, {.gpus = {std::make_shared<DeadGpu>(sm)}}).results.at(0);
}

Check check_on(const Result& result, Basis basis) {
  const auto found = std::ranges::find(result.checks, basis, &Check::basis);
  return found == result.checks.end() ? Check{.property = "none"} : *found;
}

TEST(TensorVerify, EveryFormPassesAndEachOfSm90HasARecording) {
  const Report report = verify({.patterns = {"tensor"}, .cases = 64, .oracle_cases = 39}, {});
  ASSERT_EQ(report.results.size(), all_tensor_forms().size());
  for (const Result& result : report.results) {
    EXPECT_EQ(verdict_of(result), Verdict::passed) << result.name;
    EXPECT_EQ(check_on(result, Basis::oracle).cases, 39U) << result.name;
    EXPECT_EQ(std::ranges::count(result.checks, "emulator = capture", &Check::property) != 0,
              parse_tensor_form(result.name).chips.has({90}))
        << result.name;
  }
}

TEST(TensorVerify, ComparesTheHashesOfOtherCards) {
  const auto hashes = [](const char* form, const char* planted) {
    std::vector<std::pair<std::string, Verdict>> cards;
    const Report report = verify({.patterns = {form}, .cases = 64, .planted = planted}, {});
    for (const Check& check : report.results.at(0).checks) {
      if (check.property == "emulator = hash") cards.emplace_back(check.gpu, check.verdict);
    }
    return cards;
  };
  using testing::ElementsAre;
  using testing::Pair;
  const char* const clamping = "mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.s8.s32";
  EXPECT_THAT(hashes(clamping, ""),
              ElementsAre(Pair(HasSubstr("RTX 3060, sm_86, by pantheongpu/pantheonsim"), Verdict::passed),
                          Pair(HasSubstr("sm_89"), Verdict::passed), Pair(HasSubstr("sm_120"), Verdict::passed)));
  EXPECT_THAT(hashes(clamping, "wraps for clamping, or clamps for wrapping"),
              testing::Each(Pair(testing::_, Verdict::failed)));
  EXPECT_THAT(hashes("mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32", ""),
              ElementsAre(Pair(HasSubstr("sm_120"), Verdict::passed)));
}

TEST(TensorVerify, ChipsThatDidNotRunAreLabelledPublished) {
  const Check published = check_on(verify({.patterns = {f16_form}}, {}).results.at(0), Basis::published);
  EXPECT_EQ(published.verdict, Verdict::skipped);
  EXPECT_THAT(published.note, HasSubstr("sm_80, sm_86, sm_89, sm_100, sm_103, sm_120"));
}

TEST(TensorVerify, AFailureShrinksToTheFewestProducts) {
  // A product that c cancels shows its own last bit, or c's, so one is enough.
  const Result result =
      verify({.patterns = {f16_form}, .planted = "keeps one alignment bit fewer", .chip = Chip{80}}, {}).results.at(0);
  ASSERT_EQ(check_on(result, Basis::oracle).verdict, Verdict::failed);
  EXPECT_THAT(result.failures.at(0).lines, Contains(testing::MatchesRegex("products +[12] of 16")));
  EXPECT_THAT(result.failures.at(0).vector, HasSubstr("// chip: sm_80\n"));
}

TEST(TensorVerify, AWrongGpuFailsAgainstItsOwnChip) {
  const Result result = on_dead_gpu(f16_form, 86);
  EXPECT_EQ(check_on(result, Basis::live).verdict, Verdict::failed);
  EXPECT_THAT(result.failures.at(0).lines, Contains(testing::MatchesRegex("chip +sm_86")));
  EXPECT_THAT(result.failures.at(0).lines, Contains(testing::MatchesRegex("products +[01] of 16")));
}

TEST(TensorVerify, SaysWhyAGpuIsSkipped) {
  EXPECT_THAT(check_on(on_dead_gpu(f16_form, 75), Basis::live).note, HasSubstr("sm_75 does not have it"));
  EXPECT_THAT(check_on(on_dead_gpu(f16_form, 87), Basis::live).note, HasSubstr("unknown"));
  EXPECT_THAT(check_on(on_dead_gpu(f16_form, 100), Basis::live).note, HasSubstr("needs a driver for CUDA 12.8"));
}

TEST(TensorTwins, ThoseThatNoGpuOfOursRunsAssemble) {
#ifdef PTXACT_PTXAS
  std::set<std::tuple<TensorOp, TensorKind, Type, int, bool>> tried;
  for (const TensorForm& form : all_tensor_forms()) {
    const Chip chip = default_chip_of(form);
    if (chip.sm == 90 || gpu::TensorTwin::lack(form, chip, 1209)) continue;
    if (!tried.emplace(form.op, form.kind, form.accumulator, form.scale_count, form.sparse).second) continue;
    const std::string command = "'" PTXACT_PTXAS "' -O0 -arch=" + name_of(chip) + "a -o /dev/null -";
    std::FILE* const assembler = popen(command.c_str(), "w");  // NOLINT(bugprone-command-processor)
    ASSERT_NE(assembler, nullptr);
    std::fputs(gpu::TensorTwin(form).ptx(chip).c_str(), assembler);
    EXPECT_EQ(pclose(assembler), 0) << form.name;
  }
  EXPECT_GT(tried.size(), 10U);
#else
  GTEST_SKIP() << "needs the ptxas of CUDA 12.9 or later";
#endif
}

}  // namespace
}  // namespace ptxact::properties
