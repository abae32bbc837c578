// Finds masks and barriers that threads do not agree on.
#include <fmt/core.h>

#include <map>

#include "tools.hpp"

namespace ptxact::executor {
namespace {

class ConvergenceChecker final : public Watcher {
 public:
  explicit ConvergenceChecker(const Grid& grid) : grid_(grid), pairings_(grid.cluster_blocks) {
    wants_memory_steps = false;
  }

  void start() override {
    first_arrivals_.clear();
    for (Pairings& pairings : pairings_) {
      for (std::vector<Arrival>& arrivals : pairings.gathering) arrivals.clear();
      pairings.mismatches.clear();
    }
  }

  void before(Block& block, const Step& step) override {
    all_agree_ = false;
    if (step.role == Role::collective) check_masks(block, block.registers[step.reads[0]]);
    if (step.role != Role::barrier) return;
    check_pairing(block);
    all_agree_ = meets_whole_block(block, step);
    if (all_agree_) return;
    arrivals_.resize(lanes_of(grid_) * grid_.cluster_blocks);
    const Active& active = block.active();
    const BlockRegister& counts = block.registers[step.reads[1]];
    for (int warp = active.first_warp(); warp < active.end_warp(); ++warp) {
      const std::uint32_t lanes = active.set.warps[warp];
      // Of a warp that is all here, the first lane speaks for the rest.
      const bool is_whole = lanes == block.scheduler.live().warps[warp];
      for (const int lane : WarpLanes{is_whole ? lanes & -lanes : lanes}) {
        const int thread = warp * warp_size + lane;
        const std::uint64_t count = counts.at(thread);
        arrivals_[cluster_thread(block, thread)] = {Site::of(block), thread, count != 0 ? count : lanes_of(grid_),
                                                    is_whole, count == 0};
      }
    }
  }

  void arrived(Block& block, int warp, WarpLanes lanes, Rendezvous at) override {
    if (at.kind != Rendezvous::Kind::barrier || at.number >= Meetings::barrier_count || all_agree_) return;
    const Arrival& leader = arrivals_[cluster_thread(block, warp * warp_size + *lanes)];
    const auto mismatch = [&](const std::string& problem, const Arrival& x, const Arrival& y) {
      if (reported_.is_new(x.site, y.site))
        report(problem, {{"reached", block, x.thread, x.site}, {"reached", block, y.thread, y.site}});
    };
    for (const int lane : WarpLanes{leader.is_for_warp ? 0 : lanes.bits}) {
      const Arrival& other = arrivals_[cluster_thread(block, warp * warp_size + lane)];
      if (other.site.instruction != leader.site.instruction && (is_aligned(leader) || is_aligned(other))) {
        mismatch("the threads of a warp wait at different barrier instructions", leader, other);
      }
    }
    if (is_aligned(leader) && leader.has_no_count) pairings_[block.rank].gathering[at.number].push_back(leader);
    const Arrival& first = first_arrivals_.try_emplace(at, leader).first->second;
    if (first.count != leader.count) {
      mismatch(fmt::format("barrier {} is given counts of {} and {} threads", at.number, first.count, leader.count),
               first, leader);
    }
  }

  void opened(Block& block, const ThreadSet&, Rendezvous at) override {
    first_arrivals_.erase(at);
    Pairings& pairings = pairings_[block.rank];
    if (at.number >= Meetings::barrier_count) return;
    std::vector<Arrival>& arrivals = pairings.gathering[at.number];
    for (const Arrival& own : arrivals) {
      const auto is_elsewhere = [&](const Arrival& other) { return other.site.instruction != own.site.instruction; };
      const auto other = std::ranges::find_if(arrivals, is_elsewhere);
      if (other != arrivals.end()) pairings.mismatches[own.thread / warp_size] = {own, *other};
    }
    arrivals.clear();
  }

 private:
  struct Arrival {
    Site site;
    int thread = 0;
    std::uint64_t count = 0;
    bool is_for_warp = false;
    /// As `__syncthreads` has none.
    bool has_no_count = false;
  };

  /// A warp was at one barrier instruction while another warp was at another.
  struct Mismatch {
    Arrival own;
    Arrival other;
  };
  struct Pairings {
    /// The warps at each barrier for the whole block.
    std::array<std::vector<Arrival>, Meetings::barrier_count> gathering;
    /// By warp, of its last such barrier.
    std::map<int, Mismatch> mismatches;
  };

  /// Warps with different jobs may meet at different instructions. But one that next comes to where the others were
  /// has fallen a barrier behind them.
  void check_pairing(const Block& block) {
    const Site site = Site::of(block);
    std::erase_if(pairings_[block.rank].mismatches, [&](const auto& entry) {
      const auto& [own, other] = entry.second;
      if (block.active().set.warps[entry.first] == 0 || site.instruction == own.site.instruction) return false;
      if (site.instruction == other.site.instruction && reported_.is_new(own.site, site)) {
        report("a divergent barrier: only some warps reach it, and it is paired with the others' next",
               {{"reached", block, own.thread, own.site}, {"the next is reached", block, other.thread, other.site}});
      }
      return true;
    });
  }

  static bool is_aligned(const Arrival& arrival) { return arrival.site.instruction->decoded->is_aligned; }

  void check_masks(const Block& block, const BlockRegister& masks) {
    if (masks.uniform() && masks.formula.base == whole_warp) return;
    const Active& active = block.active();
    const Site site = Site::of(block);
    const auto deed = [&](int thread) {
      return Deed{fmt::format("{:#010x} is given", masks.at(thread)), block, thread, site};
    };
    for (int warp = active.first_warp(); warp < active.end_warp(); ++warp) {
      if (repeats_last_warp(masks, active, warp)) continue;
      const int first = warp * warp_size;
      for (std::uint32_t left = active.set.warps[warp]; left != 0;) {
        const int leader = std::countr_zero(left);
        const auto mask = static_cast<std::uint32_t>(masks.at(first + leader));
        left &= left - 1;
        if (((mask >> leader) & 1) == 0) {
          if (reported_.is_new(site, site))
            report("a warp mask leaves out the thread that gives it", {deed(first + leader)});
          continue;
        }
        for (const int lane : WarpLanes{mask & active.set.warps[warp]}) {
          const std::uint64_t other = masks.at(first + lane);
          if (other == mask) left &= ~(1U << lane);
          // A lane with a smaller mask may be on its way to meet this one later.
          if ((other & ~mask) != 0 && reported_.is_new(site, site))
            report("threads that meet give different warp masks", {deed(first + leader), deed(first + lane)});
        }
      }
    }
  }

  const Grid& grid_;
  Reported reported_;
  /// The current step is a barrier at which nothing can differ.
  bool all_agree_ = false;
  /// By thread of the cluster.
  std::vector<Arrival> arrivals_;
  std::map<Rendezvous, Arrival> first_arrivals_;
  /// By rank.
  std::vector<Pairings> pairings_;
};

}  // namespace

std::unique_ptr<Watcher> watch_convergence(Cluster& cluster) {
  return std::make_unique<ConvergenceChecker>(cluster.grid);
}

}  // namespace ptxact::executor
