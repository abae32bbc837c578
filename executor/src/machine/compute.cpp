// What a step of arithmetic does. The plain engine asks the scalar model for each thread. The fast one asks it once if
// all threads have the same sources, keeps a base and a stride where it can, and otherwise calls the catalogue's warp
// kernel, or its array kernel if the form has none.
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

/// For the forms, and the instruction set, that have no warp kernel.
[[gnu::noinline]] void compute_rare(Block& block, const Step& step, LinearRule rule) {
  Registers& registers = block.registers;
  bool all_linear = true;
  bool all_uniform = true;
  for (std::size_t i = 0; i < static_cast<std::size_t>(step.form->source_count); ++i) {
    all_linear &= registers[step.read(i)].linear;
    all_uniform &= registers[step.read(i)].uniform();
  }
  if (all_uniform) return registers.write(step.first_write, Linear{evaluate_thread(registers, step, 0)});
  if (!all_linear || rule == nullptr || !rule(registers, step)) compute_arrays(block, step);
}

template <std::size_t Sources>
[[gnu::noinline]] void compute_warps(Block& block, const Step& step, const detail::FormKernels& kernels) {
  if (kernels.warps == nullptr) return compute_arrays(block, step);
  Registers& registers = block.registers;
  std::array<const void*, 3> sources{};
  std::uint32_t shared = 0;
#pragma GCC unroll 3
  for (std::size_t i = 0; i < Sources; ++i) {
    const Slot slot = step.first_reads[i];
    const BlockRegister& value = registers[slot];
    sources[i] = value.uniform() ? static_cast<const void*>(&value.formula.base) : registers.column(slot).data;
    shared |= (value.uniform() ? 1U : 0U) << i;
  }
  const Active& active = registers.active();
  void* const result = registers.open(step.first_write).data;
  const std::uint32_t* const lanes = registers.lanes_to_write(step.first_write);
  if (lanes == nullptr && active.leading_lanes != 0 && block.kernel_options == 0 && kernels.dense[shared] != nullptr)
    return kernels.dense[shared](result, sources[0], sources[1], sources[2], active.leading_lanes);
  kernels.warps(result, sources[0], sources[1], sources[2], {active.used, block.kernel_options | shared}, lanes);
}

template <std::size_t Sources>
[[gnu::noinline]] void compute_linear(Block& block, const Step& step, const detail::FormKernels& kernels,
                                      LinearRule rule) {
  if (kernels.lane == nullptr) return compute_rare(block, step, rule);
  Registers& registers = block.registers;
  std::array<const void*, 3> bases{};
  std::uint64_t strides = 0;
#pragma GCC unroll 3
  for (std::size_t i = 0; i < Sources; ++i) {
    const Linear& formula = registers[step.first_reads[i]].formula;
    bases[i] = &formula.base;
    strides |= formula.stride;
  }
  if (strides == 0) {
    std::uint64_t unused = 0;
    return registers.write(step.first_write, Linear{kernels.lane(&unused, bases[0], bases[1], bases[2], 0)});
  }
  if (rule == nullptr || !rule(registers, step)) compute_warps<Sources>(block, step, kernels);
}

/// A step of a small block is over in tens of cycles, so the usual case, with nothing to fill, comes straight to its
/// kernel.
template <std::size_t Sources>
[[gnu::always_inline]] inline void compute_fast(Block& block, const Step& step, const KernelsBySet& by_set,
                                                LinearRule rule) {
  const detail::FormKernels& kernels = by_set[block.instruction_set];
  Registers& registers = block.registers;
  std::array<const void*, 3> sources{};
  std::uint32_t linear = 0;
  std::uint64_t strides = 0;
#pragma GCC unroll 3
  for (std::size_t i = 0; i < Sources; ++i) {
    const BlockRegister& value = registers[step.first_reads[i]];
    sources[i] = value.column.data;
    if (!value.linear) continue;
    sources[i] = &value.formula.base;
    linear |= 1U << i;
    strides |= value.formula.stride;
  }
  if (linear == (1U << Sources) - 1) return compute_linear<Sources>(block, step, kernels, rule);
  const detail::DenseKernel dense = kernels.dense[linear];
  const std::size_t count = registers.active().leading_lanes;
  if (strides != 0 || dense == nullptr || count == 0 || block.kernel_options != 0 ||
      !registers.may_write_warps(step.first_write))
    return compute_warps<Sources>(block, step, kernels);
  dense(registers.open_ready(step.first_write).data, sources[0], sources[1], sources[2], count);
}

template <std::size_t Sources>
Step::Run fast_step(const KernelsBySet* kernels, LinearRule rule) {
  return [=](Block& block, const Step& step) { compute_fast<Sources>(block, step, *kernels, rule); };
}

Step::Run select_step(const KernelsBySet* kernels) {
  return [=](Block& block, const Step& step) {
    const BlockRegister& choice = block.registers[step.read(2)];
    if (!choice.uniform()) return compute_fast<3>(block, step, *kernels, nullptr);
    block.registers.copy(step.first_write, step.read(choice.formula.base != 0 ? 0 : 1));
  };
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
  const LinearRule rule = linear_rule_for(form);
  const KernelsBySet* const kernels = warp_kernels_of(form);
  if (kernels == nullptr) return [rule](Block& block, const Step& step) { compute_rare(block, step, rule); };
  if (form.op == Op::selp) return select_step(kernels);
  return (form.source_count == 1 ? fast_step<1> : form.source_count == 2 ? fast_step<2> : fast_step<3>)(kernels, rule);
}

const KernelsBySet* warp_kernels_of(const Form& form) {
  // Never destroyed, since a kernel may still be running when the program exits.
  static const auto& by_form = *new auto([] {
    std::unordered_map<int, KernelsBySet> all;
    for (std::size_t set = 0; set < detail::runnable_kernels().size(); ++set) {
      for (const detail::FormKernels& kernels : detail::warp_kernels(detail::runnable_kernels()[set]))
        all[kernels.form].at(set) = kernels;
    }
    return all;
  }());
  const auto found = by_form.find(form.index);
  return found == by_form.end() ? nullptr : &found->second;
}

Step::Run copy_step(Engine engine) {
  if (engine == Engine::plain) return copy_each;
  return [](Block& block, const Step& step) { block.registers.copy(step.first_write, step.read(0)); };
}

}  // namespace ptxact::executor
