// Reads of shared memory, each kept for all its threads at once. Most are never looked at again: a barrier comes first,
// or the same read in the loop's next round.
#pragma once

#include <span>

#include "batch.hpp"

namespace ptxact::executor {

class ReadLog {
 public:
  struct Entry {
    Batch batch;
    /// In `warp_ranges_`, once they are known.
    std::optional<std::size_t> first_range;
    bool is_summed = false;
  };

  ReadLog(std::size_t bytes, const HappensBefore& ordering);

  bool is_full() const;
  /// The log must not be full. The entry is good until the next call.
  Entry& add(const Batch& batch);
  /// By warp of the block.
  std::span<const Bytes> warp_ranges(Entry& entry);

  bool is_near(Bytes bytes) const { return lines_.touches(bytes); }
  /// If not, these lanes may write the bytes without racing with any read of the log. If so, it must be cleared.
  bool may_race(Bytes bytes, Lanes writers) { return is_near(bytes) && may_race_nearby(bytes, writers); }

  std::span<const Entry> entries() const { return entries_; }
  void clear();

 private:
  bool may_race_nearby(const Bytes& bytes, Lanes writers);

  std::vector<Entry> entries_;
  /// A hash table of entries, in which a newcomer takes the place of another.
  std::vector<std::uint16_t> recent_;
  AlignedBytes columns_;
  std::size_t column_bytes_ = 0;
  std::vector<Bytes> warp_ranges_;

  LineSet lines_;
  /// It lacks the entries of `unsummed_`, and is brought up to date only when a write comes near.
  LineUsers readers_;
  std::vector<std::uint16_t> unsummed_;
  /// No entry's range has any of these.
  Bytes unread_;
};

}  // namespace ptxact::executor
