#include "global_search.hpp"

namespace ptxact::executor {
namespace {

constexpr std::size_t remembered_changes = 256;

bool differ(const std::byte* x, const std::byte* y, int shift) {
  if (shift == 2) return std::memcmp(x, y, 4) != 0;
  return shift == 4 ? std::memcmp(x, y, 16) != 0 : std::memcmp(x, y, std::size_t{1} << shift) != 0;
}

/// If so, the access races with none of the list.
bool cannot_race(const Page::Link& list, const Record& access) {
  const bool are_strong = list.is_for_whole_gpu && access.is_for_whole_gpu();
  return access.use == Use::read ? !list.has_write || are_strong : access.use == Use::reduction && are_strong;
}

/// If so, it need not be remembered either: all that races with it races with the list's first.
bool is_absorbed(const Page::Link& list, const Record& access, bool has_narrow_scopes) {
  const Record& first = list.record;
  return first.is_final && first.use == access.use && cannot_race(list, access) &&
         !(access.observes && list.has_write) &&
         (first.scope == Scope::none || (first.scope == access.scope && !has_narrow_scopes));
}

}  // namespace

GlobalSearch::GlobalSearch(SearchContext& context, GlobalHistory& history, const HappensBefore& ordering)
    : context_(context),
      history_(history),
      ordering_(ordering),
      comparison_(context, history, ordering),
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
  return record;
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
  if (facts.is_strong() && (context_.kernel.has_global_flags || context_.kernel.has_patterns)) hold_flags();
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
  const Active& active = block.active();
  const BlockRegister& addresses = block.registers[block.step().reads[0]];
  const std::size_t size = accesses.size;
  const bool stores = accesses.access == Access::write;
  const std::byte* const stored = stores ? stored_bytes(block, active.first, active.end) : nullptr;
  const auto bytes_of = [&](int thread) { return stored + (thread - active.first) * size; };
  Stretch stretch{.record = record_of(block, facts, 0, accesses.access), .is_ahead_of_store = stores};

  // The threads from `first` to `end` have addresses that are `stride` apart.
  const auto search_threads = [&](int first, int end, std::size_t offset, std::size_t stride) {
    stretch.address = accesses.lowest.address + offset;
    stretch.size = stride == 0 ? size : (end - first) * size;
    stretch.shift = stride == 0 ? all_together : std::countr_zero(size);
    stretch.record.thread = static_cast<std::int16_t>(first);
    stretch.record.count = static_cast<std::uint16_t>(stride == 0 ? end - first : 1);
    stretch.other_bytes = stores ? bytes_of(first) : nullptr;
    search(stretch);
  };
  if (active.dense && addresses.linear && addresses.formula.stride == size)
    return search_threads(active.first, active.end, 0, size);
  if (active.dense && accesses.extent == size && !stores) return search_threads(active.first, active.end, 0, 0);

