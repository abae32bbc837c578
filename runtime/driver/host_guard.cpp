#include "host_guard.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ptxact/runtime/ledger.hpp>
#include <utility>

namespace ptxact::runtime {
namespace {

using executor::Touch;

/// Each splits a mapping, of which a process may have only so many.
constexpr std::size_t most_watched = 1024;

std::uint64_t page_below(std::uint64_t address) { return address / getpagesize() * getpagesize(); }
std::uint64_t page_above(std::uint64_t address) { return page_below(address + getpagesize() - 1); }

void allow(std::uint64_t first, std::uint64_t end, int access) {
  mprotect(executor::host_pointer(first), end - first, access);
}

/// A system call fails on a protected page. So where long buffers meet, the page that they share is left alone.
std::pair<std::uint64_t, std::uint64_t> pages_for(const executor::Range& range, std::uint64_t first,
                                                  std::uint64_t end) {
  const std::uint64_t range_end = range.address + range.size;
  const bool is_long = page_above(first) < page_below(end);
  const std::uint64_t low = is_long && first > range.address ? page_above(first) : page_below(first);
  const std::uint64_t high = is_long && end < range_end ? page_below(end) : page_above(end);
  if (range.owns_pages) return {low, high};
  return {std::max(low, page_above(range.address)), std::min(high, page_below(range_end))};
}

}  // namespace

void HostGuard::watch(const std::shared_ptr<const Operation>& operation, const executor::Memory& memory) {
  const std::scoped_lock lock(mutex_);
  for (const Touch touch : executor::all_touches) {
    const std::span pieces = operation->footprint.pieces(touch);
    for (std::size_t i = 0; i < pieces.size() && !executor::is_hidden(pieces[i].first);) {
      const std::uint64_t first = operation->footprint.find(touch, pieces[i].first, pieces[i].end - pieces[i].first)
                                      .value_or(executor::Footprint::Touched{})
                                      .address;
      const executor::Range range = memory.find(first).value_or(executor::Range{.writable = false});
      std::uint64_t end = pieces[i].end;
      for (++i; i < pieces.size() && pieces[i].first <= page_above(end) && range.holds(pieces[i].first, 1); ++i)
        end = pieces[i].end;
      const auto [low, high] = pages_for(range, first, std::min(end, range.address + range.size));
      if (range.writable && low < high && watched_.size() < most_watched)
        watched_[{is_write(touch), low, high, operation->chain}] = {operation, range};
    }
  }
}

template <class Predicate>
void HostGuard::remove_if(const Predicate& is_over) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::none_of(watched_, is_over)) return;
  unprotect();
  std::erase_if(watched_, is_over);
  protect();
}

void HostGuard::release(const Moment& moment) {
  remove_if([&](const auto& entry) { return entry.second.operation->moment.is_within(moment); });
}

void HostGuard::forget(std::uint64_t address, std::size_t size) {
  remove_if([&](const auto& entry) { return entry.second.range.address - address < size; });
}

void HostGuard::task_starts() {
  ++running_;
  if (watched_.empty()) return;
  const std::scoped_lock lock(mutex_);
  unprotect();
}

void HostGuard::task_ends() {
  --running_;
  if (watched_.empty()) return;
  const std::scoped_lock lock(mutex_);
  protect();
}

void HostGuard::protect() {
  if (running_ != 0 || watched_.empty() || !handles_host_faults()) return;
  is_protecting_ = true;
  for (const auto& [pages, user] : watched_) allow(pages.first, pages.end, pages.are_written ? PROT_NONE : PROT_READ);
}

void HostGuard::unprotect() {
  if (!std::exchange(is_protecting_, false)) return;
  for (const auto& [pages, user] : watched_) allow(pages.first, pages.end, PROT_READ | PROT_WRITE);
  opened_.clear();
}

bool HostGuard::takes_fault(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  bool is_watched = false, is_written = false;
  for (const auto& [pages, user] : watched_) {
    if (!is_protecting_ || address < pages.first || address >= pages.end) continue;
    is_watched = true;
    is_written |= pages.are_written;
  }
  if (!is_watched) {
    // Another thread may have lifted the protection since the fault. A real one comes again at once.
    static thread_local std::uint64_t last = 0;
    return std::exchange(last, address) != address;
  }
  // Only a write faults on a page that can be read.
  const std::uint64_t page = page_below(address);
  const bool is_known_write = !is_written || opened_.contains(page);
  const bool is_open = opened_[page] |= reports(address, is_known_write) || is_known_write;
  allow(page, page + getpagesize(), is_open ? PROT_READ | PROT_WRITE : PROT_READ);
  return true;
}

bool HostGuard::reports(std::uint64_t address, bool is_known_write) {
  for (const auto& [pages, user] : watched_) {
    const std::optional<executor::Footprint::Touched> used =
        user.range.holds(address, 1)
            ? user.operation->footprint.conflict_with(address, 1, is_known_write ? Touch::write : Touch::read)
            : std::nullopt;
    if (!used) continue;
    if (reported_.insert(user.operation->footprint.name + std::string(used->place)).second) {
      report_finding(fmt::format("the host {} {} before it has waited for the work that uses it\n  {}\n  {} {}",
                                 is_known_write ? "writes" : "touches", describe_byte(user.range, address),
                                 user.operation->describe(used->touch, address), is_known_write ? "written" : "touched",
                                 describe_host_access()));
    }
    return true;
  }
  return false;
}

}  // namespace ptxact::runtime
