// `mov`, and the instructions that turn an address in one space into another's.
#include <fmt/core.h>

#include "instructions.hpp"
#include "machine/block.hpp"

namespace ptxact::executor {
namespace {

using Kind = Operand::Kind;

void run_join(Block& block, const Step& step) {
  Registers& registers = block.registers;
  const BlockRegister& low = registers[step.reads[0]];
  const BlockRegister& high = registers[step.reads[1]];
  const auto joined = [&](int thread) { return low.at(thread) | high.at(thread) << (8 * low.column.width); };
  if (block.grid.plain) {
    const Column whole = registers.open(step.writes[0]);
    return block.active().for_each([&](int thread) { whole.set(thread, joined(thread)); });
  }
  if (low.uniform() && high.uniform()) return registers.write(step.writes[0], Linear{joined(0)});
  const Column halves[] = {registers.column(step.reads[0]), registers.column(step.reads[1])};
  registers.write(step.writes[0], [&](Column whole, int first, int end) {
    registers.loops().join(whole, halves[0], halves[1], first, end);
  });
}

void run_extract(Block& block, const Step& step, bool high) {
  Registers& registers = block.registers;
  const BlockRegister& value = registers[step.reads[0]];
  const std::size_t shift = high ? 4 * value.column.width : 0;
  if (block.grid.plain) {
    const Column half = registers.open(step.writes[0]);
    return block.active().for_each([&](int thread) { half.set(thread, value.at(thread) >> shift); });
  }
  if (value.uniform()) return registers.write(step.writes[0], Linear{value.formula.base >> shift});
  const Column whole = registers.column(step.reads[0]);
  registers.write(step.writes[0],
                  [&](Column half, int first, int end) { registers.loops().extract(half, whole, high, first, end); });
}

/// Joins 1, 2 or 4 parts, the least significant first.
Slot pack(Builder& builder, std::span<const Slot> parts, Slot into = no_slot) {
  if (parts.size() == 1) return into == no_slot ? parts[0] : builder.copy(parts[0], into);
  const Slot low = pack(builder, parts.first(parts.size() / 2));
  const Slot high = pack(builder, parts.last(parts.size() / 2));
  if (into == no_slot) into = builder.temporary(2 * builder.bits_of(low));
  builder.add({.role = Role::compute, .run = run_join, .reads = {low, high}, .writes = {into}, .move = Move::join});
  return into;
}

void unpack(Builder& builder, Slot whole, std::span<const Operand> parts) {
  if (parts.size() == 1)
    return static_cast<void>(builder.copy(whole, builder.target(parts[0], builder.bits_of(whole))));
  for (const bool high : {false, true}) {
    const std::span<const Operand> half = high ? parts.last(parts.size() / 2) : parts.first(parts.size() / 2);
    if (half.size() > 1) {
      unpack(builder, half_of(builder, whole, high), half);
    } else if (!half[0].is(Kind::sink)) {
      half_of(builder, whole, high, builder.target(half[0], builder.bits_of(whole) / 2));
    }
  }
}

/// The width of each element of a vector that stands for a whole register.
int part_bits(const Builder& builder, const Operand& vector, DataType type) {
  const int count = static_cast<int>(vector.elements.size());
  if ((count != 2 && count != 4) || type.bits / count < 8) {
    builder.refuse(fmt::format("{} bits cannot be split into {} registers", type.bits, count));
  }
  return type.bits / count;
}

void move_vector(Builder& builder, std::size_t count, DataType type) {
  const Operand& from = builder.operand(1);
  std::vector<Slot> values;
  for (std::size_t i = 0; i < count; ++i) {
    const Operand part{.kind = Kind::special, .text = fmt::format("{}.{}", from.text, "xyzw"[i % 4])};
    // Copies, because the two vectors may share registers.
    values.push_back(
        builder.copy(builder.read(from.is(Kind::special) ? part : *builder.elements(from, count)[i], type)));
  }
  const std::vector<const Operand*> results = builder.elements(builder.operand(0), count);
  for (std::size_t i = 0; i < count; ++i) builder.copy(values[i], builder.target(*results[i], type));
}

std::uint64_t window_of(const Builder& builder, Space space) {
  switch (space) {
    case Space::global: return 0;
    case Space::shared:
    case Space::cluster: return window::shared;
    case Space::local: return window::local;
    case Space::constant: return builder.context().code.constants.address;
    case Space::parameter: return window::parameter;
    default: builder.refuse(fmt::format("{} needs a state space", builder.opcode().name));
  }
}

}  // namespace

Slot half_of(Builder& builder, Slot whole, bool high, Slot into) {
  if (into == no_slot) into = builder.temporary(builder.bits_of(whole) / 2);
  builder.add({.role = Role::compute,
               .run = [high](Block& block, const Step& step) { run_extract(block, step, high); },
               .reads = {whole},
               .writes = {into},
               .move = high ? Move::high_half : Move::low_half});
  return into;
}

void lower_mov(Builder& builder) {
  const DataType type = builder.need_type();
  if (const std::size_t count = builder.opcode().vector_size; count > 1) return move_vector(builder, count, type);
  const Operand& to = builder.operand(0);
  const Operand& from = builder.operand(1);
  const auto is_split = [](const Operand& operand) { return operand.is(Kind::vector) && operand.elements.size() != 1; };

  if (is_split(to)) {
    part_bits(builder, to, type);
    const std::vector<Slot> wholes = builder.read_parts(from, type);
    const std::size_t each = to.elements.size() / wholes.size();
    for (std::size_t i = 0; i < wholes.size(); ++i)
      unpack(builder, wholes[i], std::span(to.elements).subspan(i * each, each));
    return;
  }
  std::vector<Slot> parts = is_split(from) ? std::vector<Slot>() : builder.read_parts(from, type);
  if (is_split(from)) {
    for (const Operand& element : from.elements) parts.push_back(builder.read(element, part_bits(builder, from, type)));
  }
  const std::vector<Slot> wholes = builder.target_parts(to, type);
  const std::size_t each = parts.size() / wholes.size();
  if (each == 0) builder.refuse("a vector is empty");
  for (std::size_t i = 0; i < wholes.size(); ++i) pack(builder, std::span(parts).subspan(i * each, each), wholes[i]);
}

void lower_cvta(Builder& builder) {
  const bool to_space = builder.take("to");
  const std::uint64_t base = window_of(builder, builder.opcode().space);
  if (builder.need_one({"u64", "u32"}) == "u32") builder.refuse("32-bit generic addresses are not emulated");
  const Slot address = builder.read(builder.operand(1), 64);
  const Slot result = builder.target(builder.operand(0), 64);
  base == 0 ? builder.copy(address, result)
            : builder.compute(to_space ? "sub.u64" : "add.u64", {address, builder.constant(base, 64)}, result);
}

void lower_isspacep(Builder& builder) {
  const Space space = builder.opcode().space;
  window_of(builder, space);
  const Source address = builder.source(builder.operand(1), 64);
  const Destination result = builder.destination(builder.operand(0), 1);
  builder.emit({.role = Role::compute}, [=](Warp& warp) {
    const Block& block = warp.block();
    for (const int lane : warp.active()) {
      const MemoryPlace place = block.spaces.resolve(Space::generic, warp.read(address, lane));
      Space actual = place.space;
      if (actual == Space::global && block.grid.code.constants.holds(place.address, 1)) actual = Space::constant;
      if (actual == Space::shared && (space == Space::cluster || place.rank != block.rank)) actual = Space::cluster;
      // The window of the kernel's parameters lies within that of global memory.
      warp.write(result, lane, actual == space || (actual == Space::parameter && space == Space::global));
    }
  });
}

void lower_mapa(Builder& builder) {
  const Space space = builder.opcode().space;
  const int bits = builder.need_one({"u32", "u64"}) == "u32" ? 32 : 64;
  const Source address = builder.source(builder.operand(1), bits);
  const Source rank = builder.source(builder.operand(2), 32);
  const Destination result = builder.destination(builder.operand(0), bits);
  // A rank that the cluster lacks is a fault only if the address is used.
  builder.emit({.role = Role::compute}, [=](Warp& warp) {
    for (const int lane : warp.active()) {
      const std::uint64_t mapped = (warp.read(address, lane) & shared_offset_mask) | (warp.read(rank, lane) & 0xff)
                                                                                         << rank_shift;
      warp.write(result, lane, mapped + (space == Space::generic ? window::shared : 0));
    }
  });
}

void lower_getctarank(Builder& builder) {
  builder.need_one({"u32", "u64"});
  const Slot address = builder.read(builder.operand(1), 32);
  builder.compute("shr.u32", {address, builder.constant(rank_shift, 32)}, builder.target(builder.operand(0), 32));
}

}  // namespace ptxact::executor
