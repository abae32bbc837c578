// One cluster's part in the search for races in global memory.
#pragma once

#include "comparison.hpp"

namespace ptxact::executor {

class GlobalSearch {
 public:
  GlobalSearch(SearchContext& context, GlobalHistory& history, const HappensBefore& ordering, const Locking& locking);

  /// The cluster's blocks have ended, or the launch has.
  void stop();
  void access(Block& block, const RaceFacts& facts, int thread, std::uint64_t address, std::size_t size, Access access,
              bool is_async);
  void access(Block& block, const RaceFacts& facts, const Accesses& accesses);
  void note_effect(const Block& block) { comparison_.note_effect(block); }
  /// The step's bytes have moved.
  void end_step() {
    if (!blind_writes_.empty() || page_lock_ || flag_lock_) finish_step();
  }
  /// For `cp.async.bulk.commit_group` and `wait_group`.
  void follow_group(const Block& block, const ThreadSet& threads);

 private:
  /// Bytes that neighbouring threads access in turn, or all together.
  struct Stretch {
    std::uint64_t address = 0;
    std::size_t size = 0;
    /// That of the first thread.
    Record record;
    /// If threads take turns, each has 2 to this power of bytes.
    int shift = all_together;
    /// For a store, the bytes on the other side of it: those that it will write, or those that it has replaced.
    const std::byte* other_bytes = nullptr;
    bool is_ahead_of_store = false;
    bool finishes = false;
  };
  static constexpr int all_together = 63;
  static constexpr std::size_t remembered_changes = 256;

  /// What an access makes of a cell.
  struct Change {
    struct Cause {
      const CellPage* page = nullptr;
      std::uint32_t collections = 0;
      std::uint32_t list = 0;
      /// Its thread counts from the cell's.
      Record record;
      bool changes = false;
      bool finishes = false;

      friend bool operator==(const Cause&, const Cause&) = default;
    } cause;
    std::uint32_t list = 0;
    /// From the access's thread to the cell's new one.
    int distance = 0;
    /// The same cause needs no second comparison.
    bool is_general = false;
  };

  /// That of cells which nothing has touched before the record.
  struct FirstList {
    Record record;
    std::uint32_t list = 0;
  };

  /// One thread's bulk copies to global memory that are not over.
  struct Pending {
    Groups groups;
    std::deque<std::pair<std::uint64_t, Stretch>> writes;
  };

  Record record_of(const Block& block, const RaceFacts& facts, int thread, Access access) const;
  void hold_flags_if_strong(const RaceFacts& facts);
  void hold_flags();
  const std::byte* stored_bytes(Block& block, int first, int end);
  void finish_step();

  std::atomic<CellPage*>& place_of_page(std::uint64_t address);
  void prefetch(const Block& block, const Accesses& accesses);
  CellPage& page_at(std::uint64_t address) {
    return page_ != nullptr && address / CellPage::size == page_number_ ? *page_ : move_to_page(address);
  }
  CellPage& move_to_page(std::uint64_t address);
  void search_strided(StridedBytes left, Stretch& stretch, int thread, const std::byte* stored);
  void search_scattered(const Block& block, const Accesses& accesses, Stretch& stretch, const std::byte* stored);
  void search(const Stretch& stretch);
  bool search_as_run(CellPage& page, const Stretch& stretch, const StridedBytes& bytes, int thread,
                     const std::byte* other);
  void search(CellPage& page, const Stretch& stretch, std::size_t done, std::size_t size);
  std::uint32_t first_list_for(CellPage& page, const Record& access);
  const Change& change_for(CellPage& page, std::uint32_t cell, const Stretch& stretch, int thread, bool changes,
                           std::uint64_t address);
  std::optional<std::uint32_t> add_without_comparing(CellPage& page, std::uint32_t list, Record record) const;

  SearchContext& context_;
  GlobalHistory& history_;
  const HappensBefore& ordering_;
  const Locking& locking_;
  Comparison comparison_;

  std::array<std::pair<std::uint64_t, GlobalHistory::Region*>, 64> regions_{};
  std::uint64_t page_number_ = 0;
  CellPage* page_ = nullptr;
  std::unique_lock<std::mutex> page_lock_;
  std::unique_lock<std::mutex> flag_lock_;

  /// A hash table, in which a newcomer takes the place of another.
  std::vector<Change> changes_;
  /// Likewise, by site.
  std::array<FirstList, 31> first_lists_;
  /// The last stretch changed no cell.
  bool is_all_absorbed_ = false;
  std::vector<Record> records_;
  std::vector<std::byte> stored_;
  /// Writes of this step whose values are not in registers. `stored_` has what they replace.
  std::vector<Stretch> blind_writes_;
  std::map<Agent, Pending> pending_;
};

}  // namespace ptxact::executor
