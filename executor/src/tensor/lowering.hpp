// The families of tensor-core and copy instructions, and what their lowerings share.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "instructions/instructions.hpp"

namespace ptxact::executor::tensor {

#define PTXACT_DECLARE(mnemonic, syntax, operands, traits, needs, lower) void lower(Builder& builder);
PTXACT_TENSOR_INSTRUCTIONS(PTXACT_DECLARE)  // NOLINT(readability-redundant-declaration): rows share functions.
#undef PTXACT_DECLARE

/// Refuses unless the operand is an integer from `least` to `most`.
int immediate(const Builder& builder, const Operand& operand, int least, int most);
/// The `count` operands between braces. A lone one needs no braces.
std::span<const Operand> parts_of(const Builder& builder, const Operand& operand, std::size_t count);
std::vector<Source> sources_of(Builder& builder, const Operand& operand, std::size_t count, int bits = 32);
std::vector<Destination> destinations_of(Builder& builder, const Operand& operand, std::size_t count, int bits = 32);

/// Faults unless all 32 lanes are there: the ISA gives these instructions no meaning otherwise.
void require_whole_warp(const Warp& warp);

}  // namespace ptxact::executor::tensor
