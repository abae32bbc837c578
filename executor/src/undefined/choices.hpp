// A branch whose arms only compute is no more than a selection. If an undefined value decides it, what the arms write
// is undefined where they join. Attention does this for the rows that it will not store.
#pragma once

#include <map>

#include "register_taints.hpp"

namespace ptxact::executor {

class Choices {
 public:
  void clear() { open_.clear(); }
  bool any() const { return !open_.empty(); }

  /// For a step whose guard has these taints. False if the guard decides more than values.
  bool open(const Block& block, const Step& step, const Taint* taints);
  /// Before each step, while there is any.
  void join(const Block& block, const Step& step, RegisterTaints& registers);

 private:
  struct Arms {
    /// Null if they do more than compute.
    const Step* join = nullptr;
    std::vector<Slot> writes;
  };
  struct Open {
    const Frame* frame;
    const Arms* arms;
    ThreadSet threads;
    Taint taint;
  };

  static Arms arms_of(const Routine& routine, const Step& step);

  std::map<const Step*, Arms> arms_;
  std::vector<Open> open_;
};

}  // namespace ptxact::executor
