#include "lane_loops.hpp"

#include <cstring>
#include <ptxact/executor/memory.hpp>

// The sets that the catalogue's kernels have, and the baseline.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/lane_loops.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ptxact::executor::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Calls `visit` with a zero of the unsigned type that has `width` bytes.
template <class Visit>
HWY_INLINE auto with_type(std::size_t width, const Visit& visit) {
  if (width == 4) return visit(std::uint32_t{});
  if (width == 8) return visit(std::uint64_t{});
  return width == 2 ? visit(std::uint16_t{}) : visit(std::uint8_t{});
}

template <class Visit>
HWY_INLINE void for_each_thread(const Active& active, const Visit& visit) {
  if (active.dense) {
    for (std::size_t thread = active.first, end = active.end; thread < end; ++thread) visit(thread);
    return;
  }
  for (int warp = active.first_warp(), end = active.end_warp(); warp < end; ++warp) {
    for (const int lane : WarpLanes{active.set.warps[warp]}) visit(static_cast<std::size_t>(warp) * warp_size + lane);
  }
}

void fill(Column to, std::uint64_t base, std::uint64_t stride, int first, int end) {
  with_type(to.width, [=]<class T>(T) HWY_ATTR {
    const hn::CappedTag<T, warp_size> tag;
    const std::size_t lanes = hn::Lanes(tag);
    auto values = hn::Set(tag, static_cast<T>(base));
    if (stride != 0) {
      T start[warp_size];
      for (std::size_t i = 0; i < lanes; ++i) start[i] = static_cast<T>(base + (first + i) * stride);
      values = hn::LoadU(tag, start);
    }
    const auto advance = hn::Set(tag, static_cast<T>(stride * lanes));
    for (T *at = to.as<T>() + first, *last = to.as<T>() + end; at < last; at += lanes) {
      hn::StoreU(values, tag, at);
      values = hn::Add(values, advance);
    }
  });
}

void blend(Column to, const std::byte* from, const Active& active) {
  with_type(to.width, [&]<class T>(T) HWY_ATTR {
    const hn::CappedTag<T, warp_size> tag;
    T* const kept = to.as<T>();
    for (int warp = active.first_warp(), end = active.end_warp(); warp < end; ++warp) {
      std::uint64_t bits = active.set.warps[warp];
      for (int thread = warp * warp_size; bits != 0; thread += hn::Lanes(tag), bits >>= hn::Lanes(tag)) {
        const auto mask = hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&bits));
        const auto fresh = hn::LoadU(tag, reinterpret_cast<const T*>(from) + thread);
        hn::StoreU(hn::IfThenElse(mask, fresh, hn::LoadU(tag, kept + thread)), tag, kept + thread);
      }
    }
  });
}

void test(const std::byte* predicates, bool negated, const Active& among, ThreadSet& passing) {
  const hn::CappedTag<std::uint8_t, warp_size> tag;
  for (int warp = among.first_warp(), end = among.end_warp(); warp < end; ++warp) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(predicates) + std::ptrdiff_t{warp} * warp_size;
    std::uint32_t zeros = 0;
    for (std::size_t lane = 0; lane < warp_size; lane += hn::Lanes(tag)) {
      std::uint64_t bits = 0;
      hn::StoreMaskBits(tag, hn::Eq(hn::LoadU(tag, bytes + lane), hn::Zero(tag)),
                        reinterpret_cast<std::uint8_t*>(&bits));
      zeros |= static_cast<std::uint32_t>(bits << lane);
    }
    passing.warps[warp] = among.set.warps[warp] & (negated ? zeros : ~zeros);
  }
}

