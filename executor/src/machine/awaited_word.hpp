// The word of global memory that a cluster spins on. While it stays as it was, another turn is unlikely to do anything.
#pragma once

#include <atomic>
#include <cstdint>

#include "spaces.hpp"

namespace ptxact::executor {

class AwaitedWord {
 public:
  void note(const MemoryPlace& polled, const Spaces& spaces) {
    const std::uint64_t address = device_address(polled.host);
    if (is_noted_) return address == device_address(word_) ? void() : note_several();
    is_noted_ = true;
    // The word must be aligned and all there, and stay until the launch ends.
    const std::span<std::byte> range = spaces.range_around(polled);
    if (address % sizeof(seen_) != 0 ||
        !Range{device_address(range.data()), range.size()}.holds(address, sizeof(seen_)))
      return;
    word_ = reinterpret_cast<std::uint32_t*>(host_pointer(address));
    seen_ = now();
  }
  void note_several() {
    is_noted_ = true;
    word_ = nullptr;
  }

  /// False unless there is just one.
  bool is_unchanged() const { return word_ != nullptr && now() == seen_; }

 private:
  std::uint32_t now() const { return std::atomic_ref(*word_).load(std::memory_order_relaxed); }

  std::uint32_t* word_ = nullptr;
  std::uint32_t seen_ = 0;
  bool is_noted_ = false;
};

}  // namespace ptxact::executor
