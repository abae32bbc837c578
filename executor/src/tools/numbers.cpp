// Answers numerical questions: where the first NaN comes from, and what one thread computes.
#include <fmt/core.h>

#include <algorithm>

#include "tools.hpp"

namespace ptxact::executor {
namespace {

bool is_finite(std::uint64_t bits, Shape shape, int lane) {
  return !is_float(shape.type) || format_of(shape.type).is_finite(shape.lane(bits, lane));
}

class NanFinder final : public Watcher {
 public:
  /// The result may replace a source.
  void before(Block& block, const Step& step) override {
    if (!makes_floats(step) || std::ranges::find(step.reads, step.writes[0]) == step.reads.end()) return;
    const Column old = block.registers.column(step.writes[0]);
    replaced_.assign(old.data, old.data + old.width * block.grid.threads);
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    if (!makes_floats(step)) return;
    const Form& form = *step.form;
    const Value& result = block.registers[step.writes[0]];
    done.for_each([&](int thread) {
      for (int lane = 0; lane < form.result.lanes; ++lane) {
        if (!is_finite(result.at(thread), form.result, lane) && has_finite_sources(block, step, thread, lane))
          stop(block, step, thread, lane);
      }
    });
  }

 private:
  static bool makes_floats(const Step& step) { return step.form != nullptr && is_float(step.form->result.type); }

  std::uint64_t source(const Block& block, const Step& step, std::size_t i, int thread) {
    const Value& value = block.registers[step.reads[i]];
    return step.reads[i] == step.writes[0] ? Column{replaced_.data(), value.column.width}.get(thread)
                                           : value.at(thread);
  }

  bool has_finite_sources(const Block& block, const Step& step, int thread, int lane) {
    for (std::size_t i = 0; i < step.reads.size(); ++i) {
      const Shape shape = step.form->source[i];
      for (int other = 0; other < shape.lanes; ++other) {
        const bool feeds = shape.lanes != step.form->result.lanes || other == lane;
        if (feeds && !is_finite(source(block, step, i, thread), shape, other)) return false;
      }
    }
    return true;
  }

  [[noreturn]] void stop(const Block& block, const Step& step, int thread, int lane) {
    const Form& form = *step.form;
    const std::uint64_t result = block.registers[step.writes[0]].at(thread);
    const bool is_nan = format_of(form.result.type).is_nan(form.result.lane(result, lane));
    std::string cause = fmt::format("{} made {} from finite operands", form.name, is_nan ? "a NaN" : "an infinity");
    for (std::size_t i = 0; i < step.reads.size(); ++i) {
      cause += fmt::format("\n  {} = {}", "abcde"[i], decode(source(block, step, i, thread), form.source[i]));
    }
    block.fault(thread, FaultKind::trap, fmt::format("{}\n  result = {}", cause, decode(result, form.result)));
  }

  std::vector<std::byte> replaced_;
};

/// How to show a register that no form has typed: by the instruction's type, if that fits it.
Shape shape_of(const Instruction& instruction, DataType type) {
  if (type.kind == DataType::Kind::predicate) return {Type::pred, 1};
  const bool is_floating = type.kind == DataType::Kind::floating;
  switch (type.bits) {
    case 8: return {Type::u8, 1};
    case 16: return {is_floating ? Type::f16 : Type::u16, 1};
    case 32: return {is_floating || instruction.has("f32") ? Type::f32 : Type::u32, 1};
    default: return {is_floating || instruction.has("f64") ? Type::f64 : Type::u64, 1};
  }
}

/// Writes a line for each instruction, with the registers that it wrote. Their slots are not shared in such a launch.
class Tracer final : public Watcher {
 public:
  explicit Tracer(const Grid& grid) : grid_(grid), place_(grid.launch.traced_thread.value_or(ThreadPlace{})) {
    const Dim3 block = grid.launch.block;
    const Dim3 thread = place_.thread;
    if (thread.x < block.x && thread.y < block.y && thread.z < block.z)
      thread_ = static_cast<int>((thread.z * block.y + thread.y) * block.x + thread.x);
  }

  void stop() override { flush(); }

  void before(Block& block, const Step& step) override {
    if (!is_traced(block, block.scheduler.running().set) || step.instruction == nullptr) return;
    const bool goes_on = last_ != nullptr && last_->instruction == step.instruction && (last_ < &step || was_held_);
    last_ = &step;
    if (goes_on) return;
    flush();
    line_ = fmt::format("{:6}  {}", step.instruction->position.line,
                        to_text(*step.instruction, *block.scheduler.frame().routine->function,
                                *block.scheduler.frame().routine->module));
    if (!block.active().set.has(thread_)) results_ = " skipped";
    const std::string source = block.scheduler.frame().routine->module->describe(step.instruction->source);
    if (!source.empty() && std::exchange(source_, source) != source) line_ = fmt::format("{}\n{}", source, line_);
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    if (last_ == &step) was_held_ = is_traced(block, block.meetings.held);
    if (!is_traced(block, done) || step.instruction == nullptr) return;
    const std::vector<Register>& registers = block.scheduler.frame().routine->function->registers;
    for (const Slot slot : step.writes) {
      if (slot >= registers.size()) continue;
      const Shape shape = step.form ? step.form->result : shape_of(*step.instruction, registers[slot].type);
      results_ += fmt::format(" {} = {}", registers[slot].name, decode(block.registers[slot].at(thread_), shape));
    }
  }

 private:
  bool is_traced(const Block& block, const ThreadSet& threads) const {
    return thread_ >= 0 && block.index == place_.block && threads.has(thread_);
  }

  void flush() {
    if (line_.empty()) return;
    const std::scoped_lock lock(grid_.mutex);
    grid_.launch.trace(fmt::format("{}{}{}\n", line_, results_.empty() ? "" : "  //", results_));
    line_.clear();
    results_.clear();
  }

  const Grid& grid_;
  ThreadPlace place_;
  int thread_ = -1;
  const Step* last_ = nullptr;
  bool was_held_ = false;
  std::string line_;
  std::string results_;
  std::string source_;
};

}  // namespace

std::unique_ptr<Watcher> watch_for_nan() { return std::make_unique<NanFinder>(); }
std::unique_ptr<Watcher> trace_thread(const Grid& grid) { return std::make_unique<Tracer>(grid); }

}  // namespace ptxact::executor
