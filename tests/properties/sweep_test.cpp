#include <gmock/gmock.h>

#include <ptxact/lookup.hpp>
#include <ptxact/properties/report_formats.hpp>
#include <ptxact/properties/sweep.hpp>

#include "simulated_gpu.hpp"

namespace ptxact::properties {
namespace {

using testing::HasSubstr;

TEST(Sweep, ReproducesRecordedDigests) {
  const Report report =
      sweep({.forms = {parse_form("add.rp.f32x2"), parse_form("fma.rn.f32.bf16")}, .blocks = {3}}, {});
  EXPECT_THAT(to_text(report), HasSubstr("PASSED: 2 agree"));
  EXPECT_EQ(evidence_of(report.results.at(0)), "recorded composed");
}

TEST(Sweep, EveryFormThatTheRecordedGpuRanHasDigests) {
  for (const Form& form : all_forms()) {
    const bool recorded = std::ranges::any_of(built_in_captures(), [&](const Capture& capture) {
      return capture.section.form.is(form) && !capture.digests.empty();
    });
    EXPECT_TRUE(recorded || !has_sweep(form) || support_on(form, {90}) == Support::none) << form.name;
  }
}

TEST(Sweep, NamesTheOneInputOnWhichAGpuDiffers) {
  const auto gpu = simulated_gpu(simulated({90}), emulator_wrong_at(0x3badcafe));
  const Report report = sweep({.forms = {parse_form("dp4a.u32.u32")}, .blocks = {3}}, {.gpus = {gpu}});
  ASSERT_EQ(report.results.at(0).failures.size(), 2U) << "the digest, and one input";
  EXPECT_EQ(report.results[0].failures[1].property, "sweep input 0x3badcafe");
}

TEST(Sweep, AFormWithNothingToCompareWithIsNotPassed) {
  const Report report = sweep({.forms = {parse_form("lop3.b32.0x96")}, .blocks = {0}}, {});
  EXPECT_THAT(to_text(report), HasSubstr("UNCHECKED"));
}

TEST(Sweep, DistrustsAnFmaKernelThatCannotFail) {
  const Report report =
      sweep_all_fma_inputs({parse_form("fma.rn.f16")}, {0}, {.gpus = {simulated_gpu(simulated({90}))}});
  EXPECT_TRUE(report.gpu_failed);
  EXPECT_TRUE(report.results.empty());
}

}  // namespace
}  // namespace ptxact::properties
