// What the search for races needs to know of a kernel and of its instructions.
#pragma once

#include "batch.hpp"
#include "order/branch.hpp"

namespace ptxact::executor {

class KernelFacts {
 public:
  explicit KernelFacts(const KernelCode& code);

  /// Whether the result may decide what its thread does. If not, the thread goes on alike whatever it has read.
  bool steers(Site site) const;
  /// Whether the result is the first guess of a loop around `atom.cas`.
  bool seeds_exchange(Site site) const;

  /// Null unless the step of that number has one.
  const FlagBranch* branch_after(std::uint32_t number) const {
    const auto found = branches_.find(number);
    return found != branches_.end() ? &found->second : nullptr;
  }
  bool has_flag_branches() const { return !branches_.empty(); }

  /// The same in every cluster.
  std::uint32_t number_of(const Routine& routine, const Step& step) const {
    return first_steps_[routine.index] + static_cast<std::uint32_t>(&step - routine.steps.data());
  }
  Site site_of(std::uint32_t number) const;

  /// Its fences and strong accesses may order other accesses.
  bool has_patterns = false;
  /// Among those is a `cas` or an `exch` that steers.
  bool may_take_locks = false;
  /// A thread may act on a strong write to global memory.
  bool has_global_flags = false;
  /// Some strong access to global memory is for less than the whole GPU.
  bool has_narrow_scopes = false;
  bool reads_shared_through_proxy = false;
  bool reads_through_proxy = false;
  bool has_products = false;
  bool waits_for_grid = false;

 private:
  /// By register.
  struct Flows {
    std::vector<bool> steering;
    std::vector<bool> expected;
  };

  void note_kind(const Routine& routine, const Instruction& instruction);

  const KernelCode& code_;
  /// By routine.
  std::vector<Flows> flows_;
  std::vector<std::uint32_t> first_steps_;
  std::map<std::uint32_t, FlagBranch> branches_;
};

struct RaceFacts {
  RaceFacts(Site where, const KernelFacts& kernel, std::uint32_t number_in_kernel);

  bool is_strong() const { return scope != Scope::none; }
  Use use_of(Access access) const {
    return access == Access::read ? Use::read : access == Access::write ? Use::write : update;
  }

  Site site;
  std::uint32_t number;
  const FlagBranch* branch;
  Mnemonic mnemonic = Mnemonic::unknown;
  Queue queue = Queue::none;
  /// That of a strong access, and at most `gpu`.
  Scope scope = Scope::none;
  /// Those of a fence, or of an access that needs none.
  Scope acquires = Scope::none;
  Scope releases = Scope::none;
  /// What an `Access::update` is.
  Use update = Use::exchange;
  /// What it reads may decide what its thread does.
  bool steers = true;
  /// It is a strong read that `steers`.
  bool observes = false;
  /// It is a `cas` or an `exch`.
  bool swaps = false;
  bool is_fence = false;
  /// Its accesses go through the async proxy.
  bool is_async = false;
  /// It is done when its thread's `tcgen05.commit` says so.
  bool is_tensor_work = false;
  bool uses_global = false;
};

/// Numbers the sites that one cluster's threads have come to.
class RaceSites {
 public:
  explicit RaceSites(const KernelFacts& kernel) : kernel_(kernel) {}

  std::uint16_t current(const Block& block) {
    if (&block.step() != last_step_) move_to(block);
    return last_;
  }
  const RaceFacts& operator[](std::uint16_t site) const { return facts_[site - 1]; }
  const RaceFacts& of(const Block& block) { return (*this)[current(block)]; }

 private:
  void move_to(const Block& block);

  const KernelFacts& kernel_;
  Sites<Site> sites_;
  std::vector<RaceFacts> facts_;
  const Step* last_step_ = nullptr;
  std::uint16_t last_ = 0;
};

/// What the searches of one cluster share.
struct SearchContext {
  /// Whether the store's value is made from the load's by way of a shuffle or a vote. Between lanes of one warp, the
  /// load cannot then see the store, since no value comes out of thin air.
  bool exchange_leads(Site load, Site store);
  /// Once for each pair of sites.
  void report_pair(std::string_view problem, const Event& earlier, const Event& later);

  Cluster& cluster;
  const KernelFacts& kernel;
  /// Until this is called, the order may lack the latest meetings within warps.
  std::function<void()> catch_up;
  RaceSites sites{kernel};
  Reported reported;
  std::map<std::pair<const Instruction*, const Instruction*>, bool> exchanges;
};

}  // namespace ptxact::executor
