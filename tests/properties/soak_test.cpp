// How a soak judges cards that misbehave. Its kernels run in tests/runtime/test_soak.py.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ptxact/error.hpp>
#include <ptxact/gpu/soak_kernel.hpp>
#include <ptxact/properties/report_formats.hpp>
#include <ptxact/properties/soak.hpp>
#include <thread>

// NOLINTBEGIN(*-avoid-c-arrays)
extern "C" unsigned long long mock_ecc_errors[2];
extern "C" unsigned long long mock_xid;
// NOLINTEND(*-avoid-c-arrays)

namespace ptxact::properties {
namespace {

using gpu::soak_threads;
using testing::HasSubstr;
using testing::Not;

/// Four multiprocessors that report what a sound card would, until `spoil` changes it.
class ScriptedGpu final : public gpu::Gpu {
 public:
  using Spoil = std::function<void(int launch, std::span<gpu::SoakTally> tallies)>;

  ScriptedGpu(int index, Spoil spoil) : spoil_(std::move(spoil)) {
    info_ = {.index = index, .name = "Scripted", .sm = 61, .code = {61}};
    info_.pci_address = "00000000:3B:00.0";
    info_.multiprocessors = 4;
  }

  [[nodiscard]] const gpu::GpuInfo& info() const override { return info_; }

