// Which threads of a block run next.
//
// Threads at the same step of the same frame form a group, and the group that is furthest behind runs. Steps are laid
// out so that a join comes after both arms of its branch and a loop's exits after its body, so threads that part meet
// again as soon as they can. A group that spins on memory is parked until no other can run, so every thread progresses.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "registers.hpp"

namespace ptxact::executor {

/// How sure it is that a thread that polls is only waiting. A loop is parked when its polls add up to `certain`.
enum class Poll : std::uint16_t { none = 0, perhaps = 64, certain = 1024 };

class Scheduler {
 public:
  Scheduler(const KernelCode& code, int threads);

  /// Puts every thread at the kernel's first step.
  void start();

  /// Lets parked threads run again.
  void begin_turn();
  /// Chooses the threads to run and tells `registers` what the others need. False if none can, or the turn is over.
  bool pick(Registers& registers);
  /// The running threads' next step, or null when it is time to pick again.
  const Step* next() { return step_ < stop_ ? &steps_[step_++] : nullptr; }
  /// The index of that step, and the first that they may not run. `go_to` skips steps that were run in another way.
  std::uint32_t position() const { return step_; }
  std::uint32_t stop() const { return stop_; }
  void go_to(std::uint32_t step) { step_ = step; }
  /// Puts the running threads back among the others, and picks.
  bool pick_again(Registers& registers);

  Frame& frame() const { return *frame_; }
  const Active& running() const { return running_; }
  const ThreadSet& live() const { return live_; }
  const ThreadSet& blocked() const { return blocked_; }
  /// Every live thread is running.
  bool converged() const { return groups_.empty(); }
  bool finished() const { return groups_.empty() && running_.empty(); }
  bool has_parked() const { return any_parked_; }
  bool can_run() const { return (live_ - blocked_).any(); }
  /// The turn ended only because it was long.
  bool was_cut_short() const { return jumps_left_ <= 0; }

  /// `threads` is some or all of `running()`, here and below.
  void jump(const Active& threads, const Step& step, std::uint32_t target) {
    if (target < step_) count_jump_back(threads, step);
    &threads == &running_ ? go_to(target) : divert(threads.set, frame_, target);
  }
  /// Gives the frame that the threads are now in. These two are quicker for `running().set` itself, which then stays
  /// as it is until the next pick.
  Frame& call(const ThreadSet& threads, const Routine& callee, const Signature& site, std::uint32_t local_base);
  void return_to_caller(const ThreadSet& threads);
  void exit(const ThreadSet& threads);

  /// The threads stay at this step, and run it again after `release`.
  void hold(const ThreadSet& threads);
  void release(int warp, std::uint32_t lanes) {
    if ((blocked_.warps[warp] & lanes) != 0) stop_ = 0;
    blocked_.warps[warp] &= ~lanes;
  }

  void note_poll(Poll poll) { poll_ = std::max(poll_, poll); }
  /// Shared or global memory may have changed.
  void note_write() { wrote_in_loop_ = wrote_in_turn_ = true; }
  bool wrote_in_turn() const { return wrote_in_turn_; }

  struct Group {
    Frame* frame;
    std::uint32_t step;
    ThreadSet threads;
  };
  /// The threads that are not running.
  const std::vector<Group>& groups() const { return groups_; }

 private:
  void count_jump_back(const Active& threads, const Step& step) {
    jumps_left_ -= step.cost;
    if (was_cut_short()) stop_ = 0;
    if (step.polls) park_if_waiting(threads);
  }
  void park_if_waiting(const Active& threads);
  bool has_waited_enough();
  bool go_on_beside_one_group(Registers& registers);
  bool go_on_in_next_frame(Registers& registers);
  void make_way(Registers& registers, const ThreadSet* waiting);
  void change_frame(const ThreadSet& threads, Frame* frame, std::uint32_t step);
  void place(const ThreadSet& threads, Frame* frame, std::uint32_t step);
  void divert(const ThreadSet& threads, Frame* frame, std::uint32_t step);
  Frame* new_frame(const Routine& routine);
  void leave(Frame* frame, int threads);

  const Step* steps_ = nullptr;
  std::uint32_t step_ = 0;
  /// Where the running threads catch up with another group.
  std::uint32_t stop_ = 0;
  Frame* frame_ = nullptr;
  Active running_;
  Active everyone_;
  /// `running_` is every thread, at the kernel's first step.
  bool is_fresh_ = false;
  /// If set, all of `running_` has called or returned, to that step.
  Frame* next_frame_ = nullptr;
  std::uint32_t next_step_ = 0;

  std::vector<Group> groups_;
  ThreadSet live_;
  ThreadSet blocked_;
  ThreadSet parked_;
  bool any_parked_ = false;

  Poll poll_ = Poll::none;
  int waited_ = 0;
  bool wrote_in_loop_ = false;
  bool wrote_in_turn_ = false;
  int jumps_left_ = 0;

  int threads_;
  std::vector<std::unique_ptr<Frame>> frames_;
  /// For each routine.
  std::vector<std::vector<Frame*>> spare_frames_;
};

}  // namespace ptxact::executor
