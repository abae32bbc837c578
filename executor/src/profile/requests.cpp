// These rules give Nsight Compute's counts on Hopper, for the patterns of tests/runtime/programs/access_patterns.py.
#include "requests.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "machine/warp.hpp"

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "profile/requests.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ptxact::executor::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A number for each lane.
using Keys = std::array<std::int16_t, warp_size>;
/// It equals no key, and not itself either.
constexpr std::int16_t absent = -1;

/// For each lane, how many lower ones have its key. Scattered addresses would defeat any branch, so all pairs are
/// compared.
HWY_INLINE Keys count_earlier_equals(const Keys& keys) {
  const hn::CappedTag<std::int16_t, 16> tag;
  HWY_ALIGN std::int16_t padded[2 * warp_size];
  const int step = static_cast<int>(hn::Lanes(tag));
  for (int at = 0; at < warp_size; at += step) {
    const auto own = hn::LoadU(tag, &keys[at]);
    hn::Store(hn::Set(tag, absent - 1), tag, padded + at);
    hn::Store(hn::IfThenElse(hn::Eq(own, hn::Set(tag, absent)), hn::Set(tag, absent - 1), own), tag,
              padded + warp_size + at);
  }
  Keys counts;
  for (int at = 0; at < warp_size; at += step) {
    const auto own = hn::LoadU(tag, &keys[at]);
    auto count = hn::Zero(tag);
#pragma GCC unroll 32
    for (int back = 1; back < at + step; ++back)
      count = hn::Sub(count, hn::VecFromMask(tag, hn::Eq(own, hn::LoadU(tag, padded + warp_size + at - back))));
    hn::StoreU(count, tag, &counts[at]);
  }
  return counts;
}

/// The addresses without their low bits, cut to 15 bits. `are_whole` says whether that merged no two.
HWY_INLINE Keys keys_of(const Request& request, int low_bits, bool& are_whole) {
  const std::uint64_t origin = (request.addresses[0] >> low_bits) - 0x4000;
  std::uint64_t all = 0;
  Keys keys;
  for (int lane = 0; lane < warp_size; ++lane) {
    const std::uint64_t key = (request.addresses[lane] >> low_bits) - origin;
    all |= key;
    keys[lane] = static_cast<std::int16_t>(key & 0x7fff);
  }
  are_whole = all <= 0x7fff;
  return keys;
}

/// Each lane's key is then the lowest lane that has its address, without the low bits.
HWY_NOINLINE Keys leaders_of(const Request& request, int low_bits) {
  Keys leaders;
  for (int lane = 0; lane < warp_size; ++lane) {
    std::int16_t leader = 0;
    while (request.addresses[leader] >> low_bits != request.addresses[lane] >> low_bits) ++leader;
    leaders[lane] = leader;
  }
  return leaders;
}

HWY_INLINE Keys only(std::uint32_t lanes, Keys keys) {
  for (const int lane : WarpLanes{~lanes}) keys[lane] = absent;
  return keys;
}

/// For each of these lanes, how many lower ones of them have its address, without the low bits. 0 for the others.
HWY_INLINE Keys count_repeats(const Request& request, std::uint32_t lanes, int low_bits) {
  bool are_whole = false;
  const Keys repeats = count_earlier_equals(only(lanes, keys_of(request, low_bits, are_whole)));
  return are_whole || repeats == Keys{} ? repeats : count_earlier_equals(only(lanes, leaders_of(request, low_bits)));
}

HWY_INLINE std::uint32_t count_distinct(std::uint32_t lanes, const Keys& repeats) {
  std::int16_t repeated = 0;
  for (const std::int16_t count : repeats) repeated = static_cast<std::int16_t>(repeated + (count != 0 ? 1 : 0));
  return std::popcount(lanes) - repeated;
}

