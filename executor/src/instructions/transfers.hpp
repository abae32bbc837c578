// If the lowest and highest of the threads' addresses lie in one range and all are aligned, then every access is good,
// and they can be made together.
#pragma once

#include "instructions.hpp"
#include "machine/block.hpp"

namespace ptxact::executor {

/// Gives the space that the addresses are in, or nothing if the threads must take turns. Nobody is told of a trial.
[[gnu::always_inline]] inline Perhaps<Space> plan_transfer(Block& block, Slot address, const Movement& movement,
                                                           Transfer& transfer, bool is_trial = false) {
  if (block.grid.plain) return std::nullopt;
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
  } else if (const Perhaps<Bounds> found = bounds_of(value, active, false)) {
    bounds = *found;
    transfer.stride = sign_extended(value.formula.stride, value.column.width);
    transfer.origin = value.at(active.first) - active.first * transfer.stride;
    differing = bounds.low == bounds.high ? 0 : transfer.stride;
  } else {
    return std::nullopt;
  }

  const std::uint64_t first = bounds.low + movement.offset;
  const std::uint64_t extent = bounds.high - bounds.low + movement.size;
  if (((first | differing) & (movement.alignment - 1)) != 0 || extent < movement.size) return std::nullopt;
  const MemoryPlace place = block.spaces.find_for(block.step(), movement.space, first, extent, movement.access);
  if (place.host == nullptr || (movement.is_strong && place.space == Space::global)) return std::nullopt;
  if (is_trial) return place.space;
  if (!block.watchers.empty() && place.space != Space::parameter && place.space != Space::constant) {
    const Accesses accesses{address, place, bounds.low, extent, movement.size, movement.access};
    for (const auto& watcher : block.watchers) watcher->accessed_together(block, accesses);
  }
  if (place.space == Space::global && extent <= std::size_t{movement.size} * (active.end - active.first))
    block.spaces.fetch_ahead(block.step(), movement.access, place.host, extent);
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
  return place.space;
}

}  // namespace ptxact::executor
