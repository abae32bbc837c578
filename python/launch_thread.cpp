#include "launch_thread.hpp"

#include <Python.h>
#include <cxxabi.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <semaphore>
#include <thread>
#include <utility>

namespace ptxact::python {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> python_is_exiting = false;
std::atomic<int> running_launches = 0;

/// Python runs signal handlers on its main thread alone, which must therefore not be the one that waits for the
/// executor's workers. This thread launches for it, and lasts, since starting one costs more than a small launch.
class Deputy {
 public:
  Deputy() {
    std::thread([this] {
      while (true) {
        asked_.acquire();
        std::exchange(task_, {})();
      }
    }).detach();
  }

  std::future<void> start(std::packaged_task<void()> task) {
    task_ = std::move(task);
    std::future<void> result = task_.get_future();
    asked_.release();
    return result;
  }

 private:
  std::packaged_task<void()> task_;
  std::binary_semaphore asked_{0};
};

/// Null while it is at work, so that a launch from a signal's handler gets another.
Deputy* idle_deputy = nullptr;

/// An exiting Python unwinds any other thread that asks for the GIL, which nanobind's frames would turn into an abort.
void take_gil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

}  // namespace

void run_without_gil(const std::function<void(const std::function<bool()>&)>& launch) {
  std::atomic<bool> has_raised = false;
  ++running_launches;
  std::packaged_task<void()> task([&] {
    const std::shared_ptr<void> count_out(nullptr, [](void* /*nothing*/) { --running_launches; });
    launch([&] { return !has_raised && !python_is_exiting; });
  });
  std::future<void> result;
  PyThreadState* state = PyEval_SaveThread();
  if (gettid() == getpid()) {
    Deputy* const deputy = idle_deputy != nullptr ? std::exchange(idle_deputy, nullptr) : new Deputy;
    result = deputy->start(std::move(task));
    while (result.wait_for(50ms) == std::future_status::timeout) {
      take_gil(state);
      has_raised = has_raised || PyErr_CheckSignals() != 0;
      state = PyEval_SaveThread();
    }
    idle_deputy = deputy;
  } else {
    result = task.get_future();
    task();
  }
  take_gil(state);
  result.get();
}

void end_launches_at_exit() {
  Py_AtExit([] {
    python_is_exiting = true;
    while (running_launches != 0) std::this_thread::sleep_for(1ms);
  });
  // A child has none of its parent's threads.
  pthread_atfork(nullptr, nullptr, [] {
    idle_deputy = nullptr;
    running_launches = 0;
  });
}

}  // namespace ptxact::python
