// One warp during one step, as an instruction that works lane by lane sees it. `Builder::emit` makes such steps.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <ptxact/chip.hpp>
#include <ptxact/executor/fault.hpp>
#include <ptxact/executor/module.hpp>
#include <string>

#include "isa/opcode.hpp"

namespace ptxact::executor {

inline constexpr int warp_size = 32;

/// `update` is an atomic read and write.
enum class Access : std::uint8_t { read, write, update };

/// A register, constant or variable's address that a step reads.
struct Source {
  std::uint32_t index = 0;
};

/// A register that a step writes, in every active lane. It may also be one of the step's sources, so read first.
struct Destination {
  std::uint32_t index = 0;
};

/// `[base + offset]`.
struct Address {
  Source base;
  std::uint64_t offset = 0;
  Space space = Space::generic;
};

/// Some lanes of a warp, as a range of their numbers.
struct WarpLanes {
  std::uint32_t bits = 0;

  WarpLanes begin() const { return *this; }
  WarpLanes end() const { return {}; }
  int operator*() const { return std::countr_zero(bits); }
  void operator++() { bits &= bits - 1; }
  friend bool operator==(WarpLanes, WarpLanes) = default;
};

/// One register of every thread of a block: consecutive values of `width` bytes. A predicate is a byte, 0 or 1.
struct Column {
  std::byte* data = nullptr;
  std::size_t width = 0;

  std::uint64_t get(std::size_t thread) const {
    if (width == 4) return as<std::uint32_t>()[thread];
    if (width == 8) return as<std::uint64_t>()[thread];
    return width == 2 ? as<std::uint16_t>()[thread] : as<std::uint8_t>()[thread];
  }
  void set(std::size_t thread, std::uint64_t value) const {
    switch (width) {
      case 4: as<std::uint32_t>()[thread] = static_cast<std::uint32_t>(value); break;
      case 8: as<std::uint64_t>()[thread] = value; break;
      case 2: as<std::uint16_t>()[thread] = static_cast<std::uint16_t>(value); break;
      default: as<std::uint8_t>()[thread] = static_cast<std::uint8_t>(value);
    }
  }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }
};

class Block;
struct ThreadSet;

/// One warp, during one step. Lanes count from 0 to 31.
class Warp {
 public:
  Warp(Block& block, int index, std::uint32_t active, const Column* sources, const Column* destinations)
      : block_(block), index_(index), active_(active), sources_(sources), destinations_(destinations) {}

  /// The warp's rank in its block.
  int index() const { return index_; }
  /// The lanes that run the step. Never none.
  WarpLanes active() const { return {active_}; }
  /// The lane's rank in its block.
  int thread(int lane) const { return index_ * warp_size + lane; }
  Block& block() const { return block_; }
  /// Another warp of the block, all of whose lanes run the step.
  Warp sibling(int index) const { return {block_, index, ~0U, sources_, destinations_}; }

  std::uint64_t read(Source source, int lane) const { return sources_[source.index].get(thread(lane)); }
  void write(Destination destination, int lane, std::uint64_t value) const {
    destinations_[destination.index].set(thread(lane), value);
  }
  /// All 32 lanes, where `T` has the width that the operand was asked for with. Write only the active ones.
  template <class T>
  const T* lanes(Source source) const {
    return sources_[source.index].as<T>() + thread(0);
  }
  template <class T>
  T* lanes(Destination destination) const {
    return destinations_[destination.index].as<T>() + thread(0);
  }

  std::uint64_t address(const Address& address, int lane) const {
    const std::uint64_t sum = read(address.base, lane) + address.offset;
    return sources_[address.base.index].width == 8 ? sum : static_cast<std::uint32_t>(sum);
  }
  /// The host's pointer to `size` bytes, good until the step ends. Faults unless they are all there and aligned.
  std::byte* access(int lane, Space space, std::uint64_t address, std::size_t size, std::size_t alignment,
                    Access access) const;
  std::byte* access(int lane, const Address& at, std::size_t size, std::size_t alignment, Access kind) const {
    return access(lane, at.space, address(at, lane), size, alignment, kind);
  }

  /// The `Space::cluster` address of a generic, shared or cluster one, and of its twin in the block of another rank.
  std::uint64_t cluster_address(int lane, Space space, std::uint64_t address) const;
  std::uint64_t cluster_address(int lane, Space space, std::uint64_t address, std::uint32_t rank) const;

  /// Completes `bytes` of the transactions that the mbarrier at the address expects.
  void complete_transaction(int lane, Space space, std::uint64_t address, std::uint32_t bytes) const;
  /// What `cp.async.mbarrier.arrive` does once its copies are done. `counted` is for `.noinc`.
  void arrive_after_copies(int lane, Space space, std::uint64_t address, bool counted) const;

  /// The active lanes join `waiting`, and run the step again once someone has released them.
  void wait_among(ThreadSet& waiting) const;

  /// Faults unless every lane that has not exited runs the step.
  void require_convergence() const;
  /// Ends the launch. The kernel, block, thread and lines are added to `cause`.
  [[noreturn]] void fault(int lane, FaultKind kind, const std::string& cause) const;

 private:
  Block& block_;
  int index_;
  std::uint32_t active_;
  const Column* sources_;
  const Column* destinations_;
};

}  // namespace ptxact::executor
