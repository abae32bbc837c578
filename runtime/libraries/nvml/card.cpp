#include "card.hpp"

#include <fmt/format.h>

#include <span>

#include "../driver.hpp"

namespace ptxact::nvml {

const Card& card() {
  static const Card described = [] {
    using enum driver::Attribute;
    Card card{.major = driver::attribute(major),
              .minor = driver::attribute(minor),
              .clock_mhz = driver::attribute(clock_rate) / 1000,
              .memory_clock_mhz = driver::attribute(memory_clock_rate) / 1000};
    char name[96] = "";
    char bus_id[16] = "";
    unsigned char uuid[16] = {};
    cuDeviceGetName(name, sizeof name, 0);
    cuDeviceGetPCIBusId(bus_id, sizeof bus_id, 0);
    cuDeviceGetUuid_v2(uuid, 0);
    cuDeviceTotalMem_v2(&card.total_bytes, 0);
    const auto hex = [&](int first, int count) {
      return fmt::format("{:02x}", fmt::join(std::span(uuid + first, count), ""));
    };
    card.name = name;
    card.bus_id = bus_id;
    card.uuid = fmt::format("GPU-{}-{}-{}-{}-{}", hex(0, 4), hex(4, 2), hex(6, 2), hex(8, 2), hex(10, 6));
    return card;
  }();
  return described;
}

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  return cuMemGetInfo_v2(&free, &total) == 0 ? free : card().total_bytes;
}

}  // namespace ptxact::nvml
