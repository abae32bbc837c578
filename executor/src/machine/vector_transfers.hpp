// The part of lane_loops.cpp for `ld` and `st` of several registers. It is read once for each instruction set.
// Where the threads' vectors lie end to end, whole vectors of the CPU move, and shuffles sort their elements by
// register.
#if defined(PTXACT_VECTOR_TRANSFERS) == defined(HWY_TARGET_TOGGLE)
#ifdef PTXACT_VECTOR_TRANSFERS
#undef PTXACT_VECTOR_TRANSFERS
#else
#define PTXACT_VECTOR_TRANSFERS
#endif

#include <utility>

#include "memory_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::executor::HWY_NAMESPACE {

/// `Count` registers of a few threads. Highway has no shuffle that interleaves whole vectors, so these are the
/// compiler's.
template <class T, std::size_t Count>
struct Bundle {
  static constexpr std::size_t lanes = std::min(two_runs, std::max<std::size_t>(HWY_MAX_BYTES, 16) / sizeof(T));
  typedef T Vector __attribute__((vector_size(lanes * sizeof(T))));  // NOLINT(modernize-use-using): g++ needs it.

  /// Takes the even elements of all the vectors, and then the odd ones. That rotates each element's index by one bit,
  /// so doing it once for each bit of `Count` turns the order in memory into that of the registers.
  template <std::size_t... I>
  HWY_INLINE void deal(std::index_sequence<I...> /*lanes*/) {
    const Bundle given = *this;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Count / 2; ++i) {
      parts[i] = __builtin_shufflevector(given.parts[2 * i], given.parts[2 * i + 1], (2 * I)...);
      parts[Count / 2 + i] = __builtin_shufflevector(given.parts[2 * i], given.parts[2 * i + 1], (2 * I + 1)...);
    }
  }
  /// Undoes `deal`.
  template <std::size_t... I>
  HWY_INLINE void riffle(std::index_sequence<I...> /*lanes*/) {
    const Bundle given = *this;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Count / 2; ++i) {
      const Vector x = given.parts[i];
      const Vector y = given.parts[Count / 2 + i];
      parts[2 * i] = __builtin_shufflevector(x, y, (I / 2 + I % 2 * lanes)...);
      parts[2 * i + 1] = __builtin_shufflevector(x, y, (lanes / 2 + I / 2 + I % 2 * lanes)...);
    }
  }

  /// No vector in memory reaches beyond one run of threads.
  template <bool Stores, class AddressOf>
  HWY_INLINE void move(const std::array<T*, Count>& registers, std::size_t thread, const AddressOf& address_of) {
    const auto in_memory = [&](std::size_t i) HWY_ATTR {
      return bytes_at(address_of(thread + i * lanes / Count) + i * lanes % Count * sizeof(T));
    };
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Count; ++i) {
      Vector part;
      Stores ? std::memcpy(&part, registers[i] + thread, sizeof part) : std::memcpy(&part, in_memory(i), sizeof part);
      parts[i] = part;
    }
#pragma GCC unroll 3
    for (std::size_t bit = 1; bit < Count; bit *= 2)
      Stores ? riffle(std::make_index_sequence<lanes>()) : deal(std::make_index_sequence<lanes>());
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Count; ++i) {
      const Vector part = parts[i];
      Stores ? std::memcpy(in_memory(i), &part, sizeof part) : std::memcpy(registers[i] + thread, &part, sizeof part);
    }
  }

  Vector parts[Count];
};

template <bool Stores, class T, std::size_t Count>
HWY_NOINLINE void move_vectors_of(std::byte* const* columns, const Transfer& transfer, const Active& active) {
  std::array<T*, Count> registers;
  for (std::size_t i = 0; i < Count; ++i) registers[i] = reinterpret_cast<T*>(columns[i]);
  const std::uint64_t origin = transfer.origin;
  const std::uint64_t stride = transfer.stride;
  const Column addresses = transfer.addresses;
  const auto address_of = [=](std::size_t thread) HWY_ATTR {
    if (addresses.width == 0) return origin + thread * stride;
    return origin + thread * stride +
           (addresses.width == 4 ? addresses.as<std::uint32_t>()[thread] : addresses.as<std::uint64_t>()[thread]);
  };
  if ((addresses.width == 0 ? stride : transfer.pattern.spacing) == Count * sizeof(T) && is_whole_pairs(active)) {
    for (std::size_t thread = active.first, end = active.end; thread < end; thread += Bundle<T, Count>::lanes)
      Bundle<T, Count>().template move<Stores>(registers, thread, address_of);
    return;
  }
  for (const std::size_t warp : active.used_warps()) {
    for (const int lane : WarpLanes{active.set.warps[warp]}) {
      const std::size_t thread = warp * warp_size + lane;
      std::byte* const memory = bytes_at(address_of(thread));
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Count; ++i) {
        Stores ? std::memcpy(memory + i * sizeof(T), registers[i] + thread, sizeof(T))
               : std::memcpy(registers[i] + thread, memory + i * sizeof(T), sizeof(T));
      }
    }
  }
}

template <bool Stores>
void move_vectors(std::span<std::byte* const> columns, std::size_t width, const Transfer& transfer,
                  const Active& active) {
  with_type(width, [&]<class T>(T) HWY_ATTR {
    if (columns.size() == 2) return move_vectors_of<Stores, T, 2>(columns.data(), transfer, active);
    if (columns.size() == 4) return move_vectors_of<Stores, T, 4>(columns.data(), transfer, active);
    if constexpr (8 * sizeof(T) <= largest_access) move_vectors_of<Stores, T, 8>(columns.data(), transfer, active);
  });
}

inline constexpr auto gather_vectors = move_vectors<false>;
inline constexpr auto scatter_vectors = move_vectors<true>;

}  // namespace ptxact::executor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
