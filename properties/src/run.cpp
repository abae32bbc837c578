#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <ptxact/ptxact.h>
#include <sys/utsname.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <ptxact/error.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/properties/run.hpp>

#include "journal.hpp"
#include "report/summary.hpp"

namespace ptxact::properties {
namespace {

struct Stopped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::vector<Machine> machines_of(const gpu::Gpus& gpus, const std::string& host) {
  if (gpus.empty()) return {{"none", "none", gpu::toolkit(), host}};
  std::vector<Machine> machines;
  for (const auto& gpu : gpus) {
    const gpu::GpuInfo& info = gpu->info();
    machines.push_back(
        {gpu_label(gpus, *gpu), info.driver, gpu::toolkit(), host, info.uuid, info.serial, info.pci_address});
  }
  return machines;
}

/// The linker's note survives stripping and bundling, where a hash of the file would not.
std::string build_id() {
  std::string id;
  const auto read_notes = [](dl_phdr_info* program, std::size_t /*size*/, void* text) {
    for (const ElfW(Phdr) & segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
      const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
      const auto* const start = reinterpret_cast<const unsigned char*>(program->dlpi_addr + segment.p_vaddr);
      for (std::size_t at = 0; segment.p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
        const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(start + at);
        at += sizeof(note) + padded(note.n_namesz);
        if (note.n_type == NT_GNU_BUILD_ID)
          *static_cast<std::string*>(text) = fmt::format("{:02x}", fmt::join(std::span(start + at, note.n_descsz), ""));
        at += padded(note.n_descsz);
      }
    }
    return 1;  // The program comes first, and its libraries are not wanted.
  };
  dl_iterate_phdr(read_notes, &id);
  return id.substr(0, 16);
}

Origin this_origin() {
  utsname system{};
  uname(&system);
  return {fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))), system.nodename, build_id()};
}

/// Takes the journal's results over, by unit.
std::map<std::size_t, Result> resume(Report earlier, Report& report, const RunOptions& options) {
  const std::vector<std::size_t> units = put_in_order(earlier, options.journal.string());
  std::map<std::size_t, Result> finished;
  for (std::size_t i = 0; i < units.size(); ++i) finished.emplace(units[i], std::move(earlier.results[i]));
  report.resumed = finished.size();
  if (finished.empty()) return finished;
  add_new(earlier.origins, report.origins);
  report.origins = std::move(earlier.origins);
  report.machines = std::move(earlier.machines);
  return finished;
}

/// Such a unit is not kept in the journal, so that it runs again once the remedy has been applied.
bool awaits_remedy(const Result& result) {
  return std::ranges::any_of(result.checks, [](const Check& check) { return !check.remedy.empty(); });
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

Report begin_report(Job job, const RunOptions& options) {
  job.version = ptxact_version();
  const Origin origin = this_origin();
  Report report{std::move(job), options.shard, machines_of(options.gpus, origin.host)};
  report.origins = {origin};
  report.unusable_gpus = options.unusable_gpus;
  report.stopped = options.gpu_error;
  report.gpu_failed = !options.gpu_error.empty();
  return report;
}

Report run_job(Job job, const RunOptions& options, bool in_turn, const std::function<Result(std::size_t, int)>& work) {
  const Clock::time_point start = Clock::now();
  Report report = begin_report(job, options);
  if (report.gpu_failed) {
    options.on_start();
    return report;
  }
  std::optional<Journal> journal;
  std::map<std::size_t, Result> finished;
  if (!options.journal.empty()) finished = resume(journal.emplace(report, options).earlier(), report, options);
  options.on_start();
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
    if (journal && !awaits_remedy(result)) journal->append(result);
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
  judge_evidence(report, options.require_gpu, options.require_native);
  report.seconds = seconds_since(start);
  return report;
}

std::string gpu_label(const gpu::Gpus& gpus, const gpu::Gpu& gpu) {
  return gpus.size() == 1 ? gpu.info().label() : fmt::format("GPU {}: {}", gpu.info().index, gpu.info().label());
}

Check check_on_gpu(gpu::Gpu& gpu, const std::string& property, const RunOptions& run,
                   const std::function<void(gpu::Gpu&, Check&)>& body) {
  const Basis basis = gpu.info().is_emulated() ? Basis::emulated : Basis::live;
  Check check{.property = property, .basis = basis, .gpu = gpu_label(run.gpus, gpu)};
  try {
    body(gpu, check);
  } catch (const gpu::GpuError& error) {
    if (run.gpus.size() == 1) throw;
    if (check.verdict != Verdict::failed) check.verdict = Verdict::skipped;
    check.note = "the GPU failed";
    check.remedy = error.what();
  }
  return check;
}

void check_on_each_gpu(Result& result, const std::string& property, const RunOptions& run,
                       const std::function<void(gpu::Gpu&, Check&)>& body) {
  if (run.gpus.empty())
    result.checks.push_back(
        {.property = property, .basis = Basis::live, .verdict = Verdict::skipped, .note = "no GPU"});
  for (const auto& gpu : run.gpus) result.checks.push_back(check_on_gpu(*gpu, property, run, body));
}

std::string remedy_for(const Form& form, Support support, const gpu::GpuInfo& gpu) {
  if (support != Support::none || support_on(form, target_of({gpu.sm})) == Support::none) return "";
  // A driver cannot be blamed for PTX that came after it. Such a form shows as skipped, with the version that it needs.
  if (form.lowest_target.isa > gpu.isa) return "";
  if (gpu.ptx_is_forced)
    return "the card has forms that the PTX of this build lacks. Unset CUDA_FORCE_PTX_JIT to run them";
  const bool needs_cuda_13 = gpu.sm == 88 || gpu.sm == 110;
  return fmt::format(
      "the card has forms that this build or driver cannot run. Build for it with `scripts/build-targets {0} {1}` or "
      "-DPTXACT_CUDA_TARGETS={1}, and use a driver for that CUDA release",
      needs_cuda_13 ? "13.0" : "12.9", gpu.sm);
}

bool can_judge(Check& check, const Form& form, Chip chip) {
  const std::optional<std::string> refusal = refusal_on(form, chip);
  if (!refusal) return true;
  check.verdict = Verdict::skipped;
  check.note = *refusal;
  return false;
}

bool admit(Check& check, const Form& form, Support support, const gpu::GpuInfo& gpu) {
  check.composed = support == Support::composed;
  if (support != Support::none) return can_judge(check, form, {gpu.sm});
  check.verdict = Verdict::skipped;
  check.note = "needs " + name_of(Target{detail::lowest_sm_of(form), form.lowest_target.family_specific});
  if (const int isa = form.lowest_target.isa) check.note += fmt::format(" and PTX {}.{}", isa / 10, isa % 10);
  check.remedy = remedy_for(form, support, gpu);
  return false;
}

}  // namespace ptxact::properties
