#include "placement.hpp"

#include <algorithm>
#include <ptxact/executor/result_log.hpp>

namespace ptxact::recordings {

Placement::Placement(const Snapshot& snapshot, const FindVariable& find_variable, const Allocate& allocate)
    : snapshot_(snapshot) {
  const std::vector<Region>& regions = snapshot.launch.memory;
  std::vector<std::size_t> others;
  for (const Region& region : regions) {
    addresses_.push_back(region.variable.empty() ? 0 : find_variable(region));
    if (addresses_.back() == 0) others.push_back(addresses_.size() - 1);
  }
  for (auto first = others.begin(), last = first; first != others.end();) {
    const std::uint64_t start = regions[*first].address / unit * unit;
    std::uint64_t end = start;
    for (; last != others.end() && regions[*last].address < end + unit; ++last)
      end = (regions[*last].address + regions[*last].size + unit - 1) / unit * unit;
    const std::uint64_t address = allocate(start, end - start);
    for (; first != last; ++first) addresses_[*first] = address + (regions[*first].address - start);
  }
  if (std::ranges::equal(regions, addresses_, {}, &Region::address)) return;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    if (regions[i].variable == executor::log_variable) continue;
    forwards_.push_back({regions[i].address, regions[i].size, addresses_[i]});
    backwards_.push_back({addresses_[i], regions[i].size, regions[i].address});
  }
  std::ranges::sort(backwards_, {}, &Move::from);
}

std::uint64_t Placement::moved(std::span<const Move> moves, std::uint64_t word) {
  if (moves.empty() || word < moves.front().from || word > moves.back().from + moves.back().size) return word;
  const Move& move = *std::prev(std::ranges::upper_bound(moves, word, {}, &Move::from));
  return word - move.from <= move.size ? word - move.from + move.to : word;
}

std::vector<std::string> Placement::arguments() const {
  std::vector<std::string> arguments = snapshot_.launch.arguments;
  for (std::string& bytes : arguments) {
    // A packed structure may have a pointer anywhere.
    for (std::size_t at = 0; at + 8 <= bytes.size();) {
      const std::uint64_t word = word_at(&bytes[at]), pointer = moved(forwards_, word);
      set_word(&bytes[at], pointer);
      at += pointer != word ? 8 : 1;
    }
  }
  return arguments;
}

void Placement::write_input(std::size_t region, char* bytes) const {
  std::ranges::copy(snapshot_.before[region], bytes);
  if (forwards_.empty()) return;
  for_each_word(snapshot_.launch.memory[region],
                [&](std::size_t at) { set_word(bytes + at, moved(forwards_, word_at(bytes + at))); });
}

void Placement::restore(std::size_t region, std::string& bytes) const {
  const Region& recorded = snapshot_.launch.memory[region];
  const std::string &before = snapshot_.before[region], &after = snapshot_.after[region];
  // A log must keep a pointer as it was, for what was computed from it to make sense.
  if (forwards_.empty() || recorded.variable == executor::log_variable || bytes == after) return;
  for_each_word(recorded, [&](std::size_t at) {
    const std::uint64_t result = word_at(&bytes[at]), expected = word_at(&after[at]);
    if (result == expected) return;
    const std::uint64_t old = word_at(&before[at]), input = moved(forwards_, old);
    std::uint64_t word = moved(backwards_, result);
    if (word != expected && input != old) {
      // The kernel may have overwritten only a part of a stale pointer.
      word = result;
      for (std::uint64_t byte = 0xff; byte != 0; byte <<= 8) {
        if ((((result ^ input) | (expected ^ old)) & byte) == 0) word = (word & ~byte) | (old & byte);
      }
    }
    set_word(&bytes[at], word);
  });
}

}  // namespace ptxact::recordings
