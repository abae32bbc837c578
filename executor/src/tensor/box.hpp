// The part of a tensor that one tensor copy moves.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "map_fields.hpp"

namespace ptxact::executor::tensor {

enum class BoxMode : std::uint8_t { tiled, four_rows, im2col };

/// What the instruction says.
struct BoxRequest {
  BoxMode mode = BoxMode::tiled;
  bool loads = true;
  std::size_t rank = 0;
  /// For `four_rows`, a column and then the rows.
  std::array<std::int64_t, MapFields::max_rank> coordinates{};
  std::array<std::int64_t, 3> offsets{};
};

/// A box is rows of equal length, each a run along the tensor's first dimension.
struct Box {
  /// The map must have passed `flaw_of`.
  Box(const MapFields& map, const BoxRequest& request);

  /// As in global memory, with no padding.
  std::uint32_t row_bytes;
  /// The bytes of each row that lie within the first dimension.
  std::uint32_t first_inside;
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
