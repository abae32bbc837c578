// What a step of arithmetic does. The plain engine asks the scalar model for each thread. The fast one asks it once if
// all threads have the same sources, keeps a base and a stride where it can, and otherwise calls the array kernels.
#include "compute.hpp"

#include <algorithm>
#include <ptxact/model.hpp>
#include <utility>

#include "block.hpp"
#include "linear.hpp"

namespace ptxact::executor {
namespace {

std::uint64_t evaluate_thread(const Registers& registers, const Step& step, int thread) {
  std::array<std::uint64_t, max_sources> sources{};
  for (std::size_t i = 0; i < step.reads.size(); ++i) sources[i] = registers[step.read(i)].at(thread);
  return evaluate_scalar(*step.form, sources);
}

void compute_each(Block& block, const Step& step) {
  const Column result = block.registers.open(step.first_write);
  block.active().for_each([&](int thread) { result.set(thread, evaluate_thread(block.registers, step, thread)); });
}

[[gnu::noinline]] void compute_arrays(Block& block, const Step& step) {
  Registers& registers = block.registers;
  const std::size_t skipped = round_down_to_warp(registers.active().first);
  detail::Arrays arrays{};
  for (std::size_t i = 0; i < step.reads.size(); ++i) {
    const Column source = registers.column(step.read(i));
    arrays.source[i] = source.data + skipped * source.width;
  }
  registers.write(step.first_write, [&](Column result, int first, int end) {
    arrays.result = result.data + first * result.width;
    arrays.count = end - first;
    block.grid.kernels.evaluate_blocks(*step.form, arrays);
  });
}

[[gnu::noinline]] void compute_linear(Block& block, const Step& step, LinearRule rule) {
  Registers& registers = block.registers;
  if (rule != nullptr) {
    if (const std::optional<Linear> result = rule(registers, step)) return registers.write(step.first_write, *result);
  }
  if (!std::ranges::all_of(step.reads, [&](Slot slot) { return registers[slot].uniform(); }))
    return compute_arrays(block, step);
  registers.write(step.first_write, Linear{evaluate_thread(registers, step, 0)});
}

/// A step of a small block is over in tens of cycles, so the usual case, with nothing to fill, skip or keep, comes
/// straight to its kernel.
template <std::size_t Sources>
void compute_fast(Block& block, const Step& step, LinearRule rule) {
  Registers& registers = block.registers;
  detail::Arrays arrays{};
  bool all_linear = true;
  bool all_filled = true;
#pragma GCC unroll 5
  for (std::size_t i = 0; i < Sources; ++i) {
    const BlockRegister& value = registers[step.read(i)];
    all_linear &= value.linear;
    all_filled &= value.filled;
    arrays.source[i] = value.column.data;
  }
  if (all_linear) return compute_linear(block, step, rule);
  if (!all_filled || !registers.keeps_nothing() || registers.active().first >= warp_size)
    return compute_arrays(block, step);
  arrays.result = registers.open(step.first_write).data;
  arrays.count = round_up_to_warp(registers.active().end);
  block.grid.kernels.evaluate_blocks(*step.form, arrays);
}

template <std::size_t Sources = 1>
Step::Run fast_step(const Form& form) {
  if constexpr (Sources < max_sources) {
    if (std::cmp_greater(form.source_count, Sources)) return fast_step<Sources + 1>(form);
  }
  return [rule = linear_rule_for(form)](Block& block, const Step& step) { compute_fast<Sources>(block, step, rule); };
}

void select_fast(Block& block, const Step& step) {
  const BlockRegister& choice = block.registers[step.read(2)];
  if (!choice.uniform()) return compute_fast<3>(block, step, nullptr);
  block.registers.copy(step.first_write, step.read(choice.formula.base != 0 ? 0 : 1));
}

void copy_each(Block& block, const Step& step) {
  const Column from = block.registers.column(step.read(0));
  const Column to = block.registers.open(step.first_write);
  block.active().for_each([&](int thread) { to.set(thread, from.get(thread)); });
}

}  // namespace

std::uint64_t evaluate_scalar(const Form& form, std::span<const std::uint64_t> sources) {
  const auto source = [&](std::size_t i) { return i < sources.size() ? sources[i] : 0; };
  return evaluate(form, {source(0), source(1), source(2), source(3), source(4)});
}

Step::Run arithmetic_step(const Form& form, Engine engine) {
  if (engine == Engine::plain) return compute_each;
  if (form.op == Op::selp) return select_fast;
  return fast_step(form);
}

Step::Run copy_step(Engine engine) {
  if (engine == Engine::plain) return copy_each;
  return [](Block& block, const Step& step) { block.registers.copy(step.first_write, step.read(0)); };
}

}  // namespace ptxact::executor
