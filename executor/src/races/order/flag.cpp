#include "flag.hpp"

#include <atomic>

namespace ptxact::executor {
namespace {

constexpr std::size_t whole_cluster = SIZE_MAX;

}  // namespace

std::uint64_t Flag::earliest_write(std::uint64_t seen, const std::function<bool(std::uint64_t)>& is_as_good) const {
  // Steps grow slowly enough not to jump over a round of a barrier, in which the flag has the other sense.
  std::uint64_t good = last_write();
  std::uint64_t bad = std::min(std::max(seen, forgotten_), good - 1);
  for (bool is_bounded = false; good - bad > 1;) {
    const std::uint64_t half = (good - bad) / 2;
    const std::uint64_t next = good - (is_bounded ? half : std::min(half, (last_write() - good) / 4 + 1));
    const bool is_good = is_as_good(write_numbered(next).value);
    (is_good ? good : bad) = next;
    is_bounded |= !is_good;
  }
  return good;
}

Known Flag::known_to(Neighbours neighbours, std::uint64_t write) const {
  const auto found = for_neighbours_.find(neighbours);
  if (found == for_neighbours_.end()) return nullptr;
  const auto after = std::ranges::upper_bound(found->second, write, {}, &ForNeighbours::write);
  const bool is_any = after != found->second.begin() && after[-1].sequence == write_numbered(write).sequence;
  return is_any ? after[-1].known : nullptr;
}

Flag::Released Flag::released_by(std::uint64_t number, const Reach& reader, Known& last) const {
  const Write& write = write_numbered(number);
  if (!are_morally_strong(write.writer, reader)) return {};
  if (!write.others.empty() && (!last || last->others != write.others || last->proxied != write.proxied)) {
    const auto fresh = copy_of(Known());
    fresh->others = write.others;
    fresh->proxied = write.proxied;
    last = fresh;
  }
  return {write.sequence,
          {known_to({reader.cluster, reader.rank}, number),
           tells_clusters_ ? known_to({reader.cluster, whole_cluster}, number) : nullptr,
           write.others.empty() ? nullptr : last}};
}

void Flag::tell(Neighbours neighbours, const Known& news) {
  if (!news) return;
  Known known = joined(known_to(neighbours, last_write()), news);
  std::vector<ForNeighbours>& told = for_neighbours_[neighbours];
  // The last before those that are remembered still counts.
  const auto remembered = std::ranges::upper_bound(told, forgotten_, {}, &ForNeighbours::write);
  if (remembered != told.begin()) told.erase(told.begin(), remembered - 1);
  told.push_back({last_write(), writes_.back().sequence, std::move(known)});
}

void Flag::add_write(const Reach& writer, const ByScope<Known>& released, bool is_atomic, std::uint64_t old_value,
                     std::uint64_t clusters, std::size_t most_kept) {
  static std::atomic<std::uint64_t> sequences = 0;
  if (!writes_.empty()) writes_.back().value = old_value;
  const bool carries_on = is_atomic && !writes_.empty() && are_morally_strong(writes_.back().writer, writer);
  Write write = carries_on ? writes_.back() : Write{++sequences};
  write.writer = writer;
  if (released[2] && clusters > 1) {
    write.others.join(released[2]->others);
    write.others.join(writer.cluster, clusters, released[2]->own);
    write.others.number(write.sequence, last_write() + 1);
    write.proxied.join(released[2]->proxied);
  }
  if (writes_.size() >= most_kept) {
    const std::size_t older = writes_.size() - most_kept / 2;
    writes_.erase(writes_.begin(), writes_.begin() + static_cast<std::ptrdiff_t>(older));
    forgotten_ += older;
  }
  writes_.push_back(std::move(write));
  tell({writer.cluster, writer.rank}, released[0]);
  tell({writer.cluster, whole_cluster}, released[1]);
  tells_clusters_ |= released[1] != nullptr;
}

}  // namespace ptxact::executor
