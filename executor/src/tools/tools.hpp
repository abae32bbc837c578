// The watchers, and what they share.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <ptxact/executor/strided.hpp>
#include <set>
#include <string>
#include <vector>

#include "machine/block.hpp"

namespace ptxact::executor {

std::unique_ptr<Watcher> watch_undefined_values(Cluster& cluster);
std::unique_ptr<Watcher> watch_convergence(Cluster& cluster);
std::unique_ptr<Watcher> watch_accumulators();
std::unique_ptr<Watcher> watch_for_overruns(const Grid& grid);
/// Null unless an argument points to an allocation that 31 bits cannot index.
std::unique_ptr<Watcher> watch_for_wrapped_indices(const Grid& grid);
std::unique_ptr<Watcher> take_footprint(const Grid& grid);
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
/// site, once, so that no step has to work them out.
template <class Facts>
class Sites {
 public:
  std::uint16_t current(const Block& block) {
    const auto [step, number] = recent_[place_of(block.step())];
    return step == &block.step() ? number : look_up(block);
  }
  const Facts& operator[](std::uint16_t number) const { return facts_[number - 1]; }
  const Facts& of(const Block& block) { return (*this)[current(block)]; }

 private:
  static constexpr std::size_t recent_steps = 64;

  static std::size_t place_of(const Step& step) { return device_address(&step) / sizeof(Step) % recent_steps; }

  [[gnu::noinline]] std::uint16_t look_up(const Block& block) {
    const Step* const step = &block.step();
    const Routine& routine = *block.scheduler.frame().routine;
    if (routine.index >= numbers_.size()) numbers_.resize(routine.index + 1);
    std::vector<std::uint16_t>& numbers = numbers_[routine.index];
    if (numbers.empty()) numbers.resize(routine.steps.size());
    std::uint16_t& number = numbers[step - routine.steps.data()];
    // Past 65,535 sites, later ones are reported as the last of those.
    if (number == 0 && facts_.size() < UINT16_MAX) facts_.emplace_back(Site::of(block));
    if (number == 0) number = static_cast<std::uint16_t>(facts_.size());
    recent_[place_of(*step)] = {step, number};
    return number;
  }

  /// By routine and step.
  std::vector<std::vector<std::uint16_t>> numbers_;
  std::vector<Facts> facts_;
  std::array<std::pair<const Step*, std::uint16_t>, recent_steps> recent_{};
};

/// The pairs of sites that one watcher has reported. A bug in a hot loop is then described only once.
class Reported {
 public:
  bool is_new(Site first, Site second) { return pairs_.emplace(first.instruction, second.instruction).second; }

