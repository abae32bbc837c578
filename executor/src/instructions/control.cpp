// Branches and exits. A jump's targets are instructions until the routine is lowered, and then steps.
#include <fmt/core.h>

#include "instructions.hpp"
#include "lowering/passes.hpp"
#include "machine/block.hpp"

namespace ptxact::executor {
namespace {

using Kind = Operand::Kind;

void run_exit(Block& block, const Step&) { block.exit(); }

void jump_to_instruction(Builder& builder, std::size_t index) {
  const std::vector<Instruction>& body = builder.function().body;
  const bool ends = index == body.size() || (body[index].decoded->mnemonic == Mnemonic::ret && !body[index].guard);
  // Threads that exit at once do not make the others wait for them at each barrier.
  if (ends && builder.function().is_kernel) return lower_exit(builder);
  builder.add(jump_to(static_cast<std::uint32_t>(index)));
}

}  // namespace

std::map<std::uint64_t, Active> by_value(Block& block, Slot slot) {
  std::map<std::uint64_t, Active> parts;
  block.active().for_each([&](int thread) { parts[block.registers[slot].at(thread)].set.add(thread); });
  return parts;
}

void lower_branch(Builder& builder) {
  builder.take("uni");
  if (!builder.operand(0).is(Kind::label)) builder.refuse("bra needs a label");
  jump_to_instruction(builder, builder.function().labels[builder.operand(0).index].instruction);
}

void lower_indexed_branch(Builder& builder) {
  builder.take("uni");
  if (!builder.operand(1).is(Kind::branch_targets)) builder.refuse("brx.idx needs a list of .branchtargets");
  Step jump{.control = Control::jump, .reads = {builder.read(builder.operand(0), 32)}};
  for (const std::uint32_t label : builder.function().branch_targets[builder.operand(1).index]) {
    jump.targets.push_back(builder.function().labels[label].instruction);
  }
  jump.run = [](Block& block, const Step& step) {
    for (const auto& [index, threads] : by_value(block, step.reads[0])) {
      if (index >= step.targets.size()) {
        block.fault(threads.set.lowest(), FaultKind::invalid_jump,
                    fmt::format("a table of {} targets has no entry {}", step.targets.size(), index));
      }
      block.scheduler.jump(threads, step, step.targets[index]);
    }
  };
  builder.add(std::move(jump));
}

void lower_return(Builder& builder) {
  builder.take("uni");
  jump_to_instruction(builder, builder.function().body.size());
}

void lower_exit(Builder& builder) { builder.add({.control = Control::leave, .run = run_exit}); }

void lower_trap(Builder& builder) {
  builder.add({.control = Control::leave, .run = [](Block& block, const Step&) {
                 block.fault(block.active().first, FaultKind::trap, "the kernel trapped");
               }});
}

}  // namespace ptxact::executor
