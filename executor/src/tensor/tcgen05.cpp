#include "tcgen05.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ptxact::executor::tensor {

void lower_tcgen05_commit(Builder& builder) {
  const std::uint32_t blocks = read_cta_group(builder);
  const Space space = builder.need_space(builder.opcode().space, {Space::generic, Space::cluster});
  const bool multicasts = builder.take("multicast::cluster");
  builder.need_operands(multicasts ? 2 : 1);
  const Address barrier = builder.address(builder.operand(0), space);
  const Source mask = multicasts ? builder.source(builder.operand(1), 16) : Source{};
  builder.emit(Convergence::any_lanes, [=](Warp& warp) {
    for (const int lane : warp.active()) {
      const Issuer issuer(warp, lane, blocks);
      const std::uint64_t address = shared_address(warp, lane, barrier);
      const auto ranks = static_cast<std::uint32_t>(
          multicasts ? warp.read(mask, lane) : 1U << warp.block().spaces.resolve(Space::cluster, address).rank);
      for (const int rank : WarpLanes{ranks}) {
        const std::uint64_t there = warp.cluster_address(lane, Space::cluster, address, rank);
        if (warp.block().cluster.blocks[rank]->scheduler.finished())
          issuer.fault(fmt::format("the block of rank {}, whose mbarrier this signals, has exited", rank));
        warp.arrive_after_copies(lane, Space::cluster, there, true);
      }
    }
  });
}

void lower_tcgen05_relinquish(Builder& builder) {
  read_cta_group(builder);
  builder.emit(Convergence::whole_warp, [](Warp& warp) { warp.block().tensor_memory.may_allocate = false; });
}

Issuer::Issuer(const Warp& own_warp, int own_lane, std::uint32_t block_count) : warp(own_warp), lane(own_lane) {
  const Block& block = warp.block();
  if (block.cluster.blocks.size() % block_count != 0)
    fault(".cta_group::2 needs a cluster with an even number of blocks");
  blocks_ = std::span(block.cluster.blocks).subspan(block.rank - (block.rank % block_count), block_count);
}

std::uint32_t* Issuer::columns(Block& block, std::uint32_t first, std::uint32_t count, Access access, const char* what,
                               std::uint8_t lane_groups) const {
  if (block.tensor_memory.holds(first, count)) {
    for (const auto& watcher : warp.block().watchers)
      watcher->accessed_tensor_memory(warp.block(), warp.thread(lane), {block.rank, first, count, lane_groups}, access);
    return block.tensor_memory.cell(0, first);
  }
  if (block.scheduler.finished()) fault("the other block of the pair has exited");
  warp.fault(lane, FaultKind::illegal_address,
             fmt::format("columns {} to {} of {} tensor memory, for {}, are not all allocated", first,
                         first + count - 1, &block == &warp.block() ? "the block's" : "the other block's", what));
}

std::uint32_t read_cta_group(Builder& builder) {
  return builder.need_one({"cta_group::1", "cta_group::2"}).back() - '0';
}

Address tensor_address(Builder& builder, std::size_t operand) {
  if (builder.chip().sm >= 120) builder.refuse(fmt::format("{} has no tensor memory", name_of(builder.chip())));
  return builder.address(builder.operand(operand), Space::shared);
}

std::uint64_t shared_address(const Warp& warp, int lane, const Address& address) {
  const std::uint64_t value = warp.address(address, lane);
  return warp.cluster_address(
      lane, address.space == Space::generic && value >> 32 == 0 ? Space::cluster : address.space, value);
}

std::uint32_t agreed(const Warp& warp, Source source, const char* what) {
  require_whole_warp(warp);
  const auto first = static_cast<std::uint32_t>(warp.read(source, 0));
  for (int lane = 1; lane < warp_size; ++lane) {
    if (static_cast<std::uint32_t>(warp.read(source, lane)) != first)
      warp.fault(lane, FaultKind::illegal_instruction,
                 fmt::format("all lanes of the warp must give the same {}", what));
  }
  return first;
}

}  // namespace ptxact::executor::tensor
