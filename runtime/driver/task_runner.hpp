// Runs tasks beside the host, each after those that it follows. It knows nothing of CUDA.
//
// Tasks take turns in the order of their submission, which makes a run repeatable. The next one starts early only if
// each running one waits for something outside it, or has outlasted its patience. A thread that waits for a task runs
// it itself if it can, so a launch and a wait cost no change of thread. What nobody waits for, a worker takes up.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

namespace ptxact::runtime {

using Clock = std::chrono::steady_clock;

class Task {
 public:
  enum class Kind : std::uint8_t {
    marker,  ///< Takes no turn, and ends as soon as those before it have.
    device,
    host,  ///< Runs on the one thread that is kept for these.
  };

  Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// Gets the runner's mutex locked, and must unlock it for anything slow.
  virtual void execute() noexcept {}

  /// Called for each task that it is put after, even one that is done, and then as it is submitted.
  virtual void follow(const Task& /*earlier*/) {}
  virtual void enter_queue() {}

  bool is_done() const { return is_done_; }

  Kind kind = Kind::marker;
  /// Whoever waits for a task waits for the earlier ones of its lane too.
  std::uint64_t lane = 0;
  Clock::duration patience{};
  /// How long `settle` waits for it.
  Clock::duration allowance{};
  /// For a marker that is done.
  Clock::time_point end_time;

 private:
  friend class TaskRunner;

  std::uint64_t number_ = 0;
  std::size_t awaited_ = 0;
  std::vector<std::shared_ptr<Task>> followers_;
  /// A worker may take it.
  bool is_due_ = false;
  bool is_watched_ = false;
  bool is_done_ = false;
  /// Counted from when it is first in another's way, so that a short task costs no look at the clock.
  std::optional<Clock::time_point> turn_ends_, allowance_ends_;
  /// How many of its threads are giving way, and how many turns had ended when the last began to.
  int giving_way_ = 0;
  std::uint64_t turns_seen_ = 0;
  int times_stuck_ = 0;
  std::optional<std::uint64_t> changes_;
};

using TaskPointer = std::shared_ptr<Task>;

/// Every call needs the mutex locked. Those that wait unlock it meanwhile. Its threads never end, so it must not
/// either.
class TaskRunner {
 public:
  /// An idle worker calls `on_tick` every few milliseconds after tasks have run, and for as long as it gives true.
  TaskRunner(std::mutex& mutex, std::function<bool()> on_tick) : mutex_(mutex), on_tick_(std::move(on_tick)) {}

  /// `later` must not have been submitted. `earlier` must have been, or be null.
  static void order(const TaskPointer& earlier, const TaskPointer& later);
  void submit(const TaskPointer& task);
  void wait(const TaskPointer& task);
  /// Waits for it only while that cannot keep the host from something that a running task needs.
  void settle(const TaskPointer& task);
  /// Starts the next task now, for a host that polls.
  void hurry();
  bool is_idle() const { return ready_.empty() && running_.empty(); }

  /// For a running task that waits for something outside it: lets the next one run. Gives whether any other is at work.
  bool give_way(Task& task);
  /// Notes that a task has again found that it cannot go on, having made that many changes. Gives whether every running
  /// one has, often enough to have seen all the changes of the others.
  bool all_are_stuck(Task& task, std::uint64_t changes);
  void forget_who_is_stuck();

  /// For a process that is ending. Waits for all that is submitted, unless a host task holds it up.
  void drain();
  bool is_draining() const { return is_draining_; }

  /// By `gettid`.
  const std::set<int>& own_threads() const { return own_threads_; }
  static bool is_inside_task();

 private:
  static bool has_turn(Task& task);
  Task* next_to_start() const;
  void run(Task& next);
  void finish(Task& task);
  void make_ready(const TaskPointer& task);
  void keep_watch();
  bool start_thread(Task::Kind kind);
  [[noreturn]] void serve(Task::Kind kind);

  std::mutex& mutex_;
  std::function<bool()> on_tick_;
  std::condition_variable_any task_ended_, device_work_, host_work_;
  /// By number.
  std::vector<TaskPointer> ready_;
  std::vector<TaskPointer> running_;
  std::uint64_t submitted_ = 0, turns_ = 0;
  /// Workers that run no task, and those of them that wake by themselves at each tick.
  int idle_workers_ = 0, watching_workers_ = 0;
  bool has_host_thread_ = false;
  bool is_draining_ = false;
  std::set<int> own_threads_;
};

}  // namespace ptxact::runtime
