// Whether there is a race between two barriers depends on nothing but the addresses and the meetings there, and most
// blocks and most rounds of a loop repeat those of an earlier one. So the stretches that have been searched are kept,
// in a tree of their batches, and a stretch is put off for as long as it follows one of them.
//
// A loop with no barrier may repeat its batches too. A race between two of its rounds is also one between neighbours,
// and each round takes what a lane knows at least one lane further. So after a round for each lane of a warp, more
// rounds change nothing: the tree leads back, and they are left out.
#pragma once

#include <functional>
#include <memory_resource>

#include "batch.hpp"

namespace ptxact::executor {

class Rehearsal {
 public:
  /// `search` gets the batches that were put off, in their order, if their stretch turns out to be new.
  explicit Rehearsal(std::function<void(const Batch&)> search) : search_(std::move(search)) {}

  /// Nothing so far can race with what follows.
  void begin_stretch();
  std::size_t put_off() const { return path_.size() - std::min(searched_, path_.size()); }
  /// If so the batch needs no search, at least for now.
  bool puts_off(const Batch& batch) { return last_ != nullptr && follow(batch); }
  /// The batch that was not put off has been searched, and the outcome did not depend on any value.
  void remember(const Batch& batch) {
    if (last_ != nullptr) append(batch);
  }
  /// Something happens that is not a batch, or depends on values. The rest of the stretch is searched.
  void give_up() {
    if (last_ != nullptr) catch_up();
    last_ = nullptr;
  }

 private:
  struct Node {
    Batch batch;
    Node* next = nullptr;
    /// Another that may follow this one's predecessor.
    Node* alternative = nullptr;
    /// Its place in `path_`, when it was made.
    std::size_t depth = 0;
    /// If it leads back, the batches in a round.
    std::size_t round = 0;
  };

  bool follow(const Batch& batch);
  void append(const Batch& batch);
  void look_for_loop(std::size_t guess);
  void catch_up();

  std::function<void(const Batch&)> search_;
  /// A stretch that was given up has none.
  Node* last_ = nullptr;
  /// The stretch so far. All but the first `searched_` have been put off.
  std::vector<Node*> path_;
  std::size_t searched_ = 0;
  /// Each of the last `repeats_` batches is the same as the one `round_` before it.
  std::size_t round_ = 0;
  std::size_t repeats_ = 0;
  Node root_;
  std::pmr::monotonic_buffer_resource room_;
  std::size_t room_used_ = 0;
  /// By site. A loop's rounds share their operands if they can.
  std::vector<const Node*> latest_;
};

}  // namespace ptxact::executor
