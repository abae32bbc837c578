// The accesses of one launch to global memory that a later one may still race with.
//
// Each cell of a page names a list of records, which never changes, and a thread. The records count their threads from
// that one. So neighbouring cells that neighbouring threads treat alike share one list, and a cell takes four bytes.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "locks.hpp"
#include "overruns/objects.hpp"

namespace ptxact::executor {

/// What `count` neighbouring threads did to a cell, at one time and site.
struct Record {
  bool is_write() const { return use != Use::read; }
  bool is_for_whole_gpu() const { return scope == Scope::gpu; }
  bool has_threads_of(const Record& other) const {
    return block == other.block && thread == other.thread && count == other.count;
  }
  /// False, and no change, unless the next threads have done just the same.
  bool extend_to(Record next) {
    const int more = std::exchange(next.count, count);
    next.thread = static_cast<std::int16_t>(next.thread - count);
    if (next != *this || time == unfinished || use == Use::exchange) return false;
    count = static_cast<std::uint16_t>(count + more);
    return true;
  }

  /// The cluster's number times its size, plus the rank.
  std::uint32_t block = 0;
  Time time = 0;
  /// By `KernelFacts::number_of`.
  std::uint32_t site = 0;
  std::int16_t thread = 0;
  std::uint16_t count = 1;
  Use use = Use::read;
  Scope scope : 3 = Scope::none;
  bool is_async : 1 = false;
  /// It has read older strong writes, which then come before all that follows it.
  bool observes : 1 = false;
  /// A store of the value that the cell still has, or a read that such a store comes before.
  bool holds_value : 1 = false;
  /// It stands for forgotten stores of that value.
  bool serves_all : 1 = false;
  /// Its cluster has ended, and has told no other of it.
  bool is_final : 1 = false;
  Exposure exposure = Exposure::none;

  friend bool operator==(const Record&, const Record&) = default;
};

class CellPage {
 public:
  static constexpr std::size_t size = 4096;
  static constexpr int thread_bits = 10;
  static constexpr int largest_shift = 4;
  /// Lists from this number on are the launch's, and hold only the first access of a cell. One serves any number of
  /// pages, so that scattered accesses take no more room than dense ones.
  static constexpr std::uint32_t first_common_list = 1 << 20;

  /// Lists start with their newest record. List 0 is empty.
  struct Link {
    Record record;
    std::uint32_t rest = 0;
    // These are of the whole list.
    std::uint8_t length = 0;
    bool has_write = false;
    bool is_for_whole_gpu = true;
  };

  /// Must come before the cells are used. They become no larger than 2 to that power.
  void open(int most_shift) {
    if (!runs_.empty()) unpack();
    if (most_shift < shift) refine(most_shift);
  }
  /// If so, it need not be opened for cells of that size.
  bool has_cells_of(int wanted_shift) const { return shift == wanted_shift && !cells.empty(); }
  /// A page starts as runs, which most kernels never take apart. This gives the first of the cells of those bytes, if
  /// their threads rise by one, and 0 there, to be replaced, if all are untouched. Null if they are not just one run.
  std::uint32_t* run_of(const StridedBytes& bytes);
  /// Cells of one or two bytes take more room than their data, until they are kept as runs again.
  void pack();

  /// It needs no lock, and may be out of date.
  void prefetch(std::uint64_t address) const {
    const std::uint64_t hint = hint_.load(std::memory_order_relaxed);
    __builtin_prefetch(host_pointer((hint >> 8) + (address % size >> (hint & 0xff)) * sizeof(std::uint32_t)));
  }

  std::mutex mutex;
  int shift = largest_shift + 1;
  /// A list's number above a thread's.
  std::vector<std::uint32_t> cells;
  std::vector<Link> links{1};
  /// With more links than this, those that no cell uses are to be dropped. That changes the lists' numbers.
  std::uint32_t most_links = 32;
  std::uint32_t collections = 0;

