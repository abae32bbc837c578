// Finds an index that overflows 32 bits on its way into an address. An unsigned one lands in the same allocation, and
// so is no fault. Sums and products are followed exactly from the first that overflows.
#include <fmt/core.h>

#include <cstring>
#include <map>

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
    const bool follows = is_followed(step);
    for (const Slot slot : step.writes) {
      if (!follows && !held_.contains({frame, slot})) continue;
      std::vector<Exact>& results = held_[{frame, slot}];
      results.resize(lanes_of(block.grid));
      block.active().for_each([&](int thread) { results[thread] = follows ? compute(block, step, thread) : Exact{}; });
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
