#include "box.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ptxact::executor::tensor {
namespace {

using Point = std::array<std::int64_t, MapFields::max_rank>;

/// No chip has more shared memory.
constexpr std::uint64_t largest_box = std::uint64_t{256} << 10;

/// An interleaved box has one slice of the channels, whatever its side says.
std::uint64_t rows_along(const MapFields& map, std::size_t d) {
  if (map.interleave != 0 && d + 2 == map.rank()) return 1;
  return (map.box[d] + map.steps[d] - 1U) / map.steps[d];
}

std::uint64_t row_count(const MapFields& map, const BoxRequest& request) {
  if (request.mode == BoxMode::four_rows) return 4;
  if (request.is_im2col()) return (request.mode == BoxMode::wide_128 ? 128 : map.box[1]) + request.halo;
  std::uint64_t count = 1;
  for (std::size_t d = map.width_dimension(); d < map.rank(); ++d) count *= rows_along(map, d);
  return count;
}

std::optional<std::uint64_t> address_of(const MapFields& map, const Point& point) {
  const std::int64_t first_bits = map.interleave != 0 ? 8 * map.slice_bytes() : map.element_bits();
  std::uint64_t address = map.address + static_cast<std::uint64_t>(point[0] * first_bits / 8);
  for (std::size_t d = map.width_dimension(); d < map.rank(); ++d) {
    if (point[d] < 0 || point[d] > map.last[d]) return std::nullopt;
    if (d != 0) address += static_cast<std::uint64_t>(point[d]) * map.strides[d - 1];
  }
  return address;
}

Point tiled_row(const MapFields& map, Point point, std::uint64_t row) {
  for (std::size_t d = map.width_dimension(); d < map.rank(); ++d) {
    point[d] += static_cast<std::int64_t>(row % rows_along(map, d) * map.steps[d]);
    row /= rows_along(map, d);
  }
  return point;
}

/// A wide mode keeps to one height and one depth.
std::size_t corner_count(const MapFields& map, const BoxRequest& request) {
  return request.is_wide() ? 1 : map.rank() - 2;
}

std::int64_t upper_bound_of(const MapFields& map, std::size_t corner) {
  return std::int64_t{map.last[map.width_dimension() + corner]} + map.upper_corner[corner];
}

/// Walks width, height and depth between the corners, and then goes on to the next image.
void next_pixel(const MapFields& map, const BoxRequest& request, Point& pixel) {
  for (std::size_t corner = 0; corner < corner_count(map, request); ++corner) {
    const std::size_t d = map.width_dimension() + corner;
    pixel[d] += map.steps[d];
    if (pixel[d] <= upper_bound_of(map, corner)) return;
    pixel[d] = map.lower_corner[corner];
  }
  pixel[map.last_dimension] += map.steps[map.last_dimension];
}

/// Some types and swizzles go one way alone.
std::optional<std::string> wrong_direction(const MapFields& map, bool loads) {
  if (!loads && map.element == Element::b4_padded) return "padded 4-bit elements cannot be stored";
  if (!loads && map.pattern().flips) return "a swizzle that flips 8 bytes is for loads alone";
  if (loads && map.is_padded() && map.pattern().piece == 64)
    return "padded elements cannot be loaded in pieces of 64 bytes";
  return std::nullopt;
}

std::optional<Flaw> flaw_of_rows(const MapFields& map, const BoxRequest& request) {
  if (map.is_padded() && (map.box[0] != 128 || map.last[0] % 128 != 127 || request.coordinates[0] % 128 != 0))
    return Flaw{"padded elements must come 128 at a time, from a multiple of 128"};
  const std::uint32_t row_bits = map.box[0] * map.shared_bits();
  if (row_bits % 128 != 0 || (map.swizzle != 0 && row_bits > 8 * map.span()))
    return Flaw{"a row of the box must be a multiple of 16 bytes, and fit in the swizzle's span"};
  if (request.coordinates[0] * map.element_bits() % 128 != 0)
    return Flaw{fmt::format("the first coordinate, {}, is no multiple of 16 bytes", request.coordinates[0])};
  return std::nullopt;
}

std::optional<Flaw> flaw_of_slices(const MapFields& map, const BoxRequest& request) {
  if (map.rank() < 3 || request.is_wide()) return Flaw{"this mode or this rank takes no interleaved tensor map"};
  if (map.element_bits() < 8 || map.swizzle == 4 || (map.swizzle == 3 && map.atomicity != 0))
    return Flaw{"an interleaved tensor map with one of Blackwell's types or swizzles is not emulated", true};
  return std::nullopt;
}

std::optional<Flaw> flaw_of_corners(const MapFields& map, const BoxRequest& request) {
  for (std::size_t corner = 0; corner < corner_count(map, request); ++corner) {
    const std::int64_t coordinate = request.coordinates[map.width_dimension() + corner];
    // A wide mode may start to the left of the box.
    if ((coordinate < map.lower_corner[corner] && !request.is_wide()) || coordinate > upper_bound_of(map, corner))
      return Flaw{fmt::format("the coordinate {} is outside the corners of the tensor map", coordinate)};
    if (!request.loads && (map.lower_corner[corner] < 0 || map.upper_corner[corner] > 0))
      return Flaw{"a store needs a tensor map whose corners lie inside the tensor"};
  }
  return std::nullopt;
}

/// Only the ISA's figures show where a halo goes on from the end of a row, and where those of `.im2col::w::128` land.
std::optional<Flaw> flaw_of_wide_mode(const MapFields& map, const BoxRequest& request) {
  const bool has_fixed_size = request.mode == BoxMode::wide_128;
  if (request.halo >= (has_fixed_size ? 32 : 512) || request.offsets[0] >= 32)
    return Flaw{"wHalo must be under 512, or under 32 for .im2col::w::128, and wOffset under 32"};
  if (map.swizzle == 0 || map.pattern().flips) return Flaw{"a wide mode needs a swizzle, and one without a flip"};
  if (request.halo == 0) return std::nullopt;
  if (has_fixed_size) return Flaw{"a halo is not emulated for .im2col::w::128: nobody has recorded one", true};
  Point last = request.coordinates;
  for (std::uint32_t pixel = 1; pixel < map.box[1]; ++pixel) next_pixel(map, request, last);
  if (last[1] + static_cast<std::int64_t>(request.halo * map.steps[1]) > upper_bound_of(map, 0))
    return Flaw{"a halo that passes the upper corner is not emulated: nobody has recorded one", true};
  return std::nullopt;
}

}  // namespace

