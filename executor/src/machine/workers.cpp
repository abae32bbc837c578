// Spreads a launch's clusters over CPU threads.
//
// Workers take clusters in rising order and run each to its end. A worker whose clusters all wait for some other block
// takes one more, up to what the chip holds at once. So blocks that wait for each other end, on any number of threads.
#include <fmt/core.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstdio>
#include <exception>
#include <map>
#include <thread>

#include "block.hpp"
#include "cores.hpp"
#include "fingerprint.hpp"
#include "sole_worker.hpp"

namespace ptxact::executor {
namespace {

using WallClock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// What the workers of a launch share.
struct Crew {
  Crew(const Grid& launched, MakeWatchers make) : grid(launched), watchers_for(make), total(grid.clusters.count()) {}

  const Grid& grid;
  const MakeWatchers watchers_for;
  const std::uint64_t total;
  std::uint64_t workers = 1;
  /// How many clusters a worker takes at once.
  std::uint64_t batch = 1;
  std::atomic<bool> stopped = false;

  alignas(64) std::atomic<std::uint64_t> next = 0;
  /// Clusters that have begun and not ended, if they may wait for each other.
  std::atomic<std::uint64_t> resident = 0;
  /// Rises after each turn that may have changed memory, if clusters may wait for each other.
  std::atomic<std::uint64_t> progress = 0;
  std::atomic<std::uint64_t> done = 0;

  // Under `grid.mutex`, and by cluster, so that what is reported does not depend on timing.
  std::map<std::uint64_t, std::string> output;
  std::map<std::uint64_t, std::exception_ptr> faults;
  /// Those that were left unfinished, if a debugger will want to see one.
  std::map<std::uint64_t, std::unique_ptr<Cluster>> unfinished;
  WallClock::time_point last_report = WallClock::now();
  /// Under it too: the workers that are at work, and those that cannot go on while `progress` is `stuck_at`.
  std::size_t working = 0;
  std::set<const void*> stuck;
  std::uint64_t stuck_at = 0;
  /// Whether any of them has been stuck on global memory.
  bool polls_global = false;
};

/// A kernel puts back the floating-point state that it found, and on x86 a change to that state costs as much as a
/// short kernel. So a worker runs in the state that most kernels want, with the flag for inexact results already
/// raised.
class UsualFloatState {
 public:
  UsualFloatState() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
    volatile float third = 1;
    third = third / 3;
  }
  UsualFloatState(const UsualFloatState&) = delete;
  UsualFloatState& operator=(const UsualFloatState&) = delete;
  ~UsualFloatState() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

class Worker {
 public:
  explicit Worker(Crew& crew) : crew_(crew), grid_(crew.grid) {}

  void work() {
    const UsualFloatState state;
    const WorkerPresence presence;
    count_as_working(true);
    try {
      while (!crew_.stopped.load(std::memory_order_relaxed) && (!resident_.empty() || admit())) run_round();
    } catch (...) {
      crew_.stopped = true;
      const std::scoped_lock lock(grid_.mutex);
      crew_.faults.emplace(current_, std::current_exception());
    }
    for (const auto& cluster : resident_) keep_output(*cluster);
    count_as_working(false);
    if (!grid_.on_fault) return;
    const std::scoped_lock lock(grid_.mutex);
    for (auto& cluster : resident_) crew_.unfinished[cluster->index].swap(cluster);
  }

 private:
  void count_as_working(bool works) {
    if (!grid_.code.polls) return;
    const std::scoped_lock lock(grid_.mutex);
    works ? ++crew_.working : --crew_.working;
  }

  bool admit() {
    if (next_ == end_) {
      if (crew_.next.load(std::memory_order_relaxed) >= crew_.total) return false;
      next_ = std::min(crew_.next.fetch_add(crew_.batch, std::memory_order_relaxed), crew_.total);
      end_ = std::min(next_ + crew_.batch, crew_.total);
      if (next_ == end_) return false;
    }
    if (grid_.code.polls) ++crew_.resident;
    resident_.push_back(spare_ ? std::move(spare_) : std::make_unique<Cluster>(grid_, crew_.watchers_for));
    awaited_.emplace_back();
    resident_.back()->start(next_++);
    watch_ = {};
    return true;
  }

  /// What the turns of a round came to.
  struct Round {
    bool all_wait = true;
    bool all_idle = true;
    std::size_t turns = 0;
  };