 private:
  /// Cells that lie `pitch` apart from `start` on, and rise by `step`.
  struct Run {
    std::uint32_t first = 0;
    std::uint16_t start = 0;
    std::uint16_t count = 0;
    std::uint16_t step = 0;
    std::uint16_t pitch = 1;
  };

  void refine(int finer);
  void unpack();
  void renew_hint();

  /// The address of `cells`, above a byte for `shift`.
  std::atomic<std::uint64_t> hint_ = 0;
  /// Only while there are no `cells`.
  std::vector<Run> runs_;
};

/// Any number of CPU threads may use it at once.
class GlobalHistory {
 public:
  static constexpr int region_bits = 21;
  using Region = std::array<std::atomic<CellPage*>, (std::size_t{1} << region_bits) / CellPage::size>;

  static GlobalHistory& of(const Grid& grid);
  explicit GlobalHistory(const Grid& grid);

  Region& region(std::uint64_t number);
  /// The caller must hold no page.
  CellPage& add_page(std::atomic<CellPage*>& place);
  const CellPage::Link& link(const CellPage& page, std::uint32_t list) const {
    if (list < CellPage::first_common_list) return page.links[list];
    return (*common_[(list - CellPage::first_common_list) / chunk_size])[list % chunk_size];
  }
  std::uint32_t prepend(CellPage& page, const Record& record, std::uint32_t rest) const;
  /// A list for any page. Nothing once their numbers have run out.
  std::optional<std::uint32_t> add_common_list(const Record& record);
  void collect(CellPage& page);

  void end_cluster(std::uint64_t cluster, Time last_release) {
    std::atomic_ref(ends_.get()[cluster]).store(last_release + 1, std::memory_order_relaxed);
  }
  bool is_final(const Record& record) const {
    const Time end = std::atomic_ref(ends_.get()[cluster_blocks_ == 1 ? record.block : record.block / cluster_blocks_])
                         .load(std::memory_order_relaxed);
    return end != 0 && record.time >= end;
  }
  /// Lists are cut shorter once they take much memory.
  std::size_t longest_list() const { return links_.load(std::memory_order_relaxed) < (1 << 21) ? 64 : 8; }

  const KernelFacts kernel;
  /// A read of anything else races with nothing, and is not recorded.
  const WritableMemory writable;
  /// Several CPU threads may run the launch.
  const bool is_shared;
  /// Held from a strong access until it has been made, so that the search sees them in memory's own order.
  std::mutex flag_mutex;
  Flags flags;
  Locks locks;

 private:
  static constexpr std::size_t chunk_size = 2048;
  static constexpr std::uint32_t most_lists = 1 << (32 - CellPage::thread_bits);

  std::uint32_t cluster_blocks_;
  std::array<std::unique_ptr<std::array<CellPage::Link, chunk_size>>,
             (most_lists - CellPage::first_common_list) / chunk_size>
      common_;
  std::uint32_t next_common_ = CellPage::first_common_list;
  /// By cluster: 0 while it runs, and then the first time that it has not released.
  std::unique_ptr<Time, decltype(&std::free)> ends_;
  std::atomic<std::int64_t> links_ = 0;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Region> regions_;
  std::deque<CellPage> pages_;
};

/// If so, the access races with none of the list.
inline bool cannot_race(const CellPage::Link& list, const Record& access) {
  const bool are_strong = list.is_for_whole_gpu && access.is_for_whole_gpu();
  return access.use == Use::read ? !list.has_write || are_strong : access.use == Use::reduction && are_strong;
}

/// If so, it need not be remembered either: all that races with it races with the list's first.
inline bool is_absorbed(const CellPage::Link& list, const Record& access, const GlobalHistory& history) {
  const Record& first = list.record;
  return first.use == access.use && cannot_race(list, access) && !(access.observes && list.has_write) &&
         (first.scope == Scope::none || (first.scope == access.scope && !history.kernel.has_narrow_scopes)) &&
         history.is_final(first);
}

}  // namespace ptxact::executor
