// The watchers, and what they share.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "machine/block.hpp"

namespace ptxact::executor {

std::unique_ptr<Watcher> watch_shared_memory(Cluster& cluster);
std::unique_ptr<Watcher> watch_undefined_values(Cluster& cluster);
std::unique_ptr<Watcher> watch_convergence(Cluster& cluster);
std::unique_ptr<Watcher> watch_accumulators();
std::unique_ptr<Watcher> watch_for_nan();
std::unique_ptr<Watcher> trace_thread(const Grid& grid);

/// An instruction, with what it takes to describe it later.
struct Site {
  const Routine* routine = nullptr;
  const Instruction* instruction = nullptr;

  /// Of the block's current step.
  static Site of(const Block& block) { return {block.scheduler.frame().routine, block.step().instruction}; }
};

/// Numbers the sites that a watcher has met, from 1, so that its shadow of memory is small. `Facts` is made from a
/// site.
template <class Facts>
class Sites {
 public:
  std::uint16_t current(const Block& block) {
    const Instruction* instruction = block.step().instruction;
    if (last_ != 0 && instruction == last_instruction_) return last_;
    last_instruction_ = instruction;
    // Past 65,535 sites, later ones are reported as the last of those.
    const bool is_full = facts_.size() == UINT16_MAX;
    const auto [entry, is_new] = numbers_.try_emplace(instruction, facts_.size() + (is_full ? 0 : 1));
    if (is_new && !is_full) facts_.emplace_back(Site::of(block));
    return last_ = entry->second;
  }
  const Facts& operator[](std::uint16_t number) const { return facts_[number - 1]; }

 private:
  std::unordered_map<const Instruction*, std::uint16_t> numbers_;
  std::vector<Facts> facts_;
  const Instruction* last_instruction_ = nullptr;
  std::uint16_t last_ = 0;
};

/// One line of a finding: `  read by block (0, 0, 0), thread (1, 0, 0) at ...`.
std::string describe_event(std::string_view verb, const Block& block, int thread, Site site);

/// Gives the launch's sink a finding, unless one has named the same two instructions before. `details` is its lines.
void report(const Block& block, std::string_view problem, Site first, Site second,
            const std::function<std::string()>& details);

/// `0x3c004000 (2, 1)`.
std::string decode(std::uint64_t bits, Shape shape);

/// Which of the ISA's queues of asynchronous work an instruction joins, commits or waits for.
enum class Queue : std::uint8_t { none, copies, bulk_copies, products };
Queue queue_of(const Instruction& instruction);

/// One thread's asynchronous work of one kind, in the groups that it has committed.
template <class Work>
class Groups {
 public:
  std::vector<Work> open;

  /// Does what a `commit_group`, `wait_group` or `wait_all` does, and calls `finish` with the work that is then over.
  template <class Finish>
  void follow(const Instruction& instruction, const Finish& finish) {
    if (!instruction.has("wait_group")) committed_.push_back(std::exchange(open, {}));
    if (instruction.has("commit_group")) return;
    const std::uint64_t kept = instruction.operands.empty() ? 0 : instruction.operands[0].value;
    for (; committed_.size() > kept; committed_.erase(committed_.begin())) {
      for (const Work& work : committed_.front()) finish(work);
    }
  }

  template <class Test>
  void erase_if(const Test& test) {
    std::erase_if(open, test);
    for (std::vector<Work>& group : committed_) std::erase_if(group, test);
  }

 private:
  std::vector<std::vector<Work>> committed_;
};

}  // namespace ptxact::executor
