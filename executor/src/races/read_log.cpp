#include "read_log.hpp"

namespace ptxact::executor {
namespace {

constexpr std::size_t most_entries = 2048;
constexpr std::size_t most_column_bytes = std::size_t{1} << 20;
constexpr std::size_t largest_column = max_block_threads * sizeof(std::uint64_t);

}  // namespace

ReadLog::ReadLog(std::size_t bytes, const HappensBefore& ordering)
    : recent_(2 * most_entries), columns_(most_column_bytes), lines_(bytes), readers_(bytes, ordering) {}

bool ReadLog::is_full() const {
  return entries_.size() == most_entries || column_bytes_ + largest_column > most_column_bytes;
}

ReadLog::Entry& ReadLog::add(const Batch& batch) {
  constexpr std::size_t odd = 0x9e3779b97f4a7c15;
  const Event& event = batch.event;
  const std::size_t hash = ((batch.range.first * odd + event.site) * odd + event.thread + batch.threads.first) * odd;
  std::uint16_t& index = recent_[(hash >> 40) % (2 * most_entries)];
  if (index < entries_.size() && entries_[index].batch.repeats(batch)) {
    Entry& entry = entries_[index];
    entry.batch.event.time = event.time;
    if (std::exchange(entry.is_summed, false)) unsummed_.push_back(index);
    return entry;
  }

  index = static_cast<std::uint16_t>(entries_.size());
  unsummed_.push_back(index);
  lines_.add(batch.range);
  unread_ = {};
  Entry& entry = entries_.emplace_back(Entry{batch});
  entry.batch.keep_operand(columns_.data() + column_bytes_);
  column_bytes_ += batch.operand_bytes();
  return entry;
}

std::span<const Bytes> ReadLog::warp_ranges(Entry& entry) {
  const Active& threads = entry.batch.threads;
  if (!entry.first_range) {
    entry.first_range = warp_ranges_.size();
    for (int warp = 0; warp < threads.end_warp(); ++warp)
      warp_ranges_.push_back(threads.set.warps[warp] != 0 ? entry.batch.range_of(warp) : Bytes{});
  }
  return std::span(warp_ranges_).subspan(*entry.first_range, threads.end_warp());
}

bool ReadLog::may_race_nearby(const Bytes& bytes, Lanes writers) {
  if (bytes == unread_) return false;
  for (const std::uint16_t index : unsummed_) {
    Entry& entry = entries_[index];
    entry.is_summed = true;
    std::size_t warp = entry.batch.lanes_of(0).warp;
    for (const Bytes range : warp_ranges(entry)) {
      if (range.is_wide()) return true;
      if (range.size != 0) readers_.add(range, warp, entry.batch.event.time);
      ++warp;
    }
  }
  unsummed_.clear();
  if (readers_.precede(bytes, writers)) return false;
  // An mbarrier often shares a line with data.
  if (std::ranges::any_of(entries_, [bytes](const Entry& entry) { return entry.batch.range.overlaps(bytes); }))
    return true;
  unread_ = bytes;
  return false;
}

void ReadLog::clear() {
  if (entries_.empty()) return;
  entries_.clear();
  unsummed_.clear();
  warp_ranges_.clear();
  lines_.clear();
  column_bytes_ = 0;
}

}  // namespace ptxact::executor
