// Shows that the property of whole kernels can fail, and that it shrinks what it finds.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ptxact/properties/report_formats.hpp>
#include <ptxact/properties/verify.hpp>

#include "kernels/comparison.hpp"
#include "simulated_gpu.hpp"

namespace ptxact::properties::kernels {
namespace {

/// An executor that takes one instruction for another.
Side with_fault(const std::string& right, const std::string& wrong) {
  const auto run = [=](std::span<const KernelText> kernels) {
    std::vector<KernelText> mistaken(kernels.begin(), kernels.end());
    for (KernelText& kernel : mistaken) {
      for (std::size_t at = 0; (at = kernel.body.find(right, at)) != std::string::npos; at += wrong.size()) {
        kernel.body.replace(at, right.size(), wrong);
      }
    }
    return fast_side(default_chip).run(mistaken);
  };
  return {"faulty", run};
}

struct PlantedFault {
  Theme theme;
  const char* right;
  const char* wrong;
};

TEST(Kernels, FindAndShrinkPlantedFaultsOfTheExecutor) {
  const PlantedFault faults[] = {{Theme::fusing, "mul.f32", "mul.rn.f32"},
                                 {Theme::fusing, "add.rn.f32", "add.f32"},
                                 {Theme::forms, ".rm.", ".rz."},
                                 {Theme::control, "@!", "@"},
                                 {Theme::control, "setp.lt.u32", "setp.le.u32"},
                                 {Theme::memory, "shfl.sync.down", "shfl.sync.bfly"},
                                 {Theme::memory, "[slots+4]", "[slots+0]"},
                                 {Theme::memory, "s8.u8", "s8.s8"}};
  for (const auto& [theme, right, wrong] : faults) {
    Trial trial{with_fault(right, wrong), fast_side(default_chip), theme, default_chip, 1};
    std::vector<std::string> lines;
    while (lines.empty() && trial.next < 600) {
      const std::vector<Drawn> programs = trial.draw(10);
      if (const Drawn* const found = trial.compare(programs).difference) lines = trial.report_on(*found);
    }
    const auto is_statement = [](const std::string& line) {
      return line.ends_with(';') && !line.starts_with("ld.volatile") && !line.starts_with("st.global");
    };
    const std::string text = fmt::format("{}", fmt::join(lines, "\n"));
    EXPECT_THAT(text, testing::AllOf(testing::HasSubstr(right), testing::HasSubstr("faulty"))) << right;
    EXPECT_LE(std::ranges::count_if(lines, is_statement), 4) << text;
    EXPECT_LE(lines.size(), 30U) << text;
  }
}

/// Its kernels store nothing.
class IdleGpu final : public gpu::Gpu {
 public:
  [[nodiscard]] const gpu::GpuInfo& info() const override { return info_; }
  void run_ptx(const std::string&, const std::string&, gpu::LaunchShape, std::span<const gpu::Buffer>) override {}
  void run(const Form&, const gpu::Arrays&) override {}
  void run_kernel(gpu::Kernel, const Form&, const gpu::Arrays&) override {}
  std::uint64_t sweep_digest(const Form&, std::uint64_t, std::uint64_t) override { return 0; }
  gpu::SliceOutcome compare_fma_slice(Type, std::uint32_t, std::uint32_t) override { return {}; }

 private:
  gpu::GpuInfo info_ = simulated(target_of(default_chip));
};

TEST(Kernels, SaveAFailureOfOneShardWithTheCommandThatReplaysIt) {
  RunOptions run{.gpus = {std::make_shared<IdleGpu>()}, .shard = {2, 5}};
  const Report report = verify({.patterns = {"kernels"}, .seed = 7, .cases = 10}, run);
  ASSERT_EQ(report.results.size(), 1U);
  ASSERT_EQ(report.results[0].failures.size(), 1U);
  EXPECT_TRUE(has_failures(report));
  const Failure& failure = report.results[0].failures[0];
  EXPECT_EQ(failure.replay, "ptxact verify kernels.control --seed 7 --cases 10");
  EXPECT_LE(failure.lines.size(), 6U) << fmt::format("{}", fmt::join(failure.lines, "\n"));
  EXPECT_THAT(to_failure_vectors(report),
              testing::AllOf(testing::HasSubstr("\n# st.global"), testing::HasSubstr(failure.replay)));

  run.shard = {};
  const Report replayed = verify({.patterns = {"kernels.control"}, .seed = 7, .cases = 10}, run);
  EXPECT_EQ(replayed.results.at(0).failures.at(0).lines, failure.lines);
}

TEST(Kernels, PassOnBothEnginesAndAgainstTheRecordings) {
  const Report report = verify({.patterns = {"kernels"}, .cases = 20}, {});
  ASSERT_EQ(report.results.size(), std::size(theme_names));
  EXPECT_FALSE(has_failures(report));
  for (const Result& result : report.results) {
    ASSERT_EQ(result.checks.size(), 3U);
    EXPECT_EQ(result.checks[0].verdict, Verdict::skipped);
    EXPECT_EQ(result.checks[1].cases, 12U);
    EXPECT_EQ(result.checks[2].cases, 20U);
  }
}

}  // namespace
}  // namespace ptxact::properties::kernels
