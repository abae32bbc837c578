#include "register_taints.hpp"

#include <algorithm>
#include <ptxact/array.hpp>

namespace ptxact::executor {

namespace {

bool is_among(Op op, std::initializer_list<Op> ops) { return std::ranges::find(ops, op) != ops.end(); }

/// Whether it only moves, masks and merges bits.
bool moves_bits(const Form& form) {
  using enum Op;
  const bool resizes = form.op == cvt && !form.sat && !is_float(form.result.type) && !is_float(form.source[0].type);
  return resizes ||
         is_among(form.op, {bit_and, bit_or, bit_xor, bit_not, lop3, shl, shr, shf, prmt, bfe, bfi, brev, szext});
}

/// Compilers merge bit fields by sums too, and test them by comparing whole words.
bool may_work_on_fields(const Form& form) {
  return is_among(form.op, {Op::add, Op::setp}) && !is_float(form.source[0].type) && form.source[0].lanes == 1;
}

template <class T>
void copy_threads(std::vector<T>& to, const std::vector<T>& from, const ThreadSet& threads) {
  for (std::size_t first = 0; first < to.size(); first += warp_size) {
    const std::uint32_t lanes = threads.warps[first / warp_size];
    if (lanes != whole_warp) {
      for (const int lane : WarpLanes{lanes}) to[first + lane] = from.empty() ? 0 : from[first + lane];
    } else if (from.empty()) {
      std::fill_n(&to[first], warp_size, 0);
    } else {
      std::copy_n(&from[first], warp_size, &to[first]);
    }
  }
  if (!to.empty() && is_zero(to.data(), to.size() * sizeof(T))) to.clear();
}

bool has_any(const Taint* taints, const Active& active) {
  if (taints == nullptr) return false;
  if (active.dense) return !is_zero(taints + active.first, (active.end - active.first) * sizeof(Taint));
  Taint any = 0;
  active.for_each([&](int thread) { any |= taints[thread]; });
  return any != 0;
}

}  // namespace

void RegisterTaints::clear() {
  if (std::exchange(count_, 0) == 0) return;
  passed_.clear();
  for (auto& [frame, slots] : frames_) {
    for (Taints& held : slots) {
      held.taints.clear();
      held.spared.clear();
    }
  }
}

void RegisterTaints::enter(const Frame& frame) {
  if (std::exchange(frame_, &frame) == &frame) return;
  slots_ = &frames_.try_emplace(frame_, frame.routine->slots.size()).first->second;
}

void RegisterTaints::write(Taints& held, const Taints& given, const ThreadSet& threads) {
  if (held.taints.empty() && given.taints.empty()) return;
  if (held.taints.empty()) ++count_;
  held.taints.resize(lanes_);
  if (!given.spared.empty()) held.spared.resize(lanes_);
  copy_threads(held.taints, given.taints, threads);
  copy_threads(held.spared, given.spared, threads);
  if (!held.taints.empty()) return;
  held.spared.clear();
  --count_;
}

void RegisterTaints::spoil(const Block& block, std::span<const Slot> slots, const ThreadSet& threads, Taint taint) {
  enter(block.scheduler.frame());
  const Taints whole{std::vector(lanes_, taint)};
  for (const Slot slot : slots) write((*slots_)[slot], whole, threads);
}

void RegisterTaints::find_sources(const Block& block, const Step& step) {
  enter(block.scheduler.frame());
  if (block.active().empty() || std::ranges::none_of(step.reads, [&](Slot slot) { return of(slot); })) return;
  for (const Slot slot : step.reads) {
    const bool is_tainted = has_any(of(slot), block.active());
    sources_.push_back({is_tainted ? &(*slots_)[slot] : nullptr, ones(frame_->routine->slots[slot].width)});
  }
  if (std::ranges::none_of(sources_, &Given::held)) sources_.clear();
}

RegisterTaints::Taints& RegisterTaints::result(std::size_t index) {
  has_results_ = true;
  if (index >= results_.size()) results_.resize(index + 1);
  if (results_[index].taints.empty()) results_[index].taints.resize(lanes_);
  return results_[index];
}

void RegisterTaints::set_result(std::size_t index, int thread, Undefined value, std::uint64_t all) {
  if (value.taint == 0 || (value.bits & all) == 0) return;
  Taints& given = result(index);
  given.taints[thread] = value.taint;
  if ((all & ~value.bits) == 0) return;
  given.spared.resize(lanes_);
  given.spared[thread] = all & ~value.bits;
}

void RegisterTaints::write_results(const Block& block, const Step& step, const ThreadSet& done) {
  enter(block.scheduler.frame());
  results_.resize(std::max(results_.size(), step.writes.size()));
  for (std::size_t i = 0; i < step.writes.size(); ++i) {
    write((*slots_)[step.writes[i]], results_[i], done);
    results_[i].taints.clear();
    results_[i].spared.clear();
  }
  has_results_ = false;
}

Taint RegisterTaints::worst_source(int thread) const {
  Taint worst = 0;
  for (const auto [held, all] : sources_) worst = std::max(worst, held != nullptr ? held->taints[thread] : 0);
  return worst;
}

void RegisterTaints::compute(Block& block, const Step& step) {
  if (step.move != Move::none) return move(block, step);
  if (step.form == nullptr) return spoil_whole();
  const Form& form = *step.form;
  const bool has_parts = std::ranges::any_of(
      sources_, [](const Given& given) { return given.held != nullptr && !given.held->spared.empty(); });
  if (form.op == Op::selp) {
    return block.active().for_each([&](int thread) {
      const Taint choice = source(2, thread).taint;
      const Undefined chosen = source(block.registers[step.reads[2]].at(thread) != 0 ? 0 : 1, thread);
      set_result(0, thread, choice != 0 ? Undefined{computed(choice), ~std::uint64_t{0}} : chosen, form.result.mask());
    });
  }
  if (moves_bits(form) || (has_parts && may_work_on_fields(form))) return compute_bits(block, step);
  if (form.result.lanes > 1 && (has_parts || form.feed != Feed::lane_by_lane)) return compute_lanes(block, form);
  spoil_whole();
}

void RegisterTaints::pass(const Block& block, const Step& step, std::size_t place) {
  passed_.resize(std::max(passed_.size(), place + 1));
  Taints& passed = passed_[place];
  if (!step.writes.empty() && !passed.taints.empty()) result(0) = passed;
  write(passed, step.writes.empty() && has_source(0) ? *sources_[0].held : Taints{}, block.active().set);
}

/// Any undefined bit of a source makes the whole result undefined.
void RegisterTaints::spoil_whole() {
  std::vector<Taint>& taints = result(0).taints;
  for (const auto [held, all] : sources_) {
    for (std::size_t first = 0; held != nullptr && first < taints.size(); first += warp_size) {
      std::array<Taint, warp_size> either;
      for (std::size_t i = 0; i < warp_size; ++i)
        either[i] = std::max(taints[first + i], computed(held->taints[first + i]));
      std::ranges::copy(either, &taints[first]);
    }
  }
}

void RegisterTaints::move(const Block& block, const Step& step) {
  const std::size_t width = block.registers[step.writes[0]].column.width;
  if (step.move == Move::copy) return void(result(0) = *sources_[0].held);
  block.active().for_each([&](int thread) {
    Undefined value = source(0, thread);
    if (step.move == Move::high_half) value.bits >>= 8 * width;
    if (step.move == Move::join) value = {worst_source(thread), value.bits | source(1, thread).bits << 4 * width};
    if (step.move == Move::join && value.taint != 0 && value.bits != ones(width) && (value.taint & is_computed) == 0)
      value.taint |= may_be_padding;
    set_result(0, thread, value, ones(width));
  });
}

void RegisterTaints::compute_lanes(const Block& block, const Form& form) {
  const int lanes = form.result.lanes;
  block.active().for_each([&](int thread) {
    Undefined value{computed(worst_source(thread))};
    for (int i = 0; value.taint != 0 && i < form.source_count; ++i) {
      const std::uint64_t bits = source(i, thread).bits;
      for (int lane = 0; lane < lanes; ++lane) {
        const bool feeds = form.feed != Feed::lane_by_lane ? bits != 0 && (i >= lanes || lane == lanes - 1 - i)
                           : form.source[i].lanes == lanes ? form.source[i].lane(bits, lane) != 0
                                                           : bits != 0;
        if (feeds) value.bits = form.result.with_lane(value.bits, lane, ~std::uint64_t{0});
      }
    }
    set_result(0, thread, value, form.result.mask());
  });
}

/// Computes the form with each source's undefined bits all clear, and all set.
std::vector<std::uint64_t> RegisterTaints::bits_that_vary(Block& block, const Step& step) const {
  const Active& active = block.active();
  const std::size_t count = sources_.size(), room = lanes_ * sizeof(std::uint64_t);
  thread_local std::vector<std::uint64_t> storage;
  storage.resize(std::max(storage.size(), (2 * count + 2) * lanes_));
  const auto column = [&](std::size_t index, Slot like) {
    return Column{reinterpret_cast<std::byte*>(storage.data()) + index * room, block.registers[like].column.width};
  };
  unsigned tainted = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (!has_source(i)) continue;
    tainted |= 1U << i;
    const Column real = block.registers.column(step.reads[i]);
    const Column low = column(2 * i, step.reads[i]), high = column(2 * i + 1, step.reads[i]);
    for (int thread = active.first; thread < active.end; ++thread) {
      const std::uint64_t bits = source(i, thread).bits & step.form->source[i].mask();
      low.set(thread, real.get(thread) & ~bits);
      high.set(thread, real.get(thread) | bits);
    }
  }
  const auto evaluate = [&](unsigned high, Column into) {
    std::array<const void*, max_sources> given{};
    for (std::size_t i = 0; i < count; ++i) {
      const Column from =
          has_source(i) ? column(2 * i + (high >> i & 1), step.reads[i]) : block.registers.column(step.reads[i]);
      given[i] = from.data + active.first * from.width;
    }
    evaluate_arrays(*step.form, std::span(given).first(count), into.data + active.first * into.width,
                    active.end - active.first);
  };
  const Column first = column(2 * count, step.writes[0]), other = column(2 * count + 1, step.writes[0]);
  evaluate(0, first);
  std::vector<std::uint64_t> varying(lanes_);
  for (unsigned high = tainted; high != 0; high = (high - 1) & tainted) {
    evaluate(high, other);
    for (int thread = active.first; thread < active.end; ++thread)
      varying[thread] |= first.get(thread) ^ other.get(thread);
  }
  return varying;
}

