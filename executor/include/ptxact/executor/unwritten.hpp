// Which bytes of global memory nothing has written, while checking.
//
// A fresh allocation holds a mark, `Memory::unwritten`, in every word. That needs no help from those who write, and
// travels with copies. Memory that only the device can reach has a bit for each byte as well, so there a single byte
// can be told from its neighbours, and data from a mark that it happens to equal.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ptxact/executor/memory.hpp>
#include <ptxact/executor/strided.hpp>

namespace ptxact::executor {

/// The bits follow it in memory.
struct Writes {
  /// If not 0, the bytes that were asked for. The rest is slack, as a pool has, where an access is a finding and no
  /// fault.
  std::size_t asked;
  /// So many words of bits, from the first, are known to be all set.
  std::atomic<std::size_t> full_words;
  /// The largest element that a kernel has stored. A structure's padding is shorter than its widest member.
  std::atomic<std::uint8_t> widest;
  /// A library writes here too, and sets no bits.
  std::atomic<bool> is_incomplete;
};

inline Range without_slack(Range range) {
  if (range.writes != nullptr && range.writes->asked != 0) range.size = range.writes->asked;
  return range;
}

/// Makes whole pages hold the mark, and take no memory until they are written. False if the system refuses.
bool map_marks(void* first, std::size_t size);

void note_written(const Range& range, std::uint64_t address, std::size_t size);
void note_written(const Range& range, StridedBytes bytes);
/// For bytes that an unwritten value has been copied to.
void note_unwritten(const Range& range, std::uint64_t address, std::size_t size);
/// After the bytes have been copied.
void note_copied(const Range& from_range, std::uint64_t from, const Range& to_range, std::uint64_t to,
                 std::size_t size);

/// By the bits alone. False where there are none, and where it would have to look at more of their words.
bool is_known_written(const Range& range, std::uint64_t address, std::size_t size, std::size_t most_words);
/// A bit for each of at most 32 bytes.
std::uint32_t unwritten_bytes(const Range& range, std::uint64_t address, std::size_t size);

struct Gap {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};
/// The first run of unwritten bytes among these.
std::optional<Gap> find_gap(const Range& range, std::uint64_t first, std::uint64_t end);

/// A gap that is shorter, and follows written bytes, may be a structure's padding or its unused member.
inline constexpr std::size_t shortest_sure_gap = 32;

}  // namespace ptxact::executor
