#include <gmock/gmock.h>

#include <ptxact/catalogue.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>
#include <ptxact/properties/report_formats.hpp>
#include <ptxact/properties/verify.hpp>
#include <set>

#include "simulated_gpu.hpp"

namespace ptxact::properties {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;

Emulator faulty(std::string_view name) { return emulator_with_fault(golden::fault_named(name)); }

Emulator with_model(const Model& model) { return {model, kernels_from(model)}; }

auto fails(const std::string& property) { return Contains(Field(&Failure::property, property)); }

class EachFamily : public testing::TestWithParam<std::string> {};

TEST_P(EachFamily, PassesEveryHostPropertyWithRecordedEvidence) {
  const Report report = verify({.patterns = {GetParam()}, .seed = 7, .cases = 4000, .oracle_cases = 300}, {});
  EXPECT_FALSE(has_failures(report)) << to_text(report);
  for (const Result& row : report.results) {
    // Of what later chips add, only the conversions of PTX 8 have been recorded.
    const Form form = parse_form(row.name);
    if (support_on(form, target_of(default_chip)) != Support::none ||
        (form.op == Op::cvt && form.lowest_target.isa == 0)) {
      EXPECT_THAT(evidence_of(row), testing::StartsWith("recorded")) << row.name;
    }
    EXPECT_THAT(row.checks, Contains(Field(&Check::basis, Basis::oracle)));
  }
}

std::set<std::string> families() {
  std::set<std::string> names;
  for (const Form& form : all_forms()) names.insert(name_of(form.family));
  return names;
}

INSTANTIATE_TEST_SUITE_P(Verify, EachFamily, testing::ValuesIn(families()),
                         [](const auto& family) { return family.param; });

/// Clearing any one bit of the shrunk case must hide the fault.
void expect_minimal(const Failure& failure, const golden::Fault& fault) {
  const golden::Section section = golden::parse_sections(failure.vector, "the failure").at(0);
  const Form& form = *section.form.scalar();
  const auto shows = [&](const Operands& x) { return fault.evaluate(form, x) != evaluate(form, x); };
  EXPECT_TRUE(shows(section.operands[0]));
  for (int bit = 0; bit < 64 * max_sources; ++bit) {
    Operands simpler = section.operands[0];
    simpler[bit / 64] &= ~(std::uint64_t{1} << (bit % 64));
    EXPECT_TRUE(simpler == section.operands[0] || !shows(simpler)) << form.name << " bit " << bit;
  }
}

TEST(Verify, TheDefaultRunCatchesAndShrinksPlantedFaults) {
  for (const auto& [name, form] : {std::pair{"rounds twice", "fma.rn.f16x2"},
                                   {"flushes before rounding", "mul.rn.ftz.f32x2"},
                                   {"swaps lanes", "add.rn.f16x2"},
                                   {"wrong signedness", "dp4a.s32.u32"}}) {
    const Result row = verify({.patterns = {form}, .emulator = faulty(name), .captures = {}}, {}).results.at(0);
    ASSERT_THAT(row.failures, fails("model = oracle")) << name;
    expect_minimal(row.failures[0], golden::fault_named(name));
    EXPECT_EQ(row.failures[0].replay, std::string("ptxact verify ") + form + " --seed 1");
  }
}

TEST(Verify, EachLawCanFail) {
  const auto failures = [](const char* form, const Model& model) {
    return verify({.patterns = {form}, .cases = 1000, .emulator = with_model(model)}, {}).results.at(0).failures;
  };
  const auto depends_on_a = [](const Form& form, const Operands& x) { return evaluate(form, x) ^ (x.a & 1); };
  EXPECT_THAT(failures("add.f16x2", depends_on_a), fails("lane independence"));
  EXPECT_THAT(failures("add.f16x2", depends_on_a), fails("commutativity"));
  EXPECT_THAT(failures("cvt.rs.satfinite.e4m3x4.f32", depends_on_a), fails("lane independence"));
  EXPECT_THAT(failures("fma.rn.f64", depends_on_a), fails("commutativity"));
  EXPECT_THAT(failures("dp2a.hi.s32.u32", depends_on_a), fails("dp2a = two dp4a"));
  const auto rp_rounds_down = [](Form form, const Operands& x) {
    if (form.rounding == Rounding::rp) form.rounding = Rounding::rm;
    return evaluate(form, x);
  };
  for (const char* form : {"mul.rn.f32", "div.rz.f64", "cvt.rni.s64.f64"})
    EXPECT_THAT(failures(form, rp_rounds_down), fails("rm <= result <= rp")) << form;
}

TEST(Verify, CatchesKernelsThatDifferFromModelAndCaptures) {
  const Emulator emulator{evaluate, faulty("swaps lanes").kernels};
  const Result row = verify({.patterns = {"mul.f16x2"}, .emulator = emulator}, {}).results.at(0);
  EXPECT_THAT(row.failures, fails("model = kernels"));
  EXPECT_THAT(row.failures, fails("emulator = capture"));
}

TEST(Verify, LabelsEvidenceByWhatTheTargetRuns) {
  const VerifyOptions options{.patterns = {"add.f32x2", "min.f16", "dp4a.u32.u32", "cvt.rn.f16x2.e2m1x2"},
                              .cases = 1000};
  const auto labels = [&](Target target) {
    const Report report = verify(options, {.gpus = {simulated_gpu(simulated(target))}, .require_native = true});
    std::string text;
    for (const Result& row : report.results) text += (is_skipped_on_gpu(row) ? "skipped" : evidence_of(row)) + "; ";
    return text + (report.unmet_requirements.empty() ? "met" : "unmet");
  };
  EXPECT_EQ(labels({61}), "live composed; skipped; live native; skipped; unmet");
  EXPECT_EQ(labels({120}), "live composed; live native; live native; live native; unmet");
  EXPECT_EQ(labels({100}), "live native; live native; live native; live native; met");
}

TEST(Verify, ARoutineIsOnlyAsAvailableAsEachOfItsSteps) {
  const auto labels = [](const std::string& name) {
    std::string text;
    for (const int sm : {61, 80, 90, 100}) {
      const Report report =
          verify({.patterns = {"chains", "wrappers"}, .cases = 1}, {.gpus = {simulated_gpu(simulated({sm}))}});
      for (const Result& row : report.results) {
        if (row.name == name) text += (is_skipped_on_gpu(row) ? row.checks.at(0).note : evidence_of(row)) + "; ";
      }
    }
    return text;
  };
  EXPECT_EQ(labels("mul.rn.bf16 then add.rn.f32.bf16"), "needs sm_90; needs sm_90; live composed; live native; ");
  EXPECT_EQ(labels("mul.rn.f16 then add.rn.f32.f16"), "live composed; live composed; live composed; live native; ");
  EXPECT_EQ(labels("dot(a, b, float) on __nv_bfloat162"), "needs sm_80; live composed; live composed; live native; ");
}

TEST(Verify, NamesCodeThatTheDriverCompiled) {
  const auto gpu =
      simulated_gpu({.name = "Simulated", .sm = 90, .code = {61}, .from_ptx = true, .ptx_is_forced = true});
  const Report report = verify({.patterns = {"min.f16"}, .cases = 10}, {.gpus = {gpu}});
  EXPECT_THAT(to_text(report), HasSubstr("sm_90, running compute_61 PTX compiled by the driver"));
  EXPECT_THAT(to_junit(report), HasSubstr("skipped=\"1\""));
}

TEST(Verify, FindsTheOneFaultyGpuOfTwo) {
  gpu::GpuInfo second = simulated({90});
  second.index = 1;
  const Report report =
      verify({.patterns = {"fma.rn.f16"}, .cases = 5000},
             {.gpus = {simulated_gpu(simulated({90})), simulated_gpu(second, faulty("rounds twice"))}});
  ASSERT_EQ(report.results.at(0).failures.size(), 1U);
  expect_minimal(report.results[0].failures[0], golden::fault_named("rounds twice"));
  EXPECT_THAT(report.results[0].failures[0].lines, Contains(HasSubstr("GPU 1: Simulated")));
}

TEST(Verify, OtherNanBitsAreAMismatchUnlessOnlyTheIsaIsCompared) {
  const auto other_nan = [](const Form& form, const Operands& x) {
    const std::uint64_t result = evaluate(form, x);
    return result == 0x7fff ? 0x7e00 : result;
  };
  const RunOptions run{.gpus = {simulated_gpu(simulated({90}), with_model(other_nan))}};
  VerifyOptions options{.patterns = {"add.f16"}, .cases = 5000};
  EXPECT_THAT(to_text(verify(options, run)), testing::AllOf(HasSubstr("payload of a NaN"), HasSubstr("FAILED")));
  options.strictness = Strictness::isa_only;
  EXPECT_THAT(to_text(verify(options, run)),
              testing::AllOf(HasSubstr("accepted under --isa-only"), HasSubstr("PASSED")));
  options.patterns = {"fma.rn.f16"};
  EXPECT_TRUE(has_failures(verify(options, {.gpus = {simulated_gpu(simulated({90}), faulty("rounds twice"))}})));
}

TEST(Verify, CatchesACompilerThatFusesChains) {
  const Report report = verify({.patterns = {"chains"}, .cases = 2000}, {.gpus = {simulated_gpu(simulated({100}))}});
  ASSERT_FALSE(report.results.empty());
  for (const Result& row : report.results) {
    if (row.name.find("then add") != std::string::npos) {
      EXPECT_THAT(row.failures, fails("host = device")) << row.name;
    }
  }
}

TEST(Verify, AFailingGpuGivesAPartialReport) {
  const Kernels fails_on_sub = [](const Form& form, const gpu::Arrays& arrays) {
    if (form.op == Op::sub) throw gpu::GpuError("launch failed");
    real_emulator().kernels(form, arrays);
  };
  const Report report = verify({.patterns = {"add.f16", "sub.f16"}, .cases = 100},
                               {.gpus = {simulated_gpu(simulated({90}), {evaluate, fails_on_sub})}, .threads = 1});
  EXPECT_TRUE(report.gpu_failed);
  EXPECT_THAT(to_text(report), HasSubstr("PARTIAL: 1 of 2 forms"));
  EXPECT_THAT(to_junit(report), testing::AllOf(HasSubstr("errors=\"1\""), HasSubstr("not run")));
}

}  // namespace
}  // namespace ptxact::properties
