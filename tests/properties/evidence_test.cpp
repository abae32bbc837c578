// What reports say on cards that we do not have: older ones, busy ones, and those that a build does not serve.
#include <gmock/gmock.h>

#include <ptxact/gpu/usable.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>
#include <ptxact/properties/report_formats.hpp>
#include <ptxact/properties/subject.hpp>
#include <ptxact/properties/sweep.hpp>

#include "simulated_gpu.hpp"

namespace ptxact::properties {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Gives `7e00` where the measured GPU gives the canonical NaN.
Emulator with_other_nans() {
  const Model model = [](const Form& form, const Operands& x) {
    const std::uint64_t result = evaluate(form, x);
    return result == 0x7fff ? 0x7e00 : result;
  };
  return {model, kernels_from(model)};
}

std::vector<Capture> recording(const std::string& gpu, const std::string& row, const std::string& more = "") {
  const std::string text = "// instruction: neg.f16\n// source: " + gpu + "\n// evidence: native\n" + more + row + "\n";
  return captures_in(golden::parse_sections(text, "text"), "text");
}

TEST(Evidence, AFormThatTheGpuLacksDoesNotCountAsAgreeing) {
  const RunOptions pascal{.gpus = {simulated_gpu(simulated({61}))}, .require_gpu = true};
  EXPECT_THAT(to_text(verify({.patterns = {"add.f16", "add.bf16"}, .cases = 1000}, pascal)),
              AllOf(HasSubstr("1,000  1 live native"), HasSubstr("-  1 skipped on the GPU"),
                    HasSubstr("PASSED: 1 agree, 0 differ, 1 skipped on the GPU")));
  EXPECT_THAT(verify({.patterns = {"add.bf16"}, .cases = 10}, pascal).unmet_requirements,
              ElementsAre(HasSubstr("the GPU ran none")));
}

TEST(Evidence, WhatTheCardHasAndTheBuildLacksIsUnmetWithARemedy) {
  const auto unmet = [](int card) {
    const auto gpu = simulated_gpu({.name = "Simulated", .sm = card, .code = {61}, .from_ptx = card != 61});
    return verify({.patterns = {"chains"}, .cases = 1}, {.gpus = {gpu}}).unmet_requirements;
  };
  EXPECT_THAT(unmet(120), ElementsAre(HasSubstr("scripts/build-targets 12.9 120")));
  EXPECT_THAT(unmet(61), ElementsAre());
}

TEST(Evidence, OneFailingGpuDoesNotStopTheOther) {
  gpu::GpuInfo second = simulated({90});
  second.index = 1;
  const Kernels busy = [](const Form&, const gpu::Arrays&) { throw gpu::GpuError("out of memory"); };
  const Report report = verify({.patterns = {"add.f16", "sub.f16"}, .cases = 500},
                               {.gpus = {simulated_gpu(simulated({90}), {evaluate, busy}), simulated_gpu(second)}});
  EXPECT_THAT(to_text(report), AllOf(HasSubstr("1,000 cases on GPU 1"), HasSubstr("INCOMPLETE")));
  EXPECT_THAT(report.unmet_requirements, ElementsAre("GPU 0: Simulated, sm_90: out of memory"));
}

TEST(Evidence, AnUnusableGpuIsNamedAndTheOthersRun) {
  const auto open = [](int index) {
    if (index != 1) throw gpu::GpuError("GPU " + std::to_string(index) + " is busy.");
    return simulated_gpu(simulated({90}));
  };
  EXPECT_THAT([&] { gpu::open_usable({0, 2}, open); },
              testing::ThrowsMessage<gpu::GpuError>("GPU 0 is busy. GPU 2 is busy."));
  const gpu::Discovery found = gpu::open_usable({0, 1}, open);
  RunOptions run{.gpus = found.gpus, .unusable_gpus = found.unusable};
  const VerifyOptions options{.patterns = {"add.f16"}, .cases = 10};
  EXPECT_THAT(to_text(verify(options, run)), AllOf(HasSubstr("GPU 0 is busy"), HasSubstr("live native"),
                                                   HasSubstr("PASSED"), HasSubstr("1 GPU unusable")));
  run.require_gpu = true;
  EXPECT_THAT(to_text(verify(options, run)), AllOf(HasSubstr("live native"), HasSubstr("INCOMPLETE")));
}

TEST(Evidence, MergeOfWholeNodesPutsTheOddCardFirst) {
  const auto node = [](const std::string& host, const Emulator& card) {
    Report report = verify({.patterns = {"neg.f16", "dp4a.s32.s32"}, .cases = 1000},
                           {.gpus = {simulated_gpu(simulated({90}), card)}});
    report.machines.at(0).host = host;
    report.machines.at(0).uuid = "GPU-" + host;
    return std::pair(host + ".json", report);
  };
  const Report merged =
      merge_shards({node("a", real_emulator()), node("b", with_other_nans()), node("c", real_emulator())});
  const std::string text = to_text(merged);
  EXPECT_THAT(text, AllOf(HasSubstr("\n  in b\n"), HasSubstr("FAILED: 1 agree, 1 differ")));
  EXPECT_THAT(text, testing::ContainsRegex("card\n +2 +1 [^\n]* in b, GPU-b\n +2 +0 +2,000 [^\n]* in a, GPU-a\n"));
  const std::string page = to_html(merged);
  EXPECT_LT(page.find("GPU-b"), page.find("GPU-a"));
  EXPECT_FALSE(has_failures(merge_shards({node("a", real_emulator()), node("c", real_emulator())})));
  EXPECT_THAT([&] { merge_shards({node("a", real_emulator()), node("a", real_emulator())}); },
              testing::ThrowsMessage<InputError>(HasSubstr("the run of a is repeated")));
}

TEST(Evidence, MergeFindsTheShardThatHadNoGpu) {
  const VerifyOptions options{.patterns = {"add.f16", "sub.f16"}, .cases = 10};
  const gpu::Gpus gpus = {simulated_gpu(simulated({90}))};
  const auto unmet = [&](const gpu::Gpus& second) {
    Report merged = merge_shards({{"0", verify(options, {.gpus = gpus, .shard = {0, 2}})},
                                  {"1", verify(options, {.gpus = second, .shard = {1, 2}})}});
    judge_evidence(merged, true, false);
    return merged.unmet_requirements;
  };
  EXPECT_THAT(unmet(gpus), ElementsAre());
  EXPECT_THAT(unmet({}), ElementsAre(HasSubstr("a shard had no GPU")));
}

TEST(Evidence, TheFirstReportFromAPascalExplainsItsNans) {
  const RunOptions pascal{.gpus = {simulated_gpu(simulated({61}), with_other_nans())}};
  const Report report = verify({.patterns = {"neg.f16", "sin.approx.f32"}, .cases = 1 << 16}, pascal);
  for (const std::string& text : {to_text(report), to_junit(report), to_html(report)})
    EXPECT_THAT(text, AllOf(HasSubstr("1 differ, 1 skipped on the GPU"), HasSubstr("ptxas uses other instructions")));
  EXPECT_THAT(report.results.at(1).checks.at(0).note, HasSubstr("not emulated for sm_61"));
}

TEST(Evidence, OnlyTheCanonicalNanPassesWhereTheIsaDemandsIt) {
  const RunOptions run{.gpus = {simulated_gpu(simulated({90}), with_other_nans())}};
  for (const char* form : {"min.NaN.f16", "max.NaN.bf16", "fma.rn.relu.f16", "cvt.rn.relu.f16.f32"})
    EXPECT_TRUE(has_failures(verify({.patterns = {form}, .cases = 5000, .strictness = Strictness::isa_only}, run)))
        << form;
}

TEST(Evidence, ARecordingIsJudgedForItsOwnChip) {
  const auto text = [](const std::vector<Capture>& captures, std::optional<Chip> chip = std::nullopt) {
    return to_text(verify({.patterns = {"neg.f16"}, .cases = 10, .captures = captures, .chip = chip}, {}));
  };
  const std::string other_nan = "7c01 fc01";
  EXPECT_THAT(text(recording("GTX 1080, sm_61", other_nan)),
              AllOf(HasSubstr("PASSED"), HasSubstr("1 differing case in other chips' recordings")));
  EXPECT_THAT(text(recording("A card", other_nan, "// chip: sm_61\n")), HasSubstr("PASSED"));
  EXPECT_THAT(text(recording("GTX 1080, sm_61", other_nan), Chip{61}), HasSubstr("FAILED"));
  EXPECT_THAT(text(recording("H100, sm_90", other_nan)), HasSubstr("FAILED"));
  EXPECT_THAT(text(recording("GTX 1080, sm_61", "3c00 3c00")), HasSubstr("FAILED"));
}

TEST(Evidence, AnotherChipsDigestIsNotJudgedUnlessItIsAskedFor) {
  std::vector<Capture> captures = recording("GTX 1080, sm_61", "0000 8000");
  captures.front().digests.assign(sweep_blocks, 1);
  EXPECT_THAT(to_text(sweep({.forms = {parse_form("neg.f16")}, .blocks = {0}, .captures = captures}, {})),
              AllOf(HasSubstr("not judged by the recording of GTX 1080"), Not(HasSubstr("FAILED"))));
  EXPECT_FALSE(binds_every_bit(captures.front(), Chip{80}));
  EXPECT_TRUE(binds_every_bit(captures.front(), Chip{61}));
}

TEST(Evidence, AChipSelectsOnlyItsOwnForms) {
  const std::vector<std::string> patterns = {"add.rn.*f16"};
  EXPECT_THAT(select_subjects(patterns, Chip{61}).forms,
              AllOf(testing::Contains(testing::Field(&Form::name, testing::StrEq("add.rn.f16"))),
                    Not(testing::Contains(testing::Field(&Form::name, testing::StrEq("add.rn.bf16"))))));
  EXPECT_THAT([] { verify({.patterns = {"add.bf16"}, .chip = Chip{61}}, {}); },
              testing::ThrowsMessage<InputError>(HasSubstr("sm_90")));
}

TEST(Evidence, WideFormsAreRecordedWithoutDigestsAndRefusedBySweep) {
  const auto gpu = simulated_gpu(simulated({90}));
  for (const char* name : {"add.rn.f64", "cvt.rn.f32.f64", "bfi.b32", "selp.b32"}) {
    const std::vector<Capture> captures =
        captures_in(golden::parse_sections(record_capture(*gpu, parse_form(name), {.rows = 8}), name), name);
    EXPECT_TRUE(captures.at(0).digests.empty()) << name;
    EXPECT_THAT(to_text(verify({.patterns = {name}, .cases = 10, .captures = captures}, {})),
                AllOf(HasSubstr(" 8  1 recorded native"), HasSubstr("PASSED")));
    EXPECT_THAT([&] { sweep({.forms = {parse_form(name)}}, {}); },
                testing::ThrowsMessage<InputError>(HasSubstr("has no sweep")));
  }
}

TEST(Evidence, AFaultInTheLastSourceIsFoundAndShrunk) {
  const Model model = [](const Form& form, const Operands& x) {
    return evaluate(form, x) ^ ((x[form.source_count - 1] >> 2) & 1);
  };
  for (const char* name : {"fma.rn.f64", "bfi.b64", "cvt.rs.satfinite.e4m3x4.f32"}) {
    const Form form = parse_form(name);
    const Report report =
        verify({.patterns = {name}, .cases = 200, .emulator = {model, kernels_from(model)}, .captures = {}}, {});
    Operands smallest;
    smallest[form.source_count - 1] = 4;
    EXPECT_EQ(golden::parse_sections(report.results.at(0).failures.at(0).vector, name).at(0).operands[0], smallest)
        << name;
  }
}

TEST(Evidence, APredicateHasTwoValues) {
  EXPECT_THAT(to_text(verify({.patterns = {"and.pred"}}, {})), HasSubstr(" 4  1 host only, 1 exhaustive"));
}

}  // namespace
}  // namespace ptxact::properties
