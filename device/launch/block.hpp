// Runs a block on one CPU thread. Its threads take turns in order, each until it must wait.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <ptxact/cuda/scheduler.hpp>
#include <string>
#include <vector>

#include "fiber.hpp"

namespace ptxact::detail {

/// The position of the `linear`th block or thread, with x changing fastest.
uint3 position_in(dim3 extent, std::uint64_t linear);

class Block {
 public:
  Block(const Grid& grid, bool strict);

  /// The block that this CPU thread is in, or null.
  static Block* running();

  /// May be called for one block after another, until one throws.
  void run(uint3 index);

  bool is_strict() const { return strict_; }

  // For the running thread. <ptxact/cuda/scheduler.hpp> describes them.
  int meet_block(const Call& call, bool vote);
  void meet_warp(const Call& call, std::uint32_t mask, std::uint64_t value, WarpValues& values);
  void yield();
  [[noreturn]] void fail(const Call& call, const char* reason);

 private:
  enum class State : std::uint8_t { ready, at_barrier, in_warp_call, returned };

  struct Thread {
    uint3 index{};
    State state = State::ready;
    std::optional<Fiber> fiber;
    /// What it waits in.
    Call call{};
    std::uint32_t mask = 0;
    WarpValues* values = nullptr;
  };

  struct Warp {
    std::uint32_t alive = 0;
    std::uint32_t waiting = 0;
    WarpValues offered{};
  };

  struct Barrier {
    Call call{};
    std::size_t arrived = 0;
    int votes = 0;
  };

  static void run_kernel();
  void reset();
  bool take_turns();
  void retire();
  void wait();
  void open_barrier_if_complete();
  /// A thread that `waiter` cannot go on without, if there is one.
  std::optional<std::size_t> missing_for(std::size_t waiter) const;
  void release_if_complete(std::size_t waiter);
  std::string describe_deadlock(std::size_t waiter) const;

  const Grid& grid_;
  bool strict_;
  StackPool stacks_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::size_t current_ = 0;
  /// The threads that a barrier waits for.
  std::size_t expected_ = 0;
  Barrier barrier_;
  int last_votes_ = 0;
  std::exception_ptr failure_;
};

}  // namespace ptxact::detail