void RegisterTaints::compute_bits(Block& block, const Step& step) {
  const Form& form = *step.form;
  const std::uint64_t all = form.result.mask();
  const bool is_arithmetic = !moves_bits(form);
  const bool merges = is_among(form.op, {Op::bit_or, Op::lop3, Op::prmt, Op::bfi, Op::add});
  const std::vector<std::uint64_t> varying = bits_that_vary(block, step);
  block.active().for_each([&](int thread) {
    Undefined value{worst_source(thread), varying[thread]};
    if (value.taint == 0) return;
    if (is_arithmetic) {
      const std::uint64_t x = source(0, thread).bits, y = source(1, thread).bits;
      const bool is_whole = x == sources_[0].all || y == sources_[1].all;
      // The loop of an atomic on one byte compares two words that have the same neighbours.
      if (form.op == Op::setp && x != 0 && y != 0 && !is_whole) return;
      value.bits = is_whole ? all : form.op == Op::add ? value.bits | x | y : value.bits;
      if (is_whole || form.op == Op::setp) value.taint = computed(value.taint);
    }
    if (merges && value.bits != all && (value.taint & is_computed) == 0) value.taint |= may_be_padding;
    set_result(0, thread, value, all);
  });
}

/// The step reads a mask and a value, and a shuffle then what chooses the lane.
void RegisterTaints::exchange(const Block& block, const Step& step, std::optional<Shuffle> shuffle, Taint absent) {
  constexpr std::uint64_t all = ones(4);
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
    Undefined taken = (read & ~members) != 0 ? Undefined{absent + thread, all} : Undefined{};
    for (const int lane : WarpLanes{read & members & active.set.warps[warp]}) {
      const Undefined given = source(1, warp * warp_size + lane);
      if (given.taint > taken.taint) taken = shuffle ? given : Undefined{computed(given.taint), all};
    }
    set_result(0, thread, taken, all);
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
  const bool have_all_lanes = masks.uniform() && masks.formula.base == whole_warp;
  for (int warp = active.first_warp(); !have_all_lanes && warp < active.end_warp(); ++warp) {
    if (repeats_last_warp(masks, active, warp)) continue;
    for (int lane = 0; lane < warp_size; ++lane) {
      if (((masks.at(warp * warp_size + lane) >> from[lane]) & 1) == 0) return false;
    }
  }
  if (!has_source(1)) return true;
  const auto permute = [&](auto& to, const auto& given) {
    to.resize(given.size());
    for (int first = active.first; !given.empty() && first < active.end; first += warp_size) {
      auto* const results = &to[first];
      const auto* const values = &given[first];
#pragma GCC unroll 8
      for (int lane = 0; lane < warp_size; ++lane) results[lane] = values[from[lane]];
    }
  };
  permute(result(0).taints, sources_[1].held->taints);
  permute(result(0).spared, sources_[1].held->spared);
  return true;
}

}  // namespace ptxact::executor
