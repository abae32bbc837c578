// The last accesses of each part of shared memory.
#pragma once

#include "batch.hpp"
#include "crowd.hpp"

namespace ptxact::executor {

/// What only the cells of flags, atomics and asynchronous reads need.
struct Rarities {
  Crowd strong_reads;
  /// Those before the last write, if that is strong too.
  Crowd strong_writes;
  /// One lane of each warp that has stored the last write's value, if that says so.
  Crowd company;
  /// The last one, if strong writes have followed it.
  Event plain_write;
  /// Those that nobody has waited for.
  std::vector<Event> running_reads;
};

/// The cells of one line, which are as large as its smallest access since it was last settled allows. Their reads lie
/// apart, since the log keeps most reads from ever coming here.
class LineCells {
 public:
  static constexpr std::size_t largest = 16;

  /// The power of two of the largest cells that the access covers whole.
  static int shift_for(Bytes bytes) { return std::countr_zero(bytes.first | bytes.size | largest); }

  /// Must come before an access changes the cells. `time` is `unfinished` for asynchronous work.
  void prepare(int shift, Time time, const HappensBefore& ordering) {
    if (shift != shift_) resize(shift, ordering);
    if (time == unfinished) last_async_ = ordering.now();
    note_use(ordering.now());
  }
  /// All that it takes if the cells have the access's size.
  void note_use(Time now) { last_use_ = now; }

  int shift() const { return shift_; }
  std::size_t index_of(std::size_t address) const { return address % line_size >> shift_; }
  /// If so, a write can race only with `writes`, and those that are settled are ordered.
  bool has_only_writes(const HappensBefore& ordering) const {
    return std::max(last_read_, last_rarity_) <= ordering.settled() && last_async_ <= ordering.started();
  }
  /// The same, but that a write may be a copy, which no barrier settles.
  bool has_only_settled_reads(const HappensBefore& ordering) const {
    return last_read_ <= ordering.settled() && !has_rarities(ordering);
  }
  /// If so, the cells have that size and no rarities, and a barrier settles their writes.
  bool is_plain(int shift, const HappensBefore& ordering) const {
    return shift == shift_ && last_rarity_ <= ordering.settled() && last_async_ <= ordering.started();
  }
  bool has_rarities(const HappensBefore& ordering) const {
    return last_rarity_ > ordering.settled() || (last_async_ > ordering.started() && !rarities_.empty());
  }

  /// If so, the cell has had only strong accesses since the time that is settled, and is ready for an exchange.
  bool exchanges_freely(int shift, std::size_t index, const HappensBefore& ordering) {
    if (shift != shift_ || !writes_[index].is_strong || last_read_ > ordering.settled() ||
        last_async_ > ordering.started())
      return false;
    Rarities* const rare = rarities(ordering);
    if (rare != nullptr && rare[index].plain_write.time > ordering.settled()) return false;
    if (rare != nullptr) rare[index].strong_writes.clear();
    note_use(ordering.now());
    return true;
  }

  Event* writes() { return writes_.data(); }
  /// Null if all are settled.
  Crowd* reads(const HappensBefore& ordering) { return last_read_ > ordering.settled() ? reads_.data() : nullptr; }
  Rarities* rarities(const HappensBefore& ordering) { return has_rarities(ordering) ? rarities_.data() : nullptr; }

  // These are for adding an access.
  Crowd& open_reads(std::size_t index, bool are_strong) {
    return are_strong ? open_rarities(index).strong_reads : open(reads_, last_read_)[index];
  }
  Rarities& open_rarities(std::size_t index) { return open(rarities_, last_rarity_)[index]; }

 private:
  template <class Cell>
  Cell* open(std::vector<Cell>& cells, Time& last) {
    if (cells.empty()) cells.resize(writes_.size());
    last = last_use_;
    return cells.data();
  }

  [[gnu::noinline]] void resize(int shift, const HappensBefore& ordering) {
    // Settled cells may stand for any bytes.
    const bool is_settled = last_use_ <= ordering.settled() && last_async_ <= ordering.started();
    if (!is_settled && shift > shift_) return;
    const std::size_t count = line_size >> shift;
    const auto divide = [&](auto& cells, bool matter) {
      if (cells.size() < count) cells.resize(count);
      for (std::size_t i = count - 1; matter && i != 0; --i) cells[i] = cells[i >> (shift_ - shift)];
    };
    divide(writes_, !is_settled);
    if (!reads_.empty()) divide(reads_, reads(ordering) != nullptr);
    if (!rarities_.empty()) divide(rarities_, has_rarities(ordering));
    shift_ = shift;
  }

  /// A cell has 2 to this power of bytes.
  int shift_ = std::countr_zero(line_size);
  Time last_use_ = 0;
  Time last_read_ = 0;
  Time last_rarity_ = 0;
  /// A barrier does not settle it.
  Time last_async_ = 0;
  std::vector<Event> writes_;
  std::vector<Crowd> reads_;
  std::vector<Rarities> rarities_;
};

}  // namespace ptxact::executor
