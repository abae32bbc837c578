// The driver's life in a process: its start, its lock, its messages, a fork, and the end.
#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

// It is never destroyed, since programs call CUDA from their own destructors.
std::atomic<Device*> the_device = nullptr;
/// A child has none of its parent's threads, and on a GPU none of its contexts.
std::atomic<bool> is_forked = false;

thread_local bool is_in_call = false;
thread_local bool is_listed = false;

std::set<int>& callers() {
  static auto* const threads = new std::set<int>;
  return *threads;
}

/// Under `--check`: what is still allocated as the program ends. Resetting or destroying a context counts as freeing.
void report_leaks(const Device& gpu) {
  // After a fault, the program's calls to free have failed.
  if (gpu.contexts.any([](const Context& context) { return context.fault != Result::success; })) return;
  std::map<std::pair<std::string_view, std::size_t>, int> counts;
  for (const auto& [address, allocation] : gpu.allocations) {
    constexpr std::string_view kinds[] = {"device", "managed", "pinned", "registered"};
    if (allocation->owner != nullptr) ++counts[{kinds[static_cast<int>(allocation->kind)], allocation->size}];
  }
  for (const executor::Range& range : gpu.memory.ranges()) {
    if (range.origin == executor::Origin::heap) ++counts[{"kernels' malloc", range.size}];
  }
  for (const auto& [leak, count] : counts) {
    report(gpu.settings.fail_on_leaks ? Report::finding : Report::note,
           fmt::format("leak: {} allocation(s) of {} bytes of {} memory, never freed", count, leak.second, leak.first));
  }
}

/// Runs what is queued, since its faults and findings count even if the program never waits.
void finish_work(bool is_last) {
  // A signal's handler or a host function may call `exit`.
  if (the_device == nullptr || is_in_call || TaskRunner::is_inside_task()) return;
  guarded([&] {
    Device& gpu = device();
    gpu.is_ending = true;
    gpu.runner.drain();
    show_kernel_output();
    if (is_last && gpu.settings.check) report_leaks(gpu);
  });
}

/// Unlike `atexit`, this comes after the program's own destructors.
[[gnu::destructor]] void end_of_program() { finish_work(true); }

}  // namespace

void keep_from_children() {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
}

void finish_work_at_exit() {
  std::atexit([] { finish_work(false); });
}

Device& device() {
  Device* const gpu = the_device;
  if (gpu == nullptr || is_forked) fail(Result::not_initialized);
  return *gpu;
}

Device& device(Ordinal ordinal) {
  Device& gpu = device();
  require(ordinal == 0, Result::invalid_device);
  return gpu;
}

std::mutex& driver_lock() {
  static std::mutex lock;
  return lock;
}

DriverCall::DriverCall() {
  require(!is_forked, Result::not_initialized);
  if (is_in_call) fail(Result::not_permitted);
  driver_lock().lock();
  is_in_call = true;
  if (!std::exchange(is_listed, true)) callers().insert(gettid());
}

DriverCall::~DriverCall() {
  is_in_call = false;
  driver_lock().unlock();
}

bool has_called(int thread) { return callers().contains(thread); }

void say_once(const std::string& message) {
  if (the_device == nullptr || device().reported.insert(message).second) say(message);
}

void fail(Result result, std::string_view message) {
  say_once(std::string(message));
  fail(result);
}

void refuse(std::string_view what) {
  const std::string message = fmt::format("{} is not emulated", what);
  // Programs try such calls and do without, but a check must not pass over what it could not run.
  Settings::from_environment().check ? report(Report::refusal, message) : say_once(message);
  fail(Result::not_supported);
}

void note_refusal(Result result, std::string_view message) {
  report(Report::refusal, message);
  if (Device* const gpu = the_device) gpu->refusal = result;
}

void reject_launch(Result result, std::string_view message) {
  device().settings.check ? report(Report::finding, message) : say_once(std::string(message));
  fail(result);
}

Result result_of_exception() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.result;
  } catch (const std::bad_alloc&) {
    return Result::out_of_memory;
  } catch (const std::invalid_argument& error) {
    say(error.what());
    return Result::invalid_value;
  } catch (const std::exception& error) {
    say(error.what());
    return Result::unknown;
  } catch (...) {
    return Result::unknown;
  }
}

PTXACT_API Result cuInit(unsigned flags) {
  return guarded([&] {
    require(flags == 0);
    if (the_device != nullptr) return;
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): `guarded` handles it.
    Device& gpu = *new Device{Settings::from_environment()};
    const char* const blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
    gpu.launches_block = blocking != nullptr && std::string_view(blocking) == "1";
    gpu.memory.hide_from_host();
    if (gpu.settings.check) gpu.memory.start_checking();
    gpu.primary = gpu.contexts.add(Context{.id = ++gpu.last_id});
    gpu.current_pool = gpu.default_pool = gpu.pools.add(Pool{});
    the_device = &gpu;
    explain_host_faults();
    finish_work_at_exit();
  });
}

}  // namespace ptxact::runtime
