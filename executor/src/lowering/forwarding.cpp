// Compilers leave PTX full of copies, of arithmetic on constants, and of halves that are split and joined again, for
// ptxas to remove. Here each would cost a step.
//
// A value is *settled* if it is a constant, or if one unguarded step writes it and comes before every read on every
// path. Let y be settled and made from a settled x. No thread can go from x's step to a read of y without passing y's
// step, or else it could also get there from the start. So wherever y is read, it was made from the x of that moment.
#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "machine/compute.hpp"
#include "passes.hpp"

namespace ptxact::executor {
namespace {

/// One half of a value of twice the width.
struct Half {
  Slot whole = no_slot;
  bool high = false;

  friend bool operator==(Half, Half) = default;
};

class Forwarding {
 public:
  explicit Forwarding(Routine& routine)
      : routine_(routine),
        settled_(settled_slots(routine)),
        made_by_(routine.slots.size()),
        equal_to_(routine.slots.size()) {
    std::iota(equal_to_.begin(), equal_to_.end(), 0);
    for (Slot slot = 0; slot < routine.slots.size(); ++slot) {
      if (is_constant(slot)) constants_[{routine.slots[slot].constant, width_of(slot)}] = slot;
    }
  }

  void run() {
    for (Step& step : routine_.steps) {
      rename_reads(step);
      negate_guard(step);
      const bool is_known = step.role == Role::compute && (step.form != nullptr || step.move != Move::none) &&
                            std::ranges::all_of(step.reads, [&](Slot slot) -> bool { return settled_[slot]; });
      if (is_known) forward(step);
    }
    // A loop with several entries may have a read laid out before its write.
    for (Step& step : routine_.steps) rename_reads(step);
  }

 private:
  bool is_constant(Slot slot) const { return routine_.slots[slot].kind == SlotInfo::Kind::constant; }
  bool is(Slot slot, std::uint64_t value) const { return is_constant(slot) && routine_.slots[slot].constant == value; }
  std::uint8_t width_of(Slot slot) const { return routine_.slots[slot].width; }

  Slot constant(std::uint64_t value, std::uint8_t width) {
    const auto [entry, is_new] = constants_.try_emplace({value & ones(width), width}, routine_.slots.size());
    if (is_new) {
      routine_.slots.push_back({SlotInfo::Kind::constant, width, value & ones(width)});
      settled_.push_back(true);
      made_by_.push_back(nullptr);
      equal_to_.push_back(entry->second);
    }
    return entry->second;
  }

  void rename_reads(Step& step) const {
    const auto rename = [&](Slot& slot) {
      while (slot != no_slot && equal_to_[slot] != slot) slot = equal_to_[slot];
    };
    rename(step.guard);
    std::ranges::for_each(step.reads, rename);
  }

  /// A guard that is the complement of another predicate is that predicate, negated.
  void negate_guard(Step& step) {
    const Step* const maker = step.guard == no_slot ? nullptr : made_by_[step.guard];
    if (maker == nullptr || maker->form == nullptr || maker->form->op != Op::bit_not) return;
    step.guard = maker->reads[0];
    step.guard_negated = !step.guard_negated;
    // It may now outlive its instruction.
    routine_.slots[step.guard].kind = SlotInfo::Kind::variable;
  }

  void forward(Step& step) {
    const Slot result = step.writes[0];
    const std::optional<Slot> earlier = earlier_value(step);
    if (!earlier) {
      if (settled_[result]) made_by_[result] = &step;
      return;
    }
    // It may now outlive its instruction.
    if (!is_constant(*earlier)) routine_.slots[*earlier].kind = SlotInfo::Kind::variable;
    if (settled_[result]) equal_to_[result] = *earlier;
    step.move = Move::copy;
    step.run = copy_step(Engine::fast);
    step.reads = {*earlier};
    step.form = nullptr;
  }

