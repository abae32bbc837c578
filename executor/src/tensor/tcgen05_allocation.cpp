// `tcgen05.alloc` and `dealloc`. In a pair each waits for the other block's, as the ISA says that it may: a kernel
// that can hang on the card is then a deadlock here.
#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <utility>

#include "tcgen05.hpp"

namespace ptxact::executor::tensor {
namespace {

using Offer = TensorMemory::Offer;

void wake(const Issuer& issuer) {
  for (const auto& block : issuer.blocks()) {
    const ThreadSet waiting = std::exchange(block->tensor_memory.waiting, {});
    for (int warp = 0; warp < max_warps; ++warp) block->scheduler.release(warp, waiting.warps[warp]);
  }
}

/// Does it in all the blocks, and sets `offer.first`. False while there is no room.
bool carry_out(const Issuer& issuer, Offer& offer) {
  if (offer.allocates) {
    const auto room =
        issuer.blocks().front()->tensor_memory.find_room(offer.count, issuer.blocks().back()->tensor_memory);
    if (!room) return false;
    offer.first = *room;
  }
  for (const auto& block : issuer.blocks()) {
    TensorMemory& memory = block->tensor_memory;
    offer.allocates ? memory.allocate(offer.first, offer.count) : memory.release(offer.first, offer.count);
  }
  wake(issuer);
  return true;
}

/// False if the warp must wait and come again.
bool meet(const Issuer& issuer, Offer& offer) {
  if (issuer.blocks().size() == 1) return carry_out(issuer, offer);
  Block& block = issuer.warp.block();
  std::optional<Offer>& own = block.tensor_memory.offer;
  std::optional<Offer>& other = issuer.blocks()[(block.rank ^ 1) % 2]->tensor_memory.offer;
  if (own && own->warp != offer.warp) return false;
  if (own && own->is_served) {
    offer.first = own->first;
    wake(issuer);
  } else if (other && !other->is_served && other->allocates == offer.allocates) {
    if (other->count != offer.count || other->first != offer.first)
      issuer.fault("the two blocks of the pair name different columns");
    if (!carry_out(issuer, offer)) return false;
    other->first = offer.first;
    other->is_served = true;
  } else {
    own = offer;
    return false;
  }
  own.reset();
  return true;
}

class ColumnAllocation {
 public:
  explicit ColumnAllocation(Builder& builder)
      : allocates_(builder.is(Mnemonic::tcgen05_alloc)),
        blocks_(read_cta_group(builder)),
        is_exclusive_(builder.take("exclusive")) {
    if (allocates_) {
      place_ = builder.address(builder.operand(0),
                               builder.need_space(builder.opcode().space, {Space::generic, Space::shared}));
    } else {
      place_.base = builder.source(builder.operand(0), 32);
    }
    count_ = builder.source(builder.operand(1), 32);
  }

  void operator()(Warp& warp) const {
    const Issuer issuer(warp, 0, blocks_);
    TensorMemory& memory = warp.block().tensor_memory;
    Offer offer{.warp = warp.index(), .allocates = allocates_, .count = agreed(warp, count_, "number of columns")};
    if (offer.count - 1 >= TensorMemory::columns || offer.count % TensorMemory::allocation_unit != 0 ||
        !(is_exclusive_ || std::has_single_bit(offer.count))) {
      issuer.fault(fmt::format("the number of columns must be 32, 64, 128, 256 or 512, and is {}", offer.count));
    }
    if (!allocates_) offer.first = agreed(warp, place_.base, "address");
    if (!memory.offer || memory.offer->warp != offer.warp) check(issuer, offer);
    if (!meet(issuer, offer)) return warp.wait_among(memory.waiting);
    if (!allocates_) return;
    memory.allocated_at = warp.block().describe_step();
    std::memcpy(warp.access(0, Space::cluster, shared_address(warp, 0, place_), 4, 4, Access::write), &offer.first, 4);
  }

 private:
  static void check(const Issuer& issuer, const Offer& offer) {
    const TensorMemory& memory = issuer.warp.block().tensor_memory;
    if (offer.allocates && !memory.may_allocate) issuer.fault("the block has given up its permit to allocate");
    if (!offer.allocates &&
        (offer.first % TensorMemory::allocation_unit != 0 || !memory.holds(offer.first, offer.count)))
      issuer.fault(fmt::format("{} columns at {:#x} are no allocation of tensor memory", offer.count, offer.first));
    // To those who watch, giving the columns away is a write.
    if (!offer.allocates) issuer.columns(issuer.warp.block(), offer.first, offer.count, Access::write, "the release");
  }

  bool allocates_;
  std::uint32_t blocks_;
  bool is_exclusive_;
  /// Where the address goes, or the address to release.
  Address place_;
  Source count_;
};

}  // namespace

void lower_tcgen05_allocation(Builder& builder) { builder.emit(Convergence::whole_warp, ColumnAllocation(builder)); }

}  // namespace ptxact::executor::tensor
