// A card's sensors and error counters, followed through a soak.
#pragma once

#include <ptxact/gpu/sensors.hpp>
#include <ptxact/properties/report.hpp>

namespace ptxact::properties {

class HealthLog {
 public:
  explicit HealthLog(const std::string& pci_address);

  void sample();
  /// With the errors since the log began.
  [[nodiscard]] CardHealth close();

 private:
  gpu::Sensors sensors_;
  std::optional<std::uint64_t> corrected_;
  std::optional<std::uint64_t> uncorrected_;
  bool hears_xid_errors_;
  CardHealth health_;
};

}  // namespace ptxact::properties
