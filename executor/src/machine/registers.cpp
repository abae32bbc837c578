#include "registers.hpp"

namespace ptxact::executor {

Frame::Frame(const Routine& code, int lanes) : routine(&code), values(code.slots.size()) {
  const auto bytes_of = [lanes](const SlotInfo& slot) { return round_up(std::size_t{slot.width} * lanes, 64); };
  std::size_t size = 0;
  for (const SlotInfo& slot : code.slots) size += bytes_of(slot);
  storage = AlignedBytes(size);
  std::byte* next = storage.data();
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i].column = {next, code.slots[i].width};
    values[i].formula.base = code.slots[i].constant;
    next += bytes_of(code.slots[i]);
  }
}

Registers::Registers(int lanes, const LaneLoops& loops)
    : lanes_(lanes), loops_(loops), scratch_(lanes * sizeof(std::uint64_t)) {}

void Registers::keep_for(std::uint32_t step) {
  if (keeps_all_) return;
  const std::span<const std::uint64_t> live = routine_->live_at(step);
  if (keeps_any_) {
    for (std::size_t i = 0; i < live.size(); ++i) kept_[i] |= live[i];
  } else {
    if (kept_.size() < live.size()) kept_.resize(live.size());
    for (std::size_t i = 0; i < live.size(); ++i) kept_[i] = live[i];
  }
  keeps_some_ = keeps_any_ = true;
}

const Spread& Registers::study(Slot slot) {
  BlockRegister& value = values_[slot];
  loops_.spread(column(slot), *active_, value.spread);
  value.spread_first = static_cast<std::int16_t>(active_->first);
  value.spread_end = static_cast<std::int16_t>(active_->dense ? active_->end : 0);
  return value.spread;
}

void Registers::fill(BlockRegister& value) const {
  loops_.fill(value.column, value.formula.base, value.formula.stride, first_warps(lanes_), nullptr);
  value.filled = true;
}

void Registers::write_some(Slot slot, Linear formula) {
  loops_.fill(open(slot), formula.base, formula.stride, active_->used, lanes_to_write(slot));
}

}  // namespace ptxact::executor
