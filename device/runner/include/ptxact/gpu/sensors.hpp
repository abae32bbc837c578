// What NVML knows of a card. That library comes with the driver, and whatever it does not say is left out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ptxact::gpu {

class Sensors {
 public:
  explicit Sensors(const std::string& pci_address);
  Sensors(const Sensors&) = delete;
  Sensors& operator=(const Sensors&) = delete;
  ~Sensors();

  [[nodiscard]] std::string serial_number() const;
  [[nodiscard]] std::optional<double> celsius() const;
  [[nodiscard]] std::optional<double> watts() const;
  [[nodiscard]] std::optional<double> watts_allowed() const;
  [[nodiscard]] std::optional<double> multiprocessor_mhz() const;
  [[nodiscard]] std::optional<double> memory_mhz() const;
  /// What holds the clocks down now, such as `the power limit`.
  [[nodiscard]] std::vector<std::string> slowed_by() const;
  /// Since the driver was loaded.
  [[nodiscard]] std::optional<std::uint64_t> corrected_ecc_errors() const;
  [[nodiscard]] std::optional<std::uint64_t> uncorrected_ecc_errors() const;

  /// False if this card or this user cannot have them.
  bool listen_for_xid_errors();
  /// The numbers of those that came since the last call.
  [[nodiscard]] std::vector<std::uint64_t> take_xid_errors() const;

 private:
  template <class... Arguments>
  bool succeeds(const char* name, Arguments... arguments) const;
  template <class Value, class... Arguments>
  std::optional<Value> ask(const char* name, Arguments... arguments) const;

  void* library_;
  bool has_started_;
  void* device_ = nullptr;
  void* events_ = nullptr;
};

}  // namespace ptxact::gpu