template <class T>
Spread spread_of(const T* addresses, const Active& active) {
  const T first = addresses[active.first];
  T low = first;
  T high = first;
  T differing = 0;
  for_each_thread(active, [&](std::size_t thread) HWY_ATTR {
    const T address = addresses[thread];
    low = address < low ? address : low;
    high = address > high ? address : high;
    differing |= address ^ first;
  });
  Spread found{low, high, differing};
  if (!active.dense || (active.first | active.end) % run_length != 0) return found;

  // A stride is of use only if it is small, and then a run that wraps round shows in `low` and `high`.
  const T stride = addresses[active.first + 1] - first;
  if (stride > 16 || addresses[active.first + run_length - 1] != first + (run_length - 1) * stride) return found;
  const hn::CappedTag<T, run_length> tag;
  T steps[run_length];
  for (int i = 0; i < run_length; ++i) steps[i] = i * stride;
  auto astray = hn::Zero(tag);
  for (const T *run = addresses + active.first, *end = addresses + active.end; run < end; run += run_length) {
    for (std::size_t i = 0; i < run_length; i += hn::Lanes(tag)) {
      astray = hn::Or(astray, hn::Xor(hn::LoadU(tag, run + i), hn::Add(hn::Set(tag, *run), hn::LoadU(tag, steps + i))));
    }
  }
  if (hn::AllTrue(tag, hn::Eq(astray, hn::Zero(tag)))) found.run_stride = stride;
  return found;
}

Spread spread(Column addresses, const Active& active) {
  return addresses.width == 4 ? spread_of(addresses.as<std::uint32_t>(), active)
                              : spread_of(addresses.as<std::uint64_t>(), active);
}

template <bool Stores>
HWY_INLINE void move_bytes(void* in_register, std::byte* in_memory, std::size_t size) {
  Stores ? std::memcpy(in_memory, in_register, size) : std::memcpy(in_register, in_memory, size);
}

template <bool Stores, class T, class A>
void move_indexed(T* values, const A* addresses, const Transfer& transfer, const Active& active) {
  const std::uint64_t origin = transfer.origin;
  const std::uint64_t stride = transfer.stride;
  const std::size_t end = active.end;
  if (stride != 0) {
    for_each_thread(active, [=](std::size_t thread) HWY_ATTR {
      move_bytes<Stores>(values + thread, host_pointer(origin + thread * stride + addresses[thread]), sizeof(T));
    });
  } else if (transfer.run_stride == sizeof(T)) {
    for (std::size_t run = active.first; run < end; run += run_length) {
      const hn::CappedTag<T, run_length> tag;
      T* const memory = reinterpret_cast<T*>(host_pointer(origin + addresses[run]));
      for (std::size_t i = 0; i < run_length; i += hn::Lanes(tag)) {
        hn::StoreU(hn::LoadU(tag, (Stores ? values + run : memory) + i), tag, (Stores ? memory : values + run) + i);
      }
    }
  } else if (!Stores && transfer.run_stride == 0) {
    for (std::size_t run = active.first; run < end; run += run_length) {
      const hn::CappedTag<T, run_length> tag;
      T value;
      std::memcpy(&value, host_pointer(origin + addresses[run]), sizeof(T));
      for (std::size_t i = 0; i < run_length; i += hn::Lanes(tag))
        hn::StoreU(hn::Set(tag, value), tag, values + run + i);
    }
  } else {
    for_each_thread(active, [=](std::size_t thread) HWY_ATTR {
      move_bytes<Stores>(values + thread, host_pointer(origin + addresses[thread]), sizeof(T));
    });
  }
}

template <bool Stores>
void move_values(Column column, const Transfer& transfer, const Active& active) {
  with_type(column.width, [&]<class T>(T) HWY_ATTR {
    T* const values = column.as<T>();
    const std::uint64_t origin = transfer.origin;
    const std::uint64_t stride = transfer.stride;
    if (transfer.addresses.width == 4) {
      move_indexed<Stores>(values, transfer.addresses.as<std::uint32_t>(), transfer, active);
    } else if (transfer.addresses.width == 8) {
      move_indexed<Stores>(values, transfer.addresses.as<std::uint64_t>(), transfer, active);
    } else if (stride == sizeof(T) && active.dense) {
      move_bytes<Stores>(values + active.first, host_pointer(origin + active.first * stride),
                         (active.end - active.first) * stride);
    } else {
      for_each_thread(active, [=](std::size_t thread) HWY_ATTR {
        move_bytes<Stores>(values + thread, host_pointer(origin + thread * stride), sizeof(T));
      });
    }
  });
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

constexpr LaneLoops loops{fill, blend, test, spread, move_values<false>, move_values<true>, join, extract};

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
