#include "box.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ptxact::executor::tensor {
namespace {

using Point = std::array<std::int64_t, MapFields::max_rank>;

/// No chip has more shared memory.
constexpr std::uint64_t largest_box = std::uint64_t{256} << 10;

std::uint64_t rows_along(const MapFields& map, std::size_t d) {
  return (map.box[d] + map.steps[d] - 1U) / map.steps[d];
}

std::uint64_t row_count(const MapFields& map, BoxMode mode) {
  if (mode != BoxMode::tiled) return mode == BoxMode::im2col ? map.box[1] : 4;
  std::uint64_t count = 1;
  for (std::size_t d = 1; d < map.rank(); ++d) count *= rows_along(map, d);
  return count;
}

std::optional<std::uint64_t> address_of(const MapFields& map, const Point& point) {
  std::uint64_t address = map.address + static_cast<std::uint64_t>(point[0] * map.element_bits() / 8);
  for (std::size_t d = 1; d < map.rank(); ++d) {
    if (point[d] < 0 || point[d] > map.last[d]) return std::nullopt;
    address += static_cast<std::uint64_t>(point[d]) * map.strides[d - 1];
  }
  return address;
}

Point tiled_row(const MapFields& map, Point point, std::uint64_t row) {
  for (std::size_t d = 1; d < map.rank(); ++d) {
    point[d] += static_cast<std::int64_t>(row % rows_along(map, d) * map.steps[d]);
    row /= rows_along(map, d);
  }
  return point;
}

/// Walks width, height and depth between the corners, and then goes on to the next image.
void next_pixel(const MapFields& map, Point& pixel) {
  std::size_t d = 1;
  for (; d < map.last_dimension; ++d) {
    pixel[d] += map.steps[d];
    if (pixel[d] <= std::int64_t{map.last[d]} + map.upper_corner[d - 1]) return;
    pixel[d] = map.lower_corner[d - 1];
  }
  pixel[d] += map.steps[d];
}

/// Some types and swizzles go one way alone.
std::optional<std::string> wrong_direction(const MapFields& map, bool loads) {
  if (!loads && map.element == Element::b4_padded) return "padded 4-bit elements cannot be stored";
  if (!loads && map.pattern().flips) return "a swizzle that flips 8 bytes is for loads alone";
  if (loads && map.is_padded() && map.pattern().piece == 64)
    return "padded elements cannot be loaded in pieces of 64 bytes";
  return std::nullopt;
}

}  // namespace

std::optional<Flaw> flaw_of(const MapFields& map, const BoxRequest& request) {
  const bool is_im2col = request.mode == BoxMode::im2col;
  const bool is_blank = map.address == 0 && map.rank() == 1 && map.last[0] == 0;
  if (is_blank || map.rank() > MapFields::max_rank || map.element == Element::unknown || map.interleave > 2)
    return Flaw{"these 128 bytes are no tensor map"};
  if (map.rank() != request.rank) return Flaw{fmt::format("the tensor map has {} dimensions", map.rank())};
  if (is_im2col != map.is_im2col) return Flaw{"the tensor map was made for another mode"};
  if (map.interleave != 0) return Flaw{"a tensor map with an interleaved layout is not emulated", true};
  if (const auto reason = wrong_direction(map, request.loads)) return Flaw{*reason};
  if (map.is_padded() && (map.box[0] != 128 || map.last[0] % 128 != 127 || request.coordinates[0] % 128 != 0))
    return Flaw{"padded elements must come 128 at a time, from a multiple of 128"};
  const std::uint32_t row_bits = map.box[0] * map.shared_bits();
  if (row_bits % 128 != 0 || (map.swizzle != 0 && row_bits > 8 * map.span())) {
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

Box::Box(const MapFields& map, const BoxRequest& request) : row_bytes(map.box[0] * map.element_bits() / 8U) {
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
