// The debugger's part in a process that launches kernels. The stand-in driver loads it at the first launch.
#pragma once

#include <condition_variable>
#include <mutex>

#include "frame.hpp"
#include "protocol/channel.hpp"

namespace ptxact::debugger {

/// What a process's launches share. It has no thread of its own: a launch reads what the front end has sent.
class Agent final : public executor::Debugger {
 public:
  explicit Agent(std::string socket) : socket_(std::move(socket)) {}

  std::unique_ptr<executor::LaunchDebugger> begin(const executor::DebuggedKernel& kernel,
                                                  const executor::Launch& launch) override;

  /// It guards everything below. A stop holds it, so that other launches and CPU threads wait too.
  std::mutex mutex;

  void send(const Message& message) { channel_->send(message); }
  /// Takes in the requests that need no answer, without waiting.
  void catch_up();
  /// Waits for one that needs an answer. Nothing once the front end has gone.
  std::optional<Request> receive();
  /// Tells the front end, once, that a breakpoint has code.
  void resolve(int number, const Frame& frame);

  /// The launch that the user is stepping, or null. That of another stream does not stop meanwhile, if it can wait.
  const void* stepped_launch() const { return stepped_launch_; }
  void set_stepped_launch(const void* launch);
  /// It lets go of the mutex while it waits. A step that takes long may be waiting for this launch, so it gives up.
  void wait_for_steps_of_others(const void* launch);

  Traps traps;
  /// Rises whenever they change.
  std::uint64_t revision = 0;
  History history;

 private:
  /// False if the request needs an answer.
  bool take_in(const std::optional<Request>& request);

  std::string socket_;
  std::unique_ptr<Channel> channel_;
  /// A process that `fork` has made needs a channel of its own.
  int process_ = 0;
  std::set<int> resolved_;
  const void* stepped_launch_ = nullptr;
  std::uint64_t steps_ = 0;
  std::condition_variable_any has_stepped_;
};

}  // namespace ptxact::debugger
