// Compares an access to global memory with the earlier ones of its cell, and keeps only those that it cannot stand for.
//
// Two accesses race if one writes, they are not morally strong, and neither comes before the other. Stores of one value
// are excused, and so are reads that come after one of them.
#pragma once

#include "global_history.hpp"

namespace ptxact::executor {

class Comparison {
 public:
  Comparison(SearchContext& context, const GlobalHistory& history, const HappensBefore& ordering,
             const Locking& locking)
      : context_(context),
        history_(history),
        ordering_(ordering),
        locking_(locking),
        cluster_blocks_(context.cluster.grid.cluster_blocks),
        effective_(cluster_blocks_) {}

  /// `records` has the newest first. `changes` is for a store. Gives whether the outcome would be the same if all the
  /// threads were others of their blocks, as far apart.
  bool add(std::vector<Record>& records, Record access, bool changes, std::uint64_t address);
  /// An asynchronous write is over, and is now as `access` says.
  static void finish(std::vector<Record>& records, const Record& access);
  /// The active warps do something that shows. Triton lets spare warps repeat the loads of others and store nothing, so
  /// a read that races within its block is reported only once its warp has done so.
  void note_effect(const Block& block);
  void stop();

 private:
  struct Finding {
    std::string_view problem;
    std::string_view cause;
    std::uint64_t address = 0;
    /// Each has just the thread that is to be named.
    Record earlier;
    Record later;
  };

  Agent agent_of(const Record& record, int index) const;
  bool are_morally_strong(const Record& x, const Record& y) const;
  /// If `later` is ordered after `earlier`, whatever races with that races with it too.
  bool covers(const Record& later, const Record& earlier) const;
  bool plainly_precedes(const Record& earlier, const Record& access) const;
  bool all_precede(const Record& earlier, const Record& access);
  /// For two that are ordered: whether they would not be, had their threads come to a lock the other way round.
  bool are_ordered_by_chance(const Record& earlier, const Record& access);
  /// Each thread of the access comes after some thread of the record.
  bool one_precedes(const Record& earlier, const Record& access);

  bool is_needless(const Record& earlier, const Record& access, bool is_ordered, bool is_observed);
  void note_observer(const Record& earlier, const Record& access);
  void check_way_of_reading(const Record& write, const Record& access);
  void drop_what_final_records_cover(std::vector<Record>& records) const;
  void shorten(std::vector<Record>& records) const;
  void report_race(const Record& earlier, const Record& access);
  Finding finding(std::string_view problem, std::string_view cause, Record earlier, Record access) const;
  void tell(const Finding& finding);

  SearchContext& context_;
  const GlobalHistory& history_;
  const HappensBefore& ordering_;
  const Locking& locking_;
  std::uint32_t cluster_blocks_;
  /// By rank, the warps that have had an effect.
  std::vector<std::uint32_t> effective_;
  /// By the reader's warp in the cluster, and the two sites.
  std::map<std::array<std::uint32_t, 3>, Finding> withheld_;

  // Of the current comparison.
  std::uint64_t address_ = 0;
  bool is_general_ = true;
  std::vector<Record> kept_;
  bool keeps_other_value_ = false;
  bool keeps_other_taker_ = false;
  /// Those that come before the access, and have read the older strong writes.
  std::vector<const Record*> observers_;
  /// The threads of the two records that `all_precede` last found unordered.
  std::pair<int, int> unordered_;
};

}  // namespace ptxact::executor
