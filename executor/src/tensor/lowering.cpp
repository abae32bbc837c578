#include "lowering.hpp"

#include <fmt/core.h>

namespace ptxact::executor::tensor {

int immediate(const Builder& builder, const Operand& operand, int least, int most) {
  const auto value = static_cast<std::int64_t>(operand.value);
  if (!operand.is(Operand::Kind::integer) || value < least || value > most) {
    builder.refuse(fmt::format("an operand must be a constant from {} to {}", least, most));
  }
  return static_cast<int>(value);
}

std::span<const Operand> parts_of(const Builder& builder, const Operand& operand, std::size_t count) {
  const auto parts = operand.is(Operand::Kind::vector) ? std::span(operand.elements) : std::span(&operand, 1);
  if (parts.size() != count) builder.refuse(fmt::format("an operand has {} parts, and needs {}", parts.size(), count));
  return parts;
}

std::vector<Source> sources_of(Builder& builder, const Operand& operand, std::size_t count, int bits) {
  std::vector<Source> sources;
  for (const Operand& part : parts_of(builder, operand, count)) {
    sources.push_back(builder.source(part, DataType{DataType::Kind::bits, static_cast<std::uint16_t>(bits)}));
  }
  return sources;
}

std::vector<Destination> destinations_of(Builder& builder, const Operand& operand, std::size_t count, int bits) {
  std::vector<Destination> destinations;
  for (const Operand& part : parts_of(builder, operand, count)) destinations.push_back(builder.destination(part, bits));
  return destinations;
}

void require_whole_warp(const Warp& warp) {
  if (warp.active().bits == ~std::uint32_t{0}) return;
  warp.fault(*warp.active(), FaultKind::illegal_instruction,
             fmt::format("all 32 lanes of a warp must run this together, and only {:#010x} do", warp.active().bits));
}

}  // namespace ptxact::executor::tensor
