// Where a replay has a launch's memory. Where that is not the recorded address, every aligned word that points into the
// region is moved with it, in the arguments and in memory.
#pragma once

#include <cstring>
#include <span>

#include "snapshot.hpp"

namespace ptxact::recordings {

class Placement {
 public:
  /// Addresses keep their bits below this.
  static constexpr std::uint64_t unit = std::uint64_t{64} << 10;

  /// Gives the address of the loaded code's variable, or 0 if it has none of that name.
  using FindVariable = std::function<std::uint64_t(const Region&)>;
  /// Gives a multiple of `unit`, and `wanted` if it can.
  using Allocate = std::function<std::uint64_t(std::uint64_t wanted, std::uint64_t size)>;

  /// Neighbours share an allocation, since a pointer to the end of one is a pointer to the start of the next.
  Placement(const Snapshot& snapshot, const FindVariable& find_variable, const Allocate& allocate);

  /// By region.
  [[nodiscard]] const std::vector<std::uint64_t>& addresses() const { return addresses_; }
  [[nodiscard]] std::vector<std::string> arguments() const;
  /// Fills in what the region starts as.
  void write_input(std::size_t region, char* bytes) const;
  /// Moves back the pointers in what it has become.
  void restore(std::size_t region, std::string& bytes) const;

 private:
  struct Move {
    std::uint64_t from = 0;
    std::uint64_t size = 0;
    std::uint64_t to = 0;
  };

  static std::uint64_t moved(std::span<const Move> moves, std::uint64_t word);

  const Snapshot& snapshot_;
  std::vector<std::uint64_t> addresses_;
  /// Each by `from`, and empty if nothing has moved.
  std::vector<Move> forwards_;
  std::vector<Move> backwards_;
};

inline std::uint64_t word_at(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

inline void set_word(char* bytes, std::uint64_t word) { std::memcpy(bytes, &word, sizeof word); }

/// Calls `visit(offset)` for each whole word whose address is a multiple of 8.
template <class Visit>
void for_each_word(const Region& region, const Visit& visit) {
  for (std::size_t at = (0 - region.address) % 8; at + 8 <= region.size; at += 8) visit(at);
}

}  // namespace ptxact::recordings
