// Finds an index that overflows 32 bits on its way into an address. An unsigned one lands in the same allocation, and
// so is no fault. Sums and products are followed exactly from the first that overflows.
#include <fmt/core.h>

#include <cstring>
#include <map>
#include <numeric>

#include "tools/tools.hpp"

namespace ptxact::executor {
namespace {

constexpr std::uint64_t smallest_overflowed = std::uint64_t{1} << 31;

bool is_followed(const Step& step) {
  if (step.role != Role::compute || step.form == nullptr) return step.move == Move::copy;
  const Form& form = *step.form;
  const bool is_whole_number = !is_float(form.result.type) && !is_float(form.source[0].type) &&
                               form.result.lanes == 1 && form.result.bits() >= 32 && form.source[0].bits() >= 32;
  const bool is_linear = form.op == Op::add || form.op == Op::sub || form.op == Op::mul || form.op == Op::mad ||
                         form.op == Op::shl || form.op == Op::bit_or || form.op == Op::cvt;
  return is_whole_number && is_linear && form.mode != Mode::hi && !form.sat;
}

/// No active thread's value is further from 0, as a signed number.
std::uint64_t magnitude_of(const BlockRegister& value, const Active& active) {
  const auto folded = [width = value.column.width](std::uint64_t bits) {
    const std::int64_t number = sign_extended(bits, width);
    return static_cast<std::uint64_t>(number ^ (number >> 63));
  };
  if (value.linear) {
    const Perhaps<Bounds> bounds = bounds_of(value, active, true);
    return bounds ? std::min(folded(bounds->low) | folded(bounds->high), smallest_overflowed) + 1 : smallest_overflowed;
  }
  if (value.column.width != 4) return smallest_overflowed;
  std::array<std::int32_t, warp_size> all{};
  for (const int warp : active.used_warps()) {
    const std::int32_t* const numbers = value.column.as<std::int32_t>() + std::ptrdiff_t{warp} * warp_size;
    if (active.set.warps[warp] == whole_warp) {
      for (int lane = 0; lane < warp_size; ++lane) all[lane] |= numbers[lane] ^ (numbers[lane] >> 31);
    } else {
      for (const int lane : WarpLanes{active.set.warps[warp]}) all[lane] |= numbers[lane] ^ (numbers[lane] >> 31);
    }
  }
  return std::reduce(all.begin(), all.end(), 0, std::bit_or()) + std::uint64_t{1};
}

/// For a step that `is_followed`, if its sources are exact.
bool may_overflow(const Block& block, const Step& step) {
  if (step.form == nullptr || step.form->result.bits() != 32) return false;
  const Op op = step.form->op;
  const auto magnitude = [&](std::size_t i) {
    return i < step.reads.size() ? magnitude_of(block.registers[step.reads[i]], block.active()) : 0;
  };
  if (op == Op::shl) {
    const BlockRegister& count = block.registers[step.reads[1]];
    return !count.uniform() || count.formula.base > 31 || magnitude(0) << count.formula.base >= smallest_overflowed;
  }
  if (op == Op::cvt) return step.form->source[0].bits() > 32;
  const bool multiplies = op == Op::mul || op == Op::mad;
  return (multiplies ? magnitude(0) * magnitude(1) + magnitude(2) : magnitude(0) + magnitude(1)) >= smallest_overflowed;
}

class WrapFinder final : public Watcher {
 public:
  explicit WrapFinder(std::vector<Range> large) : large_(std::move(large)) { wants_every_step = true; }

  void start() override { held_.clear(); }

