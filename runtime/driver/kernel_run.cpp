// Running one queued kernel, and telling it whether what it waits for can still come.
#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <ptxact/runtime/progress.hpp>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_unprinted_bytes = std::size_t{8} << 20;

/// Nothing if one of the threads is running or will wake by itself. Otherwise a text that changes if any has run.
std::optional<std::string> state_if_asleep(const std::function<bool(int)>& matters) {
  std::string state = "asleep";
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    if (!matters(std::stoi(thread.path().filename()))) continue;
    long call = 0;
    std::string word, operation, value, timeout, times;
    std::ifstream(thread.path() / "syscall") >> call >> word >> operation >> value >> timeout;
    if (call != SYS_futex || timeout != "0x0") return std::nullopt;
    std::getline(std::ifstream(thread.path() / "schedstat"), times);
    state += ' ' + times;
  }
  return state;
}

/// What a kernel knows that spins on memory which it does not change itself.
class Stall {
 public:
  Stall(Task& task, const executor::Kernel& kernel, Operation* operation)
      : task_(task), kernel_(kernel), operation_(operation) {}
  Stall(const Stall&) = delete;
  Stall& operator=(const Stall&) = delete;
  ~Stall() {
    for (const int thread : spinners_) gpu_.spinners.erase(gpu_.spinners.find(thread));
  }

  bool others_may_write(std::span<const std::uint64_t> polled) {
    const std::scoped_lock lock(driver_lock());
    if (spinners_.insert(gettid()).second) gpu_.spinners.insert(gettid());
    if (operation_ != nullptr) gpu_.order.note_wait(*operation_);
    const bool others_work = gpu_.runner.give_way(task_);
    const Clock::time_point now = Clock::now();
    if (now - std::exchange(last_asked_, now) > 1s) since_ = now;
    if (!others_work && gpu_.runner.is_draining()) {
      is_abandoned_ = true;
      throw executor::Fault(executor::FaultKind::interrupted, "the program has ended");
    }
    if (!others_work && !host_may_write(polled, now - since_)) return false;
    gpu_.runner.forget_who_is_stuck();
    if (!others_work && now - since_ > 10s)
      say_once(fmt::format("kernel {} has waited for 10 s, and goes on waiting, for the host to write what it polls",
                           kernel_.name));
    return true;
  }

  bool others_may_go_on(std::uint64_t changes) {
    const std::scoped_lock lock(driver_lock());
    return !gpu_.runner.all_are_stuck(task_, changes);
  }

  bool is_abandoned() const { return is_abandoned_; }

 private:
  bool host_may_write(std::span<const std::uint64_t> polled, Clock::duration waited) {
    // Another process may share registered memory.
    const auto is_registered = [&](Address address) {
      return gpu_.memory.find(address).value_or(executor::Range{}).origin == executor::Origin::borrowed;
    };
    if (std::ranges::any_of(polled, is_registered)) return true;
    // Only a call can reach device memory. Test runners keep threads that never make one, and never sleep for good.
    const bool needs_a_call = waited > 30s && std::ranges::all_of(polled, executor::is_hidden);
    const std::optional<std::string> state = state_if_asleep([&](int thread) {
      return !gpu_.spinners.contains(thread) && !gpu_.runner.own_threads().contains(thread) &&
             (!needs_a_call || has_called(thread));
    });
    // One look could miss a thread that wakes another and then sleeps.
    return std::exchange(host_state_, state) != state || !state;
  }

  Device& gpu_ = device();
  Task& task_;
  const executor::Kernel& kernel_;
  Operation* operation_;
  std::set<int> spinners_;
  Clock::time_point since_, last_asked_;
  std::optional<std::string> host_state_;
  bool is_abandoned_ = false;
};

void keep_output(std::string_view text) {
  const std::scoped_lock lock(driver_lock());
  Device& gpu = device();
  if (gpu.unprinted.empty()) gpu.unprinted_since = Clock::now();
  if (gpu.unprinted.append(text).size() > most_unprinted_bytes) show_kernel_output();
}

}  // namespace

void show_kernel_output() {
  std::string& text = device().unprinted;
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  text.clear();
}

bool show_old_kernel_output() {
  const Device& gpu = device();
  // With one thread, its place among the host's lines must not depend on timing.
  if (gpu.unprinted.empty() || gpu.settings.threads == 1) return false;
  if (Clock::now() - gpu.unprinted_since > 100ms) show_kernel_output();
  return true;
}

void perform(KernelWork& work, Context& context, Task& task, Operation* operation) {
  executor::Launch& launch = work.launch;
  Progress progress(work.kernel->name);
  Stall stall(task, *work.kernel, operation);
  if (operation != nullptr) launch.footprint = &operation->footprint;
  launch.print = keep_output;
  launch.progress = std::ref(progress);
  launch.others_may_write = [&stall](std::span<const std::uint64_t> polled) { return stall.others_may_write(polled); };
  launch.others_may_go_on = [&stall](std::uint64_t changes) { return stall.others_may_go_on(changes); };
  try {
    const Unlocked unlocked;
    run_counted(*work.module->program, *work.kernel, launch);
  } catch (const executor::Fault& fault) {
    const auto result = static_cast<Result>(fault.kind());
    if (fault.kind() == executor::FaultKind::not_emulated) return note_refusal(result, fault.what());
    if (!stall.is_abandoned()) launch.findings ? report(Report::finding, fault.what()) : say(fault.what());
    if (context.fault == Result::success) context.fault = result;
  }
}

}  // namespace ptxact::runtime
