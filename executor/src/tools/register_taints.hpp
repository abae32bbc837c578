// Which registers hold undefined values, and how steps pass them on.
#pragma once

#include <map>

#include "instructions/instructions.hpp"
#include "taints.hpp"

namespace ptxact::executor {

/// Most of the time there is none, and a step then costs one test.
class RegisterTaints {
 public:
  /// One for each thread, in whole warps. Empty if all are 0.
  using Taints = std::vector<Taint>;

  explicit RegisterTaints(const Grid& grid) : lanes_(lanes_of(grid)) {}

  bool any() const { return count_ != 0; }
  void clear();

  /// The members below speak of this step, until `end` gives its results to the threads that are done.
  void begin(const Block& block, const Step& step) {
    sources_.clear();
    if (any()) find_sources(block, step);
  }
  void end(const Block& block, const Step& step, const ThreadSet& done) {
    if (any() || has_results_) write_results(block, step, done);
  }

  /// Only if `any`. Null if no thread has one.
  const Taint* of(Slot slot) const {
    return slot == no_slot || (*slots_)[slot].empty() ? nullptr : (*slots_)[slot].data();
  }
  bool has_sources() const { return !sources_.empty(); }
  Taint source(std::size_t index, int thread) const {
    return has_sources() && sources_[index] != nullptr ? sources_[index][thread] : 0;
  }
  Taints& result(std::size_t index);

  /// For `Role::compute`.
  void compute(const Block& block, const Step& step);
  /// For a shuffle, or else a reduction. `absent` is what thread 0 gets from a lane that takes no part.
  void exchange(const Block& block, const Step& step, std::optional<Shuffle> shuffle, Taint absent);

 private:
  void enter(const Frame& frame);
  void find_sources(const Block& block, const Step& step);
  void refine_result(const Block& block, const Step& step);
  bool shuffle_alike(const Block& block, const Step& step, Shuffle mode);
  void write_results(const Block& block, const Step& step, const ThreadSet& done);
  void write(Slot slot, const Taints& taints, const ThreadSet& threads);

  std::size_t lanes_;
  /// By slot.
  std::map<const Frame*, std::vector<Taints>> frames_;
  const Frame* frame_ = nullptr;
  std::vector<Taints>* slots_ = nullptr;
  /// The registers that are not empty, in all frames.
  std::size_t count_ = 0;

  /// By operand.
  std::vector<const Taint*> sources_;
  std::vector<Taints> results_;
  bool has_results_ = false;
};

}  // namespace ptxact::executor
