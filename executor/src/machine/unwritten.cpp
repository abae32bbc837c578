#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <ptxact/executor/unwritten.hpp>

namespace ptxact::executor {
namespace {

constexpr std::size_t file_bytes = std::size_t{4} << 20;
constexpr std::size_t word_bits = 64;
constexpr auto relaxed = std::memory_order_relaxed;

/// A file of marks, of which at least `size` bytes are there. Negative if there is none.
int file_of_marks(std::size_t size) {
  static int file = -1;
  static ino_t identity = 0;
  static std::size_t filled = 0;
  // The program may have closed it.
  struct stat facts{};
  if (fstat(file, &facts) != 0 || facts.st_ino != identity) {
    file = memfd_create("ptxact-unwritten", MFD_CLOEXEC);
    if (fstat(file, &facts) != 0) return -1;
    identity = facts.st_ino;
    filled = 0;
  }
  static const auto& marks = *new const std::vector<std::uint32_t>(16384, Memory::unwritten);
  const std::size_t step = marks.size() * sizeof marks[0];
  for (; filled < size; filled += step) {
    if (pwrite(file, marks.data(), step, static_cast<off_t>(filled)) != static_cast<ssize_t>(step)) return -1;
  }
  return file;
}

std::atomic<std::uint64_t>* bits_of(const Range& range) {
  return reinterpret_cast<std::atomic<std::uint64_t>*>(range.writes + 1);
}

void set(std::atomic<std::uint64_t>& word, std::uint64_t bits) {
  if ((bits & ~word.load(relaxed)) != 0) ~bits == 0 ? word.store(bits, relaxed) : void(word.fetch_or(bits, relaxed));
}

/// Calls `change(word, bits)` for the words that hold these bytes' bits.
template <class Change>
void change_bits(const Range& range, std::uint64_t address, std::size_t size, const Change& change) {
  if (range.writes == nullptr) return;
  for (std::uint64_t at = address - range.address, end = at + size; at < end; at = (at / word_bits + 1) * word_bits) {
    const std::size_t count = std::min(end - at, word_bits - at % word_bits);
    change(bits_of(range)[at / word_bits], ~std::uint64_t{0} >> (word_bits - count) << at % word_bits);
  }
}

// Another block may be writing the word. Either value will do.
[[gnu::no_sanitize("thread")]] std::uint32_t word_at(std::uint64_t address) {
  return *reinterpret_cast<const volatile std::uint32_t*>(host_pointer(address));
}

/// A bit for each byte of the aligned word. `is_alone` if the load takes only a part of it.
std::uint32_t unwritten_in_word(const Range& range, std::uint64_t word, bool is_alone) {
  constexpr std::uint32_t all = 0xf, chunk = 16;
  const std::uint64_t offset = word - range.address;
  const std::uint32_t open =
      range.writes != nullptr ? ~(bits_of(range)[offset / word_bits].load(relaxed) >> offset % word_bits) & all : all;
  if (open == 0) return 0;
  if (range.writes != nullptr && !range.writes->is_incomplete.load(relaxed)) {
    const std::uint32_t bytes = (open * 0x204081 & 0x01010101) * 0xff;
    return ((word_at(word) ^ Memory::unwritten) & bytes) == 0 ? open : 0;
  }
  if (!range.holds(word, 4) || word_at(word) != Memory::unwritten) return 0;
  // A small member before padding may be one in 256 that leaves the mark as it was.
  for (std::uint64_t at = word / chunk * chunk; is_alone && at / chunk == word / chunk; at += 4) {
    if (range.holds(at, 4) && word_at(at) != Memory::unwritten) return 0;
  }
  return open;
}

/// Quick where no byte looks like the mark's.
std::uint64_t skip_written(const Range& range, std::uint64_t at, std::uint64_t end) {
  for (; at % 4 == 0 && end - at >= 4; at += 4) {
    const std::uint32_t difference = word_at(at) ^ Memory::unwritten;
    if (range.writes != nullptr ? ((difference - 0x01010101) & ~difference & 0x80808080) != 0 : difference == 0) break;
  }
  return at;
}

}  // namespace

bool map_marks(void* first, std::size_t size) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const int file = file_of_marks(std::min(size, file_bytes));
  for (std::size_t done = 0; file >= 0 && done < size; done += file_bytes) {
    if (mmap(static_cast<std::byte*>(first) + done, std::min(size - done, file_bytes), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, 0) == MAP_FAILED)
      return false;
  }
  return file >= 0;
}

