// The families of tensor-core and copy instructions, and what their lowerings share.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "machine/extension.hpp"

namespace ptxact::executor::tensor {

/// An opcode's modifiers. Each must be taken by name, so that an unknown one is refused and never ignored.
class Words {
 public:
  explicit Words(const StepBuilder& builder) : builder_(builder), left_(builder.instruction().modifiers()) {}

  bool take(std::string_view word) { return !take_any({word}).empty(); }
  /// The first in the opcode that is one of `choices`, or an empty view.
  std::string_view take_any(std::initializer_list<std::string_view> choices);
  /// The same, but refuses if there is none.
  std::string_view need(std::initializer_list<std::string_view> choices);
  /// Refuses if any word is left.
  void finish() const;

 private:
  const StepBuilder& builder_;
  std::vector<std::string_view> left_;
};

/// Refuses on an older chip.
void require_chip(const StepBuilder& builder, int lowest_sm);
void require_operands(const StepBuilder& builder, std::size_t count);
/// Refuses unless the operand is an integer from `least` to `most`.
int immediate(const StepBuilder& builder, const Operand& operand, int least, int most);
/// The `count` operands between braces. A lone one needs no braces.
std::span<const Operand> parts_of(const StepBuilder& builder, const Operand& operand, std::size_t count);
std::vector<Source> sources_of(StepBuilder& builder, const Operand& operand, std::size_t count, int bits = 32);
std::vector<Destination> destinations_of(StepBuilder& builder, const Operand& operand, std::size_t count,
                                         int bits = 32);

/// Faults unless all 32 lanes are there: the ISA gives these instructions no meaning otherwise.
void require_whole_warp(const Warp& warp);

void lower_mma(StepBuilder& builder);
void lower_wmma(StepBuilder& builder);
void lower_wgmma(StepBuilder& builder);
void lower_ldmatrix(StepBuilder& builder);
void lower_stmatrix(StepBuilder& builder);
void lower_movmatrix(StepBuilder& builder);
/// `cp.async` and `cp.reduce.async`, of every kind.
void lower_copy(StepBuilder& builder);
void lower_tensormap(StepBuilder& builder);

}  // namespace ptxact::executor::tensor
