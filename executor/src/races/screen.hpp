// Between two barriers, most threads write only words that no other thread touches. Such accesses cannot race, whatever
// their order, and one number for each word shows that. They are searched only if another kind of access follows.
#pragma once

#include <span>

#include "batch.hpp"

namespace ptxact::executor {

class Screen {
 public:
  explicit Screen(std::size_t bytes) : size_(bytes), read_(bytes), written_(bytes), updated_(bytes) {}

  /// Nothing so far can race with what follows.
  void open();
  bool is_open() const { return is_open_; }
  /// If so, the batch races with none since `open`, nor with itself, and is kept. If not, the screen must be closed.
  bool admits(const Batch& batch);
  /// Gives the batches that were kept, in their order.
  std::span<const Batch> close() {
    is_open_ = false;
    return kept_;
  }

 private:
  bool marks(const Batch& batch);
  bool marks_warp(const Batch& batch, int warp);

  std::size_t size_;
  bool is_open_ = false;
  std::vector<Batch> kept_;
  /// The reads and writes among those that `owners_` lacks, since nothing has come near them.
  std::vector<std::uint32_t> unmarked_;
  AlignedBytes operands_;
  std::size_t operand_bytes_ = 0;

  LineSet read_;
  LineSet written_;
  LineSet updated_;
  /// For each word: the stretch that last used it, whether that has written it, and by which thread.
  std::vector<std::uint32_t> owners_;
  std::uint32_t stretch_ = 0;
};

}  // namespace ptxact::executor
