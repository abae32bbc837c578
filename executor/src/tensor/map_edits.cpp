// The `tensormap` instructions, with which a kernel makes or changes a tensor map.
#include <algorithm>
#include <cstring>
#include <ptxact/executor/tensor_map.hpp>

#include "lowering.hpp"

namespace ptxact::executor::tensor {
namespace {

struct Field {
  std::string_view name;
  std::size_t offset;
  std::size_t size;
  int count;               ///< 0 for a field with no ordinal.
  std::uint64_t less = 0;  ///< What is taken from the operand.
};

constexpr Field fields[] = {
    {"global_address", offsetof(TensorMap, address), 8, 0},
    {"rank", offsetof(TensorMap, last_dimension), 1, 0},
    {"box_dim", offsetof(TensorMap, box), 2, 5},
    {"global_dim", offsetof(TensorMap, last), 4, 5, 1},
    {"global_stride", offsetof(TensorMap, strides), 8, 4},
    {"element_stride", offsetof(TensorMap, steps), 1, 5},
    {"elemtype", offsetof(TensorMap, element), 1, 0},
    {"interleave_layout", offsetof(TensorMap, interleave), 1, 0},
    {"swizzle_mode", offsetof(TensorMap, swizzle), 1, 0},
    {"swizzle_atomicity", offsetof(TensorMap, atomicity), 1, 0},
    {"fill_mode", offsetof(TensorMap, fills_with_nan), 1, 0},
};

}  // namespace

void lower_map_replacement(Builder& builder) {
  builder.need_one({"tile"});
  builder.need_one({"b1024"});
  const auto* const field = std::ranges::find_if(fields, [&](const Field& each) { return builder.take(each.name); });
  if (field == std::end(fields)) builder.refuse("it names no field of a tensor map");
  builder.need_one({field->size == 8 ? "b64" : "b32"});
  const Address map = builder.address(
      builder.operand(0), builder.need_space(builder.opcode().space, {Space::generic, Space::global, Space::shared}));
  builder.refuse_other_options();
  const std::size_t last = field->count == 0 ? 1 : 2;
  builder.need_operands(last + 1);
  const int ordinal = field->count == 0 ? 0 : immediate(builder, builder.operand(1), 0, 4);
  // A stride beyond the last dimension is never read.
  if (ordinal != 0 && ordinal == field->count) return;
  const Source source = builder.source(builder.operand(last), field->size == 8 ? 64 : 32);
  builder.emit(Convergence::any_lanes, [=](Warp& warp) {
    for (const int lane : warp.active()) {
      const std::uint64_t value = warp.read(source, lane) - field->less;
      const std::uint64_t address = warp.address(map, lane) + field->offset + ordinal * field->size;
      std::memcpy(warp.access(lane, map.space, address, field->size, field->size, Access::write), &value, field->size);
    }
  });
}

void lower_map_publication(Builder& builder) {
  builder.need_space(builder.opcode().space, {Space::global});
  builder.need_space(builder.opcode().source_space, {Space::shared});
  for (const std::string_view word : {"tensormap::generic", "sync", "aligned"}) builder.need_one({word});
  immediate(builder, builder.operand(2), sizeof(TensorMap), sizeof(TensorMap));
  const Address to = builder.address(builder.operand(0), Space::global);
  const Address from = builder.address(builder.operand(1), Space::shared);
  builder.emit(Convergence::whole_warp, [=](Warp& warp) {
    const int lane = *warp.active();
    const std::byte* const map = warp.access(lane, from, sizeof(TensorMap), TensorMap::alignment, Access::read);
    std::memcpy(warp.access(lane, to, sizeof(TensorMap), TensorMap::alignment, Access::write), map, sizeof(TensorMap));
  });
}

}  // namespace ptxact::executor::tensor
