#include "scheduler.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

namespace ptxact::executor {
namespace {

/// A turn ends after so many jumps back, or fewer over long loops, so that a launch can be stopped.
constexpr int jumps_in_turn = 4096;

using Group = Scheduler::Group;
/// A frame and a step.
using Place = std::pair<const Frame*, std::uint32_t>;

/// A call is counted as lying between its step and the next.
bool is_behind(Place x, Place y) {
  Place places[] = {{x.first, 2 * x.second}, {y.first, 2 * y.second}};
  while (places[0].first != places[1].first) {
    auto& [frame, step] = places[places[0].first->depth >= places[1].first->depth ? 0 : 1];
    step = 2 * frame->resume - 1;
    frame = frame->caller;
  }
  return places[0].second < places[1].second;
}

/// The step of `frame` that the group will run next, if it is in that frame or below it.
std::optional<std::uint32_t> step_in(const Frame* frame, const Group& group) {
  const Frame* at = group.frame;
  std::uint32_t step = group.step;
  for (; at->depth > frame->depth; at = at->caller) step = at->resume;
  return at == frame ? std::optional(step) : std::nullopt;
}

}  // namespace

Scheduler::Scheduler(const KernelCode& code, int threads) : threads_(threads), spare_frames_(code.routines.size()) {
  new_frame(code.routines.front());
  everyone_.set = ThreadSet::first(threads);
  everyone_.measure(max_warps);
}

void Scheduler::start() {
  running_ = everyone_;
  live_ = everyone_.set;
  is_fresh_ = true;
  frame_ = frames_.front().get();
  frame_->stack_ends.clear();
  steps_ = frame_->routine->steps.data();
  step_ = 0;
  stop_ = std::numeric_limits<std::uint32_t>::max();
  poll_ = Poll::none;
  waited_ = 0;
  wrote_in_loop_ = false;
}

void Scheduler::begin_turn() {
  // A turn that was cut short goes on where it was, or a long computation would run in step with a spinning thread.
  if (any_parked_ && !was_cut_short()) {
    parked_.clear();
    any_parked_ = false;
  }
  wrote_in_turn_ = false;
  jumps_left_ = jumps_in_turn;
}

bool Scheduler::pick(Registers& registers) {
  if (std::exchange(is_fresh_, false)) {
    registers.enter(*frame_);
    return true;
  }
  if (groups_.empty() || was_cut_short()) return false;
  const ThreadSet waiting = blocked_ | parked_;
  const bool some_wait = waiting.any();
  const auto can_run = [&](const Group& group) { return !some_wait || (group.threads - waiting).any(); };
  Group* chosen = nullptr;
  for (Group& group : groups_) {
    if (can_run(group) && (chosen == nullptr || is_behind({group.frame, group.step}, {chosen->frame, chosen->step})))
      chosen = &group;
  }
  if (chosen == nullptr) return false;

  frame_ = chosen->frame;
  steps_ = frame_->routine->steps.data();
  step_ = chosen->step;
  running_.set = chosen->threads - waiting;
  running_.measure(everyone_.end_warp());
  if (some_wait) chosen->threads &= waiting;
  if (!some_wait || !chosen->threads.any()) {
    if (chosen != &groups_.back()) *chosen = groups_.back();
    groups_.pop_back();
  }

  make_way(registers, some_wait ? &waiting : nullptr);
  return true;
}

/// Finds what the other groups need kept, and where the running threads catch up with one that is not `waiting`.
void Scheduler::make_way(Registers& registers, const ThreadSet* waiting) {
  registers.enter(*frame_);
  stop_ = std::numeric_limits<std::uint32_t>::max();
  for (const Group& group : groups_) {
    const std::optional<std::uint32_t> step = step_in(frame_, group);
    if (!step) continue;
    registers.keep_for(*step);
    if (waiting == nullptr || (group.threads - *waiting).any()) stop_ = std::min(stop_, *step);
  }
}

/// What `place` and `pick` come to after most calls and returns: every other group is ahead, and free to run.
bool Scheduler::go_on_in_next_frame(Registers& registers) {
  frame_ = std::exchange(next_frame_, nullptr);
  steps_ = frame_->routine->steps.data();
  step_ = next_step_;
  const auto is_ahead = [this](const Group& group) { return is_behind({frame_, step_}, {group.frame, group.step}); };
  if (was_cut_short() || any_parked_ || !std::ranges::all_of(groups_, is_ahead) || (!groups_.empty() && blocked_.any()))
    return false;
  make_way(registers, nullptr);
  return true;
}

bool Scheduler::pick_again(Registers& registers) {
  if (next_frame_ != nullptr && go_on_in_next_frame(registers)) return true;
  const bool some_ran = running_.set.any();
  if (!some_ran && groups_.empty()) {
    running_.first = running_.end = 0;
    return false;
  }
  if (some_ran && go_on_beside_one_group(registers)) return true;
  if (some_ran) place(running_.set, frame_, step_);
  running_.first = running_.end = 0;
  return pick(registers);
}

/// What `place` and `pick` come to at both ends of an `if`: the only other group is ahead or level, and free to run.
bool Scheduler::go_on_beside_one_group(Registers& registers) {
  if (groups_.size() != 1 || any_parked_ || was_cut_short()) return false;
  const Group& other = groups_.front();
  if (other.frame != frame_ || other.step < step_ || blocked_.any()) return false;
  registers.enter(*frame_);
  if (other.step == step_) {
    running_.set |= other.threads;
    groups_.pop_back();
    stop_ = std::numeric_limits<std::uint32_t>::max();
  } else {
    registers.keep_for(other.step);
    stop_ = other.step;
  }
  running_.measure(everyone_.end_warp());
  return true;
}

void Scheduler::place(const ThreadSet& threads, Frame* frame, std::uint32_t step) {
  for (Group& group : groups_) {
    if (group.frame == frame && group.step == step) {
      group.threads |= threads;
      return;
    }
  }
  groups_.push_back({frame, step, threads});
}

void Scheduler::divert(const ThreadSet& threads, Frame* frame, std::uint32_t step) {
  place(threads, frame, step);
  running_.set -= threads;
  stop_ = 0;
}

void Scheduler::change_frame(const ThreadSet& threads, Frame* frame, std::uint32_t step) {
  if (&threads != &running_.set) return divert(threads, frame, step);
  next_frame_ = frame;
  next_step_ = step;
  stop_ = 0;
}

bool Scheduler::has_waited_enough() {
  if (poll_ == Poll::none) return false;
  // A loop that changes memory is most likely at work, as a compare-and-swap loop is. It still yields in the end.
  waited_ += wrote_in_loop_ && poll_ != Poll::certain ? 1 : static_cast<int>(poll_);
  poll_ = Poll::none;
  wrote_in_loop_ = false;
  if (waited_ < static_cast<int>(Poll::certain)) return false;
  waited_ = 0;
  return true;
}

void Scheduler::park_if_waiting(const Active& threads) {
  if (!has_waited_enough()) return;
  parked_ |= threads.set;
  any_parked_ = true;
  stop_ = 0;
}

void Scheduler::hold(const ThreadSet& threads) {
  blocked_ |= threads;
  divert(threads, frame_, step_ - 1);
}

Frame* Scheduler::new_frame(const Routine& routine) {
  std::vector<Frame*>& spare = spare_frames_[routine.index];
  if (spare.empty()) return frames_.emplace_back(std::make_unique<Frame>(routine, round_up_to_warp(threads_))).get();
  Frame* frame = spare.back();
  spare.pop_back();
  frame->stack_ends.clear();
  return frame;
}

Frame& Scheduler::call(const ThreadSet& threads, const Routine& callee, const Signature& site,
                       std::uint32_t local_base) {
  const auto found = std::ranges::find_if(frame_->callees, [&](const Frame* frame) {
    return frame->routine == &callee && frame->resume == step_ && frame->local_base == local_base;
  });
  Frame* frame = found == frame_->callees.end() ? frame_->callees.emplace_back(new_frame(callee)) : *found;
  frame->caller = frame_;
  frame->site = &site;
  frame->resume = step_;
  frame->depth = frame_->depth + 1;
  frame->local_base = local_base;
  frame->occupants += threads.count(everyone_.end_warp());
  if (!frame->stack_ends.empty()) {
    threads.for_each([&](int thread) { frame->stack_ends[thread] = local_base + callee.local_bytes; });
  }
  // Recursion is a loop too.
  --jumps_left_;
  change_frame(threads, frame, 0);
  return *frame;
}

void Scheduler::leave(Frame* frame, int threads) {
  frame->occupants -= threads;
  if (frame->occupants != 0) return;
  std::erase(frame->caller->callees, frame);
  spare_frames_[frame->routine->index].push_back(frame);
}

void Scheduler::return_to_caller(const ThreadSet& threads) {
  leave(frame_, threads.count(everyone_.end_warp()));
  change_frame(threads, frame_->caller, frame_->resume);
}

void Scheduler::exit(const ThreadSet& threads) {
  for (Frame* frame = frame_; frame->caller != nullptr; frame = frame->caller)
    leave(frame, threads.count(everyone_.end_warp()));
  live_ -= threads;
  running_.set -= threads;
  stop_ = 0;
}

}  // namespace ptxact::executor
