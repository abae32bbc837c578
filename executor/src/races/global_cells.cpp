// The part of `GlobalSearch` that brings the cells of a stretch up to date.
#include <numeric>

#include "global_search.hpp"

namespace ptxact::executor {
namespace {

bool differ(const std::byte* x, const std::byte* y, int shift) {
  if (shift == 2) return std::memcmp(x, y, 4) != 0;
  if (shift == 1) return std::memcmp(x, y, 2) != 0;
  return shift == 4 ? std::memcmp(x, y, 16) != 0 : std::memcmp(x, y, std::size_t{1} << shift) != 0;
}

/// Loops over this many words are vectorised.
constexpr std::uint32_t group_size = 8;

/// Whether the cells are all untouched, or have one list and neighbouring threads.
bool have_one_past(const std::uint32_t* cells, std::uint32_t count) {
  const std::uint32_t first = cells[0];
  if (count % group_size != 0 || first % max_block_threads + count > max_block_threads) return false;
  const std::uint32_t mask = first == 0 ? 0 : ~0U;
  std::array<std::uint32_t, group_size> others{};
  for (std::uint32_t done = 0; done < count; done += group_size, cells += group_size) {
    for (std::uint32_t i = 0; i < group_size; ++i) others[i] |= cells[i] ^ ((first + done + i) & mask);
  }
  return others == std::array<std::uint32_t, group_size>{};
}

/// Whether all those bytes in memory differ from theirs in `y`, where they lie end to end, or none does.
bool differ_alike(const StridedBytes& bytes, const std::byte* y) {
  const std::byte* x = host_pointer(bytes.address);
  const auto count = static_cast<std::uint32_t>(bytes.count);
  if (bytes.stride != 4 || bytes.size != 4 || count % group_size != 0) {
    const int shift = std::countr_zero(bytes.size);
    const bool first_differs = differ(x, y, shift);
    for (std::uint32_t i = 1; i < count; ++i) {
      if (differ(x + i * bytes.stride, y + i * bytes.size, shift) != first_differs) return false;
    }
    return true;
  }
  std::array<std::uint32_t, group_size> left{};
  std::array<std::uint32_t, group_size> right{};
  std::array<std::uint32_t, group_size> equal{};
  for (std::uint32_t done = 0; done < count; done += group_size, x += sizeof left, y += sizeof right) {
    std::memcpy(left.data(), x, sizeof left);
    std::memcpy(right.data(), y, sizeof right);
    for (std::uint32_t i = 0; i < group_size; ++i) equal[i] += left[i] == right[i] ? 1 : 0;
  }
  return std::accumulate(equal.begin(), equal.end(), 0U) % count == 0;
}

void count_up_from(std::uint32_t first, std::uint32_t* cells, std::uint32_t count) {
  for (std::uint32_t done = 0; done < count; done += group_size, cells += group_size) {
    for (std::uint32_t i = 0; i < group_size; ++i) cells[i] = first + done + i;
  }
}

}  // namespace

void GlobalSearch::search(const Stretch& stretch) {
  const int shift =
      std::min({std::countr_zero(stretch.address | stretch.size), stretch.shift, CellPage::largest_shift});
  is_all_absorbed_ = true;
  for (std::size_t done = 0; done < stretch.size;) {
    const std::uint64_t address = stretch.address + done;
    const std::size_t size = std::min(stretch.size - done, CellPage::size - address % CellPage::size);
    CellPage& page = page_at(address);
    const StridedBytes bytes{address, std::size_t{1} << shift, std::size_t{1} << shift, size >> shift};
    const std::byte* const other = stretch.other_bytes != nullptr ? stretch.other_bytes + done : nullptr;
    if (shift != stretch.shift || !page.cells.empty() || bytes.count < group_size ||
        !search_as_run(page, stretch, bytes, stretch.record.thread + static_cast<int>(done >> shift), other)) {
      page.open(shift);
      if (page.links.size() > page.most_links) history_.collect(page);
      search(page, stretch, done, size);
    }
    // The next store to these bytes is compared with memory, and may come before this one has been made.
    if (stretch.is_ahead_of_store) std::memcpy(host_pointer(address), stretch.other_bytes + done, size);
    done += size;
  }
}

/// For a part of the stretch, from that thread on, with its `other_bytes`. False if its threads may not all fare alike.
bool GlobalSearch::search_as_run(CellPage& page, const Stretch& stretch, const StridedBytes& bytes, int thread,
                                 const std::byte* other) {
  std::uint32_t* const first = page.links.size() <= page.most_links ? page.run_of(bytes) : nullptr;
  if (first == nullptr) return false;
  const std::uint64_t address = bytes.address;
  const std::uint32_t list = *first >> CellPage::thread_bits;
  if (list != 0 && !stretch.finishes && is_absorbed(history_.link(page, list), stretch.record, history_)) return true;
  is_all_absorbed_ = false;
  if (list == 0) {
    *first = first_list_for(page, stretch.record) << CellPage::thread_bits | thread;
    return true;
  }
  if (other != nullptr && !differ_alike(bytes, other)) return false;
  const bool changes = other == nullptr || differ(host_pointer(address), other, page.shift);
  const Change& change = change_for(page, *first, stretch, thread, changes, address);
  if (change.is_general) *first = (change.list << CellPage::thread_bits) + change.distance + thread;
  return change.is_general;
}

/// For `size` of the stretch's bytes, after the first `done`.
void GlobalSearch::search(CellPage& page, const Stretch& stretch, std::size_t done, std::size_t size) {
  const int shift = page.shift;
  const int thread_shift = stretch.shift;
  const int first_thread = stretch.record.thread;
  std::uint32_t* cell = &page.cells[(stretch.address + done) % CellPage::size >> shift];
  const std::size_t end = done + size;
  // Most often each thread has one cell, and whatever becomes of the first becomes of all.
  const auto count = static_cast<std::uint32_t>(size >> shift);
  const bool are_alike =
      thread_shift == shift && have_one_past(cell, count) &&
      (*cell == 0 || stretch.other_bytes == nullptr ||
       differ_alike({stretch.address + done, std::size_t{1} << shift, std::size_t{1} << shift, count},
                    stretch.other_bytes + done));
  constexpr std::uint32_t none = UINT32_MAX;
  std::uint32_t absorbing = none;
  std::uint32_t first_list = 0;
  // What became of the last cell, if the same will of the next.
  std::uint64_t last_cause = none;
  std::uint32_t result = 0;
  for (std::size_t offset = done; offset < end; offset += std::size_t{1} << shift, ++cell) {
    if (are_alike && offset == done + (std::size_t{1} << shift)) {
      if (absorbing != none) break;
      if (first_list != 0 || last_cause != none) {
        count_up_from(cell[-1], cell - 1, count);
        break;
      }
    }
    const std::uint32_t list = *cell >> CellPage::thread_bits;
    if (list == absorbing) continue;
    const int thread = first_thread + static_cast<int>(offset >> thread_shift);
    if (list == 0) {
      if (first_list == 0) first_list = first_list_for(page, stretch.record);
      *cell = first_list << CellPage::thread_bits | thread;
      continue;
    }
    const bool changes = stretch.other_bytes == nullptr ||
                         differ(host_pointer(stretch.address + offset), stretch.other_bytes + offset, shift);
    const std::uint32_t distance = (thread - *cell % max_block_threads) * 2 + (changes ? 1 : 0);
    const std::uint64_t cause = std::uint64_t{distance} << 32 | list;
    if (cause != last_cause) {
      if (!stretch.finishes && is_absorbed(history_.link(page, list), stretch.record, history_)) {
        absorbing = list;
        continue;
      }
      const Change& change = change_for(page, *cell, stretch, thread, changes, stretch.address + offset);
      result = (change.list << CellPage::thread_bits) + change.distance;
      last_cause = change.is_general ? cause : none;
    }
    *cell = result + thread;
  }
  is_all_absorbed_ &= first_list == 0 && result == 0;
}

std::uint32_t GlobalSearch::first_list_for(CellPage& page, const Record& access) {
  auto& [known, list] = first_lists_[access.site % first_lists_.size()];
  if (list != 0 && known.site == access.site && known.time == access.time && known.block == access.block &&
      known.count == access.count && known.use == access.use && known.is_async == access.is_async &&
      known.exposure == access.exposure)
    return list;
  known = access;
  known.thread = 0;
  known.observes = false;
  known.holds_value = access.use == Use::write;
  list = history_.add_common_list(known).value_or(0);
  return list != 0 ? list : history_.prepend(page, known, 0);
}

const GlobalSearch::Change& GlobalSearch::change_for(CellPage& page, std::uint32_t cell, const Stretch& stretch,
                                                     int thread, bool changes, std::uint64_t address) {
  const std::uint32_t list = cell >> CellPage::thread_bits;
  const int origin = static_cast<int>(cell % max_block_threads);
  Change::Cause cause{&page, page.collections, list, stretch.record, changes, stretch.finishes};
  cause.record.thread = static_cast<std::int16_t>(thread - origin);
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  const std::uint64_t hash =
      (((address / CellPage::size * odd + list) * odd + cause.record.site) * odd + thread - origin) * odd;
  Change& change = changes_[(hash >> 40) % remembered_changes];
  const bool is_repeated = change.cause == cause;
  if (is_repeated && change.is_general) return change;
  change.cause = cause;
  if (const auto added = stretch.finishes ? std::nullopt : add_without_comparing(page, list, cause.record))
    return change = {cause, *added, origin - thread, true};

  records_.clear();
  for (std::uint32_t next = list; next != 0; next = history_.link(page, next).rest) {
    Record& record = records_.emplace_back(history_.link(page, next).record);
    record.thread = static_cast<std::int16_t>(record.thread + origin);
  }
  Record access = stretch.record;
  access.thread = static_cast<std::int16_t>(thread);
  if (stretch.finishes) Comparison::finish(records_, access);
  change.is_general = stretch.finishes || comparison_.add(records_, access, changes, address);

  const int new_origin = records_.back().thread;
  for (Record& record : records_) record.thread = static_cast<std::int16_t>(record.thread - new_origin);
  change.distance = new_origin - thread;
  const auto has_records = [&](std::uint32_t next) {
    return history_.link(page, next).length == records_.size() &&
           std::ranges::all_of(records_, [&](const Record& record) {
             return history_.link(page, std::exchange(next, history_.link(page, next).rest)).record == record;
           });
  };
  if (is_repeated && has_records(change.list)) return change;
  // The oldest records are mostly those of the old list.
  std::uint32_t rest = list;
  while (history_.link(page, rest).length > records_.size()) rest = history_.link(page, rest).rest;
  change.list = 0;
  std::size_t fresh = records_.size();
  for (; rest != 0; rest = history_.link(page, rest).rest) {
    const CellPage::Link& link = history_.link(page, rest);
    if (link.record != records_[records_.size() - link.length]) {
      change.list = 0;
      fresh = records_.size();
    } else if (change.list == 0) {
      change.list = rest;
      fresh = records_.size() - link.length;
    }
  }
  while (fresh != 0) change.list = history_.prepend(page, records_[--fresh], change.list);
  return change;
}

std::optional<std::uint32_t> GlobalSearch::add_without_comparing(CellPage& page, std::uint32_t list,
                                                                 Record record) const {
  const CellPage::Link head = history_.link(page, list);
  record.observes = record.observes && head.has_write;
  if (!cannot_race(head, record)) return std::nullopt;
  if (head.record == record) return list;
  Record last = head.record;
  const bool is_alike = last.use == record.use && last.scope == record.scope && last.observes == record.observes &&
                        last.exposure == record.exposure && last.block == record.block && last.time != unfinished &&
                        record.time != unfinished;
  const bool hides_sight = last.observes && last.time != record.time;
  if (is_alike && last.has_threads_of(record) && !hides_sight) return history_.prepend(page, record, head.rest);
  if (last.extend_to(record)) return history_.prepend(page, last, head.rest);
  // A comparison drops what is needless.
  const std::size_t length = head.length + 1;
  if ((length > 4 && std::has_single_bit(length)) || length >= history_.longest_list() || history_.is_final(last))
    return std::nullopt;
  return history_.prepend(page, record, list);
}

}  // namespace ptxact::executor
