// `clusterlaunchcontrol`, by which a cluster takes over the work of one that has not started. The ISA lets any such
// request fail, and here all do, so that each cluster runs its own work.
#include <algorithm>

#include "lowering.hpp"

namespace ptxact::executor::tensor {
namespace {

constexpr std::uint32_t response_bytes = 16;

}  // namespace

void lower_cancel_request(Builder& builder) {
  const Space space = builder.need_space(builder.opcode().space, {Space::generic, Space::shared});
  const bool to_all = builder.take("multicast::cluster::all");
  builder.take_rest();
  const Address response = builder.address(builder.operand(0), space);
  const Address barrier = builder.address(builder.operand(1), space);
  const Source blocks = builder.source({.kind = Operand::Kind::special, .text = "%cluster_nctarank"}, 32);
  builder.emit(Convergence::any_lanes, [=](Warp& warp) {
    for (const int lane : warp.active()) {
      for (std::uint32_t rank = 0; rank < (to_all ? warp.read(blocks, lane) : 1); ++rank) {
        const auto place = [&](const Address& at) {
          const std::uint64_t own = warp.address(at, lane);
          return to_all ? warp.cluster_address(lane, space, own, rank) : warp.cluster_address(lane, space, own);
        };
        std::fill_n(warp.access(lane, Space::cluster, place(response), response_bytes, response_bytes, Access::write),
                    response_bytes, std::byte{0});
        warp.complete_transaction(lane, Space::cluster, place(barrier), response_bytes);
      }
    }
  });
}

/// Nothing was cancelled, and the ISA then leaves the block's index open.
void lower_cancel_query(Builder& builder) {
  const std::vector<Destination> results =
      destinations_of(builder, builder.operand(0), builder.take("v4") ? 4 : 1, builder.take("pred") ? 1 : 32);
  builder.take_rest();
  builder.emit(Convergence::any_lanes, [=](Warp& warp) {
    for (const int lane : warp.active()) {
      for (const Destination result : results) warp.write(result, lane, 0);
    }
  });
}

}  // namespace ptxact::executor::tensor
