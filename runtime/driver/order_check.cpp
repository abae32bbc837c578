#include "order_check.hpp"

#include <fmt/core.h>

#include <ptxact/executor/unwritten.hpp>
#include <ptxact/runtime/ledger.hpp>

namespace ptxact::runtime {
namespace {

using executor::Touch;
constexpr std::size_t most_recent = 2048, most_recent_bytes = std::size_t{128} << 20;

bool overlap(const Operation& x, Touch of_x, const Operation& y, Touch of_y) {
  return x.footprint.shared_with(of_x, y.footprint, of_y, [](std::uint64_t) { return true; }).has_value();
}

/// Whether the two may synchronise through a flag, as a kernel does that stays on the device and is sent work.
bool signals(const Operation& sender, const Operation& receiver) {
  if (sender.kind == Operation::Kind::copy) {
    return overlap(sender, Touch::write, receiver, Touch::strong_read) &&
           (receiver.has_waited || !overlap(sender, Touch::write, receiver, Touch::strong_write));
  }
  return (sender.footprint.releases || receiver.has_waited) &&
         overlap(sender, Touch::strong_write, receiver, Touch::strong_read);
}

std::string_view place_of(const Operation& operation, Touch touch, std::uint64_t address) {
  return operation.footprint.find(touch, address, 1).value_or(executor::Footprint::Touched{}).place;
}

}  // namespace

std::string Operation::describe(Touch touch, std::uint64_t address) const {
  const std::string_view verb = kind == Operation::Kind::allocation ? "allocated"
                                : kind == Operation::Kind::release  ? "freed"
                                : is_write(touch)                   ? "written"
                                                                    : "read";
  const std::string_view place = place_of(*this, touch, address);
  return fmt::format("{} by {} in {}{}{}", verb, footprint.name, where, place.empty() ? "" : " at ", place);
}

std::string describe_byte(const executor::Range& range, std::uint64_t address) {
  return fmt::format("byte {} of {} of {} bytes", address - range.address,
                     range.origin == executor::Origin::variable ? "a variable" : "an allocation",
                     without_slack(range).size);
}

void OrderCheck::queue(Operation& operation, std::uint64_t lane, Moment& moment) {
  unfinished_.insert(operation.number = ++queued_);
  operation.ended_when_queued = ended_;
  moment.join(host_);
  // New memory is ready as soon as what precedes it in its stream is over, since that may have been using it.
  if (operation.kind != Operation::Kind::allocation) {
    std::size_t& chain = operation.chain = chains_.size();
    for (std::size_t i = 0; i < chains_.size(); ++i) {
      if (moment[i] == chains_[i].length && (chain == chains_.size() || chains_[i].lane == lane)) chain = i;
    }
    if (chain == chains_.size()) chains_.emplace_back();
    moment.advance(chain);
    chains_[chain] = {moment[chain], lane};
  }
  operation.moment = moment;
}

void OrderCheck::end(const std::shared_ptr<Operation>& operation, std::shared_ptr<void> freed) {
  Operation& ended = *operation;
  ended.footprint.finish();
  ended.rank = ended_++;
  std::vector<const Operation*> unordered;
  for (const auto& other : recent_) {
    if (is_before(*other, ended) || is_before(ended, *other)) continue;
    unordered.push_back(other.get());
    if (signals(*other, ended)) signals_.push_front({other->moment, ended.moment});
    if (signals(ended, *other)) signals_.push_front({ended.moment, other->moment});
  }
  for (const Operation* other : unordered) {
    if (!is_before(*other, ended) && !is_before(ended, *other)) compare(*other, ended);
  }
  recent_.push_back(operation);
  recent_bytes_ += ended.footprint.bytes();
  unfinished_.erase(ended.number);
  if (freed) kept_.emplace(ended.number, std::move(freed));
  kept_.erase(kept_.begin(), unfinished_.empty() ? kept_.end() : kept_.lower_bound(*unfinished_.begin()));
  // The host may poll what it writes, and so know that it is over.
  if (ended.footprint.talks_to_host) return host_has_seen(ended.moment);
  if (!ended.moment.is_within(host_) && ended.kind <= Operation::Kind::copy) guard.watch(operation, memory_);
  retire();
}

void OrderCheck::note_wait(Operation& operation) {
  operation.has_waited = true;
  // It may have told the host that its results are ready, and now wait for more work.
  if (operation.footprint.talks_to_host) host_has_seen(operation.moment);
}

void OrderCheck::host_has_seen(const Moment& moment) {
  if (chains_.empty()) return;
  host_.join(moment);
  guard.release(host_);
  retire();
}

void OrderCheck::forget(std::uint64_t address, std::size_t size) {
  guard.forget(address, size);
  if (!recent_.empty()) freed_.push_back({{address, size}, ended_});
}

bool OrderCheck::is_before(const Operation& earlier, const Operation& later) const {
  const auto is_over_by = [&](const Moment& moment) {
    return earlier.kind == Operation::Kind::allocation ? earlier.moment.is_within(moment)
                                                       : earlier.moment[earlier.chain] <= moment[earlier.chain];
  };
  if (is_over_by(later.moment)) return true;
  if (signals_.empty()) return false;
  Moment known = later.moment;
  for (const Signal& signal : signals_) {
    if (signal.to.is_within(known)) known.join(signal.from);
  }
  return is_over_by(known);
}

bool OrderCheck::is_same_memory(const Operation& earlier, std::uint64_t address) const {
  const std::optional<executor::Range> range = memory_.find(address);
  // Kernels free the heap's blocks, and use them again, on their own.
  return range && range->origin != executor::Origin::heap && std::ranges::none_of(freed_, [&](const Freed& freed) {
           return freed.rank > earlier.rank && freed.range.holds(address, 1);
         });
}

void OrderCheck::compare(const Operation& earlier, const Operation& later) {
  const auto is_wanted = [&](std::uint64_t address) { return is_same_memory(earlier, address); };
  for (const Touch first : executor::all_touches) {
    for (const Touch second : executor::all_touches) {
      const std::optional<std::uint64_t> address =
          conflict(first, second) ? earlier.footprint.shared_with(first, later.footprint, second, is_wanted)
                                  : std::nullopt;
      if (!address) continue;
      const std::string key = fmt::format("{}{}{}{}", earlier.footprint.name, place_of(earlier, first, *address),
                                          later.footprint.name, place_of(later, second, *address));
      if (!reported_.insert(key).second) return;
      const bool frees = earlier.kind == Operation::Kind::release || later.kind == Operation::Kind::release;
      const std::string text =
          fmt::format("{} {}, and nothing orders them\n  {}\n  {}",
                      frees ? "memory is freed while other work may still use" : "two pieces of work race for",
                      describe_byte(memory_.find(*address).value_or(executor::Range{}), *address),
                      earlier.describe(first, *address), later.describe(second, *address));
      // A great many programs count on it, and it seldom fails them.
      if (!earlier.may_return_early || later.ended_when_queued <= earlier.rank) return report_finding(text);
      return report(Report::note, text + "\n  cudaMemcpy may return before a copy to the device is over");
    }
  }
}

void OrderCheck::retire() {
  const auto is_stale = [&] {
    return recent_.size() > most_recent || (recent_bytes_ > most_recent_bytes && recent_.size() > 1) ||
           (unfinished_.empty() && recent_.front()->moment.is_within(host_));
  };
  for (; !recent_.empty() && is_stale(); recent_.pop_front()) recent_bytes_ -= recent_.front()->footprint.bytes();
  while (!freed_.empty() && (recent_.empty() || freed_.front().rank <= recent_.front()->rank)) freed_.pop_front();
  while (signals_.size() > (recent_.empty() ? 0 : 64)) signals_.pop_back();
}

}  // namespace ptxact::runtime
