#include "global_search.hpp"

#include <numeric>

namespace ptxact::executor {
namespace {

constexpr std::size_t remembered_changes = 256;

bool differ(const std::byte* x, const std::byte* y, int shift) {
  if (shift == 2) return std::memcmp(x, y, 4) != 0;
  if (shift == 1) return std::memcmp(x, y, 2) != 0;
  return shift == 4 ? std::memcmp(x, y, 16) != 0 : std::memcmp(x, y, std::size_t{1} << shift) != 0;
}

void copy_value(std::byte* to, const std::byte* from, std::size_t size) {
  size == 4 ? std::memcpy(to, from, 4) : std::memcpy(to, from, size);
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

/// Calls `visit(first, end, address, stride)` for neighbouring threads whose addresses are `size` apart, or the same.
template <class Address, class MayShare, class Visit>
void for_each_stretch(const Address* addresses, const Active& active, std::size_t size, const MayShare& may_share,
                      const Visit& visit) {
  for (int first = active.first; first < active.end; ++first) {
    int end = active.dense ? active.end : first;
    while (end < active.end && active.set.has(end)) ++end;
    for (int next = first + 1; first < end; first = next++) {
      const std::uint64_t start = addresses[first];
      const std::size_t stride = next < end && addresses[next] == start + size ? size : 0;
      for (std::uint64_t wanted = start + stride; next < end && addresses[next] == wanted; wanted += stride, ++next) {
        if (stride == 0 && !may_share(first, next)) break;
      }
      visit(first, next, start, stride);
    }
  }
}

/// If so, the access races with none of the list.
bool cannot_race(const CellPage::Link& list, const Record& access) {
  const bool are_strong = list.is_for_whole_gpu && access.is_for_whole_gpu();
  return access.use == Use::read ? !list.has_write || are_strong : access.use == Use::reduction && are_strong;
}

/// If so, it need not be remembered either: all that races with it races with the list's first.
bool is_absorbed(const CellPage::Link& list, const Record& access, const GlobalHistory& history) {
  const Record& first = list.record;
  return first.use == access.use && cannot_race(list, access) && !(access.observes && list.has_write) &&
         (first.scope == Scope::none || (first.scope == access.scope && !history.kernel.has_narrow_scopes)) &&
         history.is_final(first);
}

}  // namespace

GlobalSearch::GlobalSearch(SearchContext& context, GlobalHistory& history, const HappensBefore& ordering,
                           const Locking& locking)
    : context_(context),
      history_(history),
      ordering_(ordering),
      locking_(locking),
      comparison_(context, history, ordering, locking),
      changes_(remembered_changes) {}

void GlobalSearch::stop() {
  blind_writes_.clear();
  finish_step();
  pending_.clear();
  comparison_.stop();
  history_.end_cluster(context_.cluster.index, ordering_.last_release());
}

Record GlobalSearch::record_of(const Block& block, const RaceFacts& facts, int thread, Access access) const {
  Record record;
  record.block = static_cast<std::uint32_t>(context_.cluster.index * block.grid.cluster_blocks + block.rank);
  record.time = ordering_.now();
  record.site = facts.number;
  record.thread = static_cast<std::int16_t>(thread);
  record.use = facts.use_of(access);
  // A bulk reduction reads its source weakly.
  record.scope = facts.is_async && access != Access::update ? Scope::none : facts.scope;
  record.observes = facts.observes;
  record.exposure = locking_.exposure();
  return record;
}

void GlobalSearch::hold_flags_if_strong(const RaceFacts& facts) {
  if (facts.is_strong() && (context_.kernel.has_global_flags || context_.kernel.has_patterns)) hold_flags();
}

void GlobalSearch::hold_flags() {
  if (flag_lock_ || !history_.is_shared) return;
  // Nobody waits for the flags while holding a page.
  page_lock_ = {};
  page_ = nullptr;
  flag_lock_ = std::unique_lock(history_.flag_mutex);
}

/// What these threads store, one after the other.
const std::byte* GlobalSearch::stored_bytes(Block& block, int first, int end) {
  const std::span<const Slot> slots = std::span(block.step().reads).subspan(1);
  const Column only = block.registers.column(slots[0]);
  if (slots.size() == 1) return only.data + first * only.width;
  const std::size_t size = slots.size() * only.width;
  stored_.resize((end - first) * size);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Column from = block.registers.column(slots[i]);
    const Column to{stored_.data() + i * only.width, only.width};
    for (int thread = first; thread < end; ++thread) to.set((thread - first) * slots.size(), from.get(thread));
  }
  return stored_.data();
}

void GlobalSearch::access(Block& block, const RaceFacts& facts, int thread, std::uint64_t address, std::size_t size,
                          Access access, bool is_async) {
  hold_flags_if_strong(facts);
  if (access == Access::read && !history_.writable.overlaps(address, size)) return;
  Stretch stretch{address, size, record_of(block, facts, thread, access)};
  stretch.record.is_async = is_async;
  if (is_async && access != Access::read) {
    Pending& pending = pending_[static_cast<Agent>(cluster_thread(block, thread))];
    pending.writes.emplace_back(pending.groups.open(), stretch);
    stretch.record.time = unfinished;
  }
  if (access != Access::write) return search(stretch);
  if (block.step().role == Role::store) {
    stretch.other_bytes = stored_bytes(block, thread, thread + 1);
    stretch.is_ahead_of_store = !facts.is_strong();
    return search(stretch);
  }
  // No other such write may come between the old bytes and the new.
  hold_flags();
  if (blind_writes_.empty()) stored_.clear();
  stored_.insert(stored_.end(), host_pointer(address), host_pointer(address) + size);
  blind_writes_.push_back(stretch);
}

void GlobalSearch::access(Block& block, const RaceFacts& facts, const Accesses& accesses) {
  hold_flags_if_strong(facts);
  if (accesses.access == Access::read && !history_.writable.overlaps(accesses.lowest.address, accesses.extent)) return;
  const Active& active = block.active();
  const BlockRegister& addresses = block.registers[accesses.addresses];
  const std::size_t size = accesses.size;
  const bool stores = accesses.access == Access::write;
  const bool loads = accesses.access == Access::read;
  const std::byte* const stored = stores ? stored_bytes(block, active.first, active.end) : nullptr;
  const auto bytes_of = [&](int thread) { return stored + (thread - active.first) * size; };
  Stretch stretch{.record = record_of(block, facts, 0, accesses.access), .is_ahead_of_store = stores};

  // The threads from `first` to `end` have addresses that are `stride` apart.
  is_all_absorbed_ = false;
  const auto search_threads = [&](int first, int end, std::size_t offset, std::size_t stride) {
    const std::uint64_t address = accesses.lowest.address + offset;
    const std::size_t bytes = stride == 0 ? size : (end - first) * size;
    if (is_all_absorbed_ && address == stretch.address && bytes == stretch.size) return;
    stretch.address = address;
    stretch.size = bytes;
    stretch.shift = stride == 0 ? all_together : std::countr_zero(size);
    stretch.record.thread = static_cast<std::int16_t>(first);
    stretch.record.count = static_cast<std::uint16_t>(stride == 0 ? end - first : 1);
    stretch.other_bytes = stores ? bytes_of(first) : nullptr;
    search(stretch);
  };
  if (active.dense && addresses.linear && addresses.formula.stride == size)
    return search_threads(active.first, active.end, 0, size);
  if (active.dense && accesses.extent == size && loads) return search_threads(active.first, active.end, 0, 0);

  const std::optional<StridedBytes> strided = as_strided(block, accesses);
  if (strided && strided->stride * group_size <= CellPage::size && size <= 1U << CellPage::largest_shift)
    return search_strided(*strided, stretch, active.first, stored);
  if (is_scattered(block, accesses)) return search_scattered(block, accesses, stretch, stored);
  const Column column = block.registers.column(accesses.addresses);
  const auto may_share = [&](int x, int y) {
    return loads || (stores && std::memcmp(bytes_of(x), bytes_of(y), size) == 0);
  };
  const auto visit = [&](int first, int end, std::uint64_t start, std::size_t stride) {
    search_threads(first, end, start - accesses.least, stride);
  };
  column.width == 8 ? for_each_stretch(column.as<std::uint64_t>(), active, size, may_share, visit)
                    : for_each_stretch(column.as<std::uint32_t>(), active, size, may_share, visit);
}

/// `stored` is for the threads from that one on.
void GlobalSearch::search_strided(StridedBytes left, Stretch& stretch, int thread, const std::byte* stored) {
  const std::size_t size = stretch.size = left.size;
  while (left.count != 0) {
    StridedBytes part = left;
    part.count = std::min(left.count, (CellPage::size - 1 - left.address % CellPage::size) / left.stride + 1);
    const bool is_done = search_as_run(page_at(part.address), stretch, part, thread, stored);
    for (std::size_t i = 0; i < part.count && (!is_done || (stored != nullptr && history_.is_shared)); ++i) {
      stretch.address = part.address + i * part.stride;
      stretch.record.thread = static_cast<std::int16_t>(thread + i);
      stretch.other_bytes = stored != nullptr ? stored + i * size : nullptr;
      is_done ? copy_value(host_pointer(stretch.address), stretch.other_bytes, size) : search(stretch);
    }
    left.address += part.count * left.stride;
    left.count -= part.count;
    thread += static_cast<int>(part.count);
    if (stored != nullptr) stored += part.count * size;
  }
}

/// Most threads find their cell untouched, or leave it as it is. `stored` is for the threads from the first active one.
void GlobalSearch::search_scattered(const Block& block, const Accesses& accesses, Stretch& stretch,
                                    const std::byte* stored) {
  prefetch(block, accesses);
  const std::size_t size = stretch.size = accesses.size;
  const int shift = std::countr_zero(size);
  const int first = block.active().first;
  std::uint32_t common_list = 0;
  for_each_offset(
      block, accesses,
      [&, lowest = accesses.lowest.address](int thread, std::size_t offset) __attribute__((always_inline)) {
        const std::uint64_t address = lowest + offset;
        const std::byte* const bytes = stored != nullptr ? stored + (thread - first) * size : nullptr;
        if (CellPage& page = page_at(address); page.has_cells_of(shift)) {
          std::uint32_t& cell = page.cells[address % CellPage::size >> shift];
          if (cell == 0 && common_list == 0) common_list = first_list_for(page, stretch.record);
          if (cell == 0 && common_list >= CellPage::first_common_list) {
            cell = common_list << CellPage::thread_bits | thread;
            if (bytes != nullptr) copy_value(host_pointer(address), bytes, size);
            return;
          }
          if (cell != 0 && is_absorbed(history_.link(page, cell >> CellPage::thread_bits), stretch.record, history_))
            return;
        }
        stretch.address = address;
        stretch.record.thread = static_cast<std::int16_t>(thread);
        stretch.other_bytes = bytes;
        search(stretch);
      });
}

void GlobalSearch::finish_step() {
  const std::byte* replaced = stored_.data();
  for (Stretch& stretch : blind_writes_) {
    stretch.other_bytes = std::exchange(replaced, replaced + stretch.size);
    search(stretch);
  }
  blind_writes_.clear();
  if (page_lock_) page_ = nullptr;
  page_lock_ = {};
  flag_lock_ = {};
}

void GlobalSearch::follow_group(const Block& block, const ThreadSet& threads) {
  const Instruction& instruction = *block.step().instruction;
  // That waits only until the source has been read.
  if (instruction.decoded->has_option("read")) return;
  const GroupAction action(instruction);
  for (auto& [thread, pending] : pending_) {
    const std::size_t index = thread - cluster_thread(block, 0);
    if (index >= lanes_of(block.grid) || !threads.has(static_cast<int>(index))) continue;
    pending.groups.follow(action);
    for (; !pending.writes.empty() && pending.groups.is_over(pending.writes.front().first);
         pending.writes.pop_front()) {
      Stretch& write = pending.writes.front().second;
      write.record.time = ordering_.now();
      write.finishes = true;
      search(write);
    }
  }
}

inline std::atomic<CellPage*>& GlobalSearch::place_of_page(std::uint64_t address) {
  const std::uint64_t number = address >> GlobalHistory::region_bits;
  auto& [known, region] = regions_[number % regions_.size()];
  if (std::exchange(known, number) != number || region == nullptr) region = &history_.region(number);
  return (*region)[address / CellPage::size % region->size()];
}

/// The cells of scattered accesses miss the CPU's caches, and those misses can overlap.
void GlobalSearch::prefetch(const Block& block, const Accesses& accesses) {
  constexpr std::size_t cached_bytes = std::size_t{1} << 18;
  if (accesses.extent < cached_bytes) return;
  for_each_offset(block, accesses, [&](int /*thread*/, std::size_t offset) {
    const std::uint64_t address = accesses.lowest.address + offset;
    if (const CellPage* const page = place_of_page(address).load(std::memory_order_acquire)) page->prefetch(address);
    if (accesses.access == Access::write) __builtin_prefetch(host_pointer(address));
  });
}

CellPage& GlobalSearch::move_to_page(std::uint64_t address) {
  const std::uint64_t number = address / CellPage::size;
  if (page_lock_) page_lock_.unlock();
  std::atomic<CellPage*>& place = place_of_page(address);
  page_ = place.load(std::memory_order_acquire);
  if (page_ == nullptr) page_ = &history_.add_page(place);
  page_number_ = number;
  if (history_.is_shared) page_lock_ = std::unique_lock(page_->mutex);
  return *page_;
}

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
