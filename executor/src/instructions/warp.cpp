// Instructions that exchange values within a warp.
#include <fmt/core.h>

#include <algorithm>

#include "instructions.hpp"
#include "machine/block.hpp"

namespace ptxact::executor {
namespace {

using Combine = std::function<void(Exchange&, WarpLanes)>;

/// Gives each active thread its warp's word of `values`, ANDed with its own of `masks` unless that is null.
void write_by_warp(Block& block, Slot result, const ThreadSet& values, const std::uint32_t* masks = nullptr) {
  Registers& registers = block.registers;
  const Active& active = block.active();
  const std::uint32_t first = values.warps[active.first_warp()];
  std::uint32_t differing = 0;
  for (const int warp : active.used_warps()) differing |= values.warps[warp] ^ first;
  if (differing == 0 && (masks == nullptr || first == 0)) return registers.write(result, Linear{first});
  registers.loops().broadcast(registers.open(result), values.warps.data(), masks, active.used,
                              registers.lanes_to_write(result));
}

Slot active_mask(Builder& builder, Slot into) {
  builder.add(
      {.run = [](Block& block, const Step& step) { write_by_warp(block, step.first_write, block.active().set); },
       .writes = {into}});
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

/// `at_once` may do the step's work if no thread has to wait, and tells whether it has.
void add_collective(Builder& builder, std::vector<Slot> reads, std::vector<Slot> writes, Combine combine,
                    std::function<bool(Block&, const Step&)> at_once = {}) {
  builder.add({.role = Role::collective,
               .run =
                   [collective = collective_of(builder, std::move(combine)), at_once = std::move(at_once)](
                       Block& block, const Step& step) {
                     if (!at_once || !at_once(block, step)) block.meetings.meet(step, collective);
                   },
               .reads = std::move(reads),
               .writes = std::move(writes)});
}

template <class Test>
std::uint32_t lanes_where(std::uint32_t lanes, const Test& test) {
  std::uint32_t found = 0;
  for (const int lane : WarpLanes{lanes}) found |= std::uint32_t{test(lane)} << lane;
  return found;
}

bool shuffle_at_once(Block& block, const Step& step, Shuffle mode) {
  Registers& registers = block.registers;
  const Active& active = block.active();
  const bool are_uniform = registers[step.reads[2]].uniform() && registers[step.reads[3]].uniform();
  const bool are_whole = are_uniform && active.is_whole_warps() && block.meetings.has_whole_warps();
  if (!are_whole && !block.meetings.need_no_others(step.read(0))) return false;
  const auto words_of = [&](Slot slot) {
    return are_uniform ? Words{.common = static_cast<std::uint32_t>(registers[slot].formula.base)}
                       : Words{registers.column(slot).as<std::uint32_t>()};
  };
  const Words b = words_of(step.reads[2]);
  const Words c = words_of(step.reads[3]);
  const std::uint32_t* const values = registers.column(step.read(1)).as<std::uint32_t>();
  alignas(64) std::array<std::uint8_t, max_block_threads> in_range;
  const bool has_flag = step.writes.size() == 2;
  registers.write(step.first_write, [&](Column result, int, int) {
    registers.loops().shuffle(mode, values, b, c, active, result.as<std::uint32_t>(),
                              has_flag ? in_range.data() : nullptr);
  });
  if (has_flag) registers.write(step.writes[1], reinterpret_cast<const std::byte*>(in_range.data()));
  return true;
}

struct Vote {
  bool is_ballot = false;
  bool passes_if_all = false;
  bool passes_if_some = false;
  bool passes_if_none = false;

  /// `members` has only lanes that are there.
  std::uint32_t result(std::uint32_t all_ayes, std::uint32_t members) const {
    const std::uint32_t ayes = all_ayes & members;
    const bool passes = (passes_if_all && ayes == members) || (ayes != 0 ? passes_if_some : passes_if_none);
    return is_ballot ? ayes : std::uint32_t{passes};
  }

  bool at_once(Block& block, const Step& step) const {
    Registers& registers = block.registers;
    const BlockRegister& members = registers[step.read(0)];
    if ((!members.uniform() && !is_ballot) || !block.meetings.need_no_others(step.read(0))) return false;
    const Active& active = block.active();
    Active& ayes = block.meetings.voters;
    registers.loops().test(registers.column(step.read(1)).data, false, active, ayes);
    const auto common = static_cast<std::uint32_t>(members.uniform() ? members.formula.base : whole_warp);
    for (const int warp : WarpLanes{is_ballot && common == whole_warp ? 0 : active.used})
      ayes.set.warps[warp] = result(ayes.set.warps[warp], common & active.set.warps[warp]);
    write_by_warp(block, step.first_write, ayes.set,
                  members.uniform() ? nullptr : registers.column(step.read(0)).as<std::uint32_t>());
    return true;
  }
};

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
  return shuffle_source(mode, lane, static_cast<std::uint32_t>(b), static_cast<std::uint32_t>(c)).lane;
}

void lower_shuffle(Builder& builder) {
  builder.need_one({"b32"});
  const Shuffle mode = shuffle_of(builder.opcode()).value_or(Shuffle::index);
  std::vector<Slot> reads{member_mask(builder, 5)};
  for (std::size_t i = 1; i <= 3; ++i) reads.push_back(builder.read(builder.operand(i), 32));
  const auto combine = [mode](Exchange& exchange, WarpLanes lanes) {
    const auto& [a, b, c] = exchange.operands;
    for (const int lane : lanes) {
      const ShuffleSource source =
          shuffle_source(mode, lane, static_cast<std::uint32_t>(b[lane]), static_cast<std::uint32_t>(c[lane]));
      // The ISA does not say what an absent lane gives. On an H100 it is 0.
      exchange.results[0][lane] = ((lanes.bits >> source.lane) & 1) != 0 ? a[source.lane] : 0;
      exchange.results[1][lane] = source.in_range;
    }
  };
  add_collective(builder, std::move(reads), results_of(builder, 32), combine,
                 [mode](Block& block, const Step& step) { return shuffle_at_once(block, step, mode); });
}

void lower_vote(Builder& builder) {
  const std::string_view mode = builder.need_one({"ballot", "all", "any", "uni"});
  const Vote vote{mode == "ballot", mode != "any", mode == "any", mode == "uni"};
  builder.need_one({vote.is_ballot ? "b32" : "pred"});
  std::vector<Slot> reads{member_mask(builder, 3), builder.read(builder.operand(1), predicate_type)};
  const auto combine = [vote](Exchange& exchange, WarpLanes lanes) {
    const std::uint32_t ayes = lanes_where(lanes.bits, [&](int lane) { return exchange.operands[0][lane] != 0; });
    for (const int lane : lanes) exchange.results[0][lane] = vote.result(ayes, exchange.members[lane]);
  };
  add_collective(builder, std::move(reads), {builder.target(builder.operand(0), vote.is_ballot ? 32 : 1)}, combine,
                 [vote](Block& block, const Step& step) { return vote.at_once(block, step); });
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
