// The `tensormap` instructions, with which a kernel makes or changes a tensor map.
#include <algorithm>
#include <cstring>

#include "lowering.hpp"
#include "map_fields.hpp"

namespace ptxact::executor::tensor {
namespace {

struct Field {
  std::string_view name;
  /// How many there are, or 0 for a field with no ordinal.
  int count;
  /// The greatest value that has a meaning, for a field whose operand is a constant.
  int most;
  void (*set)(MapFields& map, std::size_t ordinal, std::uint64_t value);
};

template <auto Member>
void set_field(MapFields& map, std::size_t /*ordinal*/, std::uint64_t value) {
  map.*Member = static_cast<std::remove_reference_t<decltype(map.*Member)>>(value);
}

template <auto Member, int Less = 0>
void set_one_of(MapFields& map, std::size_t ordinal, std::uint64_t value) {
  (map.*Member)[ordinal] = value - Less;
}

constexpr Field fields[] = {
    {"global_address", 0, 0, set_field<&MapFields::address>},
    {"rank", 0, 0, set_field<&MapFields::last_dimension>},
    {"box_dim", 5, 0, set_one_of<&MapFields::box>},
    {"global_dim", 5, 0, set_one_of<&MapFields::last, 1>},
    {"global_stride", 4, 0, set_one_of<&MapFields::strides>},
    {"element_stride", 5, 0, set_one_of<&MapFields::steps>},
    {"elemtype", 0, 15, set_field<&MapFields::element>},
    {"interleave_layout", 0, 2, set_field<&MapFields::interleave>},
    {"swizzle_mode", 0, 4, set_field<&MapFields::swizzle>},
    {"swizzle_atomicity", 0, 3, set_field<&MapFields::atomicity>},
    {"fill_mode", 0, 1, set_field<&MapFields::fills_with_nan>},
};

}  // namespace

void lower_map_replacement(Builder& builder) {
  builder.need_one({"tile"});
  builder.need_one({"b1024"});
  const auto* const field = std::ranges::find_if(fields, [&](const Field& each) { return builder.take(each.name); });
  if (field == std::end(fields)) builder.refuse("it names no field of a tensor map");
  const bool is_wide = field->name == "global_address" || field->name == "global_stride";
  builder.need_one({is_wide ? "b64" : "b32"});
  const Address map = builder.address(
      builder.operand(0), builder.need_space(builder.opcode().space, {Space::generic, Space::global, Space::shared}));
  builder.refuse_other_options();
  const std::size_t last = field->count == 0 ? 1 : 2;
  builder.need_operands(last + 1);
  const int ordinal = field->count == 0 ? 0 : immediate(builder, builder.operand(1), 0, 4);
  // A stride beyond the last dimension is never read.
  if (ordinal != 0 && ordinal == field->count) return;
  if (field->most != 0) immediate(builder, builder.operand(last), 0, field->most);
  const Source source = builder.source(builder.operand(last), is_wide ? 64 : 32);
  builder.emit(Convergence::any_lanes, [=](Warp& warp) {
    for (const int lane : warp.active()) {
      TensorMap bytes;
      std::byte* const place = warp.access(lane, map, sizeof bytes, TensorMap::alignment, Access::write);
      std::memcpy(&bytes, place, sizeof bytes);
      MapFields changed(bytes);
      field->set(changed, ordinal, warp.read(source, lane));
      changed.write_to(bytes);
      std::memcpy(place, &bytes, sizeof bytes);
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