 private:
  std::set<std::pair<const Instruction*, const Instruction*>> pairs_;
};

/// What one thread did, as a finding names it.
struct Deed {
  std::string verb;
  const Block& block;
  int thread;
  Site site;
  /// If set, it stands for the block and thread, which are those of another cluster or launch.
  std::string doer;
};

/// True only once for each key in a kernel, over all its launches.
bool is_first_time(const Grid& grid, std::string key);

/// Gives the sink a message, unless one of its kind has named the same places in this kernel. A place is a source line
/// if that is known. The kind is `problem` up to its first digit.
void tell_once(const TextSink& sink, std::string_view problem, std::initializer_list<Deed> deeds);
inline void report(std::string_view problem, std::initializer_list<Deed> deeds) {
  tell_once(deeds.begin()->block.grid.launch.findings, problem, deeds);
}

/// `0x3c004000 (2, 1)`.
std::string decode(std::uint64_t bits, Shape shape);

/// A block's threads in whole warps.
inline std::size_t lanes_of(const Grid& grid) { return round_up_to_warp(grid.threads); }

/// Threads count through a cluster, with each block in whole warps.
inline std::size_t cluster_thread(const Block& block, int thread) { return block.rank * lanes_of(block.grid) + thread; }
Deed deed_of(std::string verb, const Cluster& cluster, std::size_t thread_in_cluster, Site site);

/// Whether the barrier of this step counts every thread of the block, in each thread that runs it.
bool counts_whole_block(const Block& block, const Step& step);
/// Whether this barrier's step is all that it takes for the block to meet.
bool meets_whole_block(const Block& block, const Step& step);

/// Whether a warp has the same active lanes as the one before it, with the same values. Most have, in their masks.
bool repeats_last_warp(const BlockRegister& value, const Active& active, int warp);

inline MemoryPlace operator+(MemoryPlace place, std::int64_t offset) {
  place.host += offset;
  place.address += offset;
  return place;
}

/// Calls `visit(thread, offset)` for the active threads, with how far each one's access is past the lowest.
template <class Visit>
void for_each_offset(const Block& block, const Accesses& accesses, const Visit& visit) {
  const BlockRegister& addresses = block.registers[accesses.addresses];
  const Active& active = block.active();
  const std::uint64_t least = accesses.least;
  const auto by_column = [&](const auto* values) {
    for (int thread = active.first, end = active.end; thread < end; ++thread) visit(thread, values[thread] - least);
  };
  if (addresses.linear && active.dense) {
    // They lie in one range, so they do not wrap round.
    const std::uint64_t stride = sign_extended(addresses.formula.stride, addresses.column.width);
    std::size_t offset = addresses.at(active.first) - least;
    for (int thread = active.first, end = active.end; thread < end; ++thread, offset += stride) visit(thread, offset);
    return;
  }
  if (!active.dense) return active.for_each([&](int thread) { visit(thread, addresses.at(thread) - least); });
  addresses.column.width == 4 ? by_column(addresses.column.as<std::uint32_t>())
                              : by_column(addresses.column.as<std::uint64_t>());
}

/// Calls `visit(thread, place)` likewise.
template <class Visit>
void for_each_place(const Block& block, const Accesses& accesses, const Visit& visit) {
  const BlockRegister& addresses = block.registers[accesses.addresses];
  block.active().for_each([&](int thread) {
    visit(thread, accesses.lowest + static_cast<std::int64_t>(addresses.at(thread) - accesses.least));
  });
}

/// Nothing unless neighbouring threads' accesses rise evenly, with gaps between them.
inline std::optional<StridedBytes> as_strided(const Block& block, const Accesses& accesses) {
  const BlockRegister& addresses = block.registers[accesses.addresses];
  const Active& active = block.active();
  const auto count = static_cast<std::size_t>(active.end - active.first);
  if (!addresses.linear || !active.dense || count == 1 || accesses.extent <= count * accesses.size ||
      addresses.at(active.first) != accesses.least)
    return std::nullopt;
  return StridedBytes{accesses.lowest.address, accesses.size, addresses.formula.stride, count};
}

/// Whether neighbours' accesses lie apart, as far as the first two threads show.
inline bool is_scattered(const Block& block, const Accesses& accesses) {
  const BlockRegister& addresses = block.registers[accesses.addresses];
  const int first = block.active().first;
  return block.active().end > first + 1 && addresses.at(first + 1) - addresses.at(first) > accesses.size;
}

/// Calls `visit(offset, size)` for runs of bytes that together are just those of the accesses.
template <class Visit>
void for_each_run(const Block& block, const Accesses& accesses, const Visit& visit) {
  const BlockRegister& addresses = block.registers[accesses.addresses];
  const bool is_one_run = accesses.extent == accesses.size ||
                          (addresses.linear && addresses.formula.stride == accesses.size && block.active().dense);
  if (is_one_run) return visit(std::size_t{0}, accesses.extent);
  std::size_t first = 0, end = 0;
  for_each_offset(block, accesses, [&](int /*thread*/, std::size_t offset) {
    if (offset < first || offset > end) {
      if (first != end) visit(first, end - first);
      first = end = offset;
    }
    end = std::max(end, offset + accesses.size);
  });
  visit(first, end - first);
}

/// What a `commit_group`, `wait_group` or `wait_all` does.
struct GroupAction {
  explicit GroupAction(const Instruction& instruction);

  bool commits;
  /// If it waits: how many of the last groups may go on.
  std::optional<std::uint64_t> kept;
};

/// Numbers one thread's groups of asynchronous work of one kind.
class Groups {
 public:
  /// That of work which begins now.
  std::uint64_t open() const { return committed_; }
  bool is_over(std::uint64_t group) const { return group < over_; }

  void follow(const GroupAction& action) {
    if (action.commits) ++committed_;
    if (action.kept) over_ = std::max(over_, committed_ - std::min(committed_, *action.kept));
  }

 private:
  std::uint64_t committed_ = 0;
  std::uint64_t over_ = 0;
};

}  // namespace ptxact::executor
