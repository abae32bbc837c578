#include "rehearsal.hpp"

namespace ptxact::executor {
namespace {

constexpr std::size_t most_bytes = std::size_t{8} << 20;
constexpr int most_alternatives = 64;

}  // namespace

void Rehearsal::begin_stretch() {
  path_.clear();
  searched_ = round_ = 0;
  last_ = &root_;
}

bool Rehearsal::follow(const Batch& batch) {
  int alternatives = 0;
  Node* node = last_->next;
  for (; node != nullptr && !node->batch.resembles(batch); node = node->alternative) ++alternatives;
  if (node != nullptr && node->batch.has_operands_of(batch)) {
    path_.push_back(last_ = node);
    if (node->round != 0 && path_[path_.size() - 1 - node->round] == node) path_.resize(path_.size() - node->round);
    round_ = 0;
    return true;
  }
  // Addresses that depend on data would fill the tree with stretches that never come again.
  node != nullptr || alternatives == most_alternatives || room_used_ > most_bytes ? give_up() : catch_up();
  return false;
}

void Rehearsal::append(const Batch& batch) {
  std::pmr::polymorphic_allocator<> allocator(&room_);
  last_ = last_->next = allocator.new_object<Node>(Node{batch, nullptr, last_->next, path_.size()});
  room_used_ += sizeof(Node);
  path_.push_back(last_);
  searched_ = path_.size();
  if (batch.event.site >= latest_.size()) latest_.resize(batch.event.site + 1);
  const Node* const latest = std::exchange(latest_[batch.event.site], last_);
  const bool is_repeated = latest != nullptr && latest->batch.repeats(batch);
  if (is_repeated) {
    last_->batch.operand = latest->batch.operand;
  } else if (const std::size_t bytes = batch.operand_bytes(); bytes != 0) {
    last_->batch.keep_operand(static_cast<std::byte*>(allocator.allocate_bytes(bytes)));
    room_used_ += bytes;
  }
  const bool is_on_path = is_repeated && latest->depth < last_->depth && path_[latest->depth] == latest;
  look_for_loop(is_on_path ? last_->depth - latest->depth : 0);
}

void Rehearsal::look_for_loop(std::size_t guess) {
  const std::size_t depth = last_->depth;
  if (round_ == 0 || !path_[depth - round_]->batch.repeats(last_->batch)) {
    round_ = guess;
    repeats_ = 0;
  }
  // Flags take what a thread knows to other warps, which may need more rounds.
  if (last_->batch.event.is_strong) round_ = 0;
  if (round_ == 0 || ++repeats_ < warp_size * round_) return;
  last_->round = std::exchange(round_, 0);
  last_->next = path_[depth + 1 - last_->round];
}

void Rehearsal::catch_up() {
  for (; searched_ < path_.size(); ++searched_) search_(path_[searched_]->batch);
}

}  // namespace ptxact::executor
