#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <ptxact/runtime/messages.hpp>
#include <ptxact/runtime/progress.hpp>
#include <string>

namespace ptxact::runtime {
namespace {

std::atomic<bool> line_is_shown = false;

// A handler such as Python's only sets a flag, which nobody reads until the launch is over. So while long launches
// run, ours stands in front of it. A process that has no handler ends at once without our help.
std::atomic<unsigned> interrupts = 0;
std::mutex handler_mutex;
int long_launches = 0;
struct sigaction own_handler;

void count_interrupt(int signal, siginfo_t* origin, void* context) {
  ++interrupts;
  (own_handler.sa_flags & SA_SIGINFO) != 0 ? own_handler.sa_sigaction(signal, origin, context)
                                           : own_handler.sa_handler(signal);
}

struct sigaction current_handler() {
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  return action;
}

unsigned start_counting_interrupts() {
  const std::scoped_lock lock(handler_mutex);
  const unsigned so_far = interrupts;
  struct sigaction action = current_handler();
  const bool is_handled = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
  if (long_launches++ != 0 || !is_handled || action.sa_sigaction == count_interrupt) return so_far;
  own_handler = action;
  action.sa_sigaction = count_interrupt;
  action.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
  return so_far;
}

void stop_counting_interrupts() {
  const std::scoped_lock lock(handler_mutex);
  if (--long_launches == 0 && current_handler().sa_sigaction == count_interrupt)
    sigaction(SIGINT, &own_handler, nullptr);
}

/// Not a log, nor a job in the background.
bool has_terminal() {
  const char* const kind = std::getenv("TERM");
  return tcgetpgrp(STDERR_FILENO) == getpgrp() && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::string minutes_and_seconds(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::min(seconds, 1e15));
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

}  // namespace

Progress::~Progress() {
  if (!interrupts_before_) return;
  erase_progress();
  stop_counting_interrupts();
}

bool Progress::operator()(std::uint64_t blocks_done, std::uint64_t blocks) {
  if (!interrupts_before_) {
    interrupts_before_ = start_counting_interrupts();
    start_ = std::chrono::steady_clock::now();
  }
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (seconds >= 1 && has_terminal()) {
    const double left = seconds * (blocks - blocks_done) / std::max<std::uint64_t>(blocks_done, 1);
    // The name comes last and wrapping is off, so a narrow terminal cuts it and the line stays one line.
    const std::string line =
        fmt::format("\r\x1b[?7lptxact: {} of {} blocks in {}{}, kernel {:.200}\x1b[K\x1b[?7h\r", blocks_done, blocks,
                    minutes_and_seconds(seconds), blocks_done == 0 ? "" : ", " + minutes_and_seconds(left) + " left",
                    readable(kernel_));
    std::fputs(line.c_str(), stderr);
    line_is_shown = true;
  }
  return interrupts == *interrupts_before_;
}

void erase_progress() {
  if (line_is_shown.exchange(false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace ptxact::runtime
