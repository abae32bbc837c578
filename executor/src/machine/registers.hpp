// The registers of a block's threads, and how a step may write them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "code.hpp"
#include "lane_loops.hpp"

namespace ptxact::executor {

/// `base + thread * stride`, modulo the register's width. With a stride of 0, every thread has the same value.
struct Linear {
  std::uint64_t base = 0;
  std::uint64_t stride = 0;

  std::uint64_t at(int thread) const { return base + thread * stride; }
  friend bool operator==(Linear, Linear) = default;
};

/// One register of every thread.
struct BlockRegister {
  Column column;
  /// `formula` gives the values.
  bool linear = true;
  /// `column` holds them. It is filled from the formula only when a step needs that.
  bool filled = false;
  /// `spread` is that of the threads from `spread_first` to `spread_end`, if that is not 0.
  std::int16_t spread_first = 0;
  std::int16_t spread_end = 0;
  Linear formula;
  Spread spread;

  bool uniform() const { return linear && formula.stride == 0; }
  std::uint64_t at(int thread) const { return linear ? formula.at(thread) & ones(column.width) : column.get(thread); }
};

/// As `std::optional`, which g++ keeps in memory. It stores that in parts and loads it whole, and the load then waits
/// for every earlier store to reach the cache.
template <class T>
class Perhaps {
 public:
  Perhaps(std::nullopt_t /*nothing*/) {}              // NOLINT(google-explicit-constructor)
  Perhaps(T value) : value_(value), exists_(true) {}  // NOLINT(google-explicit-constructor)

  explicit operator bool() const { return exists_; }
  T operator*() const { return value_; }
  const T* operator->() const { return &value_; }

 private:
  T value_{};
  bool exists_ = false;
};

/// The lowest and highest of a linear value among the active threads, as signed or unsigned numbers. Nothing if it
/// wraps round on the way.
struct Bounds {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
};
inline Perhaps<Bounds> bounds_of(const BlockRegister& value, const Active& active, bool is_signed) {
  const std::size_t width = value.column.width;
  // Adding half the range turns signed order into unsigned order.
  const std::uint64_t bias = is_signed ? ones(width) / 2 + 1 : 0;
  const std::uint64_t first = (value.formula.at(active.first) + bias) & ones(width);
  std::int64_t travel = 0;
  std::uint64_t last = 0;
  if (__builtin_mul_overflow(sign_extended(value.formula.stride, width), active.end - 1 - active.first, &travel) ||
      __builtin_add_overflow(first, travel, &last) || last > ones(width)) {
    return std::nullopt;
  }
  return Bounds{std::min(first, last) - bias, std::max(first, last) - bias};
}

/// Bytes that suit any vector, and start unwritten.
class AlignedBytes {
 public:
  AlignedBytes() = default;
  /// Not by an aligned `new`, which takes a fifth of an empty launch.
  explicit AlignedBytes(std::size_t size) : room_(std::make_unique_for_overwrite<std::byte[]>(size + 2 * line)) {}
  std::byte* data() const { return room_.get() + (0 - device_address(room_.get())) % line; }

 private:
  static constexpr std::size_t line = 64;

  std::unique_ptr<std::byte[]> room_;
};

/// A routine in use. Threads that reach it by the same chain of calls share the frame, and so can run together.
struct Frame {
  Frame(const Routine& code, int lanes);

  const Routine* routine;
  AlignedBytes storage;
  std::vector<BlockRegister> values;

  Frame* caller = nullptr;
  /// The caller's side of the call, and the step after it.
  const Signature* site = nullptr;
  std::uint32_t resume = 0;
  std::size_t depth = 0;
  std::vector<Frame*> callees;
  /// Threads in this frame or below it.
  int occupants = 0;

  std::uint32_t local_base = 0;
  /// The variables of the calls that are recursive, from the kernel down to here.
  std::size_t recursive_bytes = 0;
  /// Where each thread's stack ends, once any has used `alloca`.
  std::vector<std::uint32_t> stack_ends;

  std::uint32_t stack_end(int thread) const {
    return stack_ends.empty() ? local_base + routine->local_bytes : stack_ends[thread];
  }
};

/// The registers of the running frame. A step that writes one must leave alone the threads that do not run it, but only
/// if they still need their values. Otherwise it writes whole warps without a mask, or only a formula.
class Registers {
 public:
  Registers(int lanes, const LaneLoops& loops);

