#include "global_search.hpp"

namespace ptxact::executor {
namespace {

/// With fewer accesses than this in each page, runs save nothing.
constexpr std::size_t least_in_page = 8;

void copy_value(std::byte* to, const std::byte* from, std::size_t size) {
  size == 4 ? std::memcpy(to, from, 4) : std::memcpy(to, from, size);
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
  if (strided && strided->stride * least_in_page <= CellPage::size && size <= 1U << CellPage::largest_shift)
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

}  // namespace ptxact::executor
