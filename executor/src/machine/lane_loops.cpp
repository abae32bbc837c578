#include "lane_loops.hpp"

#include <cstring>
#include <numeric>
#include <ptxact/executor/memory.hpp>
#include <utility>

// The sets that the catalogue's kernels have, and the baseline.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/lane_loops.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>

#include "memory_loops.hpp"
#include "vector_transfers.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::executor::HWY_NAMESPACE {
namespace {

/// Writes whole warps of an array from `vector_at(tag, thread)`.
template <class T, class VectorAt>
HWY_INLINE void write_warps(T* to, std::uint32_t warps, const std::uint32_t* lanes, const VectorAt& vector_at) {
  constexpr hn::CappedTag<T, warp_size> tag;
  for (const std::size_t warp : WarpLanes{warps}) {
    const std::size_t first = warp * warp_size;
    if (lanes == nullptr) {
      HWY_UNROLL(8)
      for (std::size_t i = 0; i < warp_size; i += hn::MaxLanes(tag))
        hn::StoreU(vector_at(tag, first + i), tag, to + first + i);
      continue;
    }
    const std::uint32_t written = lanes[warp];
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < warp_size; i += hn::MaxLanes(tag)) {
      T* const at = to + first + i;
      hn::StoreU(hn::IfThenElse(mask_of(tag, written >> i), vector_at(tag, first + i), hn::LoadU(tag, at)), tag, at);
    }
  }
}

template <class T>
constexpr std::array<T, warp_size> lane_numbers = [] {
  std::array<T, warp_size> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

void fill(Column to, std::uint64_t base, std::uint64_t stride, std::uint32_t warps, const std::uint32_t* lanes) {
  with_type(to.width, [=]<class T>(T) HWY_ATTR {
    constexpr hn::CappedTag<T, warp_size> tag;
    if (stride == 0) {
      const auto value = hn::Set(tag, static_cast<T>(base));
      return write_warps(to.as<T>(), warps, lanes, [=](auto, std::size_t) HWY_ATTR { return value; });
    }
    T steps[hn::MaxLanes(tag)];
    for (std::size_t i = 0; i < hn::MaxLanes(tag); ++i) steps[i] = static_cast<T>(lane_numbers<T>[i] * stride);
    write_warps(to.as<T>(), warps, lanes, [=, offsets = hn::LoadU(tag, steps)](auto, std::size_t thread) HWY_ATTR {
      return hn::Add(offsets, hn::Set(tag, static_cast<T>(base + thread * stride)));
    });
  });
}

void copy(Column to, const std::byte* from, std::uint32_t warps, const std::uint32_t* lanes) {
  with_type(to.width, [=]<class T>(T) HWY_ATTR {
    write_warps(to.as<T>(), warps, lanes, [=](auto tag, std::size_t thread) HWY_ATTR {
      return hn::LoadU(tag, reinterpret_cast<const T*>(from) + thread);
    });
  });
}

void broadcast(Column to, const std::uint32_t* by_warp, const std::uint32_t* masks, std::uint32_t warps,
               const std::uint32_t* lanes) {
  if (to.width == 1) {
    return write_warps(to.as<std::uint8_t>(), warps, lanes, [=](auto tag, std::size_t thread) HWY_ATTR {
      return hn::Set(tag, static_cast<std::uint8_t>(by_warp[thread / warp_size]));
    });
  }
  write_warps(to.as<std::uint32_t>(), warps, lanes, [=](auto tag, std::size_t thread) HWY_ATTR {
    const auto value = hn::Set(tag, by_warp[thread / warp_size]);
    return masks == nullptr ? value : hn::And(value, hn::LoadU(tag, masks + thread));
  });
}

/// The values of `Count` vectors at these indices, which are taken modulo their length.
template <std::size_t Count, class Vector>
HWY_INLINE Vector look_up(const Vector* table, Vector indices) {
  constexpr hn::DFromV<Vector> tag;
  constexpr std::uint32_t length = Count * hn::MaxLanes(tag);
  if constexpr (Count == 1) {
    return hn::TableLookupLanes(*table, hn::IndicesFromVec(tag, hn::And(indices, hn::Set(tag, length - 1))));
  } else {
    return hn::IfThenElse(hn::TestBit(indices, hn::Set(tag, length / 2)),
                          look_up<Count / 2>(table + Count / 2, indices), look_up<Count / 2>(table, indices));
  }
}

template <Shuffle Mode>
void shuffle_by(const std::uint32_t* values, Words b, Words c, const Active& active, std::uint32_t* results,
                std::uint8_t* in_range) {
  constexpr hn::CappedTag<std::uint32_t, warp_size> tag;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  alignas(64) std::uint32_t sources[warp_size];
  alignas(64) std::uint8_t flags[warp_size];
  const auto find_sources = [&](const auto& b_of, const auto& c_of) HWY_ATTR {
    for (int lane = 0; lane < warp_size; ++lane) {
      const ShuffleSource source = shuffle_source(Mode, lane, b_of(lane), c_of(lane));
      sources[lane] = source.lane;
      flags[lane] = source.in_range ? 1 : 0;
    }
  };
  if (b.each == nullptr) find_sources([=](int) { return b.common; }, [=](int) { return c.common; });
  for (const std::size_t warp : active.used_warps()) {
    const std::size_t first = warp * warp_size;
    if (b.each != nullptr)
      find_sources([=](int lane) { return b.each[first + lane]; }, [=](int lane) { return c.each[first + lane]; });
    hn::Vec<decltype(tag)> given[warp_size / lanes];
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < warp_size; i += lanes)
      given[i / lanes] =
          hn::IfThenElseZero(mask_of(tag, active.set.warps[warp] >> i), hn::LoadU(tag, values + first + i));
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < warp_size; i += lanes)
      hn::StoreU(look_up<warp_size / lanes>(given, hn::Load(tag, sources + i)), tag, results + first + i);
    if (in_range != nullptr) std::memcpy(in_range + first, flags, warp_size);
  }
}

