// The loops that move values between registers, masks and memory, compiled for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "shuffle.hpp"
#include "thread_set.hpp"

namespace ptxact::executor {

/// Loads and stores move this many threads' values at once where their addresses allow.
inline constexpr int run_length = 8;
/// In bytes, of one thread.
inline constexpr std::size_t largest_access = 32;

/// What is regular about the addresses of the active threads. It is looked for only in whole pairs of runs.
struct Pattern {
  enum class Runs : std::uint8_t { unknown, scattered, evenly_spaced };

  Runs runs = Runs::unknown;
  /// If they are evenly spaced: within every run of threads, each address is this much past the one before.
  std::uint8_t spacing = 0;
  /// If not 0, threads this far apart have the same address.
  std::uint16_t period = 0;
};

/// What one pass learns about the addresses of the active threads.
struct Spread {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  /// All agree in the bits below the lowest that is set here.
  std::uint32_t differing = 0;
  Pattern pattern;
};

/// Thread `t`'s value lies at the host address `origin + t * stride + addresses[t]`, which has been checked.
struct Transfer {
  std::uint64_t address_of(int thread) const {
    return origin + thread * stride + (addresses.width != 0 ? addresses.get(thread) : 0);
  }

  std::uint64_t origin = 0;
  std::uint64_t stride = 0;
  /// Of width 0, for none.
  Column addresses;
  /// Of `addresses`, if `stride` is 0.
  Pattern pattern;
};

enum class Passing : std::uint8_t { none, some, all };

/// A 32-bit operand: an array with a value for each thread, or else the one that all have.
struct Words {
  const std::uint32_t* each = nullptr;
  std::uint32_t common = 0;
};

/// `warps` has a bit for each warp to write. `lanes` has a word for each warp with the lanes to write, or is null.
struct LaneLoops {
  /// Sets thread `t` to `base + t * stride`.
  void (*fill)(Column to, std::uint64_t base, std::uint64_t stride, std::uint32_t warps, const std::uint32_t* lanes);
  void (*copy)(Column to, const std::byte* from, std::uint32_t warps, const std::uint32_t* lanes);
  /// Gives each thread its warp's value, ANDed with its own of `masks` unless that is null.
  void (*broadcast)(Column to, const std::uint32_t* by_warp, const std::uint32_t* masks, std::uint32_t warps,
                    const std::uint32_t* lanes);
  /// Does `shfl` in the warps of `active`, to which other lanes give 0. `b` and `c` are both arrays, or neither is.
  /// `in_range` may be null.
  void (*shuffle)(Shuffle mode, const std::uint32_t* values, Words b, Words c, const Active& active,
                  std::uint32_t* results, std::uint8_t* in_range);
  /// Finds the threads of `among` whose predicate is other than `negated`. It measures them only if they are `some`.
  Passing (*test)(const std::byte* predicates, bool negated, const Active& among, Active& passing);
  void (*spread)(Column addresses, const Active& active, Spread& found);
  void (*gather)(Column to, const Transfer& from, const Active& active);
  void (*scatter)(Column from, const Transfer& to, const Active& active);
  /// The same for 2, 4 or 8 registers, whose values lie side by side in memory.
  void (*gather_vectors)(std::span<std::byte* const> to, std::size_t width, const Transfer& from, const Active& active);
  void (*scatter_vectors)(std::span<std::byte* const> from, std::size_t width, const Transfer& to,
                          const Active& active);
  /// Between a register and its halves, in whole warps.
  void (*join)(Column whole, Column low, Column high, int first, int end);
  void (*extract)(Column half, Column whole, bool high, int first, int end);
};

/// For the name of one of `detail::runnable_kernels()`.
const LaneLoops& lane_loops_for(std::string_view instruction_set);

}  // namespace ptxact::executor
