// The kernel-facing wrappers, chains of instructions and block swizzles, between host and GPU.
#include <fmt/format.h>

#include <ptxact/gpu/routines.hpp>
#include <ptxact/gpu/swizzle_run.hpp>

#include "batches.hpp"
#include "cases.hpp"
#include "drawing.hpp"
#include "subjects.hpp"

namespace ptxact::properties {
namespace {

constexpr std::uint64_t default_routine_cases = 1 << 20;
constexpr std::uint64_t grids = 200;
constexpr const char* host_equals_device = "host = device";

const char* family_of(const gpu::Routine& routine) { return routine.is_chain ? "chains" : "wrappers"; }

Result verify_routine(const gpu::Routine& routine, const Verification& verification) {
  const VerifyOptions& options = verification.options;
  const Form& layout = routine.operands_like;
  Result result;
  check_on_each_gpu(result, host_equals_device, verification.run, [&](gpu::Gpu& gpu, Check& check) {
    if (!admit(check, routine.requirement, support_on(routine.requirement, gpu.info().code), gpu.info())) return;
    const auto on_device = [&](const golden::Batch& batch, golden::Column& results) {
      gpu.run_kernel(routine.kernel, layout, arrays_of(batch, results));
    };
    const Comparand sides{layout, case_by_case("host", routine.on_host), {"device", on_device}};
    const Tally tally =
        compare_generated(sides, options.seed, options.cases.value_or(default_routine_cases), verification.run);
    add_tally(result, check, sides, tally, verification.replay_command(family_of(routine)));
    if (!tally.mismatch) return;
    result.failures.back().vector.clear();
    if (routine.is_chain)
      result.failures.back().lines.emplace_back("If each instruction passes alone, the compiler has fused them.");
  });
  return result;
}

Result verify_swizzle(const gpu::Swizzle& swizzle, const Verification& verification) {
  Result result;
  const auto check_grids = [&](Check& check, const std::function<bool(Index3)>& holds) {
    while (check.cases < grids && check.verdict == Verdict::passed) {
      const auto [x, y, z] = draw_sizes(verification.options.seed, check.cases++, {70, 70, 3});
      if (holds(Index3{x, y, z})) continue;
      check.verdict = Verdict::failed;
      result.failures.push_back(
          {check.property, {fmt::format("grid  {} x {} x {}", x, y, z)}, verification.replay_command("swizzles")});
    }
  };
  check_on_each_gpu(result, host_equals_device, verification.run, [&](gpu::Gpu& gpu, Check& check) {
    check_grids(
        check, [&](Index3 grid) { return gpu::tiles_on_gpu(gpu, swizzle, grid) == gpu::tiles_on_host(swizzle, grid); });
  });
  check_grids(result.checks.emplace_back(Check{"covers each tile once"}),
              [&](Index3 grid) { return gpu::covers_each_tile_once(gpu::tiles_on_host(swizzle, grid), grid); });
  return result;
}

}  // namespace

std::vector<Subject> interface_subjects() {
  std::vector<Subject> subjects;
  for (const bool chains : {false, true}) {
    for (const gpu::Routine& routine : gpu::routines()) {
      if (routine.is_chain == chains)
        subjects.push_back({routine.name, family_of(routine), std::bind_front(verify_routine, routine)});
    }
  }
  for (const gpu::Swizzle& swizzle : gpu::swizzles())
    subjects.push_back({swizzle.name, "swizzles", std::bind_front(verify_swizzle, swizzle)});
  return subjects;
}

}  // namespace ptxact::properties
