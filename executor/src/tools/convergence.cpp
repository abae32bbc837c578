// Finds masks and barriers that threads do not agree on, and accumulators that are read while `wgmma` may write them.
#include <fmt/core.h>

#include <map>

#include "tools.hpp"

namespace ptxact::executor {
namespace {

class ConvergenceChecker final : public Watcher {
 public:
  explicit ConvergenceChecker(const Grid& grid) : arrivals_(grid.cluster_blocks, std::vector<Arrival>(grid.threads)) {}

  void start() override { first_arrivals_.clear(); }

  void before(Block& block, const Step& step) override {
    if (step.role == Role::collective) check_masks(block, block.registers[step.reads[0]]);
    if (step.role != Role::barrier) return;
    block.active().for_each([&](int thread) {
      const std::uint64_t count = block.registers[step.reads[1]].at(thread);
      arrivals_[block.rank][thread] = {Site::of(block), thread,
                                       count != 0 ? count : round_up_to_warp(block.grid.threads)};
    });
  }

  /// `threads` is one warp.
  void arrived(Block& block, const ThreadSet& threads, Rendezvous at) override {
    if (at.kind != Rendezvous::Kind::barrier || at.number >= Meetings::barrier_count) return;
    const Arrival& leader = arrivals_[block.rank][threads.lowest()];
    const auto mismatch = [&](const std::string& problem, const Arrival& x, const Arrival& y) {
      report(block, problem, x.site, y.site, [&] {
        return describe_event("reached", block, x.thread, x.site) + describe_event("reached", block, y.thread, y.site);
      });
    };
    threads.for_each([&](int thread) {
      const Arrival& other = arrivals_[block.rank][thread];
      if (other.site.instruction != leader.site.instruction && (is_aligned(leader) || is_aligned(other))) {
        mismatch("the threads of a warp wait at different barrier instructions", leader, other);
      }
    });
    const Arrival& first = first_arrivals_.try_emplace(at, leader).first->second;
    if (first.count != leader.count) {
      mismatch(fmt::format("barrier {} is given counts of {} and {} threads", at.number, first.count, leader.count),
               first, leader);
    }
  }

  void completed(Rendezvous at) override { first_arrivals_.erase(at); }

 private:
  struct Arrival {
    Site site;
    int thread = 0;
    std::uint64_t count = 0;
  };

  static bool is_aligned(const Arrival& arrival) {
    return arrival.site.instruction->name() == "bar" || arrival.site.instruction->has("aligned");
  }

  static void check_masks(const Block& block, const Value& masks) {
    if (masks.uniform() && masks.formula.base == whole_warp) return;
    const Active& active = block.active();
    const Site site = Site::of(block);
    const auto describe = [&](int thread) {
      return describe_event(fmt::format("{:#010x} is given", masks.at(thread)), block, thread, site);
    };
    active.for_each([&](int thread) {
      const auto mask = static_cast<std::uint32_t>(masks.at(thread));
      if (((mask >> (thread % warp_size)) & 1) == 0) {
        return report(block, "a warp mask leaves out the thread that gives it", site, site,
                      [&] { return describe(thread); });
      }
      // A lane with a smaller mask may be on its way to meet this one later.
      for (const int lane : WarpLanes{mask & active.set.warps[thread / warp_size]}) {
        const int other = round_down_to_warp(thread) + lane;
        if (masks.at(other) == mask || (masks.at(other) & ~mask) == 0) continue;
        report(block, "threads that meet give different warp masks", site, site,
               [&] { return describe(thread) + describe(other); });
      }
    });
  }

  /// By block and thread.
  std::vector<std::vector<Arrival>> arrivals_;
  std::map<Rendezvous, Arrival> first_arrivals_;
};

class AccumulatorChecker final : public Watcher {
 public:
  void start() override { warps_.clear(); }

  void before(Block& block, const Step& step) override {
    const bool is_product =
        step.instruction != nullptr && !step.writes.empty() && step.instruction->opcode.starts_with("wgmma");
    if (block.active().empty() || (warps_.empty() && !is_product)) return;
    for (int number = block.active().first_warp(); number < block.active().end_warp(); ++number) {
      const WarpLanes lanes{block.active().set.warps[number]};
      if (lanes.bits != 0) follow(block, step, is_product, number * warp_size + *lanes);
    }
  }

 private:
  struct Product {
    Site site;
    std::uint64_t number = 0;
  };
  struct WarpState {
    Groups<std::uint64_t> products;
    std::map<Slot, Product> in_flight;
  };

  void follow(const Block& block, const Step& step, bool is_product, int thread) {
    WarpState& warp = warps_[{&block.scheduler.frame(), thread / warp_size}];
    if (is_product) {
      warp.products.open.push_back(++products_);
      for (const Slot slot : step.writes) warp.in_flight[slot] = {Site::of(block), products_};
      return;
    }
    if (step.role == Role::group && queue_of(*step.instruction) == Queue::products) {
      return warp.products.follow(*step.instruction, [&](std::uint64_t number) {
        std::erase_if(warp.in_flight, [number](const auto& entry) { return entry.second.number == number; });
      });
    }
    std::optional<Product> moved;
    for (const Slot slot : step.reads) {
      const auto found = warp.in_flight.find(slot);
      if (found == warp.in_flight.end()) continue;
      // Compilers move accumulators between registers that ptxas then makes one.
      moved = found->second;
      if (step.instruction == nullptr || step.instruction->name() == "mov") continue;
      report(block, "a missing wait for wgmma", found->second.site, Site::of(block), [&] {
        return describe_event("begun", block, thread, found->second.site) +
               describe_event("its result is read", block, thread, Site::of(block));
      });
      moved.reset();
    }
    for (const Slot slot : step.writes) moved ? void(warp.in_flight[slot] = *moved) : void(warp.in_flight.erase(slot));
  }

  std::map<std::pair<const Frame*, int>, WarpState> warps_;
  std::uint64_t products_ = 0;
};

}  // namespace

std::unique_ptr<Watcher> watch_convergence(Cluster& cluster) {
  return std::make_unique<ConvergenceChecker>(cluster.grid);
}
std::unique_ptr<Watcher> watch_accumulators() { return std::make_unique<AccumulatorChecker>(); }

}  // namespace ptxact::executor
