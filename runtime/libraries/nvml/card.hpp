// The emulated card, as NVML and nvidia-smi describe it.
#pragma once

#include <cstddef>
#include <string>

namespace ptxact::nvml {

/// The first driver of CUDA 13.0, whose interface the stand-in offers.
inline constexpr const char* driver_release = "580.65.06";

struct Card {
  std::string name, uuid, bus_id;
  int major = 0, minor = 0;
  int clock_mhz = 0, memory_clock_mhz = 0;
  std::size_t total_bytes = 0;
};

/// Starts the driver. A card with no name means that it could not start.
const Card& card();

/// What this process has not allocated.
std::size_t free_bytes();

}  // namespace ptxact::nvml