  void before(Block& block, const Step& step) override {
    const Frame* const frame = &block.scheduler.frame();
    const bool has_address = step.role == Role::load || step.role == Role::store || step.role == Role::atomic;
    sources_.clear();
    for (const Slot slot : step.reads) {
      const auto found = held_.find({frame, slot});
      sources_.push_back(found != held_.end() ? &found->second : nullptr);
    }
    if (has_address && sources_[0] != nullptr) block.active().for_each([&](int thread) { check(block, step, thread); });
    const bool has_overflowed = std::ranges::any_of(sources_, [](const auto* source) { return source != nullptr; });
    const bool follows = !block.active().empty() && is_followed(step) && (has_overflowed || may_overflow(block, step));
    for (const Slot slot : step.writes) {
      if (!follows && !held_.contains({frame, slot})) continue;
      std::vector<Exact>& results = held_[{frame, slot}];
      results.resize(lanes_of(block.grid));
      block.active().for_each([&](int thread) { results[thread] = follows ? compute(block, step, thread) : Exact{}; });
      if (std::ranges::none_of(results, [](const Exact& each) { return each.overflow.routine != nullptr; }))
        held_.erase({frame, slot});
    }
  }

 private:
  struct Exact {
    std::uint64_t value = 0;
    /// Null if nothing has overflowed.
    Site overflow;
  };

  Exact source(const Block& block, const Step& step, std::size_t index, int thread) const {
    if (index >= sources_.size()) return {};
    if (sources_[index] != nullptr && (*sources_[index])[thread].overflow.routine != nullptr)
      return (*sources_[index])[thread];
    const BlockRegister& given = block.registers[step.reads[index]];
    const bool widens = step.form != nullptr && step.form->result.bits() == 64;
    const bool is_unsigned = widens && !is_signed_integer(step.form->source[index].type);
    return {is_unsigned ? given.at(thread) : sign_extended(given.at(thread), given.column.width)};
  }

  Exact compute(const Block& block, const Step& step, int thread) const {
    const Exact a = source(block, step, 0, thread), b = source(block, step, 1, thread),
                c = source(block, step, 2, thread);
    if (step.form == nullptr) return a;
    Exact result{a.value, a.overflow.routine != nullptr   ? a.overflow
                          : b.overflow.routine != nullptr ? b.overflow
                                                          : c.overflow};
    switch (step.form->op) {
      case Op::add: result.value += b.value; break;
      case Op::sub: result.value -= b.value; break;
      case Op::bit_or: result.value |= b.value; break;
      case Op::shl: result.value <<= b.value % 64; break;
      case Op::cvt: break;
      default: result.value = a.value * b.value + c.value;
    }
    const bool overflows = step.form->result.bits() == 32 && result.value + smallest_overflowed > UINT32_MAX;
    if (overflows && result.overflow.routine == nullptr) result.overflow = Site::of(block);
    return result;
  }

  /// A hash overflows on purpose. Its exact value leads far outside every allocation.
  void check(const Block& block, const Step& step, int thread) {
    const auto [meant, overflow] = (*sources_[0])[thread];
    if (overflow.routine == nullptr || meant == block.registers[step.reads[0]].at(thread)) return;
    for (const Range& range : large_) {
      if (!range.holds(meant, 1) || meant - range.address < smallest_overflowed ||
          !reported_.is_new(overflow, Site::of(block)))
        continue;
      report(fmt::format("a 32-bit index has overflowed on its way to byte {} of an allocation of {} bytes",
                         meant - range.address, range.size),
             {{"wrapped round", block, thread, overflow}, {"it is used", block, thread, Site::of(block)}});
    }
  }

  std::vector<Range> large_;
  std::map<std::pair<const Frame*, Slot>, std::vector<Exact>> held_;
  std::vector<const std::vector<Exact>*> sources_;
  Reported reported_;
};

}  // namespace

std::unique_ptr<Watcher> watch_for_wrapped_indices(const Grid& grid) {
  std::vector<Range> large;
  const bool may_have_any =
      grid.memory.bytes_of(Origin::allocation) + grid.memory.bytes_of(Origin::borrowed) > smallest_overflowed;
  for (std::size_t offset = 0; may_have_any && offset + 8 <= grid.kernel.parameter_bytes; offset += 8) {
    std::uint64_t pointer = 0;
    std::memcpy(&pointer, grid.parameters.data() + offset, sizeof pointer);
    const std::optional<Range> range = grid.memory.find(pointer);
    if (range && range->size > smallest_overflowed) large.push_back(*range);
  }
  return large.empty() ? nullptr : std::make_unique<WrapFinder>(std::move(large));
}

}  // namespace ptxact::executor
