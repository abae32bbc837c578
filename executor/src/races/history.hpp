// The last accesses of each byte of a cluster's shared memory, and which of them a new access races with.
//
// Threads are compared one by one for writes. A read of many threads goes to a log if summaries by line and warp show
// that it races with no earlier write. It is taken apart only when they cannot vouch for a later one.
#pragma once

#include <functional>
#include <span>

#include "cells.hpp"
#include "read_log.hpp"
#include "screen.hpp"

namespace ptxact::executor {

class History {
 public:
  using OnUnordered = std::function<void(std::size_t address, const Event& earlier, const Event& later)>;

  History(const Cluster& cluster, const HappensBefore& ordering, OnUnordered on_race);

  /// The cluster starts on new blocks. All asynchronous work must have been finished.
  void start();
  /// `HappensBefore::settled` has moved up to the present.
  void settle();
  /// Nothing so far can race with what follows, not even asynchronous work.
  void begin_stretch() { screen_.open(); }

  /// `warp` has the thread, and those that run the step with it.
  void access(Bytes bytes, const Event& event, Lanes warp);
  void access(const Batch& batch) {
    if (screen_.is_open() && screen_.admits(batch)) return;
    close_screen();
    search(batch);
  }
  /// For writes whose time is `unfinished`.
  void begin_copies(const Batch& batch);
  /// Compares a read with the writes, and does not remember it.
  void check(Bytes bytes, const Event& event);
  /// If so, whether the step races depends on what it stores.
  bool has_double_writes() const { return !double_writes_.empty(); }
  /// For the batch of the block's current step.
  void note_stored_values(const Block& block, const Batch& batch);
  /// Leaves the first lane of each warp in the step's batch, if all its 32 store the same value in the same place.
  static void thin_out(const Block& block, Batch& batch);
  /// The bytes of the step's writes are in memory.
  void end_step() {
    if (!double_writes_.empty()) compare_double_writes();
  }
  /// An asynchronous access is over, and now counts as that agent's at that time.
  void finish(Bytes bytes, const Event& begun, Agent agent, Time time);

 private:
  /// Two writes that nothing orders.
  struct DoubleWrite {
    Bytes bytes;
    Event earlier;
    Event later;
    alignas(std::uint64_t) std::array<std::byte, LineCells::largest> earlier_value;
  };
  struct Cell {
    LineCells& line;
    std::size_t index;
    Bytes bytes;

    Event& last_write() const { return line.writes()[index]; }
  };

  bool is_unordered(const Event& earlier, Agent thread) const {
    return !ordering_.precedes(earlier.agent, earlier.time, thread);
  }
  /// If so, an access of the thread is ordered after every write of that cell.
  bool is_plainly_before(const Event& last_write, Agent thread) const {
    return ordering_.plainly_precedes(last_write.agent, last_write.time, thread) &&
           ((!last_write.is_strong && last_write.company != Event::with_listed) ||
            last_write.time <= ordering_.settled());
  }

  /// Calls `visit(cell)` for the cells that an access covers.
  template <class Visit>
  void for_each_cell(Bytes bytes, Time time, const Visit& visit);

  // The inner loops leave all that is rare to these.
  void check_read(const Cell& cell, const Event& event);
  void check_write(const Cell& cell, const Event& event);
  void check_against(const Crowd& crowd, Use use, const Cell& cell, const Event& event);
  void check_against(const Event& write, const Cell& cell, const Event& event);
  void check_other_lanes(const Batch& batch, int warp);
  void check_against_company(const Event& write, const Cell& cell, const Event& event);
  void note_conflict(const Event& write, const Cell& cell, const Event& event);
  bool is_observed(const Event& write, const Cell& cell, Agent thread) const;
  void displace(const Cell& cell, const Event& strong_write);
  void remember_read(const Cell& cell, const Event& event);
  void read(Bytes bytes, const Event& event, bool checks);
  void write(Bytes bytes, const Event& event);
  void access_by(Agent thread, std::size_t address, const Batch& batch, bool checks);

  void close_screen() {
    if (screen_.is_open()) search_screened();
  }
  void search_screened();
  void search(const Batch& batch) { batch.event.is_write() ? write_together(batch) : read_together(batch); }
  void read_together(const Batch& batch);
  bool writes_precede(Bytes bytes, Lanes readers) const;
  template <bool Checks>
  void read_warp(const Batch& batch, int warp);
  void write_together(const Batch& batch);
  void write_warp(const Batch& batch, int warp);
  void compare_double_writes();
  void join_company(const Cell& cell, const DoubleWrite& both);
  void finish_cells(Bytes bytes, const Event& event);
  void empty_log();
  void remember_reads(const Batch& batch, int warp);

  const Cluster& cluster_;
  const HappensBefore& ordering_;
  OnUnordered on_race_;
  std::size_t size_;

  Screen screen_;
  std::vector<LineCells> lines_;
  std::vector<DoubleWrite> double_writes_;

  /// Since the time that is settled.
  LineSet written_;
  LineUsers writers_;
  LineCopies copies_;
  ReadLog log_;
  std::vector<const Batch*> emptied_;
};

template <class Visit>
[[gnu::always_inline]] inline void History::for_each_cell(Bytes bytes, Time time, const Visit& visit) {
  const int shift = LineCells::shift_for(bytes);
  for (std::size_t address = bytes.first, end = bytes.first + bytes.size; address < end;) {
    LineCells& line = lines_[address / line_size];
    line.prepare(shift, time, ordering_);
    const std::size_t size = std::size_t{1} << line.shift();
    for (const std::size_t stop = std::min(end, (address | (line_size - 1)) + 1); address < stop; address += size)
      visit(Cell{line, line.index_of(address), {address, size}});
  }
}

}  // namespace ptxact::executor
