// The driver's encoders, with the checks that `cuda.h` documents.
#include "ptxact/executor/tensor_map.hpp"

#include <fmt/core.h>

#include <ptxact/error.hpp>

namespace ptxact::executor {
namespace {

using Element = TensorMap::Element;
using enum TensorMap::Element;

/// In the order of `CUtensorMapDataType`.
constexpr Element driver_elements[] = {u8,  u16,  u32,     s32,  u64,      s64, f16,       f32,
                                       f64, bf16, f32_ftz, tf32, tf32_ftz, b4,  b4_padded, b6_padded};

void require(bool holds, std::string_view rule) {
  if (!holds) throw InputError(fmt::format("in a tensor map, {}", rule));
}

std::uint64_t alignment_of(const TensorMap& map) { return map.interleave == 2 || map.element >= b4_padded ? 32 : 16; }

void set_modes(TensorMap& map, Chip chip, const TensorLayout& layout) {
  const bool is_blackwell = chip.sm >= 100;
  require(layout.data_type >= 0 && layout.data_type < (is_blackwell ? 16 : 13),
          "the data type must be one of the chip's");
  require(layout.interleave >= 0 && layout.interleave <= 2, "the interleave must be none, 16B or 32B");
  require(layout.swizzle >= 0 && layout.swizzle <= (is_blackwell ? 6 : 3), "the swizzle must be one of the chip's");
  require(layout.l2_promotion >= 0 && layout.l2_promotion <= 3, "the L2 promotion must be none, 64B, 128B or 256B");
  map.element = driver_elements[layout.data_type];
  const bool is_float = map.element >= f16 && map.element <= tf32_ftz;
  require(layout.fill == 0 || (layout.fill == 1 && is_float),
          "the fill must be zero, or NaN for a floating-point type");
  map.interleave = static_cast<std::uint8_t>(layout.interleave);
  map.swizzle = static_cast<std::uint8_t>(std::min(layout.swizzle, 3));
  map.atomicity = static_cast<std::uint8_t>(layout.swizzle - map.swizzle);
  map.fills_with_nan = static_cast<std::uint8_t>(layout.fill);
  require(map.interleave != 2 || map.swizzle == 1, "a 32B interleave needs the 32B swizzle");
}

TensorMap encode(Chip chip, const TensorLayout& layout, std::uint32_t inner_box) {
  TensorMap map;
  set_modes(map, chip, layout);
  require(layout.rank >= (map.interleave != 0 ? 3U : 1U) && layout.rank <= TensorMap::max_rank,
          "the rank must be from 1 to 5, and at least 3 with an interleave");
  require(layout.dimensions != nullptr && layout.element_strides != nullptr &&
              (layout.strides != nullptr || layout.rank == 1),
          "no array may be null");
  map.last_dimension = static_cast<std::uint8_t>(layout.rank - 1);
  replace_address(map, layout.address);
  for (std::size_t d = 0; d < layout.rank; ++d) {
    require(layout.dimensions[d] - 1 < std::uint64_t{1} << 32, "each dimension must be from 1 to 2^32");
    require(layout.element_strides[d] - 1 < 8, "each element stride must be from 1 to 8");
    map.last[d] = static_cast<std::uint32_t>(layout.dimensions[d] - 1);
    map.steps[d] = static_cast<std::uint8_t>(layout.element_strides[d]);
    if (d == 0) continue;
    map.strides[d - 1] = layout.strides[d - 1];
    require(map.strides[d - 1] % alignment_of(map) == 0 && map.strides[d - 1] < std::uint64_t{1} << 40,
            fmt::format("each stride must be a multiple of {} bytes, and under 2^40", alignment_of(map)));
  }
  require(inner_box - 1 < 256, "the box must hold from 1 to 256 elements in each dimension");
  map.box[0] = static_cast<std::uint16_t>(inner_box);
  require(map.element != b4 || layout.dimensions[0] % 2 == 0, "4-bit elements must come in pairs");
  require(map.element < b4_padded || (layout.dimensions[0] % 128 == 0 && inner_box == 128),
          "padded elements must come 128 at a time");
  const std::uint32_t inner_bits = inner_box * static_cast<std::uint32_t>(map.element_bits());
  require(map.interleave != 0 || inner_bits % 128 == 0, "the box's first dimension must be a multiple of 16 bytes");
  require(map.interleave != 0 || map.swizzle == 0 || inner_bits <= 128U << map.swizzle,
          "the box's first dimension must fit in the swizzle's span");
  return map;
}

}  // namespace

int TensorMap::element_bits() const {
  constexpr int bits[] = {8, 16, 32, 32, 64, 64, 16, 32, 32, 64, 16, 32, 32, 4, 4, 6};
  return element <= b6_padded ? bits[static_cast<int>(element)] : 0;
}

TensorMap encode_tiled(Chip chip, const TensorLayout& layout, const std::uint32_t* box) {
  require(box != nullptr, "no array may be null");
  TensorMap map = encode(chip, layout, box[0]);
  for (std::size_t d = 1; d < map.rank(); ++d) {
    require(box[d] - 1 < 256, "the box must hold from 1 to 256 elements in each dimension");
    map.box[d] = static_cast<std::uint16_t>(box[d]);
  }
  return map;
}

TensorMap encode_im2col(Chip chip, const TensorLayout& layout, const int* lower_corner, const int* upper_corner,
                        std::uint32_t channels_per_pixel, std::uint32_t pixels_per_column) {
  require(layout.rank >= 3, "im2col needs a rank of 3, 4 or 5");
  require(lower_corner != nullptr && upper_corner != nullptr, "no array may be null");
  require(pixels_per_column - 1 < 1024, "a column must hold from 1 to 1024 pixels");
  TensorMap map = encode(chip, layout, channels_per_pixel);
  map.is_im2col = 1;
  map.box[1] = static_cast<std::uint16_t>(pixels_per_column);
  // The corners share 16 bits between them.
  const int bound = 1 << (16 / (layout.rank - 2) - 1);
  for (std::size_t d = 0; d + 2 < map.rank(); ++d) {
    require(std::min(lower_corner[d], upper_corner[d]) >= -bound && std::max(lower_corner[d], upper_corner[d]) < bound,
            fmt::format("each corner must be from {} to {} at this rank", -bound, bound - 1));
    require(lower_corner[d] <= std::int64_t{map.last[d + 1]} + upper_corner[d], "the corners must enclose a pixel");
    map.lower_corner[d] = static_cast<std::int16_t>(lower_corner[d]);
    map.upper_corner[d] = static_cast<std::int16_t>(upper_corner[d]);
  }
  return map;
}

void replace_address(TensorMap& map, std::uint64_t address) {
  require(address % alignment_of(map) == 0, fmt::format("the address must be a multiple of {}", alignment_of(map)));
  map.address = address;
}

}  // namespace ptxact::executor
