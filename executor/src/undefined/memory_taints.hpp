// Which bits of a cluster's memory, and of global memory, are undefined.
#pragma once

#include <array>
#include <ptxact/executor/unwritten.hpp>
#include <vector>

#include "taints.hpp"

namespace ptxact::executor {

/// Of a cluster's shared memory, or of a block's local memory, where each byte is there once for every thread.
class Shadow {
 public:
  /// `threads` is 1 for shared memory.
  explicit Shadow(std::size_t threads) : threads_(threads), thread_stride_(threads == 1 ? 0 : 1) {}

  /// Every byte is unwritten again.
  void clear() {
    bits_.clear();
    taints_.clear();
    defined_ = {};
  }
  /// These are, in some threads.
  void forget(const Active& threads, std::size_t address, std::size_t end);
  /// Whether an undefined value has been stored.
  bool has_taints() const { return !taints_.empty(); }
  /// The others may be used below this address.
  void reach(std::size_t end) {
    if (end * threads_ > bits_.size()) bits_.resize(round_up(end, 16) * threads_, 0xff);
  }

  /// In every thread. False also where finding out would take longer than `accesses` of `load`.
  bool is_surely_defined(std::size_t address, std::size_t size, std::size_t accesses);
  bool is_defined(int thread, std::size_t address, std::size_t size) const {
    const std::uint8_t* const first = &bits_[index_of(thread, address)];
    if (threads_ == 1 && size == 4) return (first[0] | first[1] | first[2] | first[3]) == 0;
    if (threads_ == 1 && size > 4) return is_zero(first, size);
    std::uint8_t any = 0;
    for (std::size_t i = 0; i < size; ++i) any |= first[i * threads_];
    return any == 0;
  }
  /// `address` is that of the lowest access, here and below.
  bool are_defined(const Block& block, const Accesses& accesses, std::size_t address) const;
  Undefined load(int thread, std::size_t address, std::size_t size) const;

  /// Of any size if the value is defined.
  void store(int thread, std::size_t address, std::size_t size, Undefined value = {}) {
    if (value.taint != 0) return store_undefined(thread, address, size, value);
    std::uint8_t* const first = &bits_[index_of(thread, address)];
    // The commonest case is one instruction.
    if (threads_ == 1 && size == 4) return void(std::fill_n(first, 4, 0));
    if (threads_ == 1) return void(std::fill_n(first, size, 0));
    for (std::size_t i = 0, stride = threads_; i < size; ++i) first[i * stride] = 0;
  }
  void define(const Block& block, const Accesses& accesses, std::size_t address);
  /// In every thread.
  void define(std::size_t address, std::size_t size) { std::fill_n(&bits_[address * threads_], size * threads_, 0); }

 private:
  std::size_t index_of(int thread, std::size_t address) const { return address * threads_ + thread * thread_stride_; }
  void store_undefined(int thread, std::size_t address, std::size_t size, Undefined value);

  std::size_t threads_;
  std::size_t thread_stride_;
  /// Those that are undefined.
  std::vector<std::uint8_t> bits_;
  /// Of the bytes that have any. It is 0, or not there, for one that was never written.
  std::vector<Taint> taints_;
  /// Addresses that were last seen to be defined in every thread. A loop asks about the same ones again.
  struct {
    std::size_t first = 0, end = 0;
  } defined_;
};

/// All spaces, by place.
class MemoryTaints {
 public:
  explicit MemoryTaints(const Cluster& cluster);

  void start();

  struct Shadowed {
    /// Null unless it is in shared or local memory.
    Shadow* shadow = nullptr;
    std::size_t address = 0;
  };
  Shadowed shadow_of(const Block& block, const MemoryPlace& place, std::size_t size) {
    Shadowed found;
    if (place.space == Space::shared) found = {&shared_, static_cast<std::size_t>(place.host - cluster_.shared.data())};
    if (place.space == Space::local) found = {&local_[block.rank], place.address};
    if (found.shadow != nullptr) found.shadow->reach(found.address + size);
    return found;
  }
  Shadow& local(const Block& block) { return local_[block.rank]; }
  /// For a place in global memory that has been accessed.
  const Range& range_of(const MemoryPlace& place) {
    return ranges_[last_range_].holds(place.address, 1) ? ranges_[last_range_] : find_range(place.address);
  }

  /// Whether what nothing has written holds marks there: copies carry them from global memory into shared memory.
  bool may_hold_marks(const MemoryPlace& place) const {
    return place.space == Space::global || (place.space == Space::shared && has_copies_);
  }
  /// For any size.
  bool is_defined(const Block& block, int thread, const MemoryPlace& place, std::size_t size);
  /// At most 8 bytes. The taint is `unwritten` for bytes that nothing has written.
  Undefined load(const Block& block, int thread, const MemoryPlace& place, std::size_t size);
  /// Of any size if the value is defined.
  void store(const Block& block, int thread, const MemoryPlace& place, std::size_t size, Undefined value = {});
  void note_copy() { has_copies_ = true; }

  /// Whether a load that is only copied takes part of a structure, of which another part is defined.
  bool is_among_defined(const Block& block, int thread, const MemoryPlace& place, CopiedObject object);

 private:
  const Range& find_range(std::uint64_t address);
  std::uint32_t marked_bytes(const MemoryPlace& place, std::size_t size);

  const Cluster& cluster_;
  Shadow shared_{1};
  /// By block.
  std::vector<Shadow> local_;
  bool has_copies_ = false;
  std::array<Range, 16> ranges_;
  std::size_t last_range_ = 0, next_range_ = 0;
};

/// False if no active thread's register, of at least 32 bits, holds a mark.
bool may_hold_mark(const BlockRegister& value, const Active& active);

/// Whether any of the accesses starts or ends in a word that is a mark.
bool touches_mark(const Block& block, const Accesses& accesses);

/// The count is a multiple of 8.
bool has_mark(const void* words, std::size_t count);

}  // namespace ptxact::executor
