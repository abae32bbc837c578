#include "register_taints.hpp"

#include <algorithm>

namespace ptxact::executor {

namespace {

bool sets_field(Taint x, Taint y) { return std::min(x, y) == 0 && ((x | y) & is_masked) != 0; }

}  // namespace

void RegisterTaints::clear() {
  if (std::exchange(count_, 0) == 0) return;
  for (auto& [frame, slots] : frames_) {
    for (Taints& taints : slots) taints.clear();
  }
}

void RegisterTaints::enter(const Frame& frame) {
  if (std::exchange(frame_, &frame) == &frame) return;
  slots_ = &frames_.try_emplace(frame_, frame.routine->slots.size()).first->second;
}

void RegisterTaints::write(Slot slot, const Taints& taints, const ThreadSet& threads) {
  Taints& held = (*slots_)[slot];
  if (held.empty() && taints.empty()) return;
  if (held.empty()) ++count_;
  held.resize(lanes_);
  for (std::size_t first = 0; first < held.size(); first += warp_size) {
    const std::uint32_t lanes = threads.warps[first / warp_size];
    if (lanes != whole_warp) {
      for (const int lane : WarpLanes{lanes}) held[first + lane] = taints.empty() ? 0 : taints[first + lane];
    } else if (taints.empty()) {
      std::fill_n(&held[first], warp_size, 0);
    } else {
      std::copy_n(&taints[first], warp_size, &held[first]);
    }
  }
  if (!is_zero(held.data(), held.size() * sizeof(Taint))) return;
  held.clear();
  --count_;
}

void RegisterTaints::find_sources(const Block& block, const Step& step) {
  enter(block.scheduler.frame());
  if (block.active().empty() || std::ranges::none_of(step.reads, [&](Slot slot) { return of(slot); })) return;
  for (const Slot slot : step.reads) sources_.push_back(of(slot));
}

RegisterTaints::Taints& RegisterTaints::result(std::size_t index) {
  has_results_ = true;
  if (index >= results_.size()) results_.resize(index + 1);
  if (results_[index].empty()) results_[index].resize(lanes_);
  return results_[index];
}

void RegisterTaints::write_results(const Block& block, const Step& step, const ThreadSet& done) {
  enter(block.scheduler.frame());
  results_.resize(std::max(results_.size(), step.writes.size()));
  for (std::size_t i = 0; i < step.writes.size(); ++i) {
    write(step.writes[i], results_[i], done);
    results_[i].clear();
  }
  has_results_ = false;
}

void RegisterTaints::compute(const Block& block, const Step& step) {
  Taints& taints = result(0);
  const Taint kept = step.form == nullptr ? ~Taint{0} : ~(may_be_padding | is_masked);
  for (const Taint* given : sources_) {
    for (std::size_t first = 0; given != nullptr && first < taints.size(); first += warp_size) {
      std::array<Taint, warp_size> either;
      for (std::size_t i = 0; i < warp_size; ++i) either[i] = std::max(taints[first + i], given[first + i] & kept);
      std::ranges::copy(either, &taints[first]);
    }
  }
  refine_result(block, step);
}

/// A source that is defined can settle the result alone.
void RegisterTaints::refine_result(const Block& block, const Step& step) {
  Taints& taints = result(0);
  const auto refine = [&](const auto& taint_of) {
    block.active().for_each([&](int thread) {
      if (taints[thread] != 0) taints[thread] = taint_of(thread);
    });
  };
  const auto value = [&](std::size_t i, int thread) { return block.registers[step.reads[i]].at(thread); };
  const auto is = [&](Op op) { return step.form != nullptr && step.form->op == op; };
  const bool is_either = is(Op::bit_or) && step.form->result.type == Type::pred;
  if (is(Op::selp)) {
    refine([&](int thread) { return source(source(2, thread) != 0 ? 2 : value(2, thread) != 0 ? 0 : 1, thread); });
  } else if (is(Op::bit_and) || is_either) {
    const std::uint64_t settling = is_either ? 1 : 0;
    const auto settles = [&](std::size_t i, int thread) {
      return source(i, thread) == 0 && value(i, thread) == settling;
    };
    const bool by_constant = block.scheduler.frame().routine->slots[step.reads[1]].kind == SlotInfo::Kind::constant;
    const Taint mark = by_constant && step.form->result.type != Type::pred ? is_masked : 0;
    refine([&](int thread) { return settles(0, thread) || settles(1, thread) ? 0 : taints[thread] | mark; });
  } else if (is(Op::bit_or)) {
    // A word counts as defined once one of its bit fields is.
    refine([&](int thread) { return sets_field(source(0, thread), source(1, thread)) ? 0 : taints[thread]; });
  } else if (step.move == Move::join || is(Op::prmt) || is(Op::bfi)) {
    // Bytes that are packed together, or picked out again, are not followed one by one.
    refine([&](int thread) { return source(1, thread) == 0 ? 0 : source(0, thread); });
  }
}

/// The step reads a mask and a value, and a shuffle then what chooses the lane.
void RegisterTaints::exchange(const Block& block, const Step& step, std::optional<Shuffle> shuffle, Taint absent) {
  const Active& active = block.active();
  const BlockRegister& masks = block.registers[step.reads[0]];
  const bool are_all_there = masks.uniform() && masks.formula.base == whole_warp && active.is_whole_warps();
  if (!has_sources() && (are_all_there || !shuffle)) return;
  if (shuffle && shuffle_alike(block, step, *shuffle)) return;
  active.for_each([&](int thread) {
    const auto value = [&](std::size_t i) { return block.registers[step.reads[i]].at(thread); };
    const int warp = thread / warp_size;
    const auto members = static_cast<std::uint32_t>(value(0)) & block.scheduler.live().warps[warp];
    const std::uint32_t read =
        shuffle ? 1U << shuffled_lane(*shuffle, thread % warp_size, value(2), value(3)) : members;
    Taint taint = (read & ~members) != 0 ? absent + thread : 0;
    for (const int lane : WarpLanes{read & members & active.set.warps[warp]})
      taint = std::max(taint, source(1, warp * warp_size + lane));
    if (taint != 0) result(0)[thread] = taint;
  });
}

/// False unless whole warps shuffle in one way, and each lane reads one of its own mask.
bool RegisterTaints::shuffle_alike(const Block& block, const Step& step, Shuffle mode) {
  const Active& active = block.active();
  const BlockRegister& masks = block.registers[step.reads[0]];
  const BlockRegister& b = block.registers[step.reads[2]];
  const BlockRegister& c = block.registers[step.reads[3]];
  if (!active.is_whole_warps() || !b.uniform() || !c.uniform()) return false;
  std::array<int, warp_size> from{};
  for (int lane = 0; lane < warp_size; ++lane) from[lane] = shuffled_lane(mode, lane, b.formula.base, c.formula.base);
  for (int warp = active.first_warp(); warp < active.end_warp(); ++warp) {
    if (repeats_last_warp(masks, active, warp)) continue;
    for (int lane = 0; lane < warp_size; ++lane) {
      if (((masks.at(warp * warp_size + lane) >> from[lane]) & 1) == 0) return false;
    }
  }
  if (!has_sources() || sources_[1] == nullptr) return true;
  Taints& taints = result(0);
  for (int first = active.first; first < active.end; first += warp_size) {
    for (int lane = 0; lane < warp_size; ++lane) taints[first + lane] = sources_[1][first + from[lane]];
  }
  return true;
}

}  // namespace ptxact::executor
