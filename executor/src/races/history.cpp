#include "history.hpp"

namespace ptxact::executor {

History::History(const Cluster& cluster, const HappensBefore& ordering, OnUnordered on_race)
    : cluster_(cluster),
      ordering_(ordering),
      on_race_(std::move(on_race)),
      size_(round_up(cluster.grid.shared_stride * cluster.grid.cluster_blocks, line_size)),
      screen_(size_),
      lines_(size_ / line_size),
      written_(size_),
      writers_(size_, ordering),
      copies_(size_, ordering),
      log_(size_, ordering) {}

void History::start() {
  settle();
  copies_.clear();
}

void History::settle() {
  written_.clear();
  log_.clear();
  screen_.close();
}

void History::search_screened() {
  for (const Batch& batch : screen_.close()) search(batch);
}

void History::check_against(const Crowd& crowd, Use use, const Cell& cell, const Event& event) {
  crowd.for_each_unordered(ordering_, event.thread, [&](const Crowd::Group& group, Agent thread) {
    const Event earlier{group.time, thread, thread, group.site, use, use == Use::write};
    use == Use::write ? check_against(earlier, cell, event) : on_race_(cell.bytes.first, earlier, event);
  });
}

/// A strong write comes before all that follows a strong read of it, even with no fence.
bool History::is_observed(const Event& write, const Cell& cell, Agent thread) const {
  const Rarities* const rarities = write.is_strong ? cell.line.rarities(ordering_) : nullptr;
  return rarities != nullptr && rarities[cell.index].strong_reads.has_one_between(ordering_, write.time, thread);
}

void History::check_against(const Event& write, const Cell& cell, const Event& event) {
  if (write.company != Event::by_itself) return check_against_company(write, cell, event);
  if (is_unordered(write, event.thread) && !is_observed(write, cell, event.thread)) note_conflict(write, cell, event);
}

/// Compares any access with the cell's writes.
void History::check_read(const Cell& cell, const Event& event) {
  const Event& last = cell.last_write();
  if (!last.is_strong || !event.is_strong) check_against(last, cell, event);
  const Rarities* const rarities = last.is_strong ? cell.line.rarities(ordering_) : nullptr;
  if (rarities == nullptr) return;
  event.is_strong ? check_against(rarities[cell.index].plain_write, cell, event)
                  : check_against(rarities[cell.index].strong_writes, Use::write, cell, event);
}

void History::check_write(const Cell& cell, const Event& event) {
  if (Crowd* const reads = cell.line.reads(ordering_)) {
    check_against(reads[cell.index], Use::read, cell, event);
    if (!event.is_strong) reads[cell.index].forget_earlier();
  }
  check_read(cell, event);
  const bool stays_strong = event.is_strong && event.time != unfinished;
  if (Rarities* const rarities = cell.line.rarities(ordering_)) {
    Rarities& rare = rarities[cell.index];
    if (!rare.running_reads.empty()) on_race_(cell.bytes.first, rare.running_reads.back(), event);
    if (!event.is_strong) check_against(rare.strong_reads, Use::read, cell, event);
    if (!event.is_strong) rare.strong_reads.forget_earlier();
    if (!stays_strong || event.use == Use::exchange) rare.strong_writes.clear();
    if (!stays_strong) rare.plain_write = {};
  }
  if (stays_strong) displace(cell, event);
  cell.last_write() = event;
  cell.last_write().is_strong = stays_strong;
}

/// A strong write does not stand for the last one, since others that race with only one of the two may follow.
void History::displace(const Cell& cell, const Event& strong_write) {
  const Event& last = cell.last_write();
  if (last.time == unfinished || (last.time <= ordering_.settled() && last.agent == last.thread)) return;
  if (!last.is_strong) {
    cell.line.open_rarities(cell.index).plain_write = last;
  } else if (strong_write.use != Use::exchange && last.thread != strong_write.thread) {
    const auto group = Crowd::Group::of(last.thread, last.time, last.site);
    cell.line.open_rarities(cell.index).strong_writes.add(group, ordering_.settled());
  }
}

void History::remember_read(const Cell& cell, const Event& event) {
  auto group = Crowd::Group::of(event.thread, event.time, event.site);
  group.is_product = event.agent != event.thread;
  cell.line.open_reads(cell.index, event.is_strong).add(group, ordering_.settled());
}

[[gnu::noinline]] void History::read(Bytes bytes, const Event& event, bool checks) {
  for_each_cell(bytes, event.time, [&](const Cell& cell) {
    if (checks && !is_plainly_before(cell.last_write(), event.thread)) check_read(cell, event);
    event.time == unfinished ? cell.line.open_rarities(cell.index).running_reads.push_back(event)
                             : remember_read(cell, event);
  });
}

[[gnu::noinline]] void History::write(Bytes bytes, const Event& event) {
  for_each_cell(bytes, event.time, [&](const Cell& cell) {
    // Most often nothing has come near since the last barrier.
    const bool is_quiet = cell.last_write().time <= ordering_.settled() && cell.line.has_only_writes(ordering_);
    is_quiet&& event.time != unfinished ? void(cell.last_write() = event) : check_write(cell, event);
  });
}

void History::access(Bytes bytes, const Event& event, Lanes warp) {
  close_screen();
  if (!event.is_write()) return read(bytes, event, true);
  if (log_.may_race(bytes, warp)) empty_log();
  if (event.time == unfinished) {
    copies_.begin(bytes);
  } else {
    written_.add(bytes);
    writers_.add(bytes, warp.warp, event.time);
  }
  write(bytes, event);
}

void History::begin_copies(const Batch& batch) {
  close_screen();
  const Event& event = batch.event;
  const int shift = std::countr_zero(batch.size);
  for (const int warp : batch.threads.used_warps()) {
    if (log_.is_near(batch.range) && log_.may_race(batch.range_of(warp), batch.lanes_of(warp))) empty_log();
    batch.for_each(warp, [&](Agent thread, std::size_t address) __attribute__((always_inline)) {
      copies_.begin(address / line_size);
      LineCells& line = lines_[address / line_size];
      if (line.shift() == shift && line.has_only_settled_reads(ordering_)) [[likely]] {
        Event& last = line.writes()[line.index_of(address)];
        if (last.time <= ordering_.settled() && last.agent == last.thread) [[likely]] {
          line.prepare(shift, unfinished, ordering_);
          return assign(last, event, thread);
        }
      }
      access_by(thread, address, batch, true);
    });
  }
}

void History::check(Bytes bytes, const Event& event) {
  close_screen();
  if ((!written_.touches(bytes) && !copies_.touches(bytes)) || writes_precede(bytes, alone(event.thread))) return;
  for_each_cell(bytes, event.time, [&](const Cell& cell) { check_read(cell, event); });
}

bool History::writes_precede(Bytes bytes, Lanes readers) const {
  return writers_.precede(bytes, readers) && copies_.precede(bytes, readers);
}

void History::read_together(const Batch& batch) {
  const int first = batch.threads.first_warp();
  const bool is_near_writes =
      (written_.touches(batch.range) && !writers_.precede_block(batch.range, batch.event.thread)) ||
      copies_.touches(batch.range);
  // Threads that must be compared one by one are remembered on the way, since they mostly write there again.
  if (is_near_writes && !writes_precede(batch.range_of(first), batch.lanes_of(first))) {
    for (int warp = first; warp < batch.threads.end_warp(); ++warp) read_warp<true>(batch, warp);
    return;
  }
  if (log_.is_full()) empty_log();
  ReadLog::Entry& entry = log_.add(batch);
  if (!is_near_writes) return;
  const std::span<const Bytes> ranges = log_.warp_ranges(entry);
  for (int warp = first + 1; warp < batch.threads.end_warp(); ++warp) {
    const Lanes lanes = batch.lanes_of(warp);
    if (lanes.members != 0 && !writes_precede(ranges[warp], lanes)) read_warp<true>(batch, warp);
  }
}

template <bool Checks>
void History::read_warp(const Batch& batch, int warp) {
  const Time settled = ordering_.settled();
  const Time now = ordering_.now();
  const int shift = batch.event.is_strong ? -1 : std::countr_zero(batch.size);
  const Event event = batch.event;
  LineCells* const lines = lines_.data();
  batch.for_each(warp, [&](Agent thread, std::size_t address) __attribute__((always_inline)) {
    LineCells& line = lines[address / line_size];
    if (line.shift() == shift) [[likely]] {
      const std::size_t index = address % line_size >> shift;
      const Event& last = line.writes()[index];
      // Whatever could race with this read races with the thread's own write as well.
      if (Checks && last.agent == thread && last.time == event.time && !last.is_strong) return;
      if (!Checks || is_plainly_before(last, thread)) [[likely]] {
        line.note_use(now);
        return line.open_reads(index, false).add(Crowd::Group::of(thread, event.time, event.site), settled);
      }
    }
    access_by(thread, address, batch, Checks);
  });
}

[[gnu::noinline]] void History::access_by(Agent thread, std::size_t address, const Batch& batch, bool checks) {
  Event event;
  assign(event, batch.event, thread);
  event.is_write() ? write({address, batch.size}, event) : read({address, batch.size}, event, checks);
}

void History::write_warp(const Batch& batch, int warp) {
  const Event event = batch.event;
  const Time settled = ordering_.settled();
  const int shift = std::countr_zero(batch.size);
  const std::size_t warp_in_cluster = batch.lanes_of(warp).warp;
  LineCells* const lines = lines_.data();
  const bool fills_lines = batch.operand.linear && batch.operand.formula.stride <= line_size;
  if (fills_lines) writers_.add(batch.range_of(warp), warp_in_cluster, event.time);
  batch.for_each(warp, [&](Agent thread, std::size_t address) __attribute__((always_inline)) {
    LineCells& line = lines[address / line_size];
    if (!fills_lines) writers_.add(address / line_size, warp_in_cluster, event.time);
    const std::size_t index = address % line_size >> shift;
    if (line.is_plain(shift, ordering_)) [[likely]] {
      Event& last = line.writes()[index];
      const Crowd* const reads = line.reads(ordering_);
      if ((last.time <= settled || (!event.is_strong && is_plainly_before(last, thread))) &&
          (reads == nullptr || reads[index].plainly_precedes(ordering_, thread))) [[likely]] {
        line.note_use(event.time);
        return assign(last, batch.event, thread);
      }
    }
    if (event.use == Use::exchange && line.exchanges_freely(shift, index, ordering_))
      return assign(line.writes()[index], batch.event, thread);
    access_by(thread, address, batch, true);
  });
}

void History::write_together(const Batch& batch) {
  written_.add(batch.range);
  for (int warp = batch.threads.first_warp(); warp < batch.threads.end_warp(); ++warp) {
    Lanes lanes = batch.lanes_of(warp);
    if (lanes.members == 0) continue;
    const bool is_thinned = batch.event.company == Event::with_warp;
    if (is_thinned) lanes.members = whole_warp;
    if (log_.is_near(batch.range) && log_.may_race(batch.range_of(warp), lanes)) empty_log();
    if (is_thinned) check_other_lanes(batch, warp);
    write_warp(batch, warp);
  }
}

void History::finish(Bytes bytes, const Event& begun, Agent agent, Time time) {
  const std::size_t number = bytes.first_line();
  LineCells& line = lines_[number];
  // Most are a `cp.async` to one cell.
  if (begun.is_write() && agent == begun.thread && bytes.size == std::size_t{1} << line.shift()) [[likely]] {
    copies_.finish(number);
    written_.add(number);
    writers_.add(number, agent / warp_size, time);
    line.note_use(ordering_.now());
    Event& last = line.writes()[line.index_of(bytes.first)];
    if (last.time == unfinished && last.thread == agent) last.time = time;
    return;
  }
  Event event = begun;
  event.agent = agent;
  event.time = time;
  finish_cells(bytes, event);
}

[[gnu::noinline]] void History::finish_cells(Bytes bytes, const Event& event) {
  if (event.is_write()) copies_.finish(bytes, event.agent, event.time);
  if (event.is_write() && !ordering_.is_copies(event.agent)) {
    written_.add(bytes);
    writers_.add(bytes, event.thread / warp_size, event.time);
  }
  for_each_cell(bytes, 0, [&](const Cell& cell) {
    if (event.is_write()) {
      Event& begun = cell.last_write();
      if (begun.time != unfinished || begun.thread != event.thread) return;
      begun.time = event.time;
      begun.agent = event.agent;
      return;
    }
    std::vector<Event>& running = cell.line.open_rarities(cell.index).running_reads;
    running.erase(std::ranges::find_if(
        running, [&](const Event& begun) { return begun.thread == event.thread && begun.site == event.site; }));
    remember_read(cell, event);
  });
}

void History::remember_reads(const Batch& batch, int warp) {
  if (!batch.operand.uniform()) return read_warp<false>(batch, warp);
  const Event& event = batch.event;
  Crowd::Group group = Crowd::Group::of(event.thread + warp * warp_size, event.time, event.site);
  group.lanes = batch.threads.set.warps[warp];
  for_each_cell(batch.range, event.time, [&](const Cell& cell) {
    cell.line.open_reads(cell.index, event.is_strong).add(group, ordering_.settled());
  });
}

void History::empty_log() {
  // Reads of one warp, time and site then come together, and join one group.
  const auto key_of = [](const Batch* batch) { return std::pair(batch->event.time, batch->event.site); };
  emptied_.clear();
  for (const ReadLog::Entry& entry : log_.entries()) emptied_.push_back(&entry.batch);
  std::ranges::sort(emptied_, {}, key_of);
  const int warps = static_cast<int>(lanes_of(cluster_.grid) / warp_size);
  for (auto first = emptied_.begin(); first != emptied_.end();) {
    const auto alike = std::ranges::equal_range(first, emptied_.end(), key_of(*first), {}, key_of);
    for (int warp = 0; warp < warps; ++warp) {
      for (auto next = alike.begin(); next != alike.end();) {
        const Batch& batch = **next++;
        if (next != alike.end()) (*next)->prefetch(warp);
        if (batch.threads.set.warps[warp] != 0) remember_reads(batch, warp);
      }
    }
    first = alike.end();
  }
  log_.clear();
}

}  // namespace ptxact::executor
