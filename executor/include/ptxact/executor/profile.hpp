// What a profiled kernel did, instruction by instruction. It holds counts, and never times.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <ptxact/executor/program.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::executor {

/// Global memory moves in aligned sectors. Shared memory has banks, each of which gives one word in a wavefront.
inline constexpr std::uint32_t sector_bytes = 32;
inline constexpr std::uint32_t bank_count = 32;
inline constexpr std::uint32_t bank_bytes = 4;

enum class InstructionKind : std::uint8_t {
  f64,
  f32,
  f16,
  special_function,
  conversion,
  integer,
  comparison,
  move,
  load,
  store,
  atomic,
  copy,
  tensor,
  warp,
  barrier,
  control,
};

/// One warp's run of a memory instruction.
struct Request {
  /// A bit for each lane that takes part.
  std::uint32_t lanes = 0;
  /// The bytes of each lane's access.
  std::uint32_t width = 0;
  std::array<std::uint64_t, 32> addresses{};
};

struct RequestCost {
  /// Sectors or wavefronts, and as many as the same bytes would need at best.
  std::uint32_t taken = 0;
  std::uint32_t needed = 0;
  /// Counted once, however many lanes share them.
  std::uint32_t bytes = 0;
  /// For shared memory: how many neighbouring lanes are served together, and the most wavefronts that such a group
  /// took.
  std::uint32_t group_lanes = 0;
  std::uint32_t degree = 0;
  /// Even lanes with the same address took turns.
  bool shares_nothing = false;

  [[nodiscard]] std::uint32_t wasted() const { return taken - needed; }
};

struct WorstRequest {
  Dim3 block;
  std::uint32_t warp = 0;
  Request request;
  RequestCost cost;

  /// Of equally bad ones the first counts, so that the order of the blocks does not matter.
  [[nodiscard]] bool is_worse_than(const WorstRequest& other) const {
    const auto place = [](const WorstRequest& of) { return std::array{of.block.z, of.block.y, of.block.x, of.warp}; };
    return cost.wasted() != other.cost.wasted() ? cost.wasted() > other.cost.wasted() : place(*this) < place(other);
  }
};

/// Sums over requests to one space.
struct Traffic {
  std::uint64_t requests = 0;
  std::uint64_t taken = 0;
  std::uint64_t needed = 0;
  std::uint64_t bytes = 0;
  /// The highest.
  std::uint64_t degree = 0;

  [[nodiscard]] std::uint64_t wasted() const { return taken - needed; }
  void add(const Traffic& more) {
    *this = {requests + more.requests, taken + more.taken, needed + more.needed, bytes + more.bytes,
             std::max(degree, more.degree)};
  }
};

/// Plain bytes, all zero at the start, so that they can lie in a file.
struct InstructionCounts {
  /// How often a warp ran it, and the lanes that were active then.
  std::uint64_t warps = 0;
  std::uint64_t lanes = 0;
  /// Floating-point operations outside the tensor cores, and all operations inside them. A multiply-add is two.
  std::uint64_t operations = 0;
  std::uint64_t tensor_operations = 0;
  /// Global memory that is moved by whole tiles, and not lane by lane.
  std::uint64_t bulk_bytes = 0;
  Traffic global;
  Traffic shared;
  WorstRequest worst_global;
  WorstRequest worst_shared;
};

struct InstructionFacts {
  InstructionKind kind = InstructionKind::control;
  /// Empty and 0 if the PTX does not say. Code that was inlined from another file belongs to the line that calls it.
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t ptx_line = 0;
  std::string text;
  /// A load or a store of shared memory, beside whose bytes another has its own. ptxas may merge the two.
  bool has_neighbour = false;
};

/// Where the launches of one kernel add up their counts. Any number of them may run at once.
class Profile {
 public:
  virtual ~Profile() = default;

  struct Room {
    std::uint64_t* launches = nullptr;
    std::span<InstructionCounts> counts;
  };

  /// Called once, when the first launch starts. Gives zeroed counts, one for each instruction, which last as long as
  /// this object does.
  virtual Room make_room(const std::vector<InstructionFacts>& instructions) = 0;

 private:
  friend class Profiler;

  std::mutex mutex_;
  Room room_;
};

}  // namespace ptxact::executor
