#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <ptxact/ptxact.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <ptxact/error.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/properties/run.hpp>

#include "journal.hpp"

namespace ptxact::properties {
namespace {

struct Stopped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::vector<Machine> machines_of(const gpu::Gpus& gpus) {
  if (gpus.empty()) return {{"none", "none", gpu::toolkit()}};
  std::vector<Machine> machines;
  for (const auto& gpu : gpus) machines.push_back({gpu_label(gpus, *gpu), gpu->info().driver, gpu::toolkit()});
  return machines;
}

/// The journal's results by unit. A unit counts once, however often it stands there.
std::map<std::size_t, Result> recover(const Journal& journal, const Report& run) {
  const Job& job = run.job;
  std::map<std::size_t, Result> finished;
  for (const Result& result : journal.finished()) {
    const std::size_t name = std::ranges::find(job.names, result.name) - job.names.begin();
    const std::size_t block = std::ranges::find(job.blocks, result.block) - job.blocks.begin();
    const std::size_t unit = (name * job.blocks.size()) + block;
    if (name == job.names.size() || block == job.blocks.size() || !run.shard.owns(unit)) {
      throw InputError(
          fmt::format("the journal holds block {} of {}, which is not part of this run", result.block, result.name));
    }
    finished.emplace(unit, result);
  }
  return finished;
}

void require_native(Report& report) {
  std::vector<std::string> names;
  for (const Result& row : rows_of(report)) {
    const auto falls_short = [](const Check& check) {
      return check.basis == Basis::live && (check.composed || check.verdict == Verdict::skipped);
    };
    if (std::ranges::any_of(row.checks, falls_short)) names.push_back(row.name);
  }
  if (names.empty()) return;
  report.unmet_requirements.push_back(
      fmt::format("--require-native: {} composed or skipped on the GPU, first {}", names.size(), names.front()));
}

}  // namespace

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  // Indices are taken in order, and isolation keeps a waiting thread from starting another unit,
  // so that a stopped run has finished the first units and not begun them all.
  std::atomic<std::size_t> next = 0;
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context own_context(
        tbb::task_group_context::isolated);  // Else cancelling an outer loop would cut this one short silently.
    tbb::parallel_for(
        std::size_t{0}, count, [&](std::size_t) { body(next++); }, tbb::simple_partitioner{}, own_context);
  });
}

void checkpoint(const RunOptions& options) {
  if (const auto reason = options.stop_reason()) throw Stopped(*reason);
}

Report run_job(Job job, const RunOptions& options, bool in_turn, const std::function<Result(std::size_t, int)>& work) {
  const Clock::time_point start = Clock::now();
  job.version = ptxact_version();
  Report report{job, options.shard, machines_of(options.gpus)};
  std::optional<Journal> journal;
  std::map<std::size_t, Result> finished;
  if (!options.journal.empty()) finished = recover(journal.emplace(options.journal, report), report);
  std::vector<std::size_t> pending = units_of(job, options.shard);
  const std::size_t total = pending.size();
  std::erase_if(pending, [&](std::size_t unit) { return finished.contains(unit); });

  std::mutex mutex;
  const auto run_unit = [&](std::size_t i) {
    checkpoint(options);
    const Clock::time_point unit_start = Clock::now();
    const std::size_t name = pending[i] / job.blocks.size();
    const int block = job.blocks[pending[i] % job.blocks.size()];
    Result result = work(name, block);
    result.name = job.names[name];
    result.block = block;
    result.seconds = seconds_since(unit_start);
    const std::scoped_lock lock(mutex);
    if (journal) journal->append(result);
    finished.emplace(pending[i], std::move(result));
    options.on_progress(finished.size(), total);
  };
  const std::size_t cores = tbb::this_task_arena::max_concurrency();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  options.threads == 0 ? cores : std::min(options.threads, cores));
  try {
    if (in_turn) {
      for (std::size_t i = 0; i < pending.size(); ++i) run_unit(i);
    } else {
      parallel_for(pending.size(), run_unit);
    }
  } catch (const Stopped& stop) {
    report.stopped = stop.what();
  } catch (const gpu::GpuError& error) {
    report.stopped = error.what();
    report.gpu_failed = true;
  }

  for (auto& [unit, result] : finished) report.results.push_back(std::move(result));
  if (options.require_native) require_native(report);
  report.seconds = seconds_since(start);
  return report;
}

std::string gpu_label(const gpu::Gpus& gpus, const gpu::Gpu& gpu) {
  return gpus.size() == 1 ? gpu.info().label() : fmt::format("GPU {}: {}", gpu.info().index, gpu.info().label());
}

void check_on_each_gpu(Result& result, const std::string& property, const RunOptions& run,
                       const std::function<void(gpu::Gpu&, Check&)>& body) {
  if (run.gpus.empty())
    result.checks.push_back(
        {.property = property, .basis = Basis::live, .verdict = Verdict::skipped, .note = "no GPU"});
  for (const auto& gpu : run.gpus) {
    Check check{.property = property, .basis = Basis::live, .gpu = gpu_label(run.gpus, *gpu)};
    body(*gpu, check);
    result.checks.push_back(std::move(check));
  }
}

Check live_check(std::string property, const Form& form, const gpu::Gpus& gpus, const gpu::Gpu& gpu) {
  const Support support = gpu.support(form);
  Check check{.property = std::move(property),
              .basis = Basis::live,
              .gpu = gpu_label(gpus, gpu),
              .composed = support == Support::composed};
  if (support == Support::none) {
    check.verdict = Verdict::skipped;
    check.note = "needs " + name_of(Target{detail::lowest_sm_of(form), form.lowest_target.family_specific});
  }
  return check;
}

}  // namespace ptxact::properties
