#include "block.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <ptxact/launch.hpp>

#include "shared_memory.hpp"

namespace ptxact::detail {
namespace {

thread_local Block* running_block = nullptr;

constexpr std::uint32_t lane_bit(std::size_t thread) { return 1U << (thread % warpSize); }

bool same_text(const char* a, const char* b) { return a == b || std::strcmp(a, b) == 0; }

bool same_place(const Call& a, const Call& b) {
  return a.line == b.line && same_text(a.file, b.file) && same_text(a.intrinsic, b.intrinsic);
}

std::string place_of(const Call& call) { return fmt::format("{} at {}:{}", call.intrinsic, call.file, call.line); }

/// Calls `visit` with each thread of `member`'s warp whose lane is in `lanes`.
template <class Visit>
void for_lanes(std::size_t member, std::uint32_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit((member - (member % warpSize)) + std::countr_zero(lanes));
}

}  // namespace

uint3 position_in(dim3 extent, std::uint64_t linear) {
  return make_uint3(linear % extent.x, linear / extent.x % extent.y, linear / extent.x / extent.y);
}

Block::Block(const Grid& grid, bool strict)
    : grid_(grid),
      strict_(strict),
      threads_(std::size_t{grid.threads.x} * grid.threads.y * grid.threads.z),
      warps_((threads_.size() + warpSize - 1) / warpSize) {
  for (std::size_t i = 0; i < threads_.size(); ++i) threads_[i].index = position_in(grid.threads, i);
}

Block* Block::running() { return running_block; }

void Block::run(uint3 index) {
  const DynamicShared shared(grid_.shared_bytes);
  running_block = this;
  const std::unique_ptr<Block, void (*)(Block*)> on_leaving(this, [](Block*) { running_block = nullptr; });
  gridDim = grid_.blocks;
  blockDim = grid_.threads;
  blockIdx = index;
  reset();
  while (take_turns()) {
  }
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    if (threads_[i].state != State::returned) throw LaunchError(describe_deadlock(i));
  }
}

void Block::reset() {
  expected_ = threads_.size();
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    threads_[i].state = State::ready;
    warps_[i / warpSize].alive |= lane_bit(i);
  }
}

void Block::run_kernel() {
  Block& block = *running_block;
  try {
    block.grid_.run_thread(block.grid_.closure);
  } catch (...) {
    block.failure_ = std::current_exception();
  }
}

/// Gives each ready thread a turn, and says whether there was one.
bool Block::take_turns() {
  bool any_ran = false;
  for (current_ = 0; current_ < threads_.size(); ++current_) {
    Thread& thread = threads_[current_];
    if (thread.state != State::ready) continue;
    any_ran = true;
    if (!thread.fiber) thread.fiber.emplace(stacks_, run_kernel);
    threadIdx = thread.index;
    thread.fiber->resume();
    if (failure_) std::rethrow_exception(failure_);
    if (thread.fiber->has_returned()) retire();
  }
  return any_ran;
}

void Block::retire() {
  threads_[current_].fiber.reset();
  threads_[current_].state = State::returned;
  Warp& warp = warps_[current_ / warpSize];
  warp.alive &= ~lane_bit(current_);
  for_lanes(current_, warp.waiting, [this](std::size_t waiter) { release_if_complete(waiter); });
  if (!strict_) --expected_;
  open_barrier_if_complete();
}

void Block::yield() { threads_[current_].fiber->suspend(); }  // NOLINT(*-optional-access): it is running.

void Block::wait() {
  if (threads_[current_].state != State::ready) yield();
}

int Block::meet_block(const Call& call, bool vote) {
  threads_[current_].state = State::at_barrier;
  threads_[current_].call = call;
  if (barrier_.arrived == 0) barrier_.call = call;
  // A thread at another barrier is not counted, so neither barrier ever opens.
  if (same_place(call, barrier_.call)) ++barrier_.arrived;
  if (vote) ++barrier_.votes;
  open_barrier_if_complete();
  wait();
  return last_votes_;
}

void Block::open_barrier_if_complete() {
  if (barrier_.arrived != expected_) return;
  last_votes_ = barrier_.votes;
  barrier_ = {};
  for (Thread& thread : threads_) {
    if (thread.state == State::at_barrier) thread.state = State::ready;
  }
}

void Block::meet_warp(const Call& call, std::uint32_t mask, std::uint64_t value, WarpValues& values) {
  if ((mask & lane_bit(current_)) == 0) fail(call, "the mask leaves out the thread's own lane");
  Thread& thread = threads_[current_];
  thread.state = State::in_warp_call;
  thread.call = call;
  thread.mask = mask;
  thread.values = &values;
  Warp& warp = warps_[current_ / warpSize];
  warp.waiting |= lane_bit(current_);
  warp.offered.of_lane[current_ % warpSize] = value;
  release_if_complete(current_);
  wait();
}

void Block::release_if_complete(std::size_t waiter) {
  Warp& warp = warps_[waiter / warpSize];
  const std::uint32_t members = threads_[waiter].mask & warp.alive;
  if ((members & ~warp.waiting) != 0 || missing_for(waiter)) return;
  warp.waiting &= ~members;
  warp.offered.members = members;
  for_lanes(waiter, members, [&](std::size_t member) {
    *threads_[member].values = warp.offered;
    threads_[member].state = State::ready;
  });
}

std::optional<std::size_t> Block::missing_for(std::size_t waiter) const {
  const Thread& own = threads_[waiter];
  std::optional<std::size_t> missing;
  if (own.state == State::at_barrier) {
    for (std::size_t i = 0; i < threads_.size() && !missing; ++i) {
      if (threads_[i].state == State::returned && !strict_) continue;
      if (threads_[i].state != State::at_barrier || !same_place(threads_[i].call, own.call)) missing = i;
    }
    return missing;
  }
  // Since Volta, lanes meet from different lines too, if the intrinsic and the mask are the same.
  for_lanes(waiter, own.mask & warps_[waiter / warpSize].alive, [&](std::size_t i) {
    const Thread& other = threads_[i];
    const bool has_come = other.state == State::in_warp_call && other.mask == own.mask &&
                          same_text(other.call.intrinsic, own.call.intrinsic);
    if (!has_come && !missing) missing = i;
  });
  return missing;
}

std::string Block::describe_deadlock(std::size_t waiter) const {
  const auto waits_in = [](const Thread& thread) {
    const std::string mask = thread.state == State::in_warp_call ? fmt::format(" with mask {:#010x}", thread.mask) : "";
    return "waits in " + place_of(thread.call) + mask;
  };
  const Thread& missing = threads_[missing_for(waiter).value()];  // NOLINT(*-optional-access): it would have gone on.
  return fmt::format("block {}: thread {} {} for thread {}, which {}", text_of(blockIdx),
                     text_of(threads_[waiter].index), waits_in(threads_[waiter]), text_of(missing.index),
                     missing.state == State::returned ? "has returned" : waits_in(missing));
}

void Block::fail(const Call& call, const char* reason) {
  failure_ = std::make_exception_ptr(LaunchError(fmt::format("block {}: thread {} failed in {}: {}", text_of(blockIdx),
                                                             text_of(threadIdx), place_of(call), reason)));
  yield();
  std::abort();  // A failed block is never resumed.
}

}  // namespace ptxact::detail
