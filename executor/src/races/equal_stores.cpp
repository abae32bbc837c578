// The part of `History` that lets threads store the same value with no order between them.
#include <cstring>
#include <ranges>

#include "history.hpp"

namespace ptxact::executor {
namespace {

/// What the current step stores for one thread, from `offset` on.
void copy_stored_bytes(const Block& block, int thread, std::size_t offset, std::span<std::byte> bytes) {
  const std::span<const Slot> values = std::span(block.step().reads).subspan(1);
  const std::size_t width = block.registers[values[0]].column.width;
  const std::size_t each = std::min(width, bytes.size());
  for (std::size_t done = 0; done < bytes.size(); done += each, offset += each) {
    const std::uint64_t value = block.registers[values[offset >> std::countr_zero(width)]].at(thread);
    Column{&bytes[done], each}.set(0, value >> (8 * (offset & (width - 1))));
  }
}

bool is_same_in_warp(const BlockRegister& value, int warp) {
  if (value.linear) return value.uniform();
  const std::size_t width = value.column.width;
  const std::byte* const first = value.column.data + width * warp * warp_size;
  return std::memcmp(first, first + width, (warp_size - 1) * width) == 0;
}

}  // namespace

void History::thin_out(const Block& block, Batch& batch) {
  const Active& active = batch.threads;
  const std::span<const Slot> values = std::span(block.step().reads).subspan(1);
  if (!active.full) return;
  for (const int warp : active.used_warps()) {
    const auto is_common = [&](Slot slot) { return is_same_in_warp(block.registers[slot], warp); };
    if (!is_same_in_warp(batch.operand, warp) || !std::ranges::all_of(values, is_common)) return;
  }
  for (const int warp : active.used_warps()) batch.threads.set.warps[warp] = 1;
  batch.threads.measure(active.end_warp());
  batch.event.company = Event::with_warp;
}

/// The first lane comes after its own accesses, and the others need not.
void History::check_other_lanes(const Batch& batch, int warp) {
  Event event;
  assign(event, batch.event, batch.lanes_of(warp).thread(warp_size - 1));
  for_each_cell({batch.addresses_of(warp)[0], batch.size}, event.time, [&](const Cell& cell) {
    if (const Crowd* const reads = cell.line.reads(ordering_)) check_against(reads[cell.index], Use::read, cell, event);
    if (const Rarities* const rarities = cell.line.rarities(ordering_))
      check_against(rarities[cell.index].strong_reads, Use::read, cell, event);
    check_read(cell, event);
  });
}

/// A read must come after one of those stores, and a write after all. Any lane counts for its whole warp.
void History::check_against_company(const Event& write, const Cell& cell, const Event& event) {
  if (write.time <= ordering_.settled()) return;
  bool follows_one = false;
  const auto check = [&](const Crowd::Group& group) {
    const Lanes writers{group.warp, group.lanes};
    const bool follows = std::ranges::any_of(std::views::iota(0, warp_size), [&](int lane) {
      return ordering_.precedes(writers.thread(lane), group.time, event.thread);
    });
    follows_one |= follows;
    if (!follows && event.is_write())
      note_conflict({group.time, writers.first(), writers.first(), group.site, Use::write, false, write.company}, cell,
                    event);
  };
  write.company == Event::with_warp ? check(Crowd::Group::of(write.thread, write.time, write.site))
                                    : cell.line.rarities(ordering_)[cell.index].company.for_each(check);
  if (!follows_one && !event.is_write()) note_conflict(write, cell, event);
}

void History::note_conflict(const Event& write, const Cell& cell, const Event& event) {
  if (event.use != Use::write) return on_race_(cell.bytes.first, write, event);
  DoubleWrite& both = double_writes_.emplace_back();
  both.bytes = cell.bytes;
  both.earlier = write;
  both.later = event;
  std::memcpy(both.earlier_value.data(), cluster_.shared.data() + cell.bytes.first, cell.bytes.size);
}

void History::note_stored_values(const Block& block, const Batch& batch) {
  const Event& event = batch.event;
  const BlockRegister& addresses = batch.operand;
  // Where two threads of this step meet, the first one's value is not yet in memory.
  for (DoubleWrite& both : double_writes_) {
    const int first = both.earlier.thread - event.thread;
    const int second = both.later.thread - event.thread;
    const bool is_of_this_step = both.earlier.site == event.site && first >= 0 && first < second &&
                                 block.active().set.has(first) && addresses.at(first) == addresses.at(second);
    if (is_of_this_step)
      copy_stored_bytes(block, first, both.bytes.first & (batch.size - 1),
                        std::span(both.earlier_value).first(both.bytes.size));
  }
}

/// Threads that store the same value do no harm, and compilers count on that.
void History::compare_double_writes() {
  for (const DoubleWrite& both : double_writes_) {
    if (std::memcmp(both.earlier_value.data(), cluster_.shared.data() + both.bytes.first, both.bytes.size) != 0) {
      on_race_(both.bytes.first, both.earlier, both.later);
    } else if (both.later.time != unfinished) {
      for_each_cell(both.bytes, 0, [&](const Cell& cell) { join_company(cell, both); });
    }
  }
  double_writes_.clear();
}

/// Either write serves a later read. Where that cannot be recorded, both are forgotten.
void History::join_company(const Cell& cell, const DoubleWrite& both) {
  Event& last = cell.last_write();
  if (last.time == 0) return;
  Crowd& company = cell.line.open_rarities(cell.index).company;
  const bool is_listed = last.company == Event::with_listed || both.earlier.company == Event::with_listed;
  const bool are_plain = !both.earlier.is_strong && !last.is_strong && both.earlier.time != unfinished &&
                         both.earlier.agent == both.earlier.thread;
  if (!are_plain || (is_listed && company.is_nearly_full())) return void(last = {});
  if (!is_listed) company.clear();
  if (both.earlier.company != Event::with_listed)
    company.add(Crowd::Group::of(both.earlier.thread, both.earlier.time, both.earlier.site), ordering_.settled());
  company.add(Crowd::Group::of(both.later.thread, both.later.time, both.later.site), ordering_.settled());
  last.company = Event::with_listed;
}

}  // namespace ptxact::executor
