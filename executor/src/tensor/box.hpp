// The part of a tensor that one tensor copy moves.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "map_fields.hpp"

namespace ptxact::executor::tensor {

/// The last two are `.im2col::w` and `.im2col::w::128`.
enum class BoxMode : std::uint8_t { tiled, four_rows, im2col, wide, wide_128 };

/// What the instruction says.
struct BoxRequest {
  BoxMode mode = BoxMode::tiled;
  bool loads = true;
  std::size_t rank = 0;
  /// For `four_rows`, a column and then the rows.
  std::array<std::int64_t, MapFields::max_rank> coordinates{};
  std::array<std::int64_t, 3> offsets{};
  /// The pixels that a wide mode loads after its own.
  std::uint64_t halo = 0;

  bool is_im2col() const { return mode >= BoxMode::im2col; }
  bool is_wide() const { return mode >= BoxMode::wide; }
};

/// A box is rows of equal length, each a run along the tensor's first dimension, or one slice of an interleaved tensor.
struct Box {
  /// The map must have passed `flaw_of`.
  Box(const MapFields& map, const BoxRequest& request);

  /// As in global memory, with no padding.
  std::uint32_t row_bytes;
  /// The bytes of each row that lie within the first dimension.
  std::uint32_t first_inside = 0;
  std::uint32_t end_inside;
  /// The global address of each row's byte 0, or nothing for a row outside the tensor.
  std::vector<std::optional<std::uint64_t>> rows;
};

struct Flaw {
  std::string text;
  /// The GPU would do it, and we cannot tell how.
  bool not_emulated = false;
};

std::optional<Flaw> flaw_of(const MapFields& map, const BoxRequest& request);

}  // namespace ptxact::executor::tensor
