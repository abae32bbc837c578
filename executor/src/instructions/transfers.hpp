// If the lowest and highest of the threads' addresses lie in one range and all are aligned, then every access is good,
// and they can be made together.
#pragma once

#include "instructions.hpp"
#include "machine/block.hpp"

namespace ptxact::executor {

/// The step reads the address and, for a store, the values.
struct Movement {
  std::uint64_t offset = 0;
  Space space = Space::generic;
  Access access = Access::read;
  /// Other CPU threads may use the same bytes at the same time, on purpose.
  bool is_strong = false;
  std::uint8_t element_size = 0;
  std::uint8_t size = 0;
};

/// False if the threads must take turns.
[[gnu::always_inline]] inline bool plan_transfer(Block& block, Slot address, const Movement& movement,
                                                 Transfer& transfer) {
  if (block.grid.plain) return false;
  const Active& active = block.active();
  const BlockRegister& value = block.registers[address];
  Bounds bounds;
  std::uint64_t differing = 0;
  if (!value.linear) {
    const Spread& spread = block.registers.spread(address);
    bounds = {spread.low, spread.high};
    differing = spread.differing;
    transfer.addresses = value.column;
    transfer.pattern = spread.pattern;
  } else if (const std::optional<Bounds> found = bounds_of(value, active, false)) {
    bounds = *found;
    transfer.stride = sign_extended(value.formula.stride, value.column.width);
    transfer.origin = value.at(active.first) - active.first * transfer.stride;
    differing = bounds.low == bounds.high ? 0 : transfer.stride;
  } else {
    return false;
  }

  const std::uint64_t first = bounds.low + movement.offset;
  const std::uint64_t extent = bounds.high - bounds.low + movement.size;
  if (((first | differing) & (movement.size - 1)) != 0 || extent < movement.size) return false;
  const MemoryPlace place = block.spaces.find(movement.space, first, extent, movement.access);
  if (place.host == nullptr || (movement.is_strong && place.space == Space::global)) return false;
  for (const auto& watcher : block.watchers)
    watcher->accessed_together(block, {place, bounds.low, extent, movement.size, movement.access});
  if (bounds.low == bounds.high) transfer = {.origin = bounds.low};
  transfer.origin += device_address(place.host) - bounds.low;
  if (place.space == Space::local) {
    transfer.stride += block.spaces.local_stride();
    transfer.pattern = {};
  } else if (movement.access == Access::write) {
    block.scheduler.note_write();
  } else if (movement.is_strong) {
    block.note_poll(MemoryPlace(place), Poll::perhaps);
  }
  return true;
}

}  // namespace ptxact::executor