std::optional<Flaw> flaw_of(const MapFields& map, const BoxRequest& request) {
  const bool is_blank = map.address == 0 && map.rank() == 1 && map.last[0] == 0;
  if (is_blank || map.rank() > MapFields::max_rank || map.element == Element::unknown || map.interleave > 2)
    return Flaw{"these 128 bytes are no tensor map"};
  if (map.rank() != request.rank) return Flaw{fmt::format("the tensor map has {} dimensions", map.rank())};
  if (request.is_im2col() != map.is_im2col) return Flaw{"the tensor map was made for another mode"};
  if (const auto reason = wrong_direction(map, request.loads)) return Flaw{*reason};
  std::optional<Flaw> flaw = map.interleave != 0 ? flaw_of_slices(map, request) : flaw_of_rows(map, request);
  if (!flaw && request.is_im2col()) flaw = flaw_of_corners(map, request);
  if (!flaw && request.is_wide()) flaw = flaw_of_wide_mode(map, request);
  const std::uint32_t row_bytes = map.interleave != 0 ? map.slice_bytes() : map.box[0] * map.shared_bits() / 8;
  if (!flaw && row_count(map, request) * row_bytes > largest_box) return Flaw{"the box is larger than shared memory"};
  return flaw;
}

Box::Box(const MapFields& map, const BoxRequest& request) : row_bytes(map.slice_bytes()), end_inside(row_bytes) {
  if (map.interleave == 0) {
    const auto byte_of = [&](std::int64_t column) {
      return static_cast<std::uint32_t>(std::clamp<std::int64_t>(column - request.coordinates[0], 0, map.box[0]) *
                                        map.element_bits() / 8);
    };
    row_bytes = map.box[0] * map.element_bits() / 8U;
    first_inside = byte_of(0);
    end_inside = byte_of(std::int64_t{map.last[0]} + 1);
  }
  Point pixel = request.coordinates;
  const std::uint64_t count = row_count(map, request);
  rows.reserve(count);
  for (std::uint64_t row = 0; row < count; ++row) {
    Point point = request.mode == BoxMode::tiled ? tiled_row(map, request.coordinates, row) : pixel;
    if (request.mode == BoxMode::four_rows) point[1] = request.coordinates[row + 1];
    if (request.is_im2col()) {
      for (std::size_t corner = 0; corner < corner_count(map, request); ++corner)
        point[map.width_dimension() + corner] += request.offsets[corner];
      next_pixel(map, request, pixel);
    }
    rows.push_back(first_inside < end_inside ? address_of(map, point) : std::nullopt);
  }
}

}  // namespace ptxact::executor::tensor
