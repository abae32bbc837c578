// Accesses of shared memory, by one thread or by many in one step.
#pragma once

#include <cstring>

#include "lines.hpp"

namespace ptxact::executor {

enum class Use : std::uint8_t {
  read,
  write,
  /// An atomic whose result nothing reads.
  reduction,
  /// An atomic whose thread may go by the result, as the last to arrive at a counter does.
  exchange,
};

struct Event {
  /// Who else has stored the same value as a write, with no order between them: nobody, other lanes of its warp, or the
  /// warps that its cell lists.
  enum Company : std::uint8_t { by_itself, with_warp, with_listed };

  bool is_write() const { return use != Use::read; }

  Time time = 0;
  Agent thread = 0;
  /// The thread, its warpgroup, or the mbarrier that its copy reported to.
  Agent agent = 0;
  std::uint16_t site = 0;
  Use use = Use::read;
  bool is_strong : 1 = false;
  Company company : 2 = by_itself;
};

/// Gives `to` the event as that thread's. Stored field by field, it would be slow to read whole soon after.
inline void assign(Event& to, const Event& event, Agent thread) {
  static_assert(std::endian::native == std::endian::little && offsetof(Event, site) == sizeof(std::uint64_t));
  const std::uint64_t head = event.time | std::uint64_t{thread} * 0x10001 << 32;
  to = event;
  std::memcpy(static_cast<void*>(&to), &head, sizeof head);
}

/// What the threads of one step do together.
struct Batch {
  using Addresses = std::array<std::uint32_t, warp_size>;

  /// That of the block's thread 0.
  Event event;
  Active threads;
  /// The addresses, or the masks of a meeting.
  BlockRegister operand;
  /// The value in `operand` at which `range` starts.
  std::uint64_t least = 0;
  Bytes range;
  /// Of one thread's access. A meeting has none.
  std::size_t size = 0;

  Lanes lanes_of(int warp) const { return {std::size_t{event.thread} / warp_size + warp, threads.set.warps[warp]}; }
  /// In the cluster's shared memory. Those of lanes that are not active mean nothing.
  Addresses addresses_of(int warp) const;
  void prefetch(int warp) const {
    const std::byte* const values = operand.column.data + operand.column.width * warp * warp_size;
    for (const int offset : {0, 64}) __builtin_prefetch(values + offset);
  }
  /// From the lowest to the highest access of a warp that has one.
  Bytes range_of(int warp) const;

  /// Calls `visit(thread in the cluster, address)`.
  template <class Visit>
  [[gnu::always_inline]] void for_each(int warp, const Visit& visit) const {
    const Addresses addresses = addresses_of(warp);
    const int first = event.thread + warp * warp_size;
    for (const int lane : WarpLanes{threads.set.warps[warp]})
      visit(static_cast<Agent>(first + lane), std::size_t{addresses[lane]});
  }

  /// Whether the two differ in no more than their time, and the operands between the lowest and the highest.
  bool resembles(const Batch& other) const {
    return event.site == other.event.site && event.thread == other.event.thread &&
           event.company == other.event.company && range == other.range && least == other.least &&
           threads.set == other.threads.set;
  }
  /// For one that it `resembles`.
  bool has_operands_of(const Batch& other) const {
    if (operand.linear || other.operand.linear)
      return operand.linear == other.operand.linear && operand.formula == other.operand.formula;
    const std::size_t skipped = threads.first * operand.column.width;
    return std::memcmp(operand.column.data + skipped, other.operand.column.data + skipped,
                       threads.end * operand.column.width - skipped) == 0;
  }
  bool repeats(const Batch& other) const { return resembles(other) && has_operands_of(other); }

  /// What `keep_operand` needs.
  std::size_t operand_bytes() const {
    return operand.linear ? 0 : round_up_to_warp(threads.end) * operand.column.width;
  }
  /// The register will change.
  void keep_operand(std::byte* room) {
    if (!operand.linear) std::memcpy(room, operand.column.data, operand_bytes());
    operand.column.data = room;
  }
};

}  // namespace ptxact::executor