  /// Leaves out, if asked, the clusters whose last turn was idle and whose awaited word has not changed since.
  Round give_turns(bool only_awake) {
    Round round;
    // Every other round goes backwards, so that a chain of blocks ends in one, whichever way they wait.
    goes_backwards_ = resident_.size() > 1 && !goes_backwards_;
    for (std::size_t left = resident_.size(); left != 0; --left) {
      const std::size_t i = goes_backwards_ ? left - 1 : resident_.size() - left;
      if (only_awake && awaited_[i].is_unchanged()) continue;
      Cluster& cluster = *resident_[i];
      current_ = cluster.index;
      cluster.polled_addresses = watch_.fingerprint ? &watch_.polled : nullptr;
      if (grid_.before_turn) grid_.before_turn(cluster);
      const Cluster::Turn turn = run_turns(cluster);
      round = {round.all_wait && turn.awaits_others, round.all_idle && turn.idle, round.turns + 1};
      awaited_[i] = turn.idle ? cluster.awaited : AwaitedWord();
      if (!turn.idle && grid_.code.polls) ++crew_.progress;
      if (turn.finished) retire(i);
    }
    if (grid_.launch.progress) report_progress();
    return round;
  }

  /// Blocks that wait for each other in no order would each have a turn for every one that ends. So while some that
  /// are awake get on, the others sleep. They still have their share of turns, since they may be counting their polls.
  void run_those_awake() {
    constexpr std::size_t least_clusters = 16;
    // Once every block has begun, the next to end may be another worker's.
    const int patience = crew_.workers > 1 && crew_.next >= crew_.total ? 256 : 1;
    int idle_rounds = 0;
    for (std::size_t turns = 0; resident_.size() >= least_clusters && turns < 4 * resident_.size() &&
                                idle_rounds < patience && !crew_.stopped.load(std::memory_order_relaxed);) {
      const Round round = give_turns(true);
      turns += round.turns;
      idle_rounds = round.all_idle ? idle_rounds + 1 : 0;
      if (!round.all_wait) waiting_rounds_ = 0;
    }
  }

  void run_round() {
    const auto [all_wait, all_idle, turns] = give_turns(false);
    if (!all_idle || crew_.progress != watch_.progress) run_those_awake();
    if (resident_.empty()) return static_cast<void>(waiting_rounds_ = 0);

    // The block that these wait for is most often running on another worker, and nearly there.
    constexpr int rounds_before_admitting = 8;
    waiting_rounds_ = all_wait ? std::min(waiting_rounds_ + 1, rounds_before_admitting) : 0;
    if (waiting_rounds_ == rounds_before_admitting) {
      if (admit_more()) return;
      std::this_thread::yield();
    }
    if (all_idle) check_for_deadlock();
    if (std::exchange(must_rest_, false)) std::this_thread::sleep_for(200us);
  }

  /// Most blocks end in their first turn and leave nothing to look at, and the next of the batch then takes their
  /// place.
  Cluster::Turn run_turns(Cluster& cluster) {
    Cluster::Turn turn = cluster.run_turn();
    if (grid_.code.polls || !cluster.watchers.empty() || grid_.before_turn) return turn;
    const std::uint64_t most_unreported = grid_.launch.progress ? stride_ : crew_.total;
    while (turn.finished && next_ != end_ && cluster.output.empty() && unreported_ + 1 < most_unreported &&
           !crew_.stopped.load(std::memory_order_relaxed)) {
      ++unreported_;
      current_ = next_++;
      cluster.start(current_);
      turn = cluster.run_turn();
    }
    return turn;
  }

  /// Doubles the worker's clusters, so that gathering a whole grid at a barrier takes linear time.
  bool admit_more() {
    const std::size_t before = resident_.size();
    while (resident_.size() < 2 * before && crew_.resident < grid_.capacity && admit()) waiting_rounds_ = 0;
    return resident_.size() != before;
  }

  void retire(std::size_t i) {
    keep_output(*resident_[i]);
    spare_ = std::move(resident_[i]);
    resident_.erase(resident_.begin() + static_cast<std::ptrdiff_t>(i));
    awaited_.erase(awaited_.begin() + static_cast<std::ptrdiff_t>(i));
    if (grid_.code.polls) --crew_.resident;
    ++unreported_;
  }

  void keep_output(Cluster& cluster) {
    for (const auto& watcher : cluster.watchers) watcher->stop();
    if (cluster.output.empty()) return;
    const std::scoped_lock lock(grid_.mutex);
    crew_.output[cluster.index] = std::exchange(cluster.output, {});
  }

  /// No clock has a say: the launch is a deadlock once each worker's clusters have come back to an earlier state, with
  /// no change to memory since before the first of them began to look.
  void check_for_deadlock() {
    if (const std::uint64_t progress = crew_.progress; progress != watch_.progress) watch_ = {.progress = progress};
    if (!state_repeats()) return;
    const std::vector polled(watch_.polled.begin(), watch_.polled.end());
    const bool polls_global = std::ranges::any_of(resident_, [](const auto& each) { return each->polled_global; });
    const bool may_be_woken = polls_global && grid_.launch.others_may_write && grid_.launch.others_may_write(polled);
    const std::scoped_lock lock(grid_.mutex);
    if (may_be_woken) {
      watch_.returns = 0;
      crew_.stuck.erase(this);
      must_rest_ = true;
      return;
    }
    // The others' last write may have come after the last poll, so it takes one more cycle.
    if (++watch_.returns < 2 || crew_.progress != watch_.progress) return;
    if (std::exchange(crew_.stuck_at, watch_.progress) != watch_.progress) crew_.stuck.clear();
    crew_.stuck.insert(this);
    crew_.polls_global |= polls_global;
    must_rest_ = crew_.stuck.size() < crew_.working;
    if (must_rest_) return;
    if (crew_.polls_global && grid_.launch.others_may_go_on && grid_.launch.others_may_go_on(watch_.progress)) {
      crew_.stuck.clear();
      return;
    }
    const bool some_unstarted = crew_.next < crew_.total && polls_global;
    current_ = resident_.front()->index;
    resident_.front()->report_deadlock(
        fmt::format("every thread waits, or spins on memory that nothing changes{}",
                    some_unstarted ? fmt::format(", and {} holds no more blocks at once", name_of(grid_.chip)) : ""));
  }

