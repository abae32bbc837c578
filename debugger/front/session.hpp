// One program under the debugger, with its breakpoints and the place where it has stopped. The console and the debug
// adapter are two views of it.
#pragma once

#include <list>
#include <map>

#include "debuggee.hpp"
#include "protocol/channel.hpp"

namespace ptxact::debugger {

struct Breakpoint {
  Trap trap;
  /// As the user gave the location.
  std::string written;
  bool is_temporary = false;
  bool is_enabled = true;
  std::uint64_t hits = 0;
  /// How many more hits do not stop.
  std::uint64_t ignored = 0;
  /// The first that a kernel of this run had for it.
  std::optional<Place> place;
};

class Observer {
 public:
  virtual ~Observer() = default;

  virtual void stopped() = 0;
  virtual void exited(int status) = 0;
  virtual void noted(const std::string& text) = 0;
  virtual void resolved(const Breakpoint& /*breakpoint*/) {}
  /// For a target that `is_captured`.
  virtual void printed(std::string_view /*text*/, bool /*is_error*/) {}
};

/// A member that cannot do what it is asked throws a `Refusal`.
class Session {
 public:
  explicit Session(Target its_target);

  Target target;
  Observer* observer = nullptr;

  /// Changes to these reach the program before it goes on.
  std::map<int, Breakpoint> breakpoints;
  bool stops_at_launches = false;
  /// `written` is `LINE`, `FILE:LINE`, `FUNCTION` or `*PTX_LINE`, unless the location is given too.
  Breakpoint& add_breakpoint(const std::string& written, std::optional<Location> location = {});

  /// A program that is running is killed first.
  void start(bool stops_at_first_launch);
  void kill();
  bool is_alive() const { return debuggee_.has_value(); }
  bool is_running() const { return is_alive() && !stop_; }
  /// Of the last run, if it has ended by itself.
  std::optional<int> status() const { return status_; }

  void pause() { wants_pause_ = true; }
  bool is_pausing() const { return wants_pause_; }
  /// Waits until something happens, and tells the observer. True if it is that `descriptor` can be read.
  bool wait(int descriptor);

  // While it is stopped.
  const Stop& stop() const;
  bool is_stopped() const { return stop_.has_value(); }
  Focus focus;
  Message ask(const Request& request);
  /// In the frame that has the focus.
  Message ask(Request::Kind kind, const std::string& text = "") { return ask({kind, focus, text}); }
  /// Nothing unless the kernel that has stopped has code there.
  std::optional<Place> locate(const Location& location);
  /// What `finish` returns gets that number in the history of values.
  void resume(Motion motion, int result_number = 0);
  void go_to_block(Point block, int thread);

 private:
  struct Agent {
    explicit Agent(int socket) : channel(socket) {}

    Channel channel;
    /// What it was last sent.
    std::optional<Traps> traps;
  };

  Traps traps() const;
  void update(Agent& agent) const;
  void take_in(Agent& agent, const Message& message);
  bool counts(Stop& stop);
  void pass_on_output();
  void finish(int status);

  Listener listener_;
  /// They are closed after the program has been killed, or a kernel that is stopped would run on.
  std::list<Agent> agents_;
  std::optional<Debuggee> debuggee_;
  std::optional<int> status_;
  int last_number_ = 0;
  bool wants_pause_ = false;
  bool wants_first_launch_ = false;
  std::optional<Stop> stop_;
  Agent* stopped_agent_ = nullptr;
};

/// A descriptor that has a byte to read for each time that the signal has come.
int descriptor_for_signal(int signal);
/// Reads them, and gives their number.
int take_signals(int descriptor);

}  // namespace ptxact::debugger
