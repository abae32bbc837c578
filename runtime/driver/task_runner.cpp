#include "task_runner.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ptxact/runtime/messages.hpp>
#include <thread>
#include <utility>

namespace ptxact::runtime {
namespace {

constexpr std::chrono::milliseconds tick{1};
constexpr int ticks_before_sleep = 100;

thread_local bool inside_task = false;

}  // namespace

bool TaskRunner::is_inside_task() { return inside_task; }

void TaskRunner::order(const TaskPointer& earlier, const TaskPointer& later) {
  if (earlier) later->follow(*earlier);
  if (!earlier || earlier->is_done_) return;
  earlier->followers_.push_back(later);
  ++later->awaited_;
}

void TaskRunner::submit(const TaskPointer& task) {
  task->number_ = ++submitted_;
  task->enter_queue();
  if (task->awaited_ != 0) return;
  if (task->kind != Task::Kind::marker) return make_ready(task);
  task->execute();
  finish(*task);
}

void TaskRunner::wait(const TaskPointer& task) {
  while (!task->is_done_) {
    // Any other task might itself wait for what this thread does next.
    Task* const next = next_to_start();
    if (next != nullptr && next->kind == Task::Kind::device && next->lane == task->lane &&
        next->number_ <= task->number_) {
      run(*next);
      continue;
    }
    hurry();
    task->is_watched_ = true;
    task_ended_.wait(mutex_);
  }
}

void TaskRunner::settle(const TaskPointer& task) {
  const auto should_end = [](const TaskPointer& each) {
    if (!each->allowance_ends_) each->allowance_ends_ = Clock::now() + each->allowance;
    return each->giving_way_ == 0 && Clock::now() < *each->allowance_ends_;
  };
  while (!task->is_done_ && !is_idle() && std::ranges::all_of(running_, should_end)) {
    hurry();
    task->is_watched_ = true;
    task_ended_.wait_for(mutex_, tick);
  }
}

void TaskRunner::hurry() {
  if (ready_.empty()) return;
  keep_watch();
  Task* const next = next_to_start();
  if (next == nullptr) return;
  next->is_due_ = true;
  if (next->kind == Task::Kind::device) return device_work_.notify_one();
  has_host_thread_ = has_host_thread_ || start_thread(Task::Kind::host);
  host_work_.notify_one();
}

bool TaskRunner::give_way(Task& task) {
  const std::uint64_t turns_before = task.turns_seen_ = turns_;
  ++task.giving_way_;
  hurry();
  do {
    task_ended_.wait_for(mutex_, tick);
  } while (std::ranges::any_of(running_, [](const TaskPointer& other) { return has_turn(*other); }));
  const bool all_wait = std::ranges::all_of(running_, [](const TaskPointer& other) { return other->giving_way_ != 0; });
  --task.giving_way_;
  task.turn_ends_.reset();
  return turns_ != turns_before || !ready_.empty() || !all_wait;
}

bool TaskRunner::all_are_stuck(Task& task, std::uint64_t changes) {
  // The first finding may date from before another's last change, and the second may have begun before it.
  constexpr int enough = 3;
  if (std::exchange(task.changes_, changes) != changes) forget_who_is_stuck();
  ++task.times_stuck_;
  return std::ranges::all_of(running_, [](const TaskPointer& each) { return each->times_stuck_ >= enough; });
}

void TaskRunner::forget_who_is_stuck() {
  for (const TaskPointer& task : running_) task->times_stuck_ = 0;
}

void TaskRunner::drain() {
  const auto is_old = [last = submitted_](const TaskPointer& task) { return task->number_ <= last; };
  const auto is_held_up = [](const TaskPointer& task) { return task->kind == Task::Kind::host && !has_turn(*task); };
  is_draining_ = true;
  while (std::ranges::any_of(ready_, is_old) || std::ranges::any_of(running_, is_old)) {
    if (!running_.empty() && std::ranges::all_of(running_, is_held_up) && next_to_start() == nullptr) break;
    hurry();
    task_ended_.wait_for(mutex_, tick);
  }
  is_draining_ = false;
}

bool TaskRunner::has_turn(Task& task) {
  if (task.giving_way_ != 0) return false;
  const Clock::time_point now = Clock::now();
  if (!task.turn_ends_) task.turn_ends_ = now + task.patience;
  return now < *task.turn_ends_;
}

Task* TaskRunner::next_to_start() const {
  bool host_thread_is_busy = false;
  for (const TaskPointer& task : running_) {
    // One that gives way looks again after each turn, since that may have been what it waits for.
    if (has_turn(*task) || (task->giving_way_ != 0 && task->turns_seen_ != turns_)) return nullptr;
    host_thread_is_busy |= task->kind == Task::Kind::host;
  }
  const auto first = std::ranges::find_if(
      ready_, [&](const TaskPointer& task) { return task->kind != Task::Kind::host || !host_thread_is_busy; });
  return first != ready_.end() ? first->get() : nullptr;
}

void TaskRunner::run(Task& next) {
  const auto take = [&](std::vector<TaskPointer>& list) {
    const auto place = std::ranges::find(list, &next, &TaskPointer::get);
    TaskPointer taken = std::move(*place);
    list.erase(place);
    return taken;
  };
  running_.push_back(take(ready_));
  if (!ready_.empty()) keep_watch();
  inside_task = true;
  next.execute();
  inside_task = false;
  ++turns_;
  forget_who_is_stuck();
  finish(*take(running_));
}

void TaskRunner::finish(Task& task) {
  std::vector<TaskPointer> markers;
  for (std::size_t i = 0; i <= markers.size(); ++i) {
    Task& ended = i == 0 ? task : *markers[i - 1];
    if (i != 0) ended.execute();
    if (ended.kind == Task::Kind::marker) ended.end_time = Clock::now();
    ended.is_done_ = true;
    if (ended.is_watched_) task_ended_.notify_all();
    for (const TaskPointer& follower : std::exchange(ended.followers_, {})) {
      // One that has no number is still being ordered.
      if (--follower->awaited_ != 0 || follower->number_ == 0) continue;
      follower->kind == Task::Kind::marker ? markers.push_back(follower) : make_ready(follower);
    }
  }
}

void TaskRunner::make_ready(const TaskPointer& task) {
  const auto number_of = [](const TaskPointer& other) { return other->number_; };
  ready_.insert(std::ranges::upper_bound(ready_, task->number_, {}, number_of), task);
  keep_watch();
}

void TaskRunner::keep_watch() {
  if (watching_workers_ != 0) return;
  if (idle_workers_ != 0) return device_work_.notify_one();
  idle_workers_ += static_cast<int>(start_thread(Task::Kind::device));
}

bool TaskRunner::start_thread(Task::Kind kind) {
  // The program's signals are for its own threads.
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  bool has_started = true;
  try {
    std::thread([this, kind] { serve(kind); }).detach();
  } catch (const std::system_error& error) {
    say(std::string("streams are held up, since no thread can be started: ") + error.what());
    has_started = false;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return has_started;
}

void TaskRunner::serve(Task::Kind kind) {
  const int is_worker = static_cast<int>(kind == Task::Kind::device);
  mutex_.lock();
  own_threads_.insert(gettid());
  std::uint64_t turns_before = turns_;
  for (int quiet_ticks = 0;;) {
    Task* next = next_to_start();
    if (next != nullptr && next->kind == kind && next->is_due_) {
      idle_workers_ -= is_worker;
      do {
        run(*next);
        next = next_to_start();
      } while (next != nullptr && next->kind == kind);
      idle_workers_ += is_worker;
      hurry();
      continue;
    }
    if (is_worker == 0) {
      host_work_.wait(mutex_);
      continue;
    }
    // Its submitter has until the next tick to come and wait for it.
    if (next != nullptr) next->kind == kind ? void(next->is_due_ = true) : hurry();
    const bool is_needed = on_tick_() || !ready_.empty() || std::exchange(turns_before, turns_) != turns_;
    quiet_ticks = is_needed ? 0 : quiet_ticks + 1;
    if (quiet_ticks > ticks_before_sleep) {
      device_work_.wait(mutex_);
      quiet_ticks = 0;
      continue;
    }
    ++watching_workers_;
    device_work_.wait_for(mutex_, tick);
    --watching_workers_;
  }
}

}  // namespace ptxact::runtime
