#include "lowering.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cancelling.hpp"

namespace ptxact::executor {
namespace tensor {

std::string_view Words::take_any(std::initializer_list<std::string_view> choices) {
  const auto found = std::ranges::find_first_of(left_, choices);
  if (found == left_.end()) return {};
  const std::string_view word = *found;
  left_.erase(found);
  return word;
}

std::string_view Words::need(std::initializer_list<std::string_view> choices) {
  const std::string_view word = take_any(choices);
  if (word.empty()) builder_.refuse(fmt::format("it is emulated only with .{}", fmt::join(choices, " or .")));
  return word;
}

void Words::finish() const {
  if (!left_.empty()) builder_.refuse(fmt::format(".{} is not emulated here", left_.front()));
}

void require_chip(const StepBuilder& builder, int lowest_sm) {
  if (builder.chip().sm < lowest_sm) builder.refuse(fmt::format("it needs sm_{} or later", lowest_sm));
}

void require_operands(const StepBuilder& builder, std::size_t count) {
  if (builder.instruction().operands.size() != count) builder.refuse(fmt::format("it takes {} operands", count));
}

int immediate(const StepBuilder& builder, const Operand& operand, int least, int most) {
  const auto value = static_cast<std::int64_t>(operand.value);
  if (!operand.is(Operand::Kind::integer) || value < least || value > most) {
    builder.refuse(fmt::format("an operand must be a constant from {} to {}", least, most));
  }
  return static_cast<int>(value);
}

std::span<const Operand> parts_of(const StepBuilder& builder, const Operand& operand, std::size_t count) {
  const auto parts = operand.is(Operand::Kind::vector) ? std::span(operand.elements) : std::span(&operand, 1);
  if (parts.size() != count) builder.refuse(fmt::format("an operand has {} parts, and needs {}", parts.size(), count));
  return parts;
}

std::vector<Source> sources_of(StepBuilder& builder, const Operand& operand, std::size_t count, int bits) {
  std::vector<Source> sources;
  for (const Operand& part : parts_of(builder, operand, count)) {
    sources.push_back(builder.source(part, DataType{DataType::Kind::bits, static_cast<std::uint16_t>(bits)}));
  }
  return sources;
}

std::vector<Destination> destinations_of(StepBuilder& builder, const Operand& operand, std::size_t count, int bits) {
  std::vector<Destination> destinations;
  for (const Operand& part : parts_of(builder, operand, count)) destinations.push_back(builder.destination(part, bits));
  return destinations;
}

void require_whole_warp(const Warp& warp) {
  if (warp.active().bits == ~std::uint32_t{0}) return;
  warp.fault(*warp.active(), FaultKind::illegal_instruction,
             fmt::format("all 32 lanes of a warp must run this together, and only {:#010x} do", warp.active().bits));
}

}  // namespace tensor

bool lower_tensor_instruction(StepBuilder& builder) {
  constexpr std::pair<std::string_view, void (*)(StepBuilder&)> families[] = {
      {"mma", tensor::lower_mma},
      {"wmma", tensor::lower_wmma},
      {"wgmma", tensor::lower_wgmma},
      {"ldmatrix", tensor::lower_ldmatrix},
      {"stmatrix", tensor::lower_stmatrix},
      {"movmatrix", tensor::lower_movmatrix},
      {"cp", tensor::lower_copy},
      {"tensormap", tensor::lower_tensormap},
      {"clusterlaunchcontrol", tensor::lower_cancelling}};
  for (const auto& [name, lower] : families) {
    if (name != builder.instruction().name()) continue;
    lower(builder);
    return true;
  }
  return false;
}

}  // namespace ptxact::executor
