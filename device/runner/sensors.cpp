// The numbers and layouts here are those of NVML's reference. Its header is in no package that the build needs.
#include <dlfcn.h>

#include <ptxact/gpu/sensors.hpp>
#include <utility>

namespace ptxact::gpu {
namespace {

using Wide = unsigned long long;

constexpr int gpu_die = 0;
constexpr int multiprocessor_clock = 1;
constexpr int memory_clock = 2;
constexpr int corrected = 0;
constexpr int uncorrected = 1;
constexpr int since_driver_load = 0;
constexpr Wide xid_event = 8;

struct Event {
  void* device;
  Wide type;
  Wide data;
  unsigned gpu_instance;
  unsigned compute_instance;
};

constexpr std::pair<Wide, const char*> slowdowns[] = {
    {0x4, "the power limit"}, {0x8, "a hardware slowdown"}, {0x20 | 0x40, "heat"}, {0x80, "the power supply's brake"}};

std::optional<double> from_milli(std::optional<unsigned> value) {
  return value ? std::optional(*value / 1000.0) : std::nullopt;
}

}  // namespace

template <class... Arguments>
bool Sensors::succeeds(const char* name, Arguments... arguments) const {
  void* const function = library_ == nullptr ? nullptr : dlsym(library_, name);
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

template <class Value, class... Arguments>
std::optional<Value> Sensors::ask(const char* name, Arguments... arguments) const {
  Value value{};
  return device_ != nullptr && succeeds(name, device_, arguments..., &value) ? std::optional(value) : std::nullopt;
}

Sensors::Sensors(const std::string& pci_address)
    : library_(dlopen("libnvidia-ml.so.1", RTLD_LAZY)), has_started_(succeeds("nvmlInit_v2")) {
  if (!has_started_ || !succeeds("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &device_)) device_ = nullptr;
}

Sensors::~Sensors() {
  if (events_ != nullptr) succeeds("nvmlEventSetFree", events_);
  if (has_started_) succeeds("nvmlShutdown");
}

std::string Sensors::serial_number() const {
  char serial[64]{};
  return device_ != nullptr && succeeds("nvmlDeviceGetSerial", device_, +serial, unsigned{sizeof(serial)}) ? serial
                                                                                                           : "";
}

std::optional<double> Sensors::celsius() const { return ask<unsigned>("nvmlDeviceGetTemperature", gpu_die); }

std::optional<double> Sensors::watts() const { return from_milli(ask<unsigned>("nvmlDeviceGetPowerUsage")); }

std::optional<double> Sensors::watts_allowed() const {
  return from_milli(ask<unsigned>("nvmlDeviceGetEnforcedPowerLimit"));
}

std::optional<double> Sensors::multiprocessor_mhz() const {
  return ask<unsigned>("nvmlDeviceGetClockInfo", multiprocessor_clock);
}

std::optional<double> Sensors::memory_mhz() const { return ask<unsigned>("nvmlDeviceGetClockInfo", memory_clock); }

std::vector<std::string> Sensors::slowed_by() const {
  const Wide reasons = ask<Wide>("nvmlDeviceGetCurrentClocksThrottleReasons").value_or(0);
  std::vector<std::string> causes;
  for (const auto& [bits, cause] : slowdowns) {
    if ((reasons & bits) != 0) causes.emplace_back(cause);
  }
  return causes;
}

std::optional<std::uint64_t> Sensors::corrected_ecc_errors() const {
  return ask<Wide>("nvmlDeviceGetTotalEccErrors", corrected, since_driver_load);
}

std::optional<std::uint64_t> Sensors::uncorrected_ecc_errors() const {
  return ask<Wide>("nvmlDeviceGetTotalEccErrors", uncorrected, since_driver_load);
}

bool Sensors::listen_for_xid_errors() {
  return device_ != nullptr && succeeds("nvmlEventSetCreate", &events_) &&
         succeeds("nvmlDeviceRegisterEvents", device_, xid_event, events_);
}

std::vector<std::uint64_t> Sensors::take_xid_errors() const {
  constexpr std::size_t most = 64;  // A card that has failed may raise them without end.
  std::vector<std::uint64_t> numbers;
  Event event{};
  while (events_ != nullptr && numbers.size() < most && succeeds("nvmlEventSetWait_v2", events_, &event, 0U))
    numbers.push_back(event.data);
  return numbers;
}

}  // namespace ptxact::gpu