  int first = -1;
  int end = -1;
  std::size_t start = 0;
  std::size_t last = 0;
  std::size_t stride = 0;
  for_each_offset(addresses, accesses.least, active, [&](int thread, std::size_t offset) {
    const std::size_t gap = offset - std::exchange(last, offset);
    const bool goes_on = thread == end && (end == first + 1 ? gap == size || gap == 0 : gap == stride) &&
                         (gap != 0 || !stores || std::memcmp(bytes_of(thread), bytes_of(first), size) == 0);
    if (goes_on) {
      stride = gap;
    } else {
      if (first >= 0) search_threads(first, end, start, stride);
      first = thread;
      start = offset;
      stride = 0;
    }
    end = thread + 1;
  });
  search_threads(first, end, start, stride);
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

Page& GlobalSearch::page_at(std::uint64_t address) {
  const std::uint64_t number = address / Page::size;
  if (page_ != nullptr && number == page_number_) return *page_;
  if (page_lock_) page_lock_.unlock();
  const std::uint64_t region_number = address >> GlobalHistory::region_bits;
  auto& [known, region] = regions_[region_number % regions_.size()];
  if (std::exchange(known, region_number) != region_number || region == nullptr)
    region = &history_.region(region_number);
  std::atomic<Page*>& place = (*region)[number % region->size()];
  page_ = place.load(std::memory_order_acquire);
  if (page_ == nullptr) page_ = &history_.add_page(place);
  page_number_ = number;
  if (history_.is_shared) page_lock_ = std::unique_lock(page_->mutex);
  return *page_;
}

void GlobalSearch::search(const Stretch& stretch) {
  const int shift = std::min({std::countr_zero(stretch.address | stretch.size), stretch.shift, Page::largest_shift});
  for (std::size_t done = 0; done < stretch.size;) {
    const std::uint64_t address = stretch.address + done;
    const std::size_t size = std::min(stretch.size - done, Page::size - address % Page::size);
    Page& page = page_at(address);
    page.divide(shift);
    if (page.links.size() > page.most_links) history_.collect(page);
    search(page, stretch, done, size);
    // The next store to these bytes is compared with memory, and may come before this one has been made.
    if (stretch.is_ahead_of_store) std::memcpy(host_pointer(address), stretch.other_bytes + done, size);
    done += size;
  }
}

/// For `size` of the stretch's bytes, after the first `done`.
void GlobalSearch::search(Page& page, const Stretch& stretch, std::size_t done, std::size_t size) {
  const int shift = page.shift;
  std::uint32_t* cell = &page.cells[(stretch.address + done) % Page::size >> shift];
  const std::size_t end = done + size;
  constexpr std::uint32_t none = UINT32_MAX;
  std::uint32_t absorbing = none;
  // What became of the last cell, if the same will of the next.
  std::uint64_t last_cause = none;
  std::uint32_t result = 0;
  for (std::size_t offset = done; offset < end; offset += std::size_t{1} << shift, ++cell) {
    const std::uint32_t list = *cell >> Page::thread_bits;
    if (list == absorbing) continue;
    const int thread = stretch.record.thread + static_cast<int>(offset >> stretch.shift);
    const bool changes = list == 0 || stretch.other_bytes == nullptr ||
                         differ(host_pointer(stretch.address + offset), stretch.other_bytes + offset, shift);
    const std::uint32_t distance = list == 0 ? 0 : (thread - *cell % max_block_threads) * 2 + (changes ? 1 : 0);
    const std::uint64_t cause = std::uint64_t{distance} << 32 | list;
    if (cause != last_cause) {
      if (!stretch.finishes && is_absorbed(page.links[list], stretch.record, context_.kernel.has_narrow_scopes)) {
        absorbing = list;
        continue;
      }
      const Change& change = change_for(page, *cell, stretch, thread, changes, stretch.address + offset);
      result = (change.list << Page::thread_bits) + change.distance;
      last_cause = change.is_general ? cause : none;
    }
    *cell = result + thread;
  }
}

const GlobalSearch::Change& GlobalSearch::change_for(Page& page, std::uint32_t cell, const Stretch& stretch, int thread,
                                                     bool changes, std::uint64_t address) {
  const std::uint32_t list = cell >> Page::thread_bits;
  const int origin = list == 0 ? thread : static_cast<int>(cell % max_block_threads);
  Change::Cause cause{&page, page.collections, list, stretch.record, changes, stretch.finishes};
  cause.record.thread = static_cast<std::int16_t>(thread - origin);
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  const std::uint64_t hash =
      (((address / Page::size * odd + list) * odd + cause.record.site) * odd + thread - origin) * odd;
  Change& change = changes_[(hash >> 40) % remembered_changes];
  const bool is_repeated = change.cause == cause;
  if (is_repeated && change.is_general) return change;
  change.cause = cause;
  if (const auto added = stretch.finishes ? std::nullopt : add_without_comparing(page, list, cause.record))
    return change = {cause, *added, origin - thread, true};

  records_.clear();
  for (std::uint32_t next = list; next != 0; next = page.links[next].rest) {
    Record& record = records_.emplace_back(page.links[next].record);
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
    return page.links[next].length == records_.size() && std::ranges::all_of(records_, [&](const Record& record) {
             return page.links[std::exchange(next, page.links[next].rest)].record == record;
           });
  };
  if (is_repeated && has_records(change.list)) return change;
  // The oldest records are mostly those of the old list.
  std::uint32_t rest = list;
  while (page.links[rest].length > records_.size()) rest = page.links[rest].rest;
  change.list = 0;
  std::size_t fresh = records_.size();
  for (; rest != 0; rest = page.links[rest].rest) {
    const Page::Link& link = page.links[rest];
    if (link.record != records_[records_.size() - link.length]) {
      change.list = 0;
      fresh = records_.size();
    } else if (change.list == 0) {
      change.list = rest;
      fresh = records_.size() - link.length;
    }
  }
  while (fresh != 0) change.list = page.prepend(records_[--fresh], change.list);
  return change;
}

std::optional<std::uint32_t> GlobalSearch::add_without_comparing(Page& page, std::uint32_t list, Record record) const {
  const Page::Link head = page.links[list];
  record.observes = record.observes && head.has_write;
  record.holds_value = record.use == Use::write;
  if (list == 0) return page.prepend(record, 0);
  if (!cannot_race(head, record)) return std::nullopt;
  if (head.record == record) return list;
  Record last = head.record;
  const bool is_alike = last.use == record.use && last.scope == record.scope && last.observes == record.observes &&
                        last.block == record.block && last.time != unfinished && record.time != unfinished;
  if (is_alike && last.has_threads_of(record)) return page.prepend(record, head.rest);
  if (last.extend_to(record)) return page.prepend(last, head.rest);
  // A comparison drops what is needless.
  const std::size_t length = head.length + 1;
  if ((length > 4 && std::has_single_bit(length)) || length >= history_.longest_list() || history_.is_final(last))
    return std::nullopt;
  return page.prepend(record, list);
}

}  // namespace ptxact::executor
