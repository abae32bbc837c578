// What bulk copies and tensor copies share. Every copy is done as it is issued, which is one order that the ISA allows.
#pragma once

#include <optional>

#include "lowering.hpp"
#include "machine/block.hpp"

namespace ptxact::executor::tensor {

/// The modifiers that bulk and tensor copies share, and the operands that they bring.
struct BulkCopy {
  explicit BulkCopy(Builder& builder);

  bool reduces() const { return combining != Combining::none; }

  /// Reads the mbarrier, which is operand `index` if there is one, and returns the index after it.
  std::size_t read_mbarrier(Builder& builder, std::size_t index);
  /// The same for the mask of blocks and the cache policy.
  std::size_t read_options(Builder& builder, std::size_t index);

  /// Calls `write(space, address)` for each block that receives the data, and tells its mbarrier of `bytes`.
  template <typename Write>
  void deliver(const Warp& warp, int lane, const Address& destination, std::uint32_t bytes, const Write& write) const {
    const std::uint64_t address = warp.address(destination, lane);
    if (!mbarrier) return write(to, address);
    const std::uint64_t barrier = warp.address(*mbarrier, lane);
    if (!blocks) {
      write(to, address);
      return warp.complete_transaction(lane, mbarrier->space, barrier, bytes);
    }
    const std::uint32_t named = warp.block().spaces.resolve(to, barrier).rank;
    for (const int rank : WarpLanes{static_cast<std::uint32_t>(warp.read(*blocks, lane))}) {
      write(Space::cluster, warp.cluster_address(lane, to, address, rank));
      const std::uint32_t told = is_paired ? (rank & ~1U) | (named & 1) : rank;
      warp.complete_transaction(lane, Space::cluster, warp.cluster_address(lane, to, barrier, told), bytes);
    }
  }

  Space to;
  Space from;
  bool multicasts;
  bool has_policy;
  /// The mbarrier may be in the other block of the receiver's pair: in the odd one, if its address names an odd rank.
  bool is_paired;
  Combining combining;
  std::optional<Address> mbarrier;
  std::optional<Source> blocks;
};

/// Combines `size` bytes of elements with those at `to`.
void reduce(const Reduction& reduction, const std::byte* from, std::byte* to, std::size_t size);

}  // namespace ptxact::executor::tensor
