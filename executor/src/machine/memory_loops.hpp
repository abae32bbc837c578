// The part of lane_loops.cpp that studies addresses and moves values by them. It is read once for each instruction set.
// Each short cut rests on a pattern that was checked on every address, and stores are made by rising thread.
#if defined(PTXACT_MEMORY_LOOPS) == defined(HWY_TARGET_TOGGLE)
#ifdef PTXACT_MEMORY_LOOPS
#undef PTXACT_MEMORY_LOOPS
#else
#define PTXACT_MEMORY_LOOPS
#endif

#include <hwy/highway.h>

#include <cstring>

#include "lane_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::executor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr std::size_t two_runs = std::size_t{2} * run_length;

/// A transfer's addresses are the host's already, and `host_pointer` would cost an instruction for each.
HWY_INLINE std::byte* bytes_at(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Calls `visit` with a zero of the unsigned type that has `width` bytes.
template <class Visit>
HWY_INLINE auto with_type(std::size_t width, const Visit& visit) {
  if (width == 4) return visit(std::uint32_t{});
  if (width == 8) return visit(std::uint64_t{});
  return width == 2 ? visit(std::uint16_t{}) : visit(std::uint8_t{});
}

template <class Tag>
HWY_INLINE hn::Mask<Tag> mask_of(Tag tag, std::uint64_t bits) {
  return hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&bits));
}

/// Loads and stores may then take two runs at a time.
HWY_INLINE bool is_whole_pairs(const Active& active) {
  return active.dense && (active.first | active.end) % two_runs == 0;
}

template <class Visit>
HWY_INLINE void for_each_thread(const Active& active, const Visit& visit) {
  for (const std::size_t warp : active.used_warps()) {
    const std::size_t first = warp * warp_size;
    if (active.set.warps[warp] == whole_warp) {
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < warp_size; ++lane) visit(first + lane);
    } else {
      for (const int lane : WarpLanes{active.set.warps[warp]}) visit(first + lane);
    }
  }
}

/// The least of 8, 16 and 32 after which the addresses repeat, or 0.
template <class A>
HWY_INLINE std::size_t period_of(const A* addresses, std::size_t count) {
  for (std::size_t period = run_length; period <= warp_size && period < count; period *= 2) {
    if (addresses[period] != addresses[0]) continue;
    return std::memcmp(addresses, addresses + period, (count - period) * sizeof(A)) == 0 ? period : 0;
  }
  return 0;
}

template <class A>
struct Extremes {
  explicit Extremes(A address) : first(address), low(address), high(address) {}

  HWY_INLINE void include(A address) {
    low = address < low ? address : low;
    high = address > high ? address : high;
    differing |= address ^ first;
  }

  A first;
  A low;
  A high;
  A differing = 0;
};

/// False unless every run is evenly spaced, by a little, and does not wrap round. Its ends then bound it, and its
/// addresses are aligned if its start and the spacing are.
template <class A>
HWY_INLINE bool spread_by_runs(const A* addresses, std::size_t count, Spread& found) {
  const A spacing = addresses[1] - addresses[0];
  const A length = (run_length - 1) * spacing;
  if (spacing > largest_access || addresses[run_length - 1] != addresses[0] + length) return false;
  const hn::CappedTag<A, run_length> tag;
  static constexpr A places[run_length] = {0, 1, 2, 3, 4, 5, 6, 7};
  A steps[run_length];
  for (int i = 0; i < run_length; ++i) steps[i] = places[i] * spacing;
  auto astray = hn::Zero(tag);
  Extremes starts(addresses[0]);
  for (const A* run = addresses; run < addresses + count; run += run_length) {
    starts.include(*run);
    for (std::size_t i = 0; i < run_length; i += hn::Lanes(tag)) {
      astray = hn::Or(astray, hn::Xor(hn::LoadU(tag, run + i), hn::Add(hn::Set(tag, *run), hn::LoadU(tag, steps + i))));
    }
  }
  if (!hn::AllTrue(tag, hn::Eq(astray, hn::Zero(tag))) || starts.high + length < starts.high) return false;
  found = {starts.low,
           starts.high + length,
           static_cast<std::uint32_t>(starts.differing | spacing),
           {Pattern::Runs::evenly_spaced, static_cast<std::uint8_t>(spacing)}};
  return true;
}

