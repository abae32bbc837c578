// What the instructions on tensor memory share. Each is done as it is issued, which is one order that the ISA allows,
// so their fences and waits have nothing left to do.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "lowering.hpp"
#include "machine/block.hpp"

namespace ptxact::executor::tensor {

inline constexpr std::uint32_t quarter = TensorMemory::quarter;

/// A thread that issues an instruction, for its own block or for a pair.
class Issuer {
 public:
  /// Faults if there is no such pair.
  Issuer(const Warp& own_warp, int own_lane, std::uint32_t block_count);

  /// In order of rank.
  std::span<const std::unique_ptr<Block>> blocks() const { return blocks_; }
  Chip chip() const { return warp.block().grid.chip; }

  /// Lane 0's first cell of some columns. Faults unless they are allocated. `lane_groups` has a bit for each 16 lanes
  /// that the instruction uses.
  std::uint32_t* columns(Block& block, std::uint32_t first, std::uint32_t count, Access access, const char* what,
                         std::uint8_t lane_groups = 0xff) const;

  [[noreturn]] void fault(const std::string& cause) const { warp.fault(lane, FaultKind::illegal_instruction, cause); }
  [[noreturn]] void refuse(const std::string& cause) const { warp.fault(lane, FaultKind::not_emulated, cause); }

  const Warp& warp;
  const int lane;

 private:
  std::span<const std::unique_ptr<Block>> blocks_;
};

/// 1 or 2, from `.cta_group`.
std::uint32_t read_cta_group(Builder& builder);

/// `[address]`, in tensor memory.
Address tensor_address(Builder& builder, std::size_t operand);

/// As a `Space::cluster` address. A generic one counts by its low half alone, and Triton gives no more than that.
std::uint64_t shared_address(const Warp& warp, int lane, const Address& address);

/// The value that all 32 lanes give. Faults if they differ.
std::uint32_t agreed(const Warp& warp, Source source, const char* what);

/// In each quarter, every lane but the last takes 32 bytes from the next.
void shift_lanes(const Issuer& issuer, Block& block, std::uint32_t column);

}  // namespace ptxact::executor::tensor