  /// From now on steps use this frame, and no other thread needs any of its values.
  void enter(Frame& frame) {
    values_ = frame.values.data();
    routine_ = frame.routine;
    keeps_some_ = keeps_any_ = keeps_all_ = routine_->live.empty();
  }
  /// Some thread waits at this step of the frame.
  void keep_for(std::uint32_t step);

  /// The threads that run the next step. `partial` if its guard left out some that go on with them.
  void set_active(const Active& active, bool partial) {
    active_ = &active;
    partial_ = partial;
    keeps_some_ = partial || keeps_any_;
  }
  const Active& active() const { return *active_; }
  const LaneLoops& loops() const { return loops_; }

  const BlockRegister& operator[](Slot slot) const { return values_[slot]; }
  const BlockRegister* all() const { return values_; }

  Column column(Slot slot) {
    BlockRegister& value = values_[slot];
    if (!value.filled) fill(value);
    return value.column;
  }

  /// Of the active threads. It is remembered, so an address that a loop does not change is studied once.
  const Spread& spread(Slot slot) { return knows_spread(values_[slot]) ? values_[slot].spread : study(slot); }
  bool knows_spread(const BlockRegister& value) const {
    return active_->dense && !value.linear && value.spread_first == active_->first && value.spread_end == active_->end;
  }

  /// No thread but the active ones has any use for any register.
  bool keeps_nothing() const { return !keeps_some_; }

  /// For a step that writes the active threads one by one. Ask for its sources' columns first.
  Column open(Slot slot) {
    if (must_keep(slot) && !values_[slot].filled) fill(values_[slot]);
    return open_ready(slot);
  }
  /// A step may write every lane of the warps that have an active thread, and has nothing to fill first.
  bool may_write_warps(Slot slot) const { return !must_keep(slot) || (active_->full && values_[slot].filled); }
  /// `open`, where there is nothing to fill.
  Column open_ready(Slot slot) {
    BlockRegister& value = values_[slot];
    value.linear = false;
    value.filled = true;
    value.spread_end = 0;
    return value.column;
  }

  /// For a step that writes whole warps: `compute(column, first, end)`. Ask for its sources' columns first.
  template <std::invocable<Column, int, int> Compute>
  void write(Slot slot, const Compute& compute) {
    const Column column = open(slot);
    const int first = round_down_to_warp(active_->first);
    const int end = round_up_to_warp(active_->end);
    if (!must_keep(slot) || active_->is_whole_warps()) return compute(column, first, end);
    compute(Column{scratch_.data(), column.width}, first, end);
    loops_.copy(column, scratch_.data(), active_->used, active_->set.warps.data());
  }

  /// For a step that writes each warp that has an active thread: the lanes that it may write, or null for all.
  const std::uint32_t* lanes_to_write(Slot slot) const {
    return must_keep(slot) && !active_->full ? active_->set.warps.data() : nullptr;
  }

  void write(Slot slot, Linear formula) {
    BlockRegister& value = values_[slot];
    const std::uint64_t base = formula.base & ones(value.column.width);
    const std::uint64_t stride = formula.stride & ones(value.column.width);
    if (value.linear && value.formula.base == base && value.formula.stride == stride) return;
    if (must_keep(slot)) return write_some(slot, {base, stride});
    value.linear = true;
    value.filled = false;
    value.formula.base = base;
    value.formula.stride = stride;
  }

  /// From an array with a value for each thread.
  void write(Slot slot, const std::byte* values) {
    loops_.copy(open(slot), values, active_->used, lanes_to_write(slot));
  }

  void copy(Slot to, Slot from) {
    if (to != from) values_[from].linear ? write(to, values_[from].formula) : write(to, values_[from].column.data);
  }

 private:
  bool must_keep(Slot slot) const {
    return keeps_some_ && (partial_ || keeps_all_ || ((kept_[slot / 64] >> (slot % 64)) & 1) != 0);
  }
  const Spread& study(Slot slot);
  void fill(BlockRegister& value) const;
  void write_some(Slot slot, Linear formula);

  BlockRegister* values_ = nullptr;
  const Active* active_ = nullptr;
  /// Either of the next two.
  bool keeps_some_ = false;
  bool partial_ = false;
  bool keeps_any_ = false;
  bool keeps_all_ = false;
  std::vector<std::uint64_t> kept_;
  const Routine* routine_ = nullptr;
  int lanes_;
  const LaneLoops& loops_;
  AlignedBytes scratch_;
};

}  // namespace ptxact::executor
