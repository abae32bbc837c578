#include "session.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <regex.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "words.hpp"

namespace ptxact::debugger {
namespace {

std::array<std::array<int, 2>, NSIG> signal_pipes;

pid_t listening_process = 0;

void note_signal(int signal) {
  // A child has the handler too, until it has become the program.
  if (getpid() != listening_process) return;
  const int saved = errno;
  [[maybe_unused]] const ssize_t written = write(signal_pipes[signal][1], "", 1);
  errno = saved;
}

Location parse_location(const std::string& written) {
  const auto is_line = [](std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
  };
  if (written.starts_with('*')) return {Location::Kind::ptx_line, "", number_in(written.substr(1))};
  if (is_line(written)) return {Location::Kind::line, "", number_in(written)};
  const std::size_t colon = written.rfind(':');
  if (colon != std::string::npos && is_line(written.substr(colon + 1)))
    return {Location::Kind::line, unquoted(written.substr(0, colon)), number_in(written.substr(colon + 1))};
  // In `FILE:FUNCTION` the function is enough.
  const std::size_t first = written.find(':');
  const bool has_file = first != std::string::npos && written.compare(first, 2, "::") != 0;
  return {Location::Kind::function, unquoted(written.substr(has_file ? first + 1 : 0))};
}

void check_pattern(const std::string& pattern) {
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    throw Refusal(fmt::format("'{}' is not a regular expression.", pattern));
  regfree(&compiled);
}

}  // namespace

int descriptor_for_signal(int signal) {
  std::array<int, 2>& ends = signal_pipes[signal];
  if (ends[1] == 0 && pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) == 0) {
    listening_process = getpid();
    struct sigaction action{};
    action.sa_handler = note_signal;
    // Ctrl-C must end the reading of a line.
    action.sa_flags = signal == SIGINT ? 0 : SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
  return ends[0];
}

int take_signals(int descriptor) {
  std::array<char, 256> bytes;
  return static_cast<int>(std::max<ssize_t>(read(descriptor, bytes.data(), bytes.size()), 0));
}

Session::Session(Target its_target) : target(std::move(its_target)) { descriptor_for_signal(SIGCHLD); }

Breakpoint& Session::add_breakpoint(const std::string& written, std::optional<Location> location) {
  if (!location) location = parse_location(written);
  if (location->kind == Location::Kind::pattern) check_pattern(location->name);
  if (location->kind == Location::Kind::line && location->line == 0) throw Refusal("Lines count from 1.");
  ++last_number_;
  return breakpoints[last_number_] = {{last_number_, *location}, written};
}

void Session::start(bool stops_at_first_launch) {
  kill();
  status_.reset();
  wants_first_launch_ = stops_at_first_launch;
  for (auto& [number, breakpoint] : breakpoints) {
    breakpoint.place.reset();
    breakpoint.hits = 0;
  }
  debuggee_.emplace(target, listener_.name());
}

void Session::kill() {
  debuggee_.reset();
  agents_.clear();
  stop_.reset();
  wants_pause_ = false;
}

Traps Session::traps() const {
  Traps all{.at_launch = stops_at_launches || wants_first_launch_, .at_once = wants_pause_};
  for (const auto& [number, breakpoint] : breakpoints) {
    if (breakpoint.is_enabled) all.breakpoints.push_back(breakpoint.trap);
  }
  return all;
}

void Session::update(Agent& agent) const {
  if (std::exchange(agent.traps, traps()) != traps()) agent.channel.send(Request{.traps = traps()});
}

bool Session::wait(int descriptor) {
  // A process that launches no more kernels reads nothing, so it is sent only what its socket has room for.
  std::vector<pollfd> wanted{
      {descriptor, POLLIN}, {descriptor_for_signal(SIGCHLD), POLLIN}, {listener_.descriptor(), POLLIN}};
  bool has_message = false;
  for (const Agent& agent : agents_) {
    const int events = POLLIN | (agent.traps != traps() ? POLLOUT : 0);
    wanted.push_back({stop_ ? -1 : agent.channel.descriptor(), static_cast<short>(events)});
    has_message |= !stop_ && agent.channel.is_ready();
  }
  for (int i = 0; i < 2 && debuggee_; ++i) wanted.push_back({debuggee_->outputs[i], POLLIN});
  poll(wanted.data(), wanted.size(), has_message ? 0 : -1);

  take_signals(wanted[1].fd);
  const std::optional<int> status = debuggee_ ? debuggee_->status() : std::nullopt;
  pass_on_output();
  auto ready = wanted.begin() + 3;
  for (Agent& agent : agents_) {
    if ((ready++->revents & POLLOUT) != 0) update(agent);
    while (!stop_ && agent.channel.is_open() && agent.channel.is_ready()) {
      if (const std::optional<Message> message = agent.channel.receive<Message>()) take_in(agent, *message);
    }
  }
  if (!stop_) agents_.remove_if([](const Agent& agent) { return !agent.channel.is_open(); });
  if (wanted[2].revents != 0) update(agents_.emplace_back(listener_.accept()));
  if (status) finish(*status);
  return wanted[0].revents != 0;
}

void Session::pass_on_output() {
  std::array<char, 1 << 16> bytes;
  for (int i = 0; i < 2 && debuggee_; ++i) {
    int& output = debuggee_->outputs[i];
    const ssize_t count = output < 0 ? -1 : read(output, bytes.data(), bytes.size());
    if (count > 0) observer->printed({bytes.data(), static_cast<std::size_t>(count)}, i == 1);
    if (count == 0) close(std::exchange(output, -1));
  }
}

void Session::finish(int status) {
  kill();
  status_ = status;
  for (const auto& [number, breakpoint] : breakpoints) {
    if (breakpoint.place || !breakpoint.is_enabled) continue;
    observer->noted(
        fmt::format("Breakpoint {} could not be set: no kernel that ran has code at {}. Host code does not stop, "
                    "and lines need a build with -G or -lineinfo that keeps its PTX, as -arch=sm_90 does.",
                    number, breakpoint.written));
  }
  observer->exited(status);
}

void Session::take_in(Agent& agent, const Message& message) {
  if (message.kind == Message::Kind::note) observer->noted(message.text);
  const auto resolved = breakpoints.find(message.kind == Message::Kind::resolved ? message.number : 0);
  if (resolved != breakpoints.end() && !resolved->second.place) {
    resolved->second.place = message.frames.at(0).place;
    observer->resolved(resolved->second);
  }
  if (message.kind != Message::Kind::stop) return;
  stopped_agent_ = &agent;
  Stop& stop = stop_.emplace(message.stop);
  focus = {stop.thread, stop.frame};
  if (!counts(stop)) return resume(Motion::as_before);
  wants_pause_ = wants_first_launch_ = false;
  const std::vector<int> hit = stop.breakpoints;
  pass_on_output();
  observer->stopped();
  std::erase_if(breakpoints, [&](const auto& entry) {
    return entry.second.is_temporary && std::ranges::count(hit, entry.first) != 0;
  });
}

/// Leaves in the stop those breakpoints that are to stop.
bool Session::counts(Stop& stop) {
  if (stop.reason == Stop::Reason::launch) return traps().at_launch;
  if (stop.reason != Stop::Reason::breakpoint) return true;
  std::erase_if(stop.breakpoints, [&](int number) {
    const auto found = breakpoints.find(number);
    if (found == breakpoints.end() || !found->second.is_enabled) return true;
    ++found->second.hits;
    const bool is_ignored = found->second.ignored != 0 && stop.message.empty();
    found->second.ignored -= is_ignored ? 1 : 0;
    return is_ignored;
  });
  return !stop.breakpoints.empty();
}

const Stop& Session::stop() const {
  if (!stop_) throw Refusal(is_alive() ? "The program is running." : "The program is not being run.");
  return *stop_;
}

Message Session::ask(const Request& request) {
  stop();
  Agent& agent = *stopped_agent_;
  update(agent);
  agent.channel.send(request);
  while (std::optional<Message> message = agent.channel.receive<Message>()) {
    if (message->kind != Message::Kind::answer) {
      take_in(agent, *message);
    } else if (message->text.empty()) {
      return *std::move(message);
    } else {
      throw Refusal(message->text);
    }
  }
  stop_.reset();
  if (request.kind != Request::Kind::resume) throw Refusal("The process that had stopped has ended.");
  return {};
}

void Session::resume(Motion motion, int result_number) {
  ask({.kind = Request::Kind::resume, .focus = focus, .number = result_number, .motion = motion});
  stop_.reset();
}

std::optional<Place> Session::locate(const Location& location) {
  const Message answer = ask({.kind = Request::Kind::locate, .traps = {{{.location = location}}}});
  return answer.frames.empty() ? std::nullopt : std::optional(answer.frames.front().place);
}

void Session::go_to_block(Point block, int thread) {
  ask({.kind = Request::Kind::go_to_block, .focus = focus, .number = thread, .block = block});
  stop_.reset();
}

}  // namespace ptxact::debugger
