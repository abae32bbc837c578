// The bytes of global memory that one launch, copy or fill reads and writes.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ptxact/executor/strided.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::executor {

/// Atomic and volatile accesses are strong, and do not conflict with each other.
enum class Touch : std::uint8_t { read, write, strong_read, strong_write };

inline constexpr Touch all_touches[] = {Touch::write, Touch::strong_write, Touch::read, Touch::strong_read};

constexpr bool is_write(Touch touch) { return touch == Touch::write || touch == Touch::strong_write; }
constexpr bool is_strong(Touch touch) { return touch >= Touch::strong_read; }
constexpr bool conflict(Touch x, Touch y) { return (is_write(x) || is_write(y)) && !(is_strong(x) && is_strong(y)); }

/// It is filled first, then `finish`ed, and only then asked.
class Footprint {
 public:
  /// The bytes from `first` to `end`, or some of them.
  struct Piece {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    /// If not 0, the piece is an aligned 512 bytes, and this counts to the bits that say which.
    std::uint32_t bits = 0;
    std::uint16_t place = 0;
  };
  struct Touched {
    std::uint64_t address = 0;
    Touch touch = Touch::read;
    /// The instruction and its lines. Empty for a copy, and where several lines touch the bytes around.
    std::string_view place;
  };

  Footprint();
  Footprint(const Footprint&) = delete;
  Footprint& operator=(const Footprint&) = delete;
  ~Footprint();

  /// Any number of threads may call these five. Places with the same key are one.
  std::uint16_t number_of_place(std::uint64_t key, const std::function<std::string()>& describe);
  void add(Touch touch, std::uint64_t address, std::size_t size, std::uint16_t place);
  void add(Touch touch, const StridedBytes& bytes, std::uint16_t place);
  /// For aligned accesses of at most 64 bytes.
  void add_each(Touch touch, std::span<const std::uint64_t> addresses, std::size_t size, std::uint16_t place);
  /// Whether all these bytes have been added.
  bool covers(Touch touch, std::uint64_t address, std::size_t size);
  /// For work other than a launch. It takes the same time for any size.
  void add_whole(Touch touch, std::uint64_t address, std::size_t size);
  void finish();

  /// By address.
  std::span<const Piece> pieces(Touch touch) const { return pieces_[static_cast<int>(touch)]; }
  /// The first of these bytes that is touched in this way.
  std::optional<Touched> find(Touch touch, std::uint64_t address, std::size_t size) const;
  /// The first that is touched in a way that conflicts with `touch`.
  std::optional<Touched> conflict_with(std::uint64_t address, std::size_t size, Touch touch) const;
  /// The first address that is `wanted`, and that this touches in one way and `other` in another.
  std::optional<std::uint64_t> shared_with(Touch own, const Footprint& other, Touch others,
                                           const std::function<bool(std::uint64_t)>& wanted) const;
  /// What it takes to keep.
  std::size_t bytes() const;

  /// `kernel NAME`, or `a copy`.
  std::string name;
  /// Several threads may fill it at once. If not, it takes no atomic instructions.
  std::atomic<bool> is_shared = true;
  /// It has a fence or a release, by which it can hand data to another launch.
  std::atomic<bool> releases = false;
  /// It has a fence for the whole system, or a volatile or system-wide access to memory that the host can reach.
  std::atomic<bool> talks_to_host = false;

 private:
  using Bits = std::array<std::uint64_t, 8>;
  struct Pages;

  /// Which of the 64 bytes from a multiple of 64 the piece has.
  std::uint64_t bits_at(const Piece& piece, std::uint64_t address) const;

  std::unique_ptr<Pages> pages_;
  std::array<std::vector<Piece>, 4> pieces_;
  std::vector<Bits> bits_;
  std::vector<std::string> places_;
};

}  // namespace ptxact::executor
