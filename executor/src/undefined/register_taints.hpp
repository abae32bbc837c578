// Which registers hold undefined bits, and how steps pass them on.
#pragma once

#include <map>

#include "instructions/instructions.hpp"
#include "taints.hpp"

namespace ptxact::executor {

/// Most of the time there is none, and a step then costs one test.
class RegisterTaints {
 public:
  /// Of one register. Each list has a value for each thread, in whole warps, or is empty if all are 0.
  struct Taints {
    std::vector<Taint> taints;
    /// The bits that are defined although the thread has a taint.
    std::vector<std::uint64_t> spared;
  };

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
    return slot == no_slot || (*slots_)[slot].taints.empty() ? nullptr : (*slots_)[slot].taints.data();
  }
  /// Whether an active thread has one in a source.
  bool has_sources() const { return !sources_.empty(); }
  bool has_source(std::size_t index) const { return has_sources() && sources_[index].held != nullptr; }
  Undefined source(std::size_t index, int thread) const {
    if (!has_source(index)) return {};
    const auto [held, all] = sources_[index];
    const Taint taint = held->taints[thread];
    return {taint, taint == 0 ? 0 : held->spared.empty() ? all : all & ~held->spared[thread]};
  }
  /// `all` has the bits of the result's width.
  void set_result(std::size_t index, int thread, Undefined value, std::uint64_t all);

  /// At once, and before `begin`.
  void spoil(const Block& block, std::span<const Slot> slots, const ThreadSet& threads, Taint taint);

  /// For `Role::compute`.
  void compute(Block& block, const Step& step);
  /// For a step that sends or receives a value of a call.
  void pass(const Block& block, const Step& step, std::size_t place);
  /// For a shuffle, or else a reduction. `absent` is what thread 0 gets from a lane that takes no part.
  void exchange(const Block& block, const Step& step, std::optional<Shuffle> shuffle, Taint absent);

 private:
  struct Given {
    const Taints* held = nullptr;
    std::uint64_t all = 0;
  };

  void enter(const Frame& frame);
  void find_sources(const Block& block, const Step& step);
  Taints& result(std::size_t index);
  Taint worst_source(int thread) const;
  void spoil_whole();
  void move(const Block& block, const Step& step);
  void compute_lanes(const Block& block, const Form& form);
  std::vector<std::uint64_t> bits_that_vary(Block& block, const Step& step) const;
  void compute_bits(Block& block, const Step& step);
  bool shuffle_alike(const Block& block, const Step& step, Shuffle mode);
  void write_results(const Block& block, const Step& step, const ThreadSet& done);
  void write(Taints& held, const Taints& given, const ThreadSet& threads);

  std::size_t lanes_;
  /// By slot.
  std::map<const Frame*, std::vector<Taints>> frames_;
  const Frame* frame_ = nullptr;
  std::vector<Taints>* slots_ = nullptr;
  /// By `Step::passed`.
  std::vector<Taints> passed_;
  /// The registers that are not empty, in all frames and among those.
  std::size_t count_ = 0;

  /// By operand.
  std::vector<Given> sources_;
  std::vector<Taints> results_;
  bool has_results_ = false;
};

}  // namespace ptxact::executor
