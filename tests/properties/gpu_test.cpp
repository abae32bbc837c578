// These need a real GPU. Without one they are skipped, or fail if PTXACT_REQUIRE_GPU=1.
#include <gmock/gmock.h>

#include <cstdlib>
#include <ptxact/lookup.hpp>
#include <ptxact/properties/report_formats.hpp>
#include <ptxact/properties/sweep.hpp>
#include <ptxact/properties/verify.hpp>

namespace ptxact::properties {
namespace {

using testing::HasSubstr;

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    const gpu::Discovery found = gpu::discover_gpus();
    run.gpus = found.gpus;
    if (!run.gpus.empty()) return;
    const char* const required = std::getenv("PTXACT_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << "a GPU is required, but " << found.why_none;
    GTEST_SKIP() << found.why_none;
  }

  RunOptions run;
};

TEST_F(OnGpu, EveryFormWrapperChainAndSwizzleEqualsTheHost) {
  const Report report = verify({.cases = 100000, .oracle_cases = 0}, run);
  EXPECT_THAT(to_text(report), HasSubstr("PASSED"));
}

TEST_F(OnGpu, TheDeviceCatchesAPlantedFault) {
  const Emulator faulty = emulator_with_fault(golden::fault_named("rounds twice"));
  EXPECT_THAT(to_text(verify({.patterns = {"fma.rn.f16x2"}, .emulator = faulty}, run)),
              HasSubstr("fma.rn.f16x2: emulator = device"));
}

TEST_F(OnGpu, ASweepNamesASingleWrongInput) {
  const Report report = sweep(
      {.forms = {parse_form("add.f16x2")}, .blocks = {3}, .emulator = emulator_wrong_at(0x3badcafe), .captures = {}},
      run);
  EXPECT_THAT(to_text(report), HasSubstr("sweep input 0x3badcafe"));
}

TEST_F(OnGpu, TheModelAsDeviceCodeEqualsASliceOfFma) {
  gpu::Gpu& gpu = *run.gpus.front();
  const gpu::SliceOutcome outcome = gpu.compare_fma_slice(Type::f16, 0x35ff, 0);
  EXPECT_EQ(outcome.inputs, std::uint64_t{1} << 33);
  EXPECT_FALSE(outcome.mismatch);
  EXPECT_TRUE(gpu.compare_fma_slice(Type::f16, 0x35ff, 1).mismatch);
}

TEST_F(OnGpu, ALaunchThatFailsIsAnError) {
  std::uint32_t word = 0;
  EXPECT_THROW(run.gpus.front()->run_kernel(nullptr, parse_form("neg.f16x2"), {{&word}, &word, 1}), gpu::GpuError);
}

}  // namespace
}  // namespace ptxact::properties