  /// Brent's search for a cycle. It looks at only the first sixteenth of the rounds after each power of two, since a
  /// loop that polls may well be at work.
  bool state_repeats() {
    constexpr std::uint64_t first_round = 64;
    const std::uint64_t start = std::bit_floor(++watch_.rounds);
    if (start < first_round || watch_.rounds - start > start / 16) {
      watch_.fingerprint.reset();
      return false;
    }
    std::size_t fingerprint = 0;
    for (const auto& cluster : resident_) fingerprint += fingerprint_of(*cluster);
    if (watch_.rounds == start) {
      watch_ = {watch_.progress, start, fingerprint};
      return false;
    }
    if (fingerprint != watch_.fingerprint) return false;
    watch_.rounds = start;
    return true;
  }

  void report_progress() {
    // Short blocks look at the clock only now and then.
    if (resident_.empty() && unreported_ < stride_) return;
    const WallClock::time_point now = WallClock::now();
    stride_ = now - std::exchange(last_look_, now) < 1ms ? std::min<std::uint64_t>(2 * stride_, 64) : 1;
    if (unreported_ != 0) crew_.done += std::exchange(unreported_, 0);
    if (now - last_try_ < 100ms) return;
    last_try_ = now;
    const std::scoped_lock lock(grid_.mutex);
    if (now - crew_.last_report < 100ms) return;
    crew_.last_report = now;
    if (!grid_.launch.progress(crew_.done * grid_.cluster_blocks, grid_.size.count())) {
      throw Fault(FaultKind::interrupted, fmt::format("kernel {} was interrupted", grid_.kernel.name));
    }
  }

  Crew& crew_;
  const Grid& grid_;
  std::vector<std::unique_ptr<Cluster>> resident_;
  /// For each of those.
  std::vector<AwaitedWord> awaited_;
  std::unique_ptr<Cluster> spare_;
  /// The clusters that this worker has taken and not begun.
  std::uint64_t next_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t current_ = 0;

  int waiting_rounds_ = 0;
  bool goes_backwards_ = false;
  /// What the worker has seen since anything last changed memory.
  struct Watch {
    std::uint64_t progress = 0;
    std::uint64_t rounds = 0;
    /// The state that later ones are compared with, and what has been polled since.
    std::optional<std::size_t> fingerprint;
    std::set<std::uint64_t> polled;
    /// How often in a row it has come back, with nobody outside who could write.
    int returns = 0;
  } watch_;
  bool must_rest_ = false;

  std::uint64_t unreported_ = 0;
  std::uint64_t stride_ = 1;
  WallClock::time_point last_look_;
  WallClock::time_point last_try_;
};

}  // namespace

void run(const Grid& grid, MakeWatchers watchers_for) {
  Crew crew(grid, watchers_for);
  const std::uint64_t workers = crew.workers =
      crew.total == 1 ? 1 : std::min(crew.total, grid.launch.threads > 0 ? grid.launch.threads : core_count());
  // Blocks that may wait for each other must begin in order.
  if (!grid.code.polls) crew.batch = std::clamp<std::uint64_t>(crew.total / (32 * workers), 1, 64);

  if (workers == 1) {
    Worker(crew).work();
  } else {
    // TBB orders the workers after this thread and before it again, but where ThreadSanitizer cannot see.
    static std::atomic<unsigned> handovers = 0;
    const auto work = [](void* shared) {
      ++handovers;
      Worker(*static_cast<Crew*>(shared)).work();
      ++handovers;
    };
    ++handovers;
    run_on_cores(workers, work, &crew);
    ++handovers;
  }

  for (const auto& [cluster, text] : crew.output) {
    if (grid.launch.print) {
      grid.launch.print(text);
    } else {
      std::fwrite(text.data(), 1, text.size(), stdout);
    }
  }
  if (crew.faults.empty()) return;
  const auto& [cluster, exception] = *crew.faults.begin();
  try {
    std::rethrow_exception(exception);
  } catch (const Fault& fault) {
    if (crew.unfinished.contains(cluster)) grid.on_fault(*crew.unfinished[cluster], fault);
    throw;
  }
}

}  // namespace ptxact::executor