void note_written(const Range& range, std::uint64_t address, std::size_t size) {
  change_bits(range, address, size, [](std::atomic<std::uint64_t>& word, std::uint64_t bits) { set(word, bits); });
}

void note_written(const Range& range, StridedBytes bytes) {
  if (range.writes == nullptr) return;
  bytes.address -= range.address;
  bytes.for_each_mask(
      [words = bits_of(range)](std::uint64_t at, std::uint64_t bits) { set(words[at / word_bits], bits); });
}

void note_unwritten(const Range& range, std::uint64_t address, std::size_t size) {
  if (const std::size_t word = (address - range.address) / word_bits;
      range.writes != nullptr && word < range.writes->full_words.load(relaxed))
    range.writes->full_words.store(word, relaxed);
  change_bits(range, address, size, [](std::atomic<std::uint64_t>& word, std::uint64_t bits) {
    if ((bits & word.load(relaxed)) != 0) word.fetch_and(~bits, relaxed);
  });
}

void note_copied(const Range& from_range, std::uint64_t from, const Range& to_range, std::uint64_t to,
                 std::size_t size) {
  if (to_range.writes == nullptr) return;
  note_written(to_range, to, size);
  if (from_range.writes != nullptr)
    to_range.writes->widest = std::max(to_range.writes->widest.load(), from_range.writes->widest.load());
  for (Gap gap{from, from}; const std::optional<Gap> next = find_gap(from_range, gap.end, from + size);) {
    gap = *next;
    note_unwritten(to_range, to + (gap.first - from), gap.end - gap.first);
  }
}

bool is_known_written(const Range& range, std::uint64_t address, std::size_t size, std::size_t most_words) {
  if (range.writes == nullptr) return false;
  // Most inputs are written from end to end.
  const std::size_t end = (address - range.address + size + word_bits - 1) / word_bits;
  const std::size_t known = range.writes->full_words.load(relaxed);
  std::size_t full = known;
  while (full < end && ~bits_of(range)[full].load(relaxed) == 0) ++full;
  if (full != known) range.writes->full_words.store(full, relaxed);
  if (full >= end || size > most_words * word_bits) return full >= end;
  std::uint64_t missing = 0;
  change_bits(range, address, size,
              [&](std::atomic<std::uint64_t>& word, std::uint64_t bits) { missing |= bits & ~word.load(relaxed); });
  return missing == 0;
}

std::uint32_t unwritten_bytes(const Range& range, std::uint64_t address, std::size_t size) {
  const std::uint64_t first = address / 4 * 4;
  // The upper half of a mark is a NaN, and so no likely number.
  const bool is_alone = size == 1 || (size == 2 && address == first);
  std::uint64_t bytes = 0;
  for (std::uint64_t word = first; word < address + size; word += 4)
    bytes |= std::uint64_t{unwritten_in_word(range, word, is_alone)} << (word - first);
  return static_cast<std::uint32_t>(bytes >> (address - first) & ((std::uint64_t{1} << size) - 1));
}

std::optional<Gap> find_gap(const Range& range, std::uint64_t first, std::uint64_t end) {
  std::optional<Gap> gap;
  for (std::uint64_t at = first; (at = gap ? at : skip_written(range, at, end)) < end;) {
    const std::uint64_t word = at / 4 * 4;
    for (const std::uint32_t bytes = unwritten_in_word(range, word, false); at < std::min(word + 4, end); ++at) {
      const bool is_unwritten = (bytes >> (at - word) & 1) != 0;
      if (gap && !is_unwritten) return gap;
      if (is_unwritten) gap = Gap{gap ? gap->first : at, at + 1};
    }
  }
  return gap;
}

}  // namespace ptxact::executor
