// Shows what one thread computes.
#include <fmt/core.h>

#include <ptxact/tensor/matmul.hpp>

#include "register_shape.hpp"
#include "tools.hpp"

namespace ptxact::executor {
namespace {

/// Writes a line for each instruction, with the registers that it wrote. Their slots are not shared in such a launch.
class Tracer final : public Watcher {
 public:
  explicit Tracer(const Grid& grid) : grid_(grid), place_(grid.launch.traced_thread.value_or(ThreadPlace{})) {
    wants_every_step = true;
    const auto holds = [](Dim3 size, Dim3 point) { return point.x < size.x && point.y < size.y && point.z < size.z; };
    const Dim3 block = grid.launch.block;
    const Dim3 thread = place_.thread;
    const std::string whom = fmt::format("block {}, thread {}", to_text(place_.block), to_text(thread));
    if (holds(grid.size, place_.block) && holds(block, thread)) {
      thread_ = static_cast<int>((thread.z * block.y + thread.y) * block.x + thread.x);
      heading_ = fmt::format("kernel {}, {}\n", grid.kernel.name, whom);
    } else if (is_first_time(grid, "no " + whom)) {
      line_ = fmt::format("ptxact: kernel {} is not traced: its launch has no {}", grid.kernel.name, whom);
      flush();
    }
  }

  void stop() override { flush(); }

  void before(Block& block, const Step& step) override {
    ran_ = false;
    if (!is_traced(block, block.scheduler.running().set) || step.instruction == nullptr) return;
    const bool goes_on = last_ != nullptr && last_->instruction == step.instruction && (last_ < &step || was_held_);
    last_ = &step;
    ran_ = block.active().set.has(thread_);
    if (goes_on) return;
    flush();
    line_ = fmt::format("{:6}  {}", step.instruction->position.line,
                        to_text(*step.instruction, *block.scheduler.frame().routine->function,
                                *block.scheduler.frame().routine->module));
    was_held_ = false;
    if (!ran_) results_ = " skipped";
    const std::string source = block.scheduler.frame().routine->module->describe(step.instruction->source);
    if (!source.empty() && std::exchange(source_, source) != source) line_ = fmt::format("{}\n{}", source, line_);
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    if (ran_) was_held_ = !done.has(thread_);
    if (!is_traced(block, done) || step.instruction == nullptr) return;
    const std::vector<Register>& registers = block.scheduler.frame().routine->function->registers;
    for (const Slot slot : step.writes) {
      if (slot >= registers.size()) continue;
      const Shape shape = step.form ? step.form->result : shape_of(*step.instruction, registers[slot].type);
      results_ += fmt::format(" {} = {}", registers[slot].name, decode(block.registers[slot].at(thread_), shape));
    }
  }

  /// A descriptor chooses the form of a `tcgen05.mma`, whose results are in no register.
  void multiplying(const Warp& warp, int lane, const TensorForm& form, const TensorUnit& /*unit*/,
                   const Matrices& matrices) override {
    if (form.op != TensorOp::tcgen05 || warp.block().index != place_.block || warp.thread(lane) != thread_) return;
    results_ += fmt::format(" {} on {} by {}", form.name, matrices.m, matrices.n);
  }

 private:
  bool is_traced(const Block& block, const ThreadSet& threads) const {
    return thread_ >= 0 && block.index == place_.block && threads.has(thread_);
  }

  void flush() {
    if (line_.empty()) return;
    const std::scoped_lock lock(grid_.mutex);
    grid_.launch.trace(
        fmt::format("{}{}{}{}\n", std::exchange(heading_, {}), line_, results_.empty() ? "" : "  //", results_));
    line_.clear();
    results_.clear();
  }

  const Grid& grid_;
  ThreadPlace place_;
  int thread_ = -1;
  const Step* last_ = nullptr;
  /// The thread is active in the current step.
  bool ran_ = false;
  bool was_held_ = false;
  std::string heading_;
  std::string line_;
  std::string results_;
  std::string source_;
};

}  // namespace

std::unique_ptr<Watcher> trace_thread(const Grid& grid) { return std::make_unique<Tracer>(grid); }

}  // namespace ptxact::executor
