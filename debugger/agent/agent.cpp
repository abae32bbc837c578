#include "agent.hpp"

#include <unistd.h>

#include <ptxact/runtime/messages.hpp>
#include <utility>

#include "followed_launch.hpp"

namespace ptxact::debugger {

std::unique_ptr<executor::LaunchDebugger> Agent::begin(const executor::DebuggedKernel& kernel,
                                                       const executor::Launch& launch) {
  const std::scoped_lock lock(mutex);
  if (std::exchange(process_, getpid()) != getpid()) {
    channel_ = std::make_unique<Channel>(connect_to(socket_));
    // The front end begins with the breakpoints.
    take_in(channel_->receive<Request>());
    if (!channel_->is_open()) runtime::say("this process cannot reach the debugger, so its kernels will not stop");
  }
  catch_up();
  return follow(*this, kernel, launch);
}

bool Agent::take_in(const std::optional<Request>& request) {
  if (!request || request->kind == Request::Kind::traps) {
    traps = request ? request->traps : Traps{};
    ++revision;
    return true;
  }
  return false;
}

void Agent::catch_up() {
  while (channel_->is_open() && channel_->is_ready()) take_in(channel_->receive<Request>());
}

std::optional<Request> Agent::receive() {
  while (channel_->is_open()) {
    if (std::optional<Request> request = channel_->receive<Request>(); !take_in(request)) return request;
  }
  return std::nullopt;
}

void Agent::set_stepped_launch(const void* launch) {
  stepped_launch_ = launch;
  ++steps_;
  has_stepped_.notify_all();
}

void Agent::wait_for_steps_of_others(const void* launch) {
  while (stepped_launch_ != nullptr && stepped_launch_ != launch) {
    const std::uint64_t before = steps_;
    const auto has_stepped = [&] { return steps_ != before; };
    if (!has_stepped_.wait_for(mutex, std::chrono::seconds(5), has_stepped)) stepped_launch_ = nullptr;
  }
}

void Agent::resolve(int number, const Frame& frame) {
  if (resolved_.insert(number).second)
    send({.kind = Message::Kind::resolved, .number = number, .frames = {{frame.place()}}});
}

}  // namespace ptxact::debugger

/// Never destroyed, since programs launch kernels from their own destructors.
extern "C" ptxact::executor::Debugger* ptxact_debugger(const char* socket) {
  return new ptxact::debugger::Agent(socket);
}