  void run_ptx(const std::string& /*ptx*/, const std::string& /*kernel*/, gpu::LaunchShape shape,
               std::span<const gpu::Buffer> buffers) override {
    const std::span tallies(static_cast<gpu::SoakTally*>(buffers[3].host), std::size_t{shape.blocks} * shape.threads);
    for (std::uint32_t i = 0; i < tallies.size(); ++i) {
      const gpu::SoakOrder& order = static_cast<gpu::SoakOrder*>(buffers[0].host)[i / soak_threads % 2];
      const bool is_planted = order.planted_bits != 0 && i % soak_threads == order.planted_thread;
      tallies[i] = {.wrong = is_planted ? 1U : 0U, .rounds = order.rounds, .multiprocessor = i / shape.threads};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    spoil_(launches_++, tallies);
  }

  void run(const Form& /*form*/, const gpu::Arrays& /*arrays*/) override { FAIL(); }
  void run_kernel(gpu::Kernel /*kernel*/, const Form& /*layout*/, const gpu::Arrays& /*arrays*/) override { FAIL(); }
  std::uint64_t sweep_digest(const Form& /*form*/, std::uint64_t /*first*/, std::uint64_t /*count*/) override {
    return 0;
  }
  gpu::SliceOutcome compare_fma_slice(Type /*type*/, std::uint32_t /*slice*/, std::uint32_t /*spoil*/) override {
    return {};
  }

 private:
  gpu::GpuInfo info_;
  Spoil spoil_;
  int launches_ = 0;
};

void sound(int /*launch*/, std::span<gpu::SoakTally> /*tallies*/) {}

std::string soaked(const std::vector<ScriptedGpu::Spoil>& cards, double seconds = 0.05, RunOptions run = {}) {
  for (const ScriptedGpu::Spoil& spoil : cards)
    run.gpus.push_back(std::make_shared<ScriptedGpu>(run.gpus.size(), spoil));
  return to_text(soak({.duration = Seconds(seconds), .patterns = {"fma.rn.f32"}}, run));
}

TEST(Soak, ASoundCardPasses) {
  const std::string text = soaked({sound});
  EXPECT_THAT(text, HasSubstr("4 of 4 multiprocessors ran each of 1 form"));
  EXPECT_THAT(text, HasSubstr("0 corrected ECC errors; 0 uncorrected ECC errors; 0 Xid errors"));
  EXPECT_THAT(text, HasSubstr("\nPASSED: 1 agree"));
}

TEST(Soak, AMultiprocessorThatNeverRanIsNoPass) {
  const std::string text = soaked({[](int /*launch*/, auto tallies) {
    for (gpu::SoakTally& tally : tallies) tally.multiprocessor = std::min(tally.multiprocessor, 2U);
  }});
  EXPECT_THAT(text, HasSubstr("\nINCOMPLETE"));
  EXPECT_THAT(text, HasSubstr("fma.rn.f32 ran on 3 of 4 multiprocessors"));
}

TEST(Soak, AKernelThatDidNotRunIsNoPass) {
  const std::string text = soaked({[](int /*launch*/, auto tallies) { tallies[700].rounds = 0; }});
  EXPECT_THAT(text, HasSubstr("\nINCOMPLETE"));
  EXPECT_THAT(text, HasSubstr("ran 0 of its 1 rounds"));
}

TEST(Soak, AComparisonThatCannotFailIsNoPass) {
  const std::string text = soaked({[](int /*launch*/, auto tallies) {
    for (gpu::SoakTally& tally : tallies.last(soak_threads)) tally.wrong = 0;
  }});
  EXPECT_THAT(text, HasSubstr("\nINCOMPLETE"));
  EXPECT_THAT(text, HasSubstr("multiprocessor 3 missed a bit that was flipped on purpose"));
}

TEST(Soak, ACardThatFallsOffKeepsItsFindingsAndTheOthersGoOn) {
  const auto dying = [](int launch, std::span<gpu::SoakTally> tallies) {
    if (launch == 2) throw gpu::GpuError("it fell off the bus");
    if (launch != 1) return;
    for (const std::size_t thread : {1024 + 37, 1024 + 38}) {
      tallies[thread].wrong = 5;
      tallies[thread].flipped = 0x70 << (thread % 2 * 8);
      tallies[thread].first_wrong_multiprocessor = 2;
    }
  };
  const std::string text = soaked({sound, dying});
  EXPECT_THAT(text, HasSubstr("multiprocessor 2: 10 of 65,536 results wrong, 1 in 6,553; lanes 5-6; bits 4-6, 12-14"));
  EXPECT_THAT(text, HasSubstr("GPU 1: Scripted, sm_61: it fell off the bus"));
  EXPECT_THAT(text, Not(HasSubstr("GPU 0: Scripted, sm_61: it")));
  EXPECT_THAT(text, HasSubstr("\nFAILED"));
}

TEST(Soak, ACaseThatAlwaysFailsIsToldFromAPassingUpset) {
  for (const bool is_lasting : {true, false}) {
    const std::string text =
        soaked({[is_lasting](int launch, auto tallies) {
                 for (std::size_t thread = 9; thread < soak_threads && (launch == 1 || (launch > 1 && is_lasting));
                      thread += 32) {
                   tallies[thread].wrong = tallies[thread].rounds * 128;
                   tallies[thread].flipped = 1;
                 }
               }},
               0.001);
    EXPECT_THAT(text, HasSubstr(is_lasting ? "wrong 1,024 of 1,024 times in that lane, and 0 of"
                                           : "wrong 0 of 1,024 times in that lane, and 0 of"));
  }
}

TEST(Soak, StoppingGivesAPartialReport) {
  int launches = 0;
  RunOptions run;
  run.stop_reason = [&] { return launches > 2 ? std::optional<std::string>("interrupted") : std::nullopt; };
  const std::string text = soaked({[&](int /*launch*/, auto /*tallies*/) { ++launches; }}, 3600, run);
  EXPECT_THAT(text, HasSubstr("\nPARTIAL: 1 of 1 form done"));
  EXPECT_THAT(soaked({sound}, 3600, run), HasSubstr("\nPARTIAL: 0 of 1 form done"));
  EXPECT_THAT(text, HasSubstr("4 of 4 multiprocessors"));
}

TEST(Soak, ShowsTheSensorsAndCountsOnlyNewErrors) {
  const std::string text = soaked({[](int launch, auto /*tallies*/) {
    if (launch != 1) return;
    mock_ecc_errors[0] += 3;
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }});
  EXPECT_THAT(text, testing::ContainsRegex("temperature 8. C .8. to 8..; power 650 W; multiprocessor clock 1410 MHz; "
                                           "memory clock 2619 MHz; slowed by heat"));
  EXPECT_THAT(text, HasSubstr("3 corrected ECC errors; 0 uncorrected ECC errors; 0 Xid errors"));
  EXPECT_THAT(text, HasSubstr("\nPASSED"));
}

TEST(Soak, AnUncorrectedErrorOrAnXidIsNoPass) {
  EXPECT_THAT(soaked({[](int launch, auto /*tallies*/) { mock_ecc_errors[1] += launch == 1 ? 1 : 0; }}),
              testing::ContainsRegex("\nINCOMPLETE.* reported 1 uncorrected ECC error"));
  EXPECT_THAT(soaked({[](int /*launch*/, auto /*tallies*/) { mock_xid = 79; }}),
              testing::ContainsRegex("\nINCOMPLETE.* reported 1 Xid error .79."));
}

TEST(Soak, ReadsDurations) {
  const std::pair<const char*, double> cases[] = {{"90", 90},     {"90s", 90},       {"10m", 600},  {"10M", 600},
                                                  {"1.5h", 5400}, {"1h30m5s", 5405}, {"7d", 604800}};
  for (const auto& [text, seconds] : cases) EXPECT_EQ(parse_duration(text).count(), seconds) << text;
  for (const char* const text : {"", "0", "-1s", "m", "10x", "10ms", "1h30", "nan", "inf", "8d", "1 h"})
    EXPECT_THROW(parse_duration(text), InputError) << text;
}

TEST(Soak, ReadsPlantedFaults) {
  EXPECT_EQ(parse_planted_flip("17").multiprocessor, 17U);
  EXPECT_EQ(parse_planted_flip("17").period, 1'000'000'000U);
  EXPECT_EQ(parse_planted_flip("0:1e6").period, 1'000'000U);
  for (const char* const text : {"rounds twice", "1.5", "-1", "3:", "3:0", "3:1e13", "3:4:5", ":4"})
    EXPECT_THROW(parse_planted_flip(text), InputError) << text;
}

}  // namespace
}  // namespace ptxact::properties
