// Warp shuffles, votes, matches and reductions.
#pragma once

#include <cstdint>
#include <ptxact/cuda/half_types.hpp>
#include <ptxact/cuda/thread.hpp>
#include <type_traits>

// NOLINTBEGIN(*-reserved-identifier): as in CUDA.

namespace ptxact::detail {

template <class T>
concept warp_number = std::is_arithmetic_v<T> && sizeof(T) <= 8;

template <class T>
concept shuffled = warp_number<T> || std::is_same_v<T, ::__half> || std::is_same_v<T, ::__half2> ||
                   std::is_same_v<T, ::__nv_bfloat16> || std::is_same_v<T, ::__nv_bfloat162>;

/// CUDA has no overloads for the narrow integers, which therefore come back as `int`.
template <class T>
using Promoted = std::conditional_t<std::is_integral_v<T> && sizeof(T) < sizeof(int), int, T>;

inline int own_lane() { return (threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)))) % warpSize; }

/// The warp is cut into segments of `width` lanes. `source(lane, first, last)` picks the lane to read.
template <class T, class Source>
Promoted<T> shuffle(const Call& call, unsigned mask, T value, int width, Source source) {
  if (width < 1 || width > warpSize || (width & (width - 1)) != 0) {
    fail_thread(call, "the width is not a power of two from 1 to 32");
  }
  const WarpValues values = meet_warp(call, mask, raw_bits(value));
  const int first = own_lane() & -width;
  const int lane = source(own_lane(), first, first + width - 1);
  if (values.has(lane)) return from_raw_bits<T>(values.of_lane[lane]);
  if (is_strict()) fail_thread(call, "it reads a lane that takes no part, whose value is undefined on a GPU");
  return from_raw_bits<T>(0);  // As on an H100.
}

inline unsigned lanes_holding(const WarpValues& values, std::uint64_t value) {
  unsigned lanes = 0;
  for (int lane = 0; lane < warpSize; ++lane) {
    if (values.has(lane) && values.of_lane[lane] == value) lanes |= 1U << lane;
  }
  return lanes;
}

inline unsigned ballot(const Call& call, unsigned mask, bool vote) {
  return lanes_holding(meet_warp(call, mask, vote), 1);
}

template <class T, class Combine>
T reduce_warp(const Call& call, unsigned mask, T value, Combine combine) {
  const WarpValues values = meet_warp(call, mask, raw_bits(value));
  for (int lane = 0; lane < warpSize; ++lane) {
    if (values.has(lane) && lane != own_lane()) value = combine(value, from_raw_bits<T>(values.of_lane[lane]));
  }
  return value;
}

}  // namespace ptxact::detail

inline void __syncwarp(unsigned mask = 0xffffffff, PTXACT_CALL(__syncwarp)) {
  ptxact::detail::meet_warp(call, mask, 0);
}

// The hardware reads only the low five bits of a lane number or a distance.
#define PTXACT_SHUFFLE(name, Operand, source)                                                                      \
  template <ptxact::detail::shuffled T>                                                                            \
  auto name(unsigned mask, T value, Operand operand, int width = warpSize, PTXACT_CALL(name)) {                    \
    const int n = operand & 31;                                                                                    \
    return ptxact::detail::shuffle(                                                                                \
        call, mask, value, width,                                                                                  \
        [n]([[maybe_unused]] int lane, [[maybe_unused]] int first, [[maybe_unused]] int last) { return source; }); \
  }
PTXACT_SHUFFLE(__shfl_sync, int, first + (n & (last - first)))
PTXACT_SHUFFLE(__shfl_up_sync, unsigned, lane - n >= first ? lane - n : lane)
PTXACT_SHUFFLE(__shfl_down_sync, unsigned, lane + n <= last ? lane + n : lane)
PTXACT_SHUFFLE(__shfl_xor_sync, int, (lane ^ n) <= last ? lane ^ n : lane)
#undef PTXACT_SHUFFLE

inline unsigned __ballot_sync(unsigned mask, int predicate, PTXACT_CALL(__ballot_sync)) {
  return ptxact::detail::ballot(call, mask, predicate != 0);
}

inline int __any_sync(unsigned mask, int predicate, PTXACT_CALL(__any_sync)) {
  return ptxact::detail::ballot(call, mask, predicate != 0) != 0;
}

inline int __all_sync(unsigned mask, int predicate, PTXACT_CALL(__all_sync)) {
  return ptxact::detail::ballot(call, mask, predicate == 0) == 0;
}

template <ptxact::detail::warp_number T>
unsigned __match_any_sync(unsigned mask, T value, PTXACT_CALL(__match_any_sync)) {
  const std::uint64_t bits = ptxact::detail::raw_bits(value);
  return ptxact::detail::lanes_holding(ptxact::detail::meet_warp(call, mask, bits), bits);
}

template <ptxact::detail::warp_number T>
unsigned __match_all_sync(unsigned mask, T value, int* all_equal, PTXACT_CALL(__match_all_sync)) {
  const std::uint64_t bits = ptxact::detail::raw_bits(value);
  const auto values = ptxact::detail::meet_warp(call, mask, bits);
  *all_equal = ptxact::detail::lanes_holding(values, bits) == values.members;
  return *all_equal != 0 ? values.members : 0;
}

inline int __uni_sync(unsigned mask, int predicate, PTXACT_CALL(__uni_sync)) {
  int all_equal = 0;
  __match_all_sync(mask, predicate != 0, &all_equal, call);
  return all_equal;
}

#define PTXACT_REDUCTION(name, T, combined)                                                        \
  inline T name(unsigned mask, T value, PTXACT_CALL(name)) {                                       \
    return ptxact::detail::reduce_warp(call, mask, value, [](T a, T b) -> T { return combined; }); \
  }
PTXACT_REDUCTION(__reduce_add_sync, unsigned, a + b)
PTXACT_REDUCTION(__reduce_add_sync, int, static_cast<unsigned>(a) + b)
PTXACT_REDUCTION(__reduce_min_sync, unsigned, ptxact::detail::smaller(a, b))
PTXACT_REDUCTION(__reduce_min_sync, int, ptxact::detail::smaller(a, b))
PTXACT_REDUCTION(__reduce_max_sync, unsigned, ptxact::detail::larger(a, b))
PTXACT_REDUCTION(__reduce_max_sync, int, ptxact::detail::larger(a, b))
PTXACT_REDUCTION(__reduce_and_sync, unsigned, (a & b))
PTXACT_REDUCTION(__reduce_or_sync, unsigned, a | b)
PTXACT_REDUCTION(__reduce_xor_sync, unsigned, a ^ b)
#undef PTXACT_REDUCTION

// NOLINTEND(*-reserved-identifier)
