// Global memory. A kernel may touch only the ranges listed here. A device address is the host's address of the same
// bytes, perhaps with one more bit set, which makes the host crash if it takes that for a pointer.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <shared_mutex>
#include <span>
#include <vector>

namespace ptxact::executor {

/// Who made a range, and so who frees it.
enum class Origin : std::uint8_t {
  allocation,  ///< `Memory::allocate`, for the user.
  borrowed,    ///< `Memory::borrow`.
  variable,    ///< A program's `.global` and `.const` variables.
  heap,        ///< `malloc` in a kernel.
};

/// In unwritten.hpp.
struct Writes;

struct Range {
  std::uint64_t address = 0;
  std::size_t size = 0;
  Origin origin = Origin::allocation;
  bool writable = true;
  /// Nothing else lies in the pages that hold it.
  bool owns_pages = false;
  /// While checking, for memory that the host cannot reach.
  Writes* writes = nullptr;

  constexpr bool holds(std::uint64_t first, std::size_t bytes) const {
    return first - address <= size && bytes <= size - (first - address);
  }
};

/// Any thread may call any member, but a range must not be released while a launch uses it.
class Memory {
 public:
  static constexpr std::size_t alignment = 512;

  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  /// What each aligned word of an allocation starts as while checking: a NaN that no instruction makes.
  static constexpr std::uint32_t unwritten = 0xffe9a5d7;

  /// For `Launch::findings`. From now on allocations start as `unwritten`, and the last 256 MiB that were released
  /// are not reused, so that a late access is always a fault.
  void start_checking(bool is_on = true);

  /// From now on allocations have `hidden` addresses, unless they are for the host too.
  void hide_from_host();

  /// Zeroed bytes, so that a kernel that reads them unwritten is still repeatable. Throws `std::bad_alloc`.
  std::uint64_t allocate(std::size_t size, Origin origin = Origin::allocation, bool for_host_too = false);

  /// Lists, as allocations, ranges that the caller has mapped. They replace those of the last call in one step.
  void set_mapped(std::span<const Range> ranges);

  /// Lets kernels use the caller's bytes. False, and no change, if they overlap a range that is already listed.
  bool borrow(const void* first, std::size_t size, bool writable = true);

  /// Ends the range that starts at `address`. False, and no change, if there is none of that origin.
  bool release(std::uint64_t address, Origin origin = Origin::allocation);

  /// Cuts the allocation at `address` down to `size` bytes from its first multiple of `unit`, and gives that.
  std::uint64_t align(std::uint64_t address, std::size_t size, std::size_t unit);

  /// The range that holds the byte at `address`.
  std::optional<Range> find(std::uint64_t address) const;

  /// The range that starts at or last before `address`, to explain an access that missed.
  std::optional<Range> nearest(std::uint64_t address) const;

  /// While checking: the released range that held the byte at `address`.
  std::optional<Range> find_released(std::uint64_t address) const;

  /// Every range, by address.
  std::vector<Range> ranges() const;

  /// The size of all ranges of one origin.
  std::size_t bytes_of(Origin origin) const;

  /// Whether there has ever been a range that the host can reach too.
  bool has_host_ranges() const { return has_host_ranges_; }

 private:
  struct Entry {
    Range range;
    void* storage = nullptr;
    /// If not 0, the storage is a mapping of this size.
    std::size_t mapped_bytes = 0;

    void free() const;
  };

  mutable std::shared_mutex mutex_;
  std::map<std::uint64_t, Entry> entries_;
  std::map<Origin, std::size_t> totals_;
  std::atomic<bool> checking_ = false;
  std::atomic<bool> hiding_ = false;
  std::atomic<bool> has_host_ranges_ = false;
  std::vector<Range> mapped_;
  std::deque<Entry> released_;
  std::size_t released_bytes_ = 0;
};

/// The lowest bit that no address of a process has.
#ifdef __x86_64__
inline constexpr std::uint64_t hiding_bit = std::uint64_t{1} << 47;
#else
inline constexpr std::uint64_t hiding_bit = std::uint64_t{1} << 48;
#endif

constexpr bool is_hidden(std::uint64_t address) { return address / hiding_bit == 1; }

/// A device address for the host's bytes at `address`. Those few stay as they are that would fall among the generic
/// addresses of shared and local memory.
constexpr std::uint64_t hidden(std::uint64_t address) { return address >> 44 == 1 ? address : address | hiding_bit; }

/// The host's way to the bytes at a device address.
inline std::byte* host_pointer(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address & ~hiding_bit);  // NOLINT(performance-no-int-to-ptr)
}

inline std::uint64_t device_address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace ptxact::executor
