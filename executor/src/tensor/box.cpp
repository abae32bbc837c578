#include "box.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ptxact::executor::tensor {
namespace {

using Point = std::array<std::int64_t, TensorMap::max_rank>;

/// No chip has more shared memory.
constexpr std::uint64_t largest_box = std::uint64_t{256} << 10;

std::uint64_t rows_along(const TensorMap& map, std::size_t d) {
  return (map.box[d] + map.steps[d] - 1U) / map.steps[d];
}

std::uint64_t row_count(const TensorMap& map, BoxMode mode) {
  if (mode != BoxMode::tiled) return mode == BoxMode::im2col ? map.box[1] : 4;
  std::uint64_t count = 1;
  for (std::size_t d = 1; d < map.rank(); ++d) count *= rows_along(map, d);
  return count;
}

std::optional<std::uint64_t> address_of(const TensorMap& map, const Point& point) {
  std::uint64_t address = map.address + static_cast<std::uint64_t>(point[0] * map.element_bits() / 8);
  for (std::size_t d = 1; d < map.rank(); ++d) {
    if (point[d] < 0 || point[d] > map.last[d]) return std::nullopt;
    address += static_cast<std::uint64_t>(point[d]) * map.strides[d - 1];
  }
  return address;
}

Point tiled_row(const TensorMap& map, Point point, std::uint64_t row) {
  for (std::size_t d = 1; d < map.rank(); ++d) {
    point[d] += static_cast<std::int64_t>(row % rows_along(map, d) * map.steps[d]);
    row /= rows_along(map, d);
  }
  return point;
}

/// Walks width, height and depth between the corners, and then goes on to the next image.
void next_pixel(const TensorMap& map, Point& pixel) {
  std::size_t d = 1;
  for (; d < map.last_dimension; ++d) {
    pixel[d] += map.steps[d];
    if (pixel[d] <= std::int64_t{map.last[d]} + map.upper_corner[d - 1]) return;
    pixel[d] = map.lower_corner[d - 1];
  }
  pixel[d] += map.steps[d];
}

std::optional<std::string> unemulated_part(const TensorMap& map) {
  if (map.interleave != 0) return "an interleaved layout";
  if (map.element >= TensorMap::Element::b4_padded) return "padded 4-bit or 6-bit elements";
  if (map.swizzle > 3 || map.atomicity != 0) return "a swizzle of 96 bytes, or of pieces other than 16 bytes";
  return std::nullopt;
}

}  // namespace

std::optional<Flaw> flaw_of(const TensorMap& map, const BoxRequest& request) {
  const bool is_im2col = request.mode == BoxMode::im2col;
  const auto is_step = [](std::uint8_t step) { return step >= 1 && step <= 8; };
  const auto is_side = [](std::uint16_t side) { return side >= 1 && side <= 1024; };
  if (map.rank() > TensorMap::max_rank || map.element_bits() == 0 ||
      !std::all_of(map.steps.begin(), map.steps.begin() + map.rank(), is_step) ||
      !std::all_of(map.box.begin(), map.box.begin() + (map.is_im2col != 0 ? 2 : map.rank()), is_side)) {
    return Flaw{"these 128 bytes are no tensor map"};
  }
  if (map.rank() != request.rank) return Flaw{fmt::format("the tensor map has {} dimensions", map.rank())};
  if (is_im2col != (map.is_im2col != 0)) return Flaw{"the tensor map was made for another mode"};
  if (const auto part = unemulated_part(map))
    return Flaw{fmt::format("a tensor map with {} is not emulated", *part), true};
  const int row_bits = map.box[0] * map.element_bits();
  if (row_bits % 128 != 0 || (map.swizzle != 0 && row_bits > 128 << map.swizzle)) {
    return Flaw{"a row of the box must be a multiple of 16 bytes, and fit in the swizzle's span"};
  }
  if (row_count(map, request.mode) * row_bits / 8 > largest_box) return Flaw{"the box is larger than shared memory"};
  if (request.coordinates[0] * map.element_bits() % 128 != 0) {
    return Flaw{fmt::format("the first coordinate, {}, is no multiple of 16 bytes", request.coordinates[0])};
  }
  for (std::size_t d = 1; is_im2col && d < map.last_dimension; ++d) {
    if (request.coordinates[d] < map.lower_corner[d - 1] ||
        request.coordinates[d] > std::int64_t{map.last[d]} + map.upper_corner[d - 1]) {
      return Flaw{fmt::format("the coordinate {} is outside the corners of the tensor map", request.coordinates[d])};
    }
  }
  return std::nullopt;
}

Box::Box(const TensorMap& map, const BoxRequest& request) : row_bytes(map.box[0] * map.element_bits() / 8U) {
  const auto byte_of = [&](std::int64_t column) {
    return static_cast<std::uint32_t>(std::clamp<std::int64_t>(column - request.coordinates[0], 0, map.box[0]) *
                                      map.element_bits() / 8);
  };
  first_inside = byte_of(0);
  end_inside = byte_of(std::int64_t{map.last[0]} + 1);
  Point pixel = request.coordinates;
  const std::uint64_t count = row_count(map, request.mode);
  rows.reserve(count);
  for (std::uint64_t row = 0; row < count; ++row) {
    Point point = request.mode == BoxMode::tiled ? tiled_row(map, request.coordinates, row) : pixel;
    if (request.mode == BoxMode::four_rows) point[1] = request.coordinates[row + 1];
    if (request.mode == BoxMode::im2col) {
      for (std::size_t d = 1; d < map.last_dimension; ++d) point[d] += request.offsets[d - 1];
      next_pixel(map, pixel);
    }
    rows.push_back(first_inside < end_inside ? address_of(map, point) : std::nullopt);
  }
}

}  // namespace ptxact::executor::tensor
