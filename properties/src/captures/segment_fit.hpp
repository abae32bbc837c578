// Finding a segment's three integers from the bounds that its truncated results put on them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

namespace ptxact::properties {

/// `lowest <= constant + slope * offset + curve * square <= highest`.
struct Bound {
  std::int64_t offset;
  std::int64_t square;
  std::int64_t lowest;
  std::int64_t highest;
};

struct Quadratic {
  std::int64_t constant = 0;
  std::int64_t slope = 0;
  std::int64_t curve = 0;
};

/// Slope and curve by least squares on the bounds' middles, the narrow ones weighing most.
inline Quadratic estimate(std::span<const Bound> bounds) {
  std::array<std::array<double, 4>, 3> normal{};
  for (const Bound& bound : bounds) {
    const double width = bound.highest - bound.lowest + 1;
    const double middle = bound.lowest - bounds.front().lowest + (width / 2);
    const std::array<double, 4> row{1, static_cast<double>(bound.offset), static_cast<double>(bound.square), middle};
    for (int i = 0; i < 3; ++i) {
      const double weight = row[i] / (width * width);
      for (int j = 0; j < 4; ++j) normal[i][j] += weight * row[j];
    }
  }
  for (int pivot = 0; pivot < 2; ++pivot) {
    for (int i = pivot + 1; i < 3; ++i) {
      const double factor = normal[i][pivot] / normal[pivot][pivot];
      for (int j = 0; j < 4; ++j) normal[i][j] -= factor * normal[pivot][j];
    }
  }
  const double curve = normal[2][3] / normal[2][2];
  return {0, std::llround((normal[1][3] - (normal[1][2] * curve)) / normal[1][1]), std::llround(curve)};
}

/// The least constant with which this slope and curve meet every bound, if one does.
inline std::optional<Quadratic> completed(std::span<const Bound> bounds, std::int64_t slope, std::int64_t curve) {
  std::int64_t lowest = 0;
  std::int64_t highest = std::numeric_limits<std::int64_t>::max();
  for (const Bound& bound : bounds) {
    const std::int64_t rest = (slope * bound.offset) + (curve * bound.square);
    lowest = std::max(lowest, bound.lowest - rest);
    highest = std::min(highest, bound.highest - rest);
    if (lowest > highest) return std::nullopt;
  }
  return Quadratic{lowest, slope, curve};
}

/// Searches outward from the estimate, which is poor only where the results hardly change.
inline std::optional<Quadratic> fit_segment(std::span<const Bound> bounds) {
  constexpr int reach = 8;
  const Quadratic centre = estimate(bounds);
  for (int distance = 0; distance <= reach; ++distance) {
    for (int i = -distance; i <= distance; ++i) {
      for (int j = -distance; j <= distance; ++j) {
        if (std::max(std::abs(i), std::abs(j)) != distance) continue;
        if (const auto found = completed(bounds, centre.slope + i, centre.curve + j)) return found;
      }
    }
  }
  return std::nullopt;
}

}  // namespace ptxact::properties
