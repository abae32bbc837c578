// Answers the front end's questions about a block while it is stopped.
#pragma once

#include "frame.hpp"

namespace ptxact::debugger {

class StoppedBlock {
 public:
  StoppedBlock(KernelMap& kernel, const executor::Launch& launch, const executor::DebuggedBlock& block,
               History& history);

  /// Null if the thread has exited.
  const executor::ThreadGroup* group_of(int thread) const;
  /// The frames that are shown. Throws a `Refusal` if the thread has exited.
  const Stack& stack(int thread) const;
  /// A thread that runs, or else any that has not exited, or else 0.
  int some_thread() const;
  /// The innermost that has lines and is not in a header of the toolkit, or else 0.
  int users_frame(int thread) const;

  /// A stop may be meant for a line that begins with an inlined call. Then the thread, and those that are with it, show
  /// only this many frames.
  void show_depth(int thread, std::size_t depth);
  /// Shows one more, if there is one that `step` would enter.
  bool step_into_inlined(int thread);

  /// Throws a `Refusal`.
  Message answer(const Request& request);

 private:
  struct Expandable {
    Focus focus;
    Value value;
  };

  std::size_t group_number(int thread) const;
  const Frame& frame(Focus focus) const;
  FrameView view(Focus focus) const { return {launch_, block_, focus.thread, frame(focus), history_}; }
  Shown show(const NamedValue& named, Focus focus, const std::string& format);
  std::vector<Shown> show_all(const std::vector<NamedValue>& values, Focus focus, const std::string& format);

  std::vector<StackFrame> frames(const Request& request);
  std::vector<Shown> registers(const Request& request);
  Shown evaluate(const Request& request);
  std::vector<Shown> children(const Request& request);
  std::vector<Shown> across_warp(const Request& request);
  std::vector<ThreadRange> threads() const;
  std::vector<StackFrame> disassemble(const Request& request) const;
  std::vector<StackFrame> locate(const Location& location);

  KernelMap& kernel_;
  const executor::Launch& launch_;
  const executor::DebuggedBlock& block_;
  History& history_;
  std::vector<executor::ThreadGroup> groups_;
  /// For each group.
  std::vector<Stack> stacks_;
  std::vector<Expandable> expandables_;
};

}  // namespace ptxact::debugger
