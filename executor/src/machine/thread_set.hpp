// Sets of a block's threads.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include "warp.hpp"

namespace ptxact::executor {

inline constexpr int max_block_threads = 1024;
inline constexpr int max_warps = max_block_threads / warp_size;
inline constexpr std::uint32_t whole_warp = ~0U;

constexpr int round_down_to_warp(int thread) { return thread & -warp_size; }
constexpr int round_up_to_warp(int thread) { return round_down_to_warp(thread + warp_size - 1); }
/// A bit for each warp of a block of this many threads.
constexpr std::uint32_t first_warps(int threads) { return ~0U >> (max_warps - round_up_to_warp(threads) / warp_size); }

struct ThreadSet {
  std::array<std::uint32_t, max_warps> warps{};

  static ThreadSet first(int count) {
    ThreadSet set;
    std::fill_n(set.warps.begin(), count / warp_size, whole_warp);
    if (count % warp_size != 0) set.warps[count / warp_size] = (1U << (count % warp_size)) - 1;
    return set;
  }

  bool has(int thread) const { return ((warps[thread / warp_size] >> (thread % warp_size)) & 1) != 0; }
  void add(int thread) { warps[thread / warp_size] |= 1U << (thread % warp_size); }

  bool any() const {
    Four all{};
#pragma GCC unroll 8
    for (int i = 0; i < max_warps; i += 4) all |= four_at(i);
    return (all[0] | all[1] | all[2] | all[3]) != 0;
  }
  /// Of the first `end` warps.
  int count(int end = max_warps) const {
    int total = 0;
    for (const std::uint32_t warp : std::span(warps).first(end))
      total += warp == 0 ? 0 : warp == whole_warp ? warp_size : std::popcount(warp);
    return total;
  }
  /// The set must not be empty.
  int lowest() const {
    int warp = 0;
    while (warps[warp] == 0) ++warp;
    return warp * warp_size + std::countr_zero(warps[warp]);
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int warp = 0; warp < max_warps; ++warp) {
      for (const int lane : WarpLanes{warps[warp]}) visit(warp * warp_size + lane);
    }
  }

  // Four warps at a time and in place, since a compiler would clear a new set with a slow string instruction.
  using Four = std::uint32_t __attribute__((vector_size(16)));
  Four four_at(int warp) const {
    Four four;
    std::memcpy(&four, &warps[warp], sizeof four);
    return four;
  }
  template <class Combine>
  ThreadSet& combine(const ThreadSet& other, const Combine& of) {
#pragma GCC unroll 8
    for (int i = 0; i < max_warps; i += 4) {
      const Four four = of(four_at(i), other.four_at(i));
      std::memcpy(&warps[i], &four, sizeof four);
    }
    return *this;
  }
  void clear() {
    combine(*this, [](Four, Four) { return Four{}; });
  }
  ThreadSet& operator|=(const ThreadSet& other) { return combine(other, std::bit_or()); }
  ThreadSet& operator&=(const ThreadSet& other) { return combine(other, std::bit_and()); }
  ThreadSet& operator-=(const ThreadSet& other) {
    return combine(other, [](Four x, Four y) { return x & ~y; });
  }
  ThreadSet operator|(const ThreadSet& other) const { return ThreadSet(*this) |= other; }
  ThreadSet operator&(const ThreadSet& other) const { return ThreadSet(*this) &= other; }
  ThreadSet operator-(const ThreadSet& other) const { return ThreadSet(*this) -= other; }
  friend bool operator==(const ThreadSet&, const ThreadSet&) = default;
};

/// The threads that run a step, and their extent, which bounds every loop over them.
struct Active {
  ThreadSet set;
  int first = 0;
  /// One past the last.
  int end = 0;
  /// No thread between the first and the last is missing.
  bool dense = false;
  /// Each warp is here with all its 32 lanes, or with none.
  bool full = false;
  /// A bit for each warp that has a thread here.
  std::uint32_t used = 0;
  /// If those are the block's first warps, the lanes that they have. Otherwise 0.
  std::uint32_t leading_lanes = 0;

  bool empty() const { return first == end; }
  int first_warp() const { return first / warp_size; }
  int end_warp() const { return (end + warp_size - 1) / warp_size; }
  bool is_whole_warps() const { return dense && (first | end) % warp_size == 0; }

  /// Works out the extent of `set`, which has no thread beyond the first `warps`.
  void measure(int warps) {
    using Four = ThreadSet::Four;
    Four some{};
    Four all{};
    Four bits{1, 2, 4, 8};
    for (int warp = 0; warp < warps; warp += 4, bits <<= 4) {
      some |= bits & std::bit_cast<Four>(set.four_at(warp) != 0);
      all |= bits & std::bit_cast<Four>(set.four_at(warp) == whole_warp);
    }
    summarise(some[0] | some[1] | some[2] | some[3], all[0] | all[1] | all[2] | all[3]);
  }
  /// The same, given the warps that have some of their lanes in `set`, and those that have all.
  void summarise(std::uint32_t some, std::uint32_t all) {
    used = some;
    full = some == all;
    first = end = 0;
    leading_lanes = 0;
    if (some == 0) return;
    const int low = std::countr_zero(some);
    const int last = max_warps - 1 - std::countl_zero(some);
    first = low * warp_size + std::countr_zero(set.warps[low]);
    end = (last + 1) * warp_size - std::countl_zero(set.warps[last]);
    if ((some & (some + 1)) == 0) leading_lanes = (last + 1) * warp_size;
    const std::uint32_t head = whole_warp << (first % warp_size);
    const std::uint32_t tail = whole_warp >> (-end & (warp_size - 1));
    const std::uint32_t inner = (~1U << low) & ((1U << last) - 1);
    dense = low == last ? set.warps[low] == (head & tail)
                        : set.warps[low] == head && set.warps[last] == tail && (all & inner) == inner;
  }

  /// The numbers of the warps that have a thread here.
  WarpLanes used_warps() const { return {used}; }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const int warp : used_warps()) {
      for (const int lane : WarpLanes{set.warps[warp]}) visit(warp * warp_size + lane);
    }
  }
};

}  // namespace ptxact::executor
