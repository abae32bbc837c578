// Shows that the property of whole kernels can fail, and that it shrinks what it finds.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ptxact/properties/verify.hpp>

#include "kernels/comparison.hpp"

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
    std::optional<std::vector<std::string>> report;
    while (!report && trial.next < 600) report = trial.try_programs(10);
    const std::vector<std::string> lines = report.value_or(std::vector<std::string>{});
    const auto is_statement = [](const std::string& line) {
      return line.ends_with(';') && !line.starts_with("ld.volatile") && !line.starts_with("st.global");
    };
    const std::string text = fmt::format("{}", fmt::join(lines, "\n"));
    EXPECT_THAT(text, testing::AllOf(testing::HasSubstr(right), testing::HasSubstr("faulty"))) << right;
    EXPECT_LE(std::ranges::count_if(lines, is_statement), 6) << text;
  }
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