/// For addresses with no pattern. An idle lane counts as having the first thread's.
template <class A>
HWY_INLINE void include_warps(const A* addresses, const Active& active, Extremes<A>& all) {
  constexpr hn::CappedTag<A, warp_size> tag;
  const auto first = hn::Set(tag, all.first);
  auto low = first;
  auto high = first;
  auto differing = hn::Zero(tag);
  for (const std::size_t warp : active.used_warps()) {
    const std::uint32_t lanes = active.set.warps[warp];
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < warp_size; i += hn::MaxLanes(tag)) {
      const auto given =
          hn::IfThenElse(mask_of(tag, lanes >> i), hn::LoadU(tag, addresses + warp * warp_size + i), first);
      low = hn::Min(low, given);
      high = hn::Max(high, given);
      differing = hn::Or(differing, hn::Xor(given, first));
    }
  }
  all.low = hn::GetLane(hn::MinOfLanes(tag, low));
  all.high = hn::GetLane(hn::MaxOfLanes(tag, high));
  // Only the lowest bit that is set in any lane matters, and negation makes that the greatest.
  const auto lowest_bits = hn::And(differing, hn::Sub(hn::Zero(tag), differing));
  all.differing = 0 - hn::GetLane(hn::MaxOfLanes(tag, hn::Sub(hn::Zero(tag), lowest_bits)));
}

template <class A>
HWY_NOINLINE void spread_of(const A* addresses, const Active& active, Spread& found) {
  const A* const from_first = addresses + active.first;
  Extremes all(*from_first);
  Pattern pattern;
  if (is_whole_pairs(active)) {
    const std::size_t period = period_of(from_first, active.end - active.first);
    pattern = {.runs = Pattern::Runs::scattered, .period = static_cast<std::uint16_t>(period)};
    if (spread_by_runs(from_first, period != 0 ? period : active.end - active.first, found)) {
      found.pattern.period = pattern.period;
      return;
    }
  }
  // The first warp stands for the others in choosing the quicker way.
  if (hwy::PopCount(active.set.warps[active.first_warp()]) > 4) {
    include_warps(addresses, active, all);
  } else {
    for_each_thread(active, [&](std::size_t thread) HWY_ATTR { all.include(addresses[thread]); });
  }
  found = {all.low, all.high, static_cast<std::uint32_t>(all.differing), pattern};
}

inline void spread(Column addresses, const Active& active, Spread& found) {
  addresses.width == 4 ? spread_of(addresses.as<std::uint32_t>(), active, found)
                       : spread_of(addresses.as<std::uint64_t>(), active, found);
}

/// Fills the active threads from `part(tag, thread)`, a vector of at most one run. Stores are as wide as the loads of
/// the next step will be, which would otherwise wait for them.
template <class T, class Part>
HWY_INLINE void fill_runs(T* values, std::size_t period, const Active& active, const Part& part) {
  const hn::CappedTag<T, run_length> run;
  constexpr hn::CappedTag<T, two_runs> wide;
  const auto vector_at = [&](std::size_t thread, bool repeats) HWY_ATTR {
    const auto low = part(run, thread);
    if constexpr (hn::MaxLanes(wide) > run_length) {
      return Combine(wide, repeats ? low : part(run, thread + run_length), low);
    } else {
      return low;
    }
  };
  const std::size_t first = active.first;
  const std::size_t end = active.end;
  if (period == 0) {
    for (std::size_t at = first; at < end; at += hn::Lanes(wide)) hn::StoreU(vector_at(at, false), wide, values + at);
    return;
  }
  const std::size_t apart = std::max(period, hn::Lanes(wide));
  for (std::size_t thread = first; thread < first + apart; thread += hn::Lanes(wide)) {
    const auto vector = vector_at(thread, period == run_length);
    for (std::size_t at = thread; at < end; at += apart) hn::StoreU(vector, wide, values + at);
  }
}

template <class T>
HWY_INLINE T value_at(std::uint64_t address) {
  T value;
  std::memcpy(&value, bytes_at(address), sizeof(T));
  return value;
}

