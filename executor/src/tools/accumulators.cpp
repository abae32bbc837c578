// Finds accumulators that are read while a `wgmma` may still write them.
#include <map>

#include "tools.hpp"

namespace ptxact::executor {
namespace {

class AccumulatorChecker final : public Watcher {
 public:
  void start() override {
    frames_.clear();
    frame_ = nullptr;
    groups_.clear();
    wants_every_step = false;
  }

  void before(Block& block, const Step& step) override {
    const Active& active = block.active();
    const bool is_of_products =
        step.form == nullptr && step.instruction != nullptr && step.instruction->decoded->queue == Queue::products;
    if (active.empty() || (!wants_every_step && !is_of_products)) return;
    wants_every_step = true;
    enter(block);
    std::uint32_t tracked = is_of_products ? ~0U : 0;
    for (const Slot slot : step.reads) tracked |= (*slots_)[slot].warps;
    for (const Slot slot : step.writes) tracked |= (*slots_)[slot].warps;
    for (int warp = active.first_warp(); tracked != 0 && warp < active.end_warp(); ++warp) {
      if (active.set.warps[warp] == 0 || ((tracked >> warp) & 1) == 0) continue;
      Groups& groups = groups_[cluster_thread(block, warp * warp_size) / warp_size];
      if (!is_of_products) {
        follow(block, step, warp, groups);
      } else if (step.role == Role::group) {
        groups.follow(GroupAction(*step.instruction));
      } else {
        for (const Slot slot : step.writes) (*slots_)[slot].set(warp, Product{step.instruction, groups.open()});
      }
    }
  }

 private:
  struct Product {
    const Instruction* instruction = nullptr;
    std::uint64_t group = 0;
  };
  /// The products that last wrote a register.
  struct Products {
    void set(int warp, std::optional<Product> product) {
      warps = product ? warps | 1U << warp : warps & ~(1U << warp);
      if (!product) return;
      by_warp.resize(std::max<std::size_t>(by_warp.size(), warp + 1));
      by_warp[warp] = *product;
    }

    std::uint32_t warps = 0;
    std::vector<Product> by_warp;
  };

  void enter(const Block& block) {
    const Frame* frame = &block.scheduler.frame();
    if (std::exchange(frame_, frame) == frame) return;
    slots_ = &frames_.try_emplace(frame, frame->routine->slots.size()).first->second;
    groups_.resize(lanes_of(block.grid) / warp_size * block.grid.cluster_blocks);
  }

  void follow(const Block& block, const Step& step, int warp, const Groups& groups) {
    std::optional<Product> moved;
    for (const Slot slot : step.reads) {
      Products& products = (*slots_)[slot];
      if (((products.warps >> warp) & 1) == 0) continue;
      const Product product = products.by_warp[warp];
      const Site begun{frame_->routine, product.instruction};
      if (groups.is_over(product.group)) {
        products.set(warp, std::nullopt);
      } else if (step.instruction == nullptr || step.instruction->decoded->mnemonic == Mnemonic::mov) {
        // Compilers move accumulators between registers that ptxas then makes one.
        moved = product;
      } else if (reported_.is_new(begun, Site::of(block))) {
        const int thread = warp * warp_size + std::countr_zero(block.active().set.warps[warp]);
        report("a missing wait for wgmma",
               {{"begun", block, thread, begun}, {"its result is read", block, thread, Site::of(block)}});
      }
    }
    for (const Slot slot : step.writes) (*slots_)[slot].set(warp, moved);
  }

  /// By slot.
  std::map<const Frame*, std::vector<Products>> frames_;
  const Frame* frame_ = nullptr;
  std::vector<Products>* slots_ = nullptr;
  /// By warp of the cluster.
  std::vector<Groups> groups_;
  Reported reported_;
};

}  // namespace

std::unique_ptr<Watcher> watch_accumulators() { return std::make_unique<AccumulatorChecker>(); }

}  // namespace ptxact::executor