RequestCost global_cost(const Request& request, Use use) {
  constexpr int sector_bits = std::countr_zero(sector_bytes);
  const auto lanes = static_cast<std::uint32_t>(std::popcount(request.lanes));
  const std::uint32_t sectors = count_distinct(request.lanes, count_repeats(request, request.lanes, sector_bits));
  const Keys repeats =
      sectors == lanes ? Keys{} : count_repeats(request, request.lanes, std::countr_zero(request.width));
  const std::uint32_t addresses = count_distinct(request.lanes, repeats);
  const std::uint32_t bytes = addresses * request.width;
  RequestCost cost{sectors, (bytes + sector_bytes - 1) / sector_bytes, bytes};
  if (use != Use::atomic || addresses == lanes) return cost;

  // A sector is sent once for each lane of its most wanted address.
  const Keys sector_of = leaders_of(request, sector_bits);
  std::array<int, warp_size> turns{};
  for (const int lane : WarpLanes{request.lanes})
    turns[sector_of[lane]] = std::max(turns[sector_of[lane]], repeats[lane] + 1);
  cost.taken = std::reduce(turns.begin(), turns.end());
  cost.shares_nothing = true;
  return cost;
}

/// Whether each lane has the address of the lane whose number differs in this bit, where both take part.
bool shares_with_partners(const Request& request, int bit) {
  for (const int lane : WarpLanes{request.lanes}) {
    if ((request.lanes >> (lane ^ bit) & 1) != 0 && request.addresses[lane] != request.addresses[lane ^ bit])
      return false;
  }
  return true;
}

std::uint32_t lanes_served_together(const Request& request, Use use) {
  if (request.width <= bank_bytes) return warp_size;
  const std::uint32_t lanes = bank_count * bank_bytes / request.width;
  const bool is_paired = use == Use::load && (shares_with_partners(request, 1) || shares_with_partners(request, 2));
  return is_paired ? 2 * lanes : lanes;
}

HWY_INLINE bool has_bank_for_each_lane(const Request& request) {
  std::uint32_t banks = 0;
  for (const std::uint64_t address : request.addresses)
    banks |= 1U << (static_cast<std::uint32_t>(address) / bank_bytes % bank_count);
  return std::popcount(banks) == std::popcount(request.lanes);
}

RequestCost shared_cost(const Request& request, Use use) {
  RequestCost cost{.group_lanes = lanes_served_together(request, use), .shares_nothing = use == Use::atomic};
  if (request.width <= bank_bytes && has_bank_for_each_lane(request))
    return {1, 1, 0, warp_size, 1, cost.shares_nothing};
  // Wide accesses are aligned, so two of them that meet in any bank meet in their first.
  Keys words;
  for (int lane = 0; lane < warp_size; ++lane)
    words[lane] = static_cast<std::int16_t>(request.addresses[lane] / bank_bytes);
  for (std::uint32_t first = 0; first < warp_size; first += cost.group_lanes) {
    const std::uint32_t group = request.lanes & (~0U >> (warp_size - cost.group_lanes) << first);
    if (group == 0) continue;
    // No chip has so much shared memory that a word's number could be `absent`.
    const Keys own = only(group, words);
    const Keys repeats = cost.shares_nothing ? Keys{} : count_earlier_equals(own);
    Keys banks;
    for (int lane = 0; lane < warp_size; ++lane) {
      const bool is_served = (own[lane] != absent) & (repeats[lane] == 0);  // NOLINT(*-implicit-bool-conversion)
      banks[lane] = is_served ? static_cast<std::int16_t>(own[lane] & (bank_count - 1)) : absent;
    }
    std::int16_t most_ahead = 0;
    for (const std::int16_t ahead : count_earlier_equals(banks)) most_ahead = ahead > most_ahead ? ahead : most_ahead;
    cost.taken += most_ahead + 1;
    cost.needed += 1;
    cost.degree = std::max<std::uint32_t>(cost.degree, most_ahead + 1);
  }
  return cost;
}

}  // namespace

