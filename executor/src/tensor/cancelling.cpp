#include "cancelling.hpp"

#include <algorithm>

#include "lowering.hpp"

namespace ptxact::executor::tensor {
namespace {

constexpr std::uint32_t response_bytes = 16;

void lower_request(StepBuilder& builder) {
  const Instruction& instruction = builder.instruction();
  const Space space = instruction.has("shared::cta") ? Space::shared : Space::generic;
  const bool to_all = instruction.has("multicast::cluster::all");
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
void lower_query(StepBuilder& builder) {
  const Instruction& instruction = builder.instruction();
  const std::vector<Destination> results =
      destinations_of(builder, builder.operand(0), instruction.has("v4") ? 4 : 1, instruction.has("pred") ? 1 : 32);
  builder.emit(Convergence::any_lanes, [=](Warp& warp) {
    for (const int lane : warp.active()) {
      for (const Destination result : results) warp.write(result, lane, 0);
    }
  });
}

}  // namespace

void lower_cancelling(StepBuilder& builder) {
  if (builder.chip().sm < 100) builder.refuse("it needs sm_100 or later, and is emulated there");
  require_operands(builder, 2);
  Words words(builder);
  words.need({"try_cancel", "query_cancel"}) == "try_cancel" ? lower_request(builder) : lower_query(builder);
}

}  // namespace ptxact::executor::tensor