  /// A settled value that equals the step's result.
  std::optional<Slot> earlier_value(const Step& step) {
    if (step.move == Move::copy) return step.reads[0];
    if (std::ranges::all_of(step.reads, [&](Slot slot) { return is_constant(slot); }))
      return constant(folded(step), width_of(step.writes[0]));
    if (step.move == Move::join) {
      const Half low = half_in(made_by_[step.reads[0]]);
      const bool is_rejoined =
          low.whole != no_slot && !low.high && half_in(made_by_[step.reads[1]]) == Half{low.whole, true};
      return is_rejoined ? std::optional(low.whole) : std::nullopt;
    }
    const Half half = half_in(&step);
    return half.whole == no_slot ? std::nullopt : value_of(half);
  }

  std::uint64_t folded(const Step& step) const {
    std::array<std::uint64_t, max_sources> sources{};
    std::ranges::transform(step.reads, sources.begin(), [&](Slot slot) { return routine_.slots[slot].constant; });
    const int bits = 8 * width_of(step.reads[0]);
    if (step.move == Move::none) return evaluate_scalar(*step.form, sources);
    if (step.move == Move::join) return sources[0] | sources[1] << bits;
    return step.move == Move::high_half ? sources[0] >> (bits / 2) : sources[0];
  }

  /// Whether the step is a `cvt` between integers that keeps the low bits.
  static bool resizes(const Step& step) {
    const Form* const form = step.form;
    return form != nullptr && form->op == Op::cvt && !form->sat && form->source_count == 1 &&
           !is_float(form->source[0].type) && !is_float(form->result.type);
  }

  /// The half that a step takes, if that is what it does.
  Half half_in(const Step* step) const {
    if (step == nullptr || width_of(step->reads[0]) != 2 * width_of(step->writes[0])) return {};
    const Slot whole = step->reads[0];
    if (step->move == Move::high_half) return {whole, true};
    if (step->move != Move::low_half && !resizes(*step)) return {};
    const Step* const shift = made_by_[whole];
    const bool is_shifted_down = shift != nullptr && shift->form != nullptr && shift->form->op == Op::shr &&
                                 is(shift->reads[1], std::uint64_t{4} * width_of(whole));
    return is_shifted_down ? Half{shift->reads[0], true} : Half{whole, false};
  }

  /// The value that went into that half.
  std::optional<Slot> value_of(Half half) const {
    for (const Step* step = made_by_[half.whole]; step != nullptr; step = made_by_[half.whole]) {
      if (step->move == Move::join) return step->reads[half.high ? 1 : 0];
      if (resizes(*step) && !half.high && 2 * width_of(step->reads[0]) == width_of(half.whole)) return step->reads[0];
      // `bfi.b64 d, a, b, 32, 32` joins the low halves of b and a.
      const bool joins_low_halves = step->form != nullptr && step->form->op == Op::bfi &&
                                    step->form->result.bits() == 64 && is(step->reads[2], 32) && is(step->reads[3], 32);
      if (!joins_low_halves) break;
      half = {step->reads[half.high ? 0 : 1], false};
    }
    return std::nullopt;
  }

  Routine& routine_;
  std::vector<bool> settled_;
  /// For a settled value that is made from settled ones alone.
  std::vector<const Step*> made_by_;
  std::vector<Slot> equal_to_;
  std::map<std::pair<std::uint64_t, std::uint8_t>, Slot> constants_;
};

}  // namespace

std::vector<bool> settled_slots(const Routine& routine) {
  std::vector<int> writers(routine.slots.size());
  for (const Step& step : routine.steps) {
    for (const Slot slot : step.writes) writers[slot] += step.guard == no_slot ? 1 : 2;
  }
  std::vector<bool> settled = read_before_written(routine);
  for (Slot slot = 0; slot < writers.size(); ++slot)
    settled[slot] = routine.slots[slot].is_fixed() || (writers[slot] == 1 && !settled[slot]);
  return settled;
}

void forward_values(Routine& routine) { Forwarding(routine).run(); }

}  // namespace ptxact::executor
