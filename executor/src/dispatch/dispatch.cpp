#include "dispatch.hpp"

#include <fmt/core.h>

#include "instructions/far_loads.hpp"
#include "instructions/instructions.hpp"
#include "lowering/held_arguments.hpp"
#include "lowering/passes.hpp"
#include "machine/block.hpp"
#include "machine/few_threads.hpp"
#include "profile/plan.hpp"
#include "tensor/joined_products.hpp"
#include "tensor/lowering.hpp"

namespace ptxact::executor {
namespace {

void refuse_unknown(Builder& builder) { builder.refuse(fmt::format("{} is not emulated", builder.opcode().text)); }

#define PTXACT_CORE(mnemonic, syntax, operands, traits, needs, lower) lower,
#define PTXACT_TENSOR(mnemonic, syntax, operands, traits, needs, lower) tensor::lower,
/// By `Mnemonic`.
constexpr void (*lowerings[])(Builder&) = {PTXACT_CORE_INSTRUCTIONS(PTXACT_CORE)
                                               PTXACT_TENSOR_INSTRUCTIONS(PTXACT_TENSOR) refuse_unknown};
#undef PTXACT_CORE
#undef PTXACT_TENSOR

void clear_registers(Block& block, const Step& step) {
  for (const Slot slot : step.writes) block.registers.write(slot, Linear{});
}

/// Notes where the function's variables are, for a debugger.
void note_variables(const Builder& builder, Routine& routine) {
  const Function& function = *routine.function;
  for (std::uint32_t i = 0; i < function.variables.size(); ++i) {
    const Operand variable{.kind = Operand::Kind::function_variable, .index = i};
    VariablePlace& place = routine.variable_places.emplace_back();
    if (const std::optional<LocalBytes> bytes = builder.local_variable(variable)) place.local_offset = bytes->offset;
    place.held = builder.held_variable(variable);
  }
}

/// Gives a step to an instruction that has none, or only a jump that `lay_out` may drop.
void mark_instruction(std::vector<Step>& steps, std::size_t first, const Instruction& instruction) {
  if (first != steps.size() && steps[first].control != Control::jump) return;
  steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(first),
               {.run = [](Block&, const Step&) {}, .instruction = &instruction});
}

/// Leaves the steps in the order of the text, with a slot for each value.
void lower_body(const KernelContext& context, Routine& routine, Debugging debugging) {
  Builder builder(context, routine);
  // What is refused before the first instruction or after the last is blamed on the function's heading.
  const Instruction edge("ret", {}, std::nullopt, routine.function->position);
  const auto at_edge = [&](const std::function<void(Builder&)>& lower_edge) {
    const std::size_t first = routine.steps.size();
    builder.lower(edge, lower_edge);
    for (std::size_t i = first; i < routine.steps.size(); ++i) routine.steps[i].instruction = nullptr;
  };
  at_edge([&](Builder&) {
    builder.lay_out_variables();
    builder.add({.run = clear_registers});
    receive_arguments(builder, routine.signature);
  });

  if (debugging != Debugging::none) note_variables(builder, routine);

  const std::vector<Instruction>& body = routine.function->body;
  std::vector<std::uint32_t> first_step;
  first_step.reserve(body.size() + 1);
  for (const Instruction& next : body) {
    first_step.push_back(static_cast<std::uint32_t>(routine.steps.size()));
    builder.lower(next, lowerings[static_cast<std::size_t>(next.decoded->mnemonic)]);
    if (debugging == Debugging::every_instruction) mark_instruction(routine.steps, first_step.back(), next);
  }
  first_step.push_back(static_cast<std::uint32_t>(routine.steps.size()));
  at_edge([&](Builder&) { lower_function_end(builder, routine.signature); });
  for (Step& step : routine.steps) {
    for (std::uint32_t& target : step.targets) target = first_step[target];
  }
}

void keep_registers(Routine& routine, Debugging debugging, const NamedRegisters& named) {
  if (debugging == Debugging::every_instruction) {
    for (std::size_t i = 0; i < routine.function->registers.size(); ++i) routine.slots[i].is_kept = true;
  } else if (debugging == Debugging::variables && routine.module->debug) {
    for (const std::uint32_t i : named(routine.index)) routine.slots[i].is_kept = true;
    for (const VariablePlace& place : std::span(routine.variable_places)
                                          .subspan(routine.function->result_count, routine.function->parameter_count)) {
      if (place.held != no_slot) routine.slots[place.held].is_kept = true;
    }
  }
}

}  // namespace

KernelCode lower_kernel(const Image& image, Chip chip, Lowering lowering, const NamedRegisters& named) {
  const std::vector<Definition*>& reached = image.reached;
  const SharedLayout shared = lay_out_shared(reached, chip);
  KernelCode code{.lowest_shared = shared.lowest,
                  .shared_start = shared.start,
                  .dynamic_shared_start = shared.dynamic_start,
                  .parameter_start = parameter_start_on(chip),
                  .constants = image.constants};
  for (const Definition* definition : reached) {
    const std::size_t index = code.routines.size();
    if (index != 0) code.routine_at[definition->address] = index;
    code.routines.push_back({.module = definition->module, .function = definition->function, .index = index});
  }
  // A caller must know how its callee takes each argument.
  const bool holds_arguments = (lowering.simplifies || lowering.holds_arguments) &&
                               std::ranges::none_of(reached, &Definition::calls_through_pointers);
  for (Routine& routine : code.routines) {
    routine.held_sizes = holds_arguments ? held_argument_sizes(*routine.function)
                                         : std::vector<std::uint8_t>(routine.function->variables.size());
  }
  const std::shared_ptr<KernelPlan> plan = lowering.counts ? std::make_shared<KernelPlan>() : nullptr;
  const KernelContext context{image, chip, lowering.engine, shared, code};
  for (Routine& routine : code.routines) {
    lower_body(context, routine, lowering.debugging);
    if (plan) add_counting_steps(routine, plan);
    keep_registers(routine, lowering.debugging, named);
    lay_out(routine);
    if (lowering.simplifies) {
      forward_values(routine);
      drop_unused_steps(routine);
      pair_address_steps(routine, code);
      drop_unused_steps(routine);
      if (routine.index == 0) hoist_invariant_steps(routine, chip);
      join_loads(routine);
      read_ahead_for_far_loads(routine);
      tensor::join_products(routine, chip);
    }
    allocate_slots(routine, lowering.shares_slots, lowering.debugging != Debugging::none);
    if (lowering.simplifies) prepare_for_few_threads(routine);
  }
  return code;
}

}  // namespace ptxact::executor
