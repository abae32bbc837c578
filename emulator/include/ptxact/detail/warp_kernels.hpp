// Kernels for the executor's commonest forms. An array kernel first reads its form and sets the CPU's floating-point
// state, which takes longer than the arithmetic of a small block. These are compiled for one form each, and they need
// the default state: rounding to nearest, with no flushing and no traps.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <ptxact/detail/kernels.hpp>

namespace ptxact::detail {

/// What a kernel is to compute. A warp is `kernel_block` consecutive registers of each array.
struct Warps {
  /// Bit `i` of `options`: source `i` is one register, which all lanes share.
  static constexpr std::uint32_t shared_sources = 7;
  /// In `options`: products may be subnormal, and the CPU is one whose `Kernels::subnormals_stall`.
  static constexpr std::uint32_t avoid_stalls = 8;

  /// A bit for each warp.
  std::uint32_t which = 0;
  std::uint32_t options = 0;
};

/// `lanes` has a word for each warp, and only the lanes of its bits are written. If it is null, all are.
/// The result may be one of the sources.
using WarpKernel = void (*)(void* result, const void* a, const void* b, const void* c, Warps warps,
                            const std::uint32_t* lanes);
/// The same for the first `count` registers, which are whole warps, with the shared sources fixed.
using DenseKernel = void (*)(void* result, const void* a, const void* b, const void* c, std::size_t count);
/// Computes register `index` of the arrays, and also returns it.
using LaneKernel = std::uint64_t (*)(void* result, const void* a, const void* b, const void* c, std::size_t index);

struct FormKernels {
  /// By the bits of the shared sources. Some are null.
  std::array<DenseKernel, Warps::shared_sources> dense{};
  LaneKernel lane = nullptr;
  WarpKernel warps = nullptr;
  /// `Form::index`.
  int form = 0;
};

/// Every vector instruction set lists the same forms in the same order. The scalar one has none.
std::span<const FormKernels> warp_kernels(const Kernels& instruction_set);

/// Whether this thread's arithmetic has read or made a subnormal since the last call.
bool take_subnormal_flags();

/// `add.f32` and `add.ftz.f32` for a chain of sums: adds each of `addends` to `sum` in turn, and gives `before` the
/// value that each met. Where no operand or sum is subnormal or a NaN, both forms are IEEE 754's sum. False for all
/// other values, and `sum` is then as it was.
inline bool add_ordinary(std::uint32_t& sum, const std::uint32_t* addends, std::uint32_t* before, std::size_t count) {
  // Zero comes last in this order, and the subnormals first.
  const auto rank = [](std::uint32_t bits) { return (2 * bits) - 1; };
  std::uint32_t least = rank(sum);
  auto value = __builtin_bit_cast(float, sum);
  for (std::size_t i = 0; i < count; ++i) {
    before[i] = __builtin_bit_cast(std::uint32_t, value);
    value += __builtin_bit_cast(float, addends[i]);
    least = std::min(least, std::min(rank(addends[i]), rank(__builtin_bit_cast(std::uint32_t, value))));
  }
  // A NaN anywhere makes the last sum one.
  if (least < rank(format_of(Type::f32).min_normal()) || __builtin_isnan(value)) return false;
  sum = __builtin_bit_cast(std::uint32_t, value);
  return true;
}

}  // namespace ptxact::detail
