// The driver's encoders, with the checks that `cuda.h` documents.
#include "ptxact/executor/tensor_map.hpp"

#include <fmt/core.h>

#include <ptxact/error.hpp>

#include "map_fields.hpp"

namespace ptxact::executor {
namespace {

using tensor::Element;
using tensor::MapFields;
using enum Element;

/// In the order of `CUtensorMapDataType`.
constexpr Element driver_elements[] = {u8,  u16,  u32,     s32,  u64,      s64, f16,       f32,
                                       f64, bf16, f32_ftz, tf32, tf32_ftz, b4,  b4_padded, b6_padded};

constexpr std::uint64_t largest_box_bytes = std::uint64_t{228} << 10;

void require(bool holds, std::string_view rule) {
  if (!holds) throw InputError(fmt::format("in a tensor map, {}", rule));
}

std::uint64_t alignment_of(const MapFields& map) { return map.interleave == 2 || map.is_padded() ? 32 : 16; }

void set_address(MapFields& map, std::uint64_t address) {
  require(address % alignment_of(map) == 0, fmt::format("the address must be a multiple of {}", alignment_of(map)));
  map.address = address;
}

void set_modes(MapFields& map, Chip chip, const TensorLayout& layout) {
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
  map.interleave = layout.interleave;
  map.swizzle = std::min(layout.swizzle, 3);
  map.atomicity = layout.swizzle - map.swizzle;
  map.fills_with_nan = layout.fill != 0;
  map.l2_promotion = layout.l2_promotion;
  const bool takes_padding =
      map.swizzle % 3 == 0 && (map.atomicity < 2 || (map.atomicity == 3 && map.element != b4_padded));
  require(!map.is_padded() || takes_padding,
          "padded elements must have no swizzle, or one of 128 bytes that suits them");
  require(map.element != b6_padded || map.interleave == 0, "6-bit elements cannot be interleaved");
}

MapFields fields_of(Chip chip, const TensorLayout& layout, std::uint32_t inner_box) {
  MapFields map;
  set_modes(map, chip, layout);
  require(layout.rank >= (map.interleave != 0 ? 3U : 1U) && layout.rank <= TensorMap::max_rank,
          "the rank must be from 1 to 5, and at least 3 with an interleave");
  require(layout.dimensions != nullptr && layout.element_strides != nullptr &&
              (layout.strides != nullptr || layout.rank == 1),
          "no array may be null");
  map.last_dimension = layout.rank - 1;
  set_address(map, layout.address);
  for (std::size_t d = 0; d < layout.rank; ++d) {
    require(layout.dimensions[d] - 1 < std::uint64_t{1} << 32, "each dimension must be from 1 to 2^32");
    require(layout.element_strides[d] - 1 < 8, "each element stride must be from 1 to 8");
    map.last[d] = static_cast<std::uint32_t>(layout.dimensions[d] - 1);
    map.steps[d] = layout.element_strides[d];
    if (d == 0) continue;
    map.strides[d - 1] = layout.strides[d - 1];
    require(map.strides[d - 1] % alignment_of(map) == 0 && map.strides[d - 1] < std::uint64_t{1} << 40,
            fmt::format("each stride must be a multiple of {} bytes, and under 2^40", alignment_of(map)));
  }
  require(inner_box - 1 < 256, "the box must hold from 1 to 256 elements in each dimension");
  map.box[0] = inner_box;
  require(map.element != b4 || layout.dimensions[0] % 2 == 0, "4-bit elements must come in pairs");
  require(!map.is_padded() || (layout.dimensions[0] % 128 == 0 && inner_box == 128),
          "padded elements must come 128 at a time");
  const std::uint32_t inner_bits = inner_box * static_cast<std::uint32_t>(map.shared_bits());
  require(inner_bits % 128 == 0, "the box's first dimension must be a multiple of 16 bytes");
  require(map.interleave != 0 || map.swizzle == 0 || inner_bits <= 128U << map.swizzle,
          "the box's first dimension must fit in the swizzle's span");
  return map;
}

/// The driver adds the box's bytes and the swizzle's period, which no copy reads.
TensorMap encoded(const MapFields& fields) {
  TensorMap map;
  fields.write_to(map);
  std::uint64_t bits = fields.element_bits();
  for (std::size_t d = 0; d < MapFields::max_rank; ++d)
    bits *= fields.box[d] / (fields.is_im2col ? 1 : fields.steps[d]);
  require(bits / 8 <= largest_box_bytes, "the box must fit in shared memory");
  map.words[8] = static_cast<std::uint32_t>(bits / 8);
  map.words[9] = fields.swizzle == 0 ? 16 : 128 << fields.swizzle;
  return map;
}

}  // namespace

TensorMap encode_tiled(Chip chip, const TensorLayout& layout, const std::uint32_t* box) {
  require(box != nullptr, "no array may be null");
  MapFields map = fields_of(chip, layout, box[0]);
  for (std::size_t d = 1; d < map.rank(); ++d) {
    require(box[d] - 1 < 256, "the box must hold from 1 to 256 elements in each dimension");
    map.box[d] = box[d];
  }
  return encoded(map);
}

TensorMap encode_im2col(Chip chip, const TensorLayout& layout, const int* lower_corner, const int* upper_corner,
                        std::uint32_t channels_per_pixel, std::uint32_t pixels_per_column) {
  require(layout.rank >= 3, "im2col needs a rank of 3, 4 or 5");
  require(lower_corner != nullptr && upper_corner != nullptr, "no array may be null");
  require(pixels_per_column - 1 < 1024, "a column must hold from 1 to 1024 pixels");
  MapFields map = fields_of(chip, layout, channels_per_pixel);
  map.is_im2col = true;
  map.box[1] = pixels_per_column;
  // The corners share 16 bits between them.
  const int bound = 1 << (16 / (layout.rank - 2) - 1);
  for (std::size_t d = 0; d + 2 < map.rank(); ++d) {
    require(std::min(lower_corner[d], upper_corner[d]) >= -bound && std::max(lower_corner[d], upper_corner[d]) < bound,
            fmt::format("each corner must be from {} to {} at this rank", -bound, bound - 1));
    const std::int64_t last = map.last[map.width_dimension() + d];
    require(lower_corner[d] <= last + upper_corner[d], "the corners must enclose a pixel");
    map.lower_corner[d] = lower_corner[d];
    map.upper_corner[d] = upper_corner[d];
  }
  return encoded(map);
}

void replace_address(TensorMap& map, std::uint64_t address) {
  MapFields fields(map);
  set_address(fields, address);
  fields.write_to(map);
}

}  // namespace ptxact::executor
