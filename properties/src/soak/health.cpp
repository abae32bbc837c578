#include "health.hpp"

#include <algorithm>

#include "report/summary.hpp"

namespace ptxact::properties {

HealthLog::HealthLog(const std::string& pci_address)
    : sensors_(pci_address),
      corrected_(sensors_.corrected_ecc_errors()),
      uncorrected_(sensors_.uncorrected_ecc_errors()),
      hears_xid_errors_(sensors_.listen_for_xid_errors()) {}

void HealthLog::sample() {
  const auto add = [&](const char* name, const char* unit, std::optional<double> value) {
    if (!value) return;
    auto reading = std::ranges::find(health_.readings, name, &Reading::name);
    if (reading == health_.readings.end()) reading = health_.readings.insert(reading, {name, unit, *value, 0, *value});
    reading->lowest = std::min(reading->lowest, *value);
    reading->highest = std::max(reading->highest, *value);
    reading->mean += (*value - reading->mean) / static_cast<double>(++reading->samples);
  };
  add("temperature", "C", sensors_.celsius());
  add("power", "W", sensors_.watts());
  add("power limit", "W", sensors_.watts_allowed());
  add("multiprocessor clock", "MHz", sensors_.multiprocessor_mhz());
  add("memory clock", "MHz", sensors_.memory_mhz());
  add_new(health_.slowed_by, sensors_.slowed_by());
}

CardHealth HealthLog::close() {
  const auto add = [&](const char* name, std::optional<std::uint64_t> before, std::optional<std::uint64_t> after) {
    if (before && after) health_.errors[name] = *after - std::min(*before, *after);
  };
  add(CardHealth::corrected_ecc, corrected_, sensors_.corrected_ecc_errors());
  add(CardHealth::uncorrected_ecc, uncorrected_, sensors_.uncorrected_ecc_errors());
  if (hears_xid_errors_) {
    const std::vector<std::uint64_t> numbers = sensors_.take_xid_errors();
    health_.errors[CardHealth::xid] = numbers.size();
    add_new(health_.xids, numbers);
  }
  return health_;
}

}  // namespace ptxact::properties
