// Decides where a `next`, a `step` or a `finish` ends. The whole block runs meanwhile, as it would have anyway.
#pragma once

#include <utility>

#include "frame.hpp"

namespace ptxact::debugger {

class Stepping {
 public:
  /// `from` ends with the frame that the user has chosen. `is_ahead` if the thread has yet to come to its instruction.
  Stepping(Motion motion, Point block, int thread, Stack from, bool is_ahead);

  Point block() const { return block_; }
  int thread() const { return thread_; }
  Motion motion() const { return motion_; }
  /// Of the frame that it began in.
  std::size_t depth() const { return from_.size(); }

  /// The thread has come to this instruction.
  void note(const FunctionMap& map, std::uint32_t instruction) { may_be_last_ = map.may_end(instruction); }
  bool may_be_last() const { return may_be_last_; }
  /// True if that is only the one where it was shown.
  bool arrives() { return std::exchange(is_ahead_, false); }
  /// Whether it is worth asking `depth_to_show` when the thread comes to this instruction.
  bool may_end_at(FunctionMap& map, std::uint32_t instruction);
  /// Nothing if the thread is to go on.
  std::optional<std::size_t> depth_to_show(const Stack& now) const;
  /// Whether the thread is in the frame that it began in, and no deeper.
  bool is_at_home(const Stack& now) const { return now.size() == depth() && common_depth(from_, now) == depth(); }

 private:
  Motion motion_;
  Point block_;
  int thread_;
  Stack from_;
  bool is_ahead_;
  bool may_be_last_ = false;
  std::set<const FunctionMap*> functions_;
  const FunctionMap* last_map_ = nullptr;
  Origin last_origin_;
};

}  // namespace ptxact::debugger
