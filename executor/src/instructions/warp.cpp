// Instructions that exchange values within a warp.
#include <fmt/core.h>

#include <algorithm>

#include "instructions.hpp"
#include "machine/block.hpp"

namespace ptxact::executor {
namespace {

using Combine = std::function<void(Exchange&, WarpLanes)>;

Slot active_mask(Builder& builder, Slot into) {
  builder.add({.writes = {into}}, [](Warp& warp) {
    for (const int lane : warp.active()) warp.write({0}, lane, warp.active().bits);
  });
  return into;
}

/// The last of `count` operands. Without `.sync`, as before sm_70, the lanes that are active.
Slot member_mask(Builder& builder, std::size_t count) {
  const bool is_given = builder.take("sync");
  builder.need_operands(is_given ? count : count - 1);
  return is_given ? builder.read(builder.operand(count - 1), 32) : active_mask(builder, builder.temporary(32));
}

/// The result and, if it is asked for, the predicate of `d|p`.
std::vector<Slot> results_of(Builder& builder, int bits) {
  const auto [value, flag] = builder.halves_of_pair(builder.operand(0));
  std::vector<Slot> results{builder.target(value, bits)};
  if (!flag.is(Operand::Kind::sink)) results.push_back(builder.target(flag, predicate_type));
  return results;
}

Collective collective_of(const Builder& builder, Combine combine) {
  return {std::hash<std::string>()(builder.opcode().text), std::move(combine)};
}

void add_collective(Builder& builder, std::vector<Slot> reads, std::vector<Slot> writes, Combine combine) {
  builder.add({.role = Role::collective,
               .run = [collective = collective_of(builder, std::move(combine))](
                          Block& block, const Step& step) { block.meetings.meet(step, collective); },
               .reads = std::move(reads),
               .writes = std::move(writes)});
}

template <class Test>
std::uint32_t lanes_where(std::uint32_t lanes, const Test& test) {
  std::uint32_t found = 0;
  for (const int lane : WarpLanes{lanes}) found |= std::uint32_t{test(lane)} << lane;
  return found;
}

/// The lane to read, or nothing if that is out of range.
std::optional<int> shuffle_source(Shuffle mode, int lane, std::uint64_t b, std::uint64_t c) {
  const int offset = static_cast<int>(b & 31);
  const int segment = static_cast<int>((c >> 8) & 31);
  const int bound = (lane & segment) | (static_cast<int>(c & 31) & ~segment);
  if (mode == Shuffle::up) return lane - offset >= bound ? std::optional(lane - offset) : std::nullopt;
  const int source = mode == Shuffle::down        ? lane + offset
                     : mode == Shuffle::butterfly ? lane ^ offset
                                                  : (lane & segment) | (offset & ~segment);
  return source <= bound ? std::optional(source) : std::nullopt;
}

/// When whole warps shuffle in the same way, the pattern is worked out once.
bool shuffle_whole_warps(Block& block, const Step& step, Shuffle mode) {
  Registers& registers = block.registers;
  const BlockRegister& b = registers[step.reads[2]];
  const BlockRegister& c = registers[step.reads[3]];
  if (!b.uniform() || !c.uniform() || !block.active().is_whole_warps() || !block.meetings.has_whole_warps())
    return false;
  std::array<std::uint8_t, warp_size> sources{};
  std::array<std::uint8_t, warp_size> in_range{};
  for (int lane = 0; lane < warp_size; ++lane) {
    const std::optional<int> source = shuffle_source(mode, lane, b.formula.base, c.formula.base);
    sources[lane] = static_cast<std::uint8_t>(source.value_or(lane));
    in_range[lane] = source.has_value();
  }
  const std::uint32_t* values = registers.column(step.reads[1]).as<std::uint32_t>();
  registers.write(step.writes[0], [&](Column result, int first, int end) {
    for (int warp = first; warp < end; warp += warp_size) {
      std::array<std::uint32_t, warp_size> given;
      std::copy_n(values + warp, warp_size, given.begin());
      for (int lane = 0; lane < warp_size; ++lane) result.as<std::uint32_t>()[warp + lane] = given[sources[lane]];
    }
  });
  if (step.writes.size() == 1) return true;
  registers.write(step.writes[1], [&](Column flags, int first, int end) {
    for (int warp = first; warp < end; warp += warp_size) std::ranges::copy(in_range, flags.as<std::uint8_t>() + warp);
  });
  return true;
}

}  // namespace

std::optional<Shuffle> shuffle_of(const Opcode& opcode) {
  switch (opcode.mnemonic) {
    case Mnemonic::shfl_up: return Shuffle::up;
    case Mnemonic::shfl_down: return Shuffle::down;
    case Mnemonic::shfl_bfly: return Shuffle::butterfly;
    case Mnemonic::shfl_idx: return Shuffle::index;
    default: return std::nullopt;
  }
}

int shuffled_lane(Shuffle mode, int lane, std::uint64_t b, std::uint64_t c) {
  return shuffle_source(mode, lane, b, c).value_or(lane);
}

void lower_shuffle(Builder& builder) {
  builder.need_one({"b32"});
  const Shuffle mode = shuffle_of(builder.opcode()).value_or(Shuffle::index);
  std::vector<Slot> reads{member_mask(builder, 5)};
  for (std::size_t i = 1; i <= 3; ++i) reads.push_back(builder.read(builder.operand(i), 32));
  const Collective collective = collective_of(builder, [mode](Exchange& exchange, WarpLanes lanes) {
    const auto& [a, b, c] = exchange.operands;
    for (const int lane : lanes) {
      const std::optional<int> source = shuffle_source(mode, lane, b[lane], c[lane]);
      const int from = source.value_or(lane);
      // The ISA does not say what an absent lane gives. On an H100 it is 0.
      exchange.results[0][lane] = ((lanes.bits >> from) & 1) != 0 ? a[from] : 0;
      exchange.results[1][lane] = source.has_value();
    }
  });
  builder.add({.role = Role::collective,
               .run =
                   [mode, collective](Block& block, const Step& step) {
                     if (!shuffle_whole_warps(block, step, mode)) block.meetings.meet(step, collective);
                   },
               .reads = std::move(reads),
               .writes = results_of(builder, 32)});
}

void lower_vote(Builder& builder) {
  const std::string_view mode = builder.need_one({"ballot", "all", "any", "uni"});
  const bool is_ballot = mode == "ballot";
  builder.need_one({is_ballot ? "b32" : "pred"});
  const bool passes_if_all = mode != "any";
  const bool passes_if_some = mode == "any";
  const bool passes_if_none = mode == "uni";
  std::vector<Slot> reads{member_mask(builder, 3), builder.read(builder.operand(1), predicate_type)};
  add_collective(builder, std::move(reads), {builder.target(builder.operand(0), is_ballot ? 32 : 1)},
                 [=](Exchange& exchange, WarpLanes lanes) {
                   const std::uint32_t all_ayes =
                       lanes_where(lanes.bits, [&](int lane) { return exchange.operands[0][lane] != 0; });
                   for (const int lane : lanes) {
                     const std::uint32_t ayes = all_ayes & exchange.members[lane];
                     const bool passes = (passes_if_all && ayes == exchange.members[lane]) ||
                                         (ayes != 0 ? passes_if_some : passes_if_none);
                     exchange.results[0][lane] = is_ballot ? ayes : std::uint32_t{passes};
                   }
                 });
}

void lower_match(Builder& builder) {
  const bool needs_all = builder.need_one({"any", "all"}) == "all";
  const int bits = builder.need_one({"b32", "b64"}) == "b32" ? 32 : 64;
  std::vector<Slot> reads{member_mask(builder, 3), builder.read(builder.operand(1), bits)};
  add_collective(builder, std::move(reads), results_of(builder, 32), [needs_all](Exchange& exchange, WarpLanes lanes) {
    const auto& values = exchange.operands[0];
    for (const int lane : lanes) {
      const std::uint32_t equal =
          lanes_where(exchange.members[lane], [&](int other) { return values[other] == values[lane]; });
      const bool all_equal = equal == exchange.members[lane];
      exchange.results[0][lane] = needs_all && !all_equal ? 0 : equal;
      exchange.results[1][lane] = all_equal;
    }
  });
}

void lower_redux(Builder& builder) {
  const Slot members = member_mask(builder, 3);
  const bool is_float = builder.opcode().type.kind == DataType::Kind::floating;
  Slot value = builder.read(builder.operand(1), is_float ? DataType{DataType::Kind::floating, 32} : bits_type(32));
  if (is_float && builder.take("abs")) value = builder.compute("abs.f32", {value});
  const std::string spelling = builder.take_rest();
  const Form* form = &builder.form(spelling.substr(std::min(spelling.find('.'), spelling.size() - 1) + 1));
  add_collective(builder, {members, value}, {builder.target(builder.operand(0), 32)},
                 [=](Exchange& exchange, WarpLanes lanes) {
                   const auto& values = exchange.operands[0];
                   std::uint32_t reduced = 0;
                   std::uint64_t total = 0;
                   for (const int lane : lanes) {
                     const std::uint32_t wanted = exchange.members[lane] | 1U << lane;
                     if (std::exchange(reduced, wanted) != wanted) {
                       // A float also meets itself, so that a lone NaN comes out canonical.
                       total = is_float ? evaluate_scalar(*form, values[lane], values[lane]) : values[lane];
                       for (const int other : WarpLanes{wanted & ~(1U << lane)})
                         total = evaluate_scalar(*form, total, values[other]);
                     }
                     exchange.results[0][lane] = total;
                   }
                 });
}

void lower_elect(Builder& builder) {
  const Slot members = member_mask(builder, 2);
  add_collective(builder, {members}, results_of(builder, 32), [](Exchange& exchange, WarpLanes lanes) {
    for (const int lane : lanes) {
      const int leader = std::countr_zero(exchange.members[lane]);
      exchange.results[0][lane] = leader;
      exchange.results[1][lane] = lane == leader;
    }
  });
}

void lower_activemask(Builder& builder) {
  builder.need_one({"b32"});
  active_mask(builder, builder.target(builder.operand(0), 32));
}

void lower_warp_barrier(Builder& builder) { builder.add_warp_barrier(member_mask(builder, 1), 0); }

}  // namespace ptxact::executor
