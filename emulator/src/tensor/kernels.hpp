// What the tile routine asks of each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ptxact/tensor/unit.hpp>

namespace ptxact::tensor {

/// Every row of B and of the sums is padded to a multiple of this, the most lanes that a vector has.
inline constexpr std::size_t column_group = 16;

/// The most rows and columns of a block. Its sums stay in the second-level cache, and its elements are decoded once for
/// this many products each.
inline constexpr std::size_t block_size = 256;

/// The elements that one instruction takes from a block of A or B, each in 32 bits, or in 64 for f64.
struct Panel {
  /// Element bits, which decoding turns into f32 significands.
  std::uint32_t* values;
  /// Each element's scale, if the form has any, which decoding turns into exponents.
  std::uint32_t* exponents;
  /// Room for the exponents in 16 bits each.
  std::uint32_t* paired_exponents;
  /// A multiple of `column_group`.
  std::size_t count;
};

/// One instruction on a block of D. The products stand in the order in which the steps take them.
struct Issue {
  const TensorForm& form;
  const TensorUnit& unit;
  std::size_t rows;
  std::size_t columns;
  /// Between the rows of `b`.
  std::size_t stride;
  /// `rows` by `form.products()`, and `form.k` by `stride`.
  Panel a;
  Panel b;
  /// For a sparse form, in the shape of `a`: where in `b` each product's row starts.
  const std::uint32_t* partners;
  /// f32, s32 or f64. f16 sums are held as f32.
  std::uint32_t* sums;
  std::size_t sums_stride;
};

struct TileKernels {
  /// From the bits of C to sums, and from sums to the bits of D, in place.
  void (*open_sums)(Type accumulator, std::uint32_t* sums, std::size_t count);
  void (*close_sums)(Type accumulator, std::uint32_t* sums, std::size_t count);
  /// Returns true only if the sums are f32 and finite, and so are the bits of D already.
  bool (*issue)(const Issue& issue);
};

extern const TileKernels avx512_tile_kernels;
extern const TileKernels avx2_tile_kernels;
extern const TileKernels neon_tile_kernels;

}  // namespace ptxact::tensor
