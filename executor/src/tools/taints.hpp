// Which bytes of memory hold undefined values.
#pragma once

#include <cstdint>
#include <vector>

#include "tools.hpp"

namespace ptxact::executor {

/// 0 for a defined value. Otherwise the site that made it, and in the low 14 bits the cluster's thread that ran that.
using Taint = std::uint32_t;
/// The value was loaded along with a defined one, and has only been copied since.
inline constexpr Taint may_be_padding = 1U << 15;
/// A constant mask has cleared some of its bits, as before a bit field is set.
inline constexpr Taint is_masked = 1U << 14;
/// For bytes of memory that nothing has written.
inline constexpr Taint unwritten = UINT32_MAX;

bool is_zero(const void* bytes, std::size_t size);

/// Of a cluster's shared memory, or of a block's local memory, where each byte is there once for every thread.
class MemoryTaints {
 public:
  /// `threads` is 1 for shared memory.
  explicit MemoryTaints(std::size_t threads) : threads_(threads), thread_stride_(threads == 1 ? 0 : 1) {}

  /// Every byte is unwritten again.
  void clear() {
    states_.clear();
    taints_.clear();
    defined_ = {};
  }
  /// These are, in some threads.
  void forget(const Active& threads, std::size_t address, std::size_t end);
  /// Whether an undefined value has been stored.
  bool has_taints() const { return !taints_.empty(); }
  /// The others may be used below this address.
  void reach(std::size_t end) {
    if (end * threads_ > states_.size()) states_.resize(round_up(end, 16) * threads_, State::never_written);
  }

  /// In every thread. False also where finding out would take longer than `accesses` of `load`.
  bool is_surely_defined(std::size_t address, std::size_t size, std::size_t accesses);

  /// A value counts as undefined only if all its bytes are, since padding is often loaded along with a field.
  Taint load(int thread, std::size_t address, std::size_t size) const {
    const std::size_t first = index_of(thread, address);
    for (std::size_t i = 0; i < size; ++i) {
      if (states_[first + i * threads_] == State::defined) return 0;
    }
    return states_[first] == State::never_written ? unwritten : taints_[first];
  }
  /// The quick half of `load`.
  bool starts_defined(int thread, std::size_t address) const {
    return states_[index_of(thread, address)] == State::defined;
  }

  void store(int thread, std::size_t address, std::size_t size, Taint taint) {
    if (taint != 0) return store_undefined(thread, address, size, taint);
    State* const first = &states_[index_of(thread, address)];
    // The commonest case is one instruction.
    if (threads_ == 1 && size == 4) return void(std::fill_n(first, 4, State::defined));
    if (threads_ == 1) return void(std::fill_n(first, size, State::defined));
    for (std::size_t i = 0, stride = threads_; i < size; ++i) first[i * stride] = State::defined;
  }
  /// In every thread.
  void define(std::size_t address, std::size_t size) {
    std::fill_n(&states_[address * threads_], size * threads_, State::defined);
  }

 private:
  enum class State : std::uint8_t { defined, never_written, tainted };

  std::size_t index_of(int thread, std::size_t address) const { return address * threads_ + thread * thread_stride_; }
  void store_undefined(int thread, std::size_t address, std::size_t size, Taint taint);

  std::size_t threads_;
  std::size_t thread_stride_;
  std::vector<State> states_;
  /// Of the bytes that are `tainted`.
  std::vector<Taint> taints_;
  /// Addresses that were last seen to be defined in every thread. A loop asks about the same ones again.
  struct {
    std::size_t first = 0, end = 0;
  } defined_;
};

/// Unwritten global memory holds a mark, and copies carry that into shared memory. Of a 16-bit value, only the upper
/// half of a mark counts: it is a NaN, where the lower one is a likely number.
bool is_marked(const std::byte* bytes, std::size_t size);
/// False if no active thread's register can hold what `is_marked`.
bool may_hold_mark(const BlockRegister& value, const Active& active);

}  // namespace ptxact::executor
