#include "screen.hpp"

namespace ptxact::executor {
namespace {

constexpr std::size_t most_batches = 4096;
constexpr std::size_t most_operand_bytes = std::size_t{2} << 20;
constexpr std::size_t word_size = 4;

constexpr std::uint32_t several_threads = (1U << 15) - 1;
constexpr std::uint32_t is_written = 1U << 15;
constexpr std::uint32_t one_stretch = 1U << 16;

/// Whether no two of its threads have a byte in common, as far as a formula shows.
bool is_spaced_out(const Batch& batch) {
  const BlockRegister& addresses = batch.operand;
  const std::int64_t stride = sign_extended(addresses.formula.stride, addresses.column.width);
  return batch.threads.end - batch.threads.first == 1 ||
         (addresses.linear && static_cast<std::size_t>(std::abs(stride)) >= batch.size);
}

}  // namespace

void Screen::open() {
  is_open_ = true;
  if (!kept_.empty()) {
    for (LineSet* lines : {&read_, &written_, &updated_}) lines->clear();
  }
  kept_.clear();
  unmarked_.clear();
  operand_bytes_ = 0;
  stretch_ += one_stretch;
  if (stretch_ != 0) return;
  owners_.clear();
  stretch_ = one_stretch;
}

bool Screen::admits(const Batch& batch) {
  if (kept_.size() == most_batches || operand_bytes_ + batch.operand_bytes() > most_operand_bytes) return false;
  const Use use = batch.event.use;
  const bool is_atomic = use > Use::write;
  const bool is_near = written_.touches(batch.range) || (use != Use::read && read_.touches(batch.range));
  if (is_atomic ? is_near : updated_.touches(batch.range)) return false;

  if (is_near) {
    for (const std::uint32_t index : unmarked_) {
      if (!marks(kept_[index])) return false;
    }
    unmarked_.clear();
  }
  if (is_near || (use == Use::write && !is_spaced_out(batch))) {
    if (!marks(batch)) return false;
  } else if (!is_atomic) {
    unmarked_.push_back(static_cast<std::uint32_t>(kept_.size()));
  }

  (is_atomic ? updated_ : use == Use::write ? written_ : read_).add(batch.range);
  if (operands_.data() == nullptr) operands_ = AlignedBytes(most_operand_bytes);
  kept_.emplace_back(batch).keep_operand(operands_.data() + operand_bytes_);
  operand_bytes_ += batch.operand_bytes();
  return true;
}

/// False if a word that is written has two threads.
bool Screen::marks(const Batch& batch) {
  owners_.resize(size_ / word_size);
  for (const int warp : batch.threads.used_warps()) {
    if (!marks_warp(batch, warp)) return false;
  }
  return true;
}

bool Screen::marks_warp(const Batch& batch, int warp) {
  const std::uint32_t stretch = stretch_;
  const Batch::Addresses addresses = batch.addresses_of(warp);
  const WarpLanes lanes{batch.threads.set.warps[warp]};
  const std::uint32_t first = stretch + batch.event.thread + warp * warp_size;
  const bool has_company = batch.event.company != Event::by_itself;
  for (std::size_t offset = 0; offset < batch.size; offset += word_size) {
    std::uint32_t* const owners = owners_.data() + offset / word_size;
    for (const int lane : lanes) {
      std::uint32_t& owner = owners[addresses[lane] / word_size];
      const std::uint32_t old = owner;
      const std::uint32_t self = first + lane;
      // Words are as likely fresh as not, so that must take no branch.
      const std::uint32_t last = old >= stretch ? old & ~is_written : self;
      if (last != self || (has_company && old >= stretch)) [[unlikely]] {
        if (batch.event.is_write() || (old & is_written) != 0) return false;
        owner = stretch | several_threads;
      } else {
        owner = std::max(old, self) | (batch.event.is_write() ? is_written : 0);
      }
    }
  }
  return true;
}

}  // namespace ptxact::executor
