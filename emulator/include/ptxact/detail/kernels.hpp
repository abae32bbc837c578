// The array kernels by instruction set, so that tests and benchmarks can run each of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ptxact/form.hpp>
#include <span>

namespace ptxact::detail {

struct Arrays {
  const void* source[max_sources];
  void* result;
  std::size_t count;
};

/// The bytes that `count` registers take.
constexpr std::size_t bytes_of(Shape shape, std::size_t count) { return count * (shape.bits() / 8); }

/// `count` registers from `first` on.
Arrays part_of(const Form& form, const Arrays& arrays, std::size_t first, std::size_t count);

/// Kernels take a multiple of this many registers: the most that any vector holds.
inline constexpr std::size_t kernel_block = 32;

struct Kernels {
  const char* name;
  void (*evaluate_blocks)(const Form& form, const Arrays& arrays);
  /// The same results for mul and fma, more slowly, but with no subnormal in the CPU's multiplier.
  void (*multiply_blocks_in_f64)(const Form& form, const Arrays& arrays);
  /// Writes one source of `sweep_operands` for `count` values of `i` from `first`.
  void (*fill_sweep_source)(const Form& form, int source, std::uint32_t first, std::size_t count, void* registers);
  /// Adds up `sweep_term` likewise.
  std::uint64_t (*sum_sweep_terms)(const Form& form, std::uint32_t first, std::size_t count, const void* results);
  /// Whether to turn to `multiply_blocks_in_f64` for tiny operands. Intel's cores multiply subnormals in microcode.
  bool subnormals_stall = false;
};

/// The kernels that this CPU can run, fastest first. The last are plain loops over the scalar model.
std::span<const Kernels> runnable_kernels() noexcept;

/// `evaluate_array` on the given kernels.
void evaluate_with(const Kernels& kernels, const Form& form, const Arrays& arrays) noexcept;

}  // namespace ptxact::detail
