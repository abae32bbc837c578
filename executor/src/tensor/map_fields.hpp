// The fields of a tensor map, and where its 128 bytes have them.
#pragma once

#include <array>
#include <cstdint>
#include <ptxact/executor/tensor_map.hpp>

#include "swizzle.hpp"

namespace ptxact::executor::tensor {

/// Numbered as for `tensormap.replace`, which differs from the driver.
enum class Element : std::uint8_t {
  u8,
  u16,
  u32,
  s32,
  u64,
  s64,
  f16,
  f32,
  f32_ftz,
  f64,
  bf16,
  tf32,
  tf32_ftz,
  b4,
  b4_padded,
  b6_padded,
  unknown
};

struct MapFields {
  static constexpr std::size_t max_rank = TensorMap::max_rank;

  MapFields() = default;
  explicit MapFields(const TensorMap& map);

  /// Each field is cut to its width, and the bits of no field stay as they are.
  void write_to(TensorMap& map) const;

  std::size_t rank() const { return last_dimension + std::size_t{1}; }
  /// In global memory. 0 for `Element::unknown`.
  int element_bits() const;
  /// Shared memory has 16 bytes for each 16 elements, which are narrower.
  bool is_padded() const { return element == Element::b4_padded || element == Element::b6_padded; }
  int shared_bits() const { return is_padded() ? 8 : element_bits(); }
  /// An interleaved tensor has its channels in slices of this size, and its first coordinate counts slices. 0
  /// otherwise.
  std::uint32_t slice_bytes() const { return interleave * chunk_bytes; }
  /// The dimension of an image's width. Height and depth follow it. With an interleave, the channels come after them.
  std::size_t width_dimension() const { return interleave != 0 ? 0 : 1; }
  Swizzle pattern() const;
  /// The least that a row of the box takes in shared memory, and with a swizzle the most.
  std::uint32_t span() const { return swizzle == 4 ? 96 : pattern().span; }

  std::uint64_t address = 0;
  std::array<std::uint64_t, max_rank - 1> strides{};  ///< In bytes, from dimension 1 up.
  std::array<std::uint32_t, max_rank> last{};         ///< Each dimension's size, less one.
  /// For im2col, the channels of a pixel and then the pixels.
  std::array<std::uint32_t, max_rank> box{1, 1, 1, 1, 1};
  std::array<std::uint32_t, max_rank> steps{1, 1, 1, 1, 1};  ///< The traversal strides.
  std::array<std::int32_t, 3> lower_corner{};
  std::array<std::int32_t, 3> upper_corner{};
  std::uint32_t last_dimension = 0;  ///< The rank, less one.
  Element element = Element::u8;
  std::uint32_t interleave = 0;  ///< 1 for 16 bytes, 2 for 32.
  std::uint32_t swizzle = 0;     ///< 1, 2, 3 or 4 for spans of 32, 64, 128 or 96 bytes.
  std::uint32_t atomicity = 0;   ///< Pieces of 16 bytes, of 32, of 32 with a flip, or of 64.
  std::uint32_t l2_promotion = 0;
  bool fills_with_nan = false;
  bool is_im2col = false;
};

}  // namespace ptxact::executor::tensor
