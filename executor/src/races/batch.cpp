#include "batch.hpp"

namespace ptxact::executor {

Batch::Addresses Batch::addresses_of(int warp) const {
  const auto shift = static_cast<std::uint32_t>(range.first - least);
  const int first = warp * warp_size;
  Addresses addresses;
  if (operand.linear) {
    const auto start = static_cast<std::uint32_t>(operand.formula.at(first) + shift);
    const auto stride = static_cast<std::uint32_t>(operand.formula.stride);
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) addresses[lane] = start + lane * stride;
  } else if (operand.column.width == 4) {
    std::memcpy(addresses.data(), operand.column.as<std::uint32_t>() + first, sizeof addresses);
    for (std::uint32_t& address : addresses) address += shift;
  } else {
    for (int lane = 0; lane < warp_size; ++lane)
      addresses[lane] = static_cast<std::uint32_t>(operand.column.get(first + lane) + shift);
  }
  return addresses;
}

Bytes Batch::range_of(int warp) const {
  const std::uint32_t lanes = threads.set.warps[warp];
  const Addresses addresses = addresses_of(warp);
  // Every CPU compares signed lanes.
  std::int32_t lowest = INT32_MAX;
  std::int32_t highest = 0;
  const auto include = [&](int lane) {
    lowest = std::min(lowest, static_cast<std::int32_t>(addresses[lane]));
    highest = std::max(highest, static_cast<std::int32_t>(addresses[lane]));
  };
  if (lanes == whole_warp && !operand.linear) {
    for (int lane = 0; lane < warp_size; ++lane) include(lane);
  } else {
    // The ends of a linear value are its extremes.
    for (const int lane : WarpLanes{operand.linear ? std::bit_floor(lanes) | (lanes & -lanes) : lanes}) include(lane);
  }
  return {static_cast<std::size_t>(lowest), highest - lowest + size};
}

}  // namespace ptxact::executor
