// Sets of a block's threads.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "warp.hpp"

namespace ptxact::executor {

inline constexpr int max_block_threads = 1024;
inline constexpr int max_warps = max_block_threads / warp_size;
inline constexpr std::uint32_t whole_warp = ~0U;

constexpr int round_down_to_warp(int thread) { return thread & -warp_size; }
constexpr int round_up_to_warp(int thread) { return round_down_to_warp(thread + warp_size - 1); }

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
  int count() const {
    int total = 0;
    for (const std::uint32_t warp : warps)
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

  bool empty() const { return first == end; }
  int first_warp() const { return first / warp_size; }
  int end_warp() const { return (end + warp_size - 1) / warp_size; }
  bool is_whole_warps() const { return dense && (first | end) % warp_size == 0; }

  /// Works out the extent of `set`, which lies within these warps.
  void measure(int low, int high) {
    while (low < high && set.warps[low] == 0) ++low;
    while (low < high && set.warps[high - 1] == 0) --high;
    first = end = 0;
    if (low == high) return;
    first = low * warp_size + std::countr_zero(set.warps[low]);
    end = high * warp_size - std::countl_zero(set.warps[high - 1]);
    std::uint32_t missing = 0;
    for (int warp = low; warp < high; ++warp) {
      std::uint32_t wanted = warp == low ? whole_warp << (first % warp_size) : whole_warp;
      if (warp == high - 1) wanted &= whole_warp >> (high * warp_size - end);
      missing |= wanted ^ set.warps[warp];
    }
    dense = missing == 0;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int warp = first_warp(), last = end_warp(); warp < last; ++warp) {
      for (const int lane : WarpLanes{set.warps[warp]}) visit(warp * warp_size + lane);
    }
  }
};

}  // namespace ptxact::executor
