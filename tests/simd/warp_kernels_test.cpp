// The executor's kernels against the model, on every instruction set that this CPU has.
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <ptxact/detail/warp_kernels.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>
#include <random>

#include "cases.hpp"

namespace ptxact::test {
namespace {

using detail::bytes_of;
using detail::FormKernels;
using detail::Warps;

constexpr std::size_t block = 32 * detail::kernel_block;
constexpr std::byte untouched{0xa5};

template <class Check>
void for_each_kernel(const Check& check) {
  for (const detail::Kernels& set : detail::runnable_kernels()) {
    SCOPED_TRACE(set.name);
    for (const FormKernels& kernels : detail::warp_kernels(set)) check(all_forms()[kernels.form], kernels);
  }
}

std::array<const void*, 3> sources_at(const Cases& cases, const Form& form, std::size_t first) {
  std::array<const void*, 3> sources{};
  for (int i = 0; i < form.source_count; ++i) sources[i] = cases.source(i).data() + bytes_of(form.source[i], first);
  return sources;
}

void expect_agreement(const Form& form, const FormKernels& kernels, const Cases& cases) {
  std::vector<std::byte> results(bytes_of(form.result, cases.size()));
  for (const std::uint32_t options : {0U, Warps::avoid_stalls}) {
    for (std::size_t first = 0; first < cases.size(); first += block) {
      const auto [a, b, c] = sources_at(cases, form, first);
      kernels.warps(&results[bytes_of(form.result, first)], a, b, c, {~0U, options}, nullptr);
    }
    EXPECT_EQ(cases.mismatch(results.data(), cases.size()), "") << "options " << options;
  }
  std::ranges::fill(results, untouched);
  const auto [a, b, c] = sources_at(cases, form, 0);
  for (std::size_t i = 0; i < cases.size(); ++i) kernels.lane(results.data(), a, b, c, i);
  EXPECT_EQ(cases.mismatch(results.data(), cases.size()), "") << "lane by lane";
}

TEST(WarpKernels, EqualTheModelNearEdges) {
  const char* const requested = std::getenv("PTXACT_KERNEL_CASES");
  const std::size_t count = (requested == nullptr ? 8192 : std::stoul(requested)) / block * block;
  for_each_kernel([&](const Form& form, const FormKernels& kernels) {
    expect_agreement(form, kernels, Cases::near_edges(form, count));
  });
}

/// Whole vectors must be short enough for the way through f64, and the quotients just short of an integer.
TEST(WarpKernels, DivideIntegersOfEachLength) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the cases must repeat.
  for_each_kernel([&](const Form& form, const FormKernels& kernels) {
    if (form.family != Family::integer || (form.op != Op::div && form.op != Op::rem)) return;
    std::vector<Operands> operands;
    for (std::size_t i = 0; i < 8 * block; ++i) {
      const std::size_t bits = 1 + i / 128 % form.result.bits();
      const std::uint64_t a = random() >> (64 - bits);
      const std::uint64_t b = random() >> (63 - random() % bits);
      operands.push_back({b == 0 || a < b ? a : a / b * b - i % 2, b});
    }
    expect_agreement(form, kernels, {form, operands});
  });
}

TEST(WarpKernels, ShareSourcesAndWriteOnlyTheirLanes) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the cases must repeat.
  for_each_kernel([&](const Form& form, const FormKernels& kernels) {
    const Cases cases = Cases::near_edges(form, block);
    const auto sources = sources_at(cases, form, 0);
    const std::size_t width = bytes_of(form.result, 1);
    for (std::uint32_t shared = 0; shared < 1U << form.source_count; ++shared) {
      std::array<std::uint32_t, 32> lanes{};
      std::ranges::generate(lanes, std::ref(random));
      const std::uint32_t warps = 0x80000005;
      std::vector<std::byte> results(width * block, untouched);
      std::vector<std::byte> expected = results;
      kernels.warps(results.data(), sources[0], sources[1], sources[2], {warps, shared}, lanes.data());
      for (std::size_t i = 0; i < block; ++i) {
        if (((warps >> (i / 32)) & (lanes[i / 32] >> (i % 32)) & 1) == 0) continue;
        Operands operands;
        for (int s = 0; s < form.source_count; ++s) {
          const std::size_t size = bytes_of(form.source[s], 1);
          std::memcpy(&operands[s], &cases.source(s)[((shared >> s) & 1) != 0 ? 0 : i * size], size);
        }
        const std::uint64_t result = evaluate(form, operands);
        std::memcpy(&expected[i * width], &result, width);
      }
      EXPECT_TRUE(results == expected) << form.name << ", shared sources " << shared;

      if (shared == kernels.dense.size() || kernels.dense[shared] == nullptr) continue;
      kernels.warps(expected.data(), sources[0], sources[1], sources[2], {0x7fffffff, shared}, nullptr);
      kernels.dense[shared](results.data(), sources[0], sources[1], sources[2], block - detail::kernel_block);
      EXPECT_TRUE(results == expected) << form.name << ", densely, with shared sources " << shared;
    }
  });
}

TEST(WarpKernels, OrdinarySumsAreThoseOfBothForms) {
  const Form plain = parse_form("add.f32");
  const Form flushing = parse_form("add.ftz.f32");
  const Cases cases = Cases::near_edges(flushing, 16 * block);
  std::size_t taken = 0;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    Operands operands;
    for (int s = 0; s < 2; ++s) std::memcpy(&operands[s], &cases.source(s)[4 * i], 4);
    auto sum = static_cast<std::uint32_t>(operands.a);
    const auto addend = static_cast<std::uint32_t>(operands.b);
    std::uint32_t before = 0;
    const bool is_ordinary = detail::add_ordinary(sum, &addend, &before, 1);
    taken += is_ordinary ? 1 : 0;
    for (const Form* form : {&plain, &flushing})
      ASSERT_EQ(sum, is_ordinary ? evaluate(*form, operands) : operands.a) << i;
  }
  EXPECT_GT(taken, cases.size() / 4);
  EXPECT_LT(taken, cases.size());
}

}  // namespace
}  // namespace ptxact::test
