// The work of one `tcgen05.mma`, which is done as it is issued.
#pragma once

#include <array>
#include <optional>

#include "tcgen05.hpp"
#include "tcgen05_descriptors.hpp"

namespace ptxact::executor::tensor {

/// The values of the instruction's operands, in the thread that issues it.
struct MmaOperands {
  std::uint32_t d = 0;
  /// A matrix descriptor, or an address in tensor memory.
  std::uint64_t a = 0;
  bool is_a_in_tensor_memory = false;
  bool shifts_a = false;
  std::uint64_t b = 0;
  std::uint32_t metadata = 0;
  std::uint32_t scale_a = 0;
  std::uint32_t scale_b = 0;
  /// A bit for each lane of each block that keeps its old D.
  std::array<std::uint32_t, 8> disabled_lanes{};
  bool accumulates = false;
  /// The old D is first divided by 2 to this power.
  int d_exponent = 0;
  std::uint64_t column_mask = 0;
};

/// Throws an `InputError` for operands that the ISA forbids.
void multiply_in_tensor_memory(const Issuer& issuer, const MmaVariant& variant, const InstructionDescriptor& descriptor,
                               const MmaOperands& operands);

}  // namespace ptxact::executor::tensor
