#include "registers.hpp"

#include <cstring>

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

void Registers::enter(Frame& frame) {
  values_ = frame.values.data();
  routine_ = frame.routine;
  keeps_any_ = keeps_all_ = routine_->live.empty();
}

void Registers::keep_for(std::uint32_t step) {
  if (keeps_all_) return;
  const std::span<const std::uint64_t> live = routine_->live_at(step);
  if (keeps_any_) {
    for (std::size_t i = 0; i < live.size(); ++i) kept_[i] |= live[i];
  } else {
    kept_.assign(live.begin(), live.end());
  }
  keeps_any_ = true;
}

const Spread& Registers::study(Slot slot) {
  BlockRegister& value = values_[slot];
  loops_.spread(column(slot), *active_, value.spread);
  value.spread_first = static_cast<std::int16_t>(active_->first);
  value.spread_end = static_cast<std::int16_t>(active_->dense ? active_->end : 0);
  return value.spread;
}

void Registers::copy(Slot to, Slot from) {
  if (to == from) return;
  if (values_[from].linear) return write(to, values_[from].formula);
  const std::byte* source = values_[from].column.data;
  if (must_keep(to)) return loops_.blend(open(to), source, *active_);
  write(to, [source](Column column, int first, int end) {
    std::memcpy(column.data + first * column.width, source + first * column.width, (end - first) * column.width);
  });
}

void Registers::fill(BlockRegister& value) const {
  loops_.fill(value.column, value.formula.base, value.formula.stride, 0, lanes_);
  value.filled = true;
}

void Registers::write_some(Slot slot, Linear formula) {
  write(slot,
        [&](Column column, int first, int end) { loops_.fill(column, formula.base, formula.stride, first, end); });
}

}  // namespace ptxact::executor
