// What a `CUtensorMap` holds here. The layout is our own: programs may reach it only through the driver's encoders
// and PTX's `tensormap` instructions.
#pragma once

#include <array>
#include <cstdint>
#include <ptxact/chip.hpp>

namespace ptxact::executor {

/// Any bytes are a value of this type, since kernels build maps field by field. A copy checks the map that it is given.
struct TensorMap {
  static constexpr std::size_t max_rank = 5;
  static constexpr std::size_t alignment = 64;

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
    b6_padded
  };

  std::uint64_t address = 0;
  std::array<std::uint64_t, max_rank - 1> strides{};  ///< In bytes, from dimension 1 up.
  std::array<std::uint32_t, max_rank> last{};         ///< Each dimension's size, less one.
  std::array<std::uint16_t, max_rank> box{};          ///< For im2col, the channels of a pixel and then the pixels.
  std::array<std::int16_t, 3> lower_corner{};
  std::array<std::int16_t, 3> upper_corner{};
  std::array<std::uint8_t, max_rank> steps{};  ///< The traversal strides.
  std::uint8_t last_dimension = 0;             ///< The rank, less one.
  Element element = Element::u8;
  std::uint8_t interleave = 0;  ///< 1 for 16 bytes, 2 for 32.
  std::uint8_t swizzle = 0;     ///< 1, 2 or 3 for spans of 32, 64 or 128 bytes.
  std::uint8_t atomicity = 0;   ///< 0 for pieces of 16 bytes.
  std::uint8_t fills_with_nan = 0;
  std::uint8_t is_im2col = 0;
  std::array<std::uint8_t, 34> unused{};

  std::size_t rank() const { return last_dimension + std::size_t{1}; }
  /// 0 if `element` names nothing.
  int element_bits() const;
};
static_assert(sizeof(TensorMap) == 128);

/// The arguments that the driver's encoders share. The enumerations have the numbers of `cuda.h`.
struct TensorLayout {
  int data_type = 0;
  std::uint32_t rank = 0;
  std::uint64_t address = 0;
  const std::uint64_t* dimensions = nullptr;
  const std::uint64_t* strides = nullptr;  ///< One fewer than the rank.
  const std::uint32_t* element_strides = nullptr;
  int interleave = 0;
  int swizzle = 0;
  int l2_promotion = 0;
  int fill = 0;
};

/// `cuTensorMapEncodeTiled`. Like the two below, it throws an `InputError` that names the rule that was broken.
TensorMap encode_tiled(Chip chip, const TensorLayout& layout, const std::uint32_t* box);

/// `cuTensorMapEncodeIm2col`. Each corner has two numbers fewer than the rank.
TensorMap encode_im2col(Chip chip, const TensorLayout& layout, const int* lower_corner, const int* upper_corner,
                        std::uint32_t channels_per_pixel, std::uint32_t pixels_per_column);

/// `cuTensorMapReplaceAddress`.
void replace_address(TensorMap& map, std::uint64_t address);

}  // namespace ptxact::executor
