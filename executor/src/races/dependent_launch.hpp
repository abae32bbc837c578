// Finds what a launch that may start early does to the memory of the launch before it, ahead of `griddepcontrol.wait`.
#pragma once

#include "race_facts.hpp"

namespace ptxact::executor {

class DependentLaunch {
 public:
  DependentLaunch(SearchContext& context, const HappensBefore& ordering);

  void start();
  /// The block's active threads wait.
  void wait(const Block& block);
  /// If not, no access of the step's to these bytes needs a `check`.
  bool may_conflict(const Block& block, std::uint64_t address, std::size_t size, Access access);
  void check(const Block& block, int thread, std::uint64_t address, std::size_t size, Access access);

 private:
  bool comes_after_wait(Agent thread);

  SearchContext& context_;
  const HappensBefore& ordering_;
  /// Those of threads that had not yet waited.
  std::vector<std::pair<Lanes, Time>> waits_;
  /// By rank, the threads that are known to come after one.
  std::vector<ThreadSet> late_;
};

}  // namespace ptxact::executor
