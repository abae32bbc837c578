// The video instructions: parts of registers are picked out, worked on by the catalogue, and merged.
#include <fmt/core.h>

#include <algorithm>

#include "instructions.hpp"

namespace ptxact::executor {
namespace {

Operand without_selector(Operand operand) {
  operand.text.clear();
  return operand;
}

/// The bytes that a selector such as `b3210` or `h1` names, the most significant first.
std::vector<std::uint32_t> bytes_named(const Builder& builder, std::string_view selector, std::uint32_t limit) {
  std::vector<std::uint32_t> bytes;
  const std::uint32_t size = selector.starts_with('h') ? 2 : 1;
  for (const char digit : selector.substr(1)) {
    for (std::uint32_t i = size; i-- != 0;) bytes.push_back(static_cast<std::uint32_t>(digit - '0') * size + i);
  }
  if (bytes.empty() || bytes.size() > 4 || std::ranges::max(bytes) >= limit) {
    builder.refuse(fmt::format("the selector .{} is not allowed here", selector));
  }
  return bytes;
}

/// The bits of the result that its selector leaves to be written.
std::uint32_t written_bits(const Builder& builder, const Operand& result) {
  if (result.text.empty()) return ~0U;
  std::uint32_t mask = 0;
  for (const std::uint32_t byte : bytes_named(builder, result.text, 4)) mask |= 0xffU << (8 * byte);
  return mask;
}

/// Takes `fresh` where `mask` is set, and otherwise `old`.
Slot merge(Builder& builder, Slot fresh, Slot old, std::uint32_t mask) {
  return mask == ~0U ? fresh : builder.compute("lop3.b32.0xe4", {fresh, old, builder.constant(mask, 32)});
}

/// A scalar instruction's source, extended to 64 bits, which hold every exact result.
Slot wide_source(Builder& builder, const Operand& operand, bool is_signed) {
  Slot value = builder.read(without_selector(operand), 32);
  if (!operand.text.empty()) {
    const std::vector<std::uint32_t> bytes = bytes_named(builder, operand.text, 4);
    value = builder.compute(
        is_signed ? "bfe.s32" : "bfe.u32",
        {value, builder.constant(std::uint64_t{8} * bytes.back(), 32), builder.constant(8 * bytes.size(), 32)});
  }
  return builder.resize(value, 64, is_signed);
}

Slot scalar_operation(Builder& builder, Slot a, Slot b) {
  if (builder.is(Mnemonic::vset)) {
    const std::string_view comparison = builder.need_one({"eq", "ne", "lt", "le", "gt", "ge"});
    const Slot holds = builder.compute(fmt::format("setp.{}.s64", comparison), {a, b});
    return builder.compute("selp.b64", {builder.constant(1, 64), builder.constant(0, 64), holds});
  }
  if (builder.is(Mnemonic::vshl) || builder.is(Mnemonic::vshr)) {
    const bool clamps = builder.need_one({"clamp", "wrap"}) == "clamp";
    const Slot count = builder.compute(clamps ? "min.u32" : "and.b32",
                                       {builder.resize(b, 32), builder.constant(clamps ? 32 : 31, 32)});
    return builder.compute(builder.is(Mnemonic::vshl) ? "shl.b64" : "shr.s64", {a, count});
  }
  if (builder.is(Mnemonic::vabsdiff)) return builder.compute("abs.s64", {builder.compute("sub.s64", {a, b})});
  if (builder.is(Mnemonic::vmin) || builder.is(Mnemonic::vmax))
    return builder.compute(builder.is(Mnemonic::vmin) ? "min.s64" : "max.s64", {a, b});
  return builder.compute(builder.is(Mnemonic::vadd) ? "add.s64" : "sub.s64", {a, b});
}

}  // namespace

void lower_simd_video(Builder& builder) {
  const Form& form = builder.own_form();
  std::vector<Slot> sources;
  for (std::size_t i = 1; i < 4; ++i)
    sources.push_back(builder.read(i < 3 ? without_selector(builder.operand(i)) : builder.operand(i), 32));
  const std::vector<Slot> given = sources;
  for (std::size_t i = 0; i < 2; ++i) {
    const std::string& selector = builder.operand(i + 1).text;
    if (selector.empty()) continue;
    std::uint32_t nibbles = 0;
    for (const std::uint32_t byte : bytes_named(builder, selector, 8)) nibbles = nibbles << 4 | byte;
    sources[i] = builder.compute("prmt.b32", {given[0], given[1], builder.constant(nibbles, 32)});
  }
  const std::uint32_t mask = written_bits(builder, builder.operand(0));
  if (mask != ~0U && form.accumulate) builder.refuse("a sum of only some lanes is not emulated");
  const Slot result = merge(builder, builder.compute(form, sources), given[2], mask);
  builder.copy(result, builder.target(without_selector(builder.operand(0)), 32));
}

void lower_scalar_video(Builder& builder) {
  const auto take_sign = [&] { return builder.need_one({"u32", "s32"}) == "s32"; };
  // The result's own sign matters only to what is refused below.
  if (!builder.is(Mnemonic::vset)) take_sign();
  const Slot a = wide_source(builder, builder.operand(1), take_sign());
  const Slot b = wide_source(builder, builder.operand(2), take_sign());
  const Operand& result = builder.operand(0);
  const std::string_view second = builder.take_one({"add", "min", "max"});
  if (builder.take("sat") || !result.text.empty() || second == "min" || second == "max") {
    builder.refuse(
        fmt::format("{} with .sat, .min, .max or a selector on its result is not emulated", builder.opcode().name));
  }
  builder.need_operands(second.empty() ? 3 : 4);
  Slot value = builder.resize(scalar_operation(builder, a, b), 32);
  if (!second.empty()) value = builder.compute("add.u32", {value, builder.read(builder.operand(3), 32)});
  builder.copy(value, builder.target(result, 32));
}

}  // namespace ptxact::executor
