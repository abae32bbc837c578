// A `CUtensorMap`, in the hardware's layout: some compilers' host code writes the 128 bytes itself.
#pragma once

#include <array>
#include <cstdint>
#include <ptxact/chip.hpp>

namespace ptxact::executor {

/// Any bytes are a value of this type, since kernels build maps field by field. A copy checks the map that it is given.
struct TensorMap {
  static constexpr std::size_t max_rank = 5;
  static constexpr std::size_t alignment = 64;

  std::array<std::uint64_t, 16> words{};
};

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
