// Finding the memory that a kernel can reach, and saving it. All of this needs `recorder_lock`.
#pragma once

#include <map>

#include "driver.hpp"

namespace ptxact::recordings {

/// Pointers inside memory are recognised by these. They need not be withdrawn, since the driver has the last word.
void note_allocation(Address address, std::size_t size);

/// The device must be idle. Throws `DriverError`, and as `store` does.
class ReachedMemory {
 public:
  explicit ReachedMemory(Stream* stream) : stream_(stream) {}

  void add_variable(const std::string& name, Address address, std::size_t size);
  void add_pointers_in(std::string_view argument);
  /// Saves what has been added, and whatever that points to in turn.
  void save_before();
  void save_after();

  std::vector<Region> regions() &&;

 private:
  void add(Region region);
  void follow(Address address);
  void follow_pointers_in(std::string_view bytes, Address address);
  bool add_allocation_at(Address address, std::size_t largest);
  std::vector<Hash> save(const Region& region, bool follows_pointers);

  Stream* stream_;
  std::map<Address, Region> regions_;
  std::vector<Address> unsaved_;
  std::uint64_t bytes_ = 0;
};

}  // namespace ptxact::recordings