void shuffle(Shuffle mode, const std::uint32_t* values, Words b, Words c, const Active& active, std::uint32_t* results,
             std::uint8_t* in_range) {
  constexpr std::array by_mode{shuffle_by<Shuffle::up>, shuffle_by<Shuffle::down>, shuffle_by<Shuffle::butterfly>,
                               shuffle_by<Shuffle::index>};
  by_mode[static_cast<std::size_t>(mode)](values, b, c, active, results, in_range);
}

template <class Tag>
HWY_INLINE std::uint32_t bits_of(Tag tag, hn::Mask<Tag> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return static_cast<std::uint32_t>(bits);
}

/// The set is made in registers and stored as vectors, since later loads of it would wait for smaller stores.
Passing test(const std::byte* predicates, bool negated, const Active& among, Active& passing) {
  constexpr hn::CappedTag<std::uint8_t, warp_size> bytes;
  constexpr hn::CappedTag<std::uint32_t, 4> words;
  constexpr std::size_t count = hn::MaxLanes(words);
  const auto flip = hn::Set(words, negated ? 0 : whole_warp);
  std::uint32_t some = 0;
  std::uint32_t all = 0;
  auto failed = hn::Zero(words);
  passing.set.clear();
  for (std::size_t first = among.first_warp() / count * count; std::cmp_less(first, among.end_warp()); first += count) {
    std::uint32_t zeros[count] = {};
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < count; ++i) {
      // A warp beyond the block's end has no predicates.
      const std::size_t warp = std::min<std::size_t>(first + i, among.end_warp() - 1);
      const auto* const given = reinterpret_cast<const std::uint8_t*>(predicates) + warp * warp_size;
      for (std::size_t lane = 0; lane < warp_size; lane += hn::MaxLanes(bytes))
        zeros[i] |= bits_of(bytes, hn::Eq(hn::LoadU(bytes, given + lane), hn::Zero(bytes))) << lane;
    }
    const auto present = hn::LoadU(words, &among.set.warps[first]);
    const auto ayes = hn::And(present, hn::Xor(hn::LoadU(words, zeros), flip));
    hn::StoreU(ayes, words, &passing.set.warps[first]);
    failed = hn::Or(failed, hn::Xor(present, ayes));
    some |= bits_of(words, hn::Ne(ayes, hn::Zero(words))) << first;
    all |= bits_of(words, hn::Eq(ayes, hn::Set(words, whole_warp))) << first;
  }
  if (some == 0) return Passing::none;
  if (hn::AllTrue(words, hn::Eq(failed, hn::Zero(words)))) return Passing::all;
  passing.summarise(some, all);
  return Passing::some;
}

void join(Column whole, Column low, Column high, int first, int end) {
  with_type(low.width, [=]<class Half>(Half) HWY_ATTR {
    if constexpr (sizeof(Half) < 8) {
      using Whole = hwy::MakeWide<Half>;
      Whole* HWY_RESTRICT const to = whole.as<Whole>();
      for (std::size_t i = first; i < static_cast<std::size_t>(end); ++i) {
        to[i] = static_cast<Whole>(low.as<Half>()[i] | Whole{high.as<Half>()[i]} << (8 * sizeof(Half)));
      }
    }
  });
}

void extract(Column half, Column whole, bool high, int first, int end) {
  with_type(half.width, [=]<class Half>(Half) HWY_ATTR {
    if constexpr (sizeof(Half) < 8) {
      Half* HWY_RESTRICT const to = half.as<Half>();
      const int shift = high ? 8 * sizeof(Half) : 0;
      for (std::size_t i = first; i < static_cast<std::size_t>(end); ++i) {
        to[i] = static_cast<Half>(whole.as<hwy::MakeWide<Half>>()[i] >> shift);
      }
    }
  });
}

constexpr LaneLoops loops{fill,   copy,    broadcast,      shuffle,         test, spread,
                          gather, scatter, gather_vectors, scatter_vectors, join, extract};

}  // namespace
}  // namespace ptxact::executor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ptxact::executor {

const LaneLoops& lane_loops_for([[maybe_unused]] std::string_view instruction_set) {
#if HWY_TARGETS & HWY_AVX3
  if (instruction_set == "AVX-512") return N_AVX3::loops;
#endif
#if HWY_TARGETS & HWY_AVX2
  if (instruction_set == "AVX2") return N_AVX2::loops;
#endif
  return HWY_STATIC_DISPATCH(loops);
}

}  // namespace ptxact::executor
#endif