/// Each bank gets a bit for each of 32 rows. That tells its words apart if they are near, or all differ in their bits.
void word_degrees(const std::uint32_t* addresses, std::uint32_t offset, std::span<std::uint32_t> degrees) {
  const hn::CappedTag<std::uint32_t, 8> tag;
  struct Crowded {
    HWY_ALIGN std::array<std::uint32_t, warp_size> banks, bits, rows;
    std::uint32_t* degree;
    bool is_near;
  };
  std::array<Crowded, 32> room;
  Crowded* end = room.data();
  const auto one = hn::Set(tag, 1);
  const auto low_bits = hn::Set(tag, bank_count - 1);
  for (std::uint32_t& degree : degrees) {
    const auto origin = hn::Set(tag, (addresses[0] + offset) / bank_bytes - 16 * bank_count);
    auto used = hn::Zero(tag);
    auto distances = hn::Zero(tag);
    HWY_UNROLL(4)
    for (std::size_t at = 0; at < warp_size; at += hn::MaxLanes(tag), addresses += hn::MaxLanes(tag)) {
      const auto words = hn::ShiftRight<2>(hn::Add(hn::LoadU(tag, addresses), hn::Set(tag, offset)));
      hn::StoreU(hn::And(words, low_bits), tag, &end->banks[at]);
      hn::StoreU(hn::Shl(one, hn::And(hn::ShiftRight<5>(words), low_bits)), tag, &end->bits[at]);
      hn::StoreU(hn::Zero(tag), tag, &end->rows[at]);
      used = hn::Add(used, hn::Shl(one, hn::And(words, low_bits)));
      distances = hn::Or(distances, hn::Sub(words, origin));
    }
    degree = 1;
    end->degree = &degree;
    end->is_near = hn::AllTrue(tag, hn::Eq(hn::ShiftRight<10>(distances), hn::Zero(tag)));
    // No other sum of 32 powers of two has 32 bits set.
    end += hn::GetLane(hn::SumOfLanes(tag, used)) != ~0U ? 1 : 0;
  }
  const std::span crowded(room.data(), end);
  // Warps take turns, since the lanes of one would wait for each other's stores.
  for (int first = 0; first < warp_size; first += 4) {
    for (Crowded& warp : crowded) {
      HWY_UNROLL(4)
      for (int lane = first; lane < first + 4; ++lane) warp.rows[warp.banks[lane]] |= warp.bits[lane];
    }
  }
  for (const Crowded& warp : crowded) {
    auto most = hn::Zero(tag);
    auto all = hn::Zero(tag);
    HWY_UNROLL(4)
    for (std::size_t bank = 0; bank < bank_count; bank += hn::MaxLanes(tag)) {
      const auto counts = hn::PopulationCount(hn::LoadU(tag, &warp.rows[bank]));
      most = hn::Max(most, counts);
      all = hn::Add(all, counts);
    }
    const bool is_exact = warp.is_near || hn::GetLane(hn::SumOfLanes(tag, all)) == warp_size;
    *warp.degree = is_exact ? hn::GetLane(hn::MaxOfLanes(tag, most)) : 0;
  }
}

RequestCost request_cost(const Request& request, bool is_shared, Use use) {
  return is_shared ? shared_cost(request, use) : global_cost(request, use);
}

}  // namespace ptxact::executor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ptxact::executor {

HWY_EXPORT(request_cost);
HWY_EXPORT(word_degrees);

void find_degrees(const std::uint32_t* addresses, std::uint32_t offset, std::span<std::uint32_t> degrees) {
  HWY_DYNAMIC_DISPATCH(word_degrees)(addresses, offset, degrees);
}

RequestCost cost_of(const Request& request, bool is_shared, Use use) {
  return HWY_DYNAMIC_DISPATCH(request_cost)(request, is_shared, use);
}

}  // namespace ptxact::executor
#endif