template <class T, class A>
HWY_NOINLINE void gather_runs(T* values, const Transfer& transfer, const Active& active) {
  const A* const addresses = transfer.addresses.as<A>();
  const std::uint64_t origin = transfer.origin;
  const Pattern pattern = transfer.pattern;
  const bool is_even = pattern.runs == Pattern::Runs::evenly_spaced;
  if (is_even && pattern.spacing == 0) {
    fill_runs(values, pattern.period, active, [=](auto tag, std::size_t thread) HWY_ATTR {
      return hn::Set(tag, value_at<T>(origin + addresses[thread]));
    });
  } else if (is_even && pattern.spacing == sizeof(T)) {
    fill_runs(values, pattern.period, active, [=](auto tag, std::size_t thread) HWY_ATTR {
      return hn::LoadU(tag, reinterpret_cast<const T*>(bytes_at(origin + addresses[thread])));
    });
  } else {
    fill_runs(values, pattern.period, active, [=](auto tag, std::size_t thread) HWY_ATTR {
      constexpr std::size_t count = hn::MaxLanes(decltype(tag){});
      T lanes[count];
#pragma GCC unroll 8
      for (std::size_t i = 0; i < count; ++i) lanes[i] = value_at<T>(origin + addresses[thread + i]);
      return hn::LoadU(tag, lanes);
    });
  }
}

template <class T, class A>
HWY_NOINLINE void scatter_runs(const T* values, const Transfer& transfer, const Active& active) {
  const hn::CappedTag<T, run_length> tag;
  const A* const addresses = transfer.addresses.as<A>();
  const std::uint64_t origin = transfer.origin;
  for (std::size_t at = active.first, end = active.end; at < end; at += hn::Lanes(tag))
    hn::StoreU(hn::LoadU(tag, values + at), tag, reinterpret_cast<T*>(bytes_at(origin + addresses[at])));
}

/// Calls `use` with a function from a thread to the host's address of its bytes.
template <class Use>
HWY_INLINE void with_addresses(const Transfer& transfer, const Use& use) {
  const std::uint64_t origin = transfer.origin;
  const std::uint64_t stride = transfer.stride;
  if (transfer.addresses.width == 0) return use([=](std::size_t thread) { return origin + thread * stride; });
  const auto by_array = [&](const auto* addresses) HWY_ATTR {
    if (stride == 0) return use([=](std::size_t thread) { return origin + addresses[thread]; });
    use([=](std::size_t thread) { return origin + thread * stride + addresses[thread]; });
  };
  transfer.addresses.width == 4 ? by_array(transfer.addresses.as<std::uint32_t>())
                                : by_array(transfer.addresses.as<std::uint64_t>());
}

template <bool Stores, class T>
HWY_NOINLINE void move_each(T* values, const Transfer& transfer, const Active& active) {
  const auto move = [=](std::size_t thread, std::uint64_t address) HWY_ATTR {
    std::byte* const memory = bytes_at(address);
    Stores ? std::memcpy(memory, values + thread, sizeof(T)) : std::memcpy(values + thread, memory, sizeof(T));
  };
  with_addresses(transfer, [&](const auto& address_of) HWY_ATTR {
    for_each_thread(active, [=](std::size_t thread) HWY_ATTR { move(thread, address_of(thread)); });
  });
}

inline void gather(Column to, const Transfer& from, const Active& active) {
  with_type(to.width, [&]<class T>(T) HWY_ATTR {
    if (from.pattern.runs == Pattern::Runs::unknown) return move_each<false>(to.as<T>(), from, active);
    from.addresses.width == 4 ? gather_runs<T, std::uint32_t>(to.as<T>(), from, active)
                              : gather_runs<T, std::uint64_t>(to.as<T>(), from, active);
  });
}

inline void scatter(Column from, const Transfer& to, const Active& active) {
  with_type(from.width, [&]<class T>(T) HWY_ATTR {
    if (to.pattern.spacing != sizeof(T)) return move_each<true>(from.as<T>(), to, active);
    to.addresses.width == 4 ? scatter_runs<T, std::uint32_t>(from.as<T>(), to, active)
                            : scatter_runs<T, std::uint64_t>(from.as<T>(), to, active);
  });
}

}  // namespace ptxact::executor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
