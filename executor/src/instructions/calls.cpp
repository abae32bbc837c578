// Calls, the values that they pass, and the stack.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "instructions.hpp"
#include "machine/block.hpp"

namespace ptxact::executor {
namespace {

using Kind = Operand::Kind;

void grow_stack(Block& block, int thread, std::uint64_t end) {
  if (end > max_local_bytes) {
    block.fault(thread, FaultKind::stack_overflow,
                fmt::format("the stack would pass its limit of {} bytes", max_local_bytes));
  }
  block.spaces.grow_local(end);
}

/// Thread 0's bytes.
std::byte* local_pointer(Block& block, const Frame& frame, LocalBytes bytes) {
  return block.spaces.find(Space::local, frame.local_base + bytes.offset, bytes.size, Access::write).host;
}

void pass_values(Block& block, const ThreadSet& threads, const Frame& from, std::span<const LocalBytes> sources,
                 const Frame& to, std::span<const LocalBytes> destinations) {
  const std::size_t stride = block.spaces.local_stride();
  for (std::size_t i = 0; i < std::min(sources.size(), destinations.size()); ++i) {
    const std::size_t size = std::min(sources[i].size, destinations[i].size);
    if (size == 0) continue;
    const std::byte* source = local_pointer(block, from, sources[i]);
    std::byte* destination = local_pointer(block, to, destinations[i]);
    const auto copy = [&](auto count) {
      threads.for_each(
          [&](int thread) { std::memcpy(destination + thread * stride, source + thread * stride, count); });
    };
    // A size that the compiler knows needs no call.
    size == 4   ? copy(std::integral_constant<int, 4>())
    : size == 8 ? copy(std::integral_constant<int, 8>())
                : copy(size);
    for (const auto& watcher : block.watchers) {
      watcher->copied_local(block, threads, from.local_base + sources[i].offset, to.local_base + destinations[i].offset,
                            size);
    }
  }
}

/// The driver makes room for calls that do not recurse. A GPU's frames also hold registers, which PTX does not show.
std::size_t bytes_of_recursion(const Frame& caller, const Routine& callee) {
  for (const Frame* frame = &caller; frame != nullptr && callee.declared_bytes != 0; frame = frame->caller) {
    if (frame->routine == &callee) return callee.declared_bytes;
  }
  return 0;
}

void call(Block& block, const ThreadSet& threads, const Routine& callee, const Signature& site) {
  const Frame& caller = block.scheduler.frame();
  const int first = threads.lowest();
  if (site.parameters.size() != callee.signature.parameters.size()) {
    block.fault(first, FaultKind::invalid_jump,
                fmt::format("{} takes {} arguments, not {}", callee.function->name, callee.signature.parameters.size(),
                            site.parameters.size()));
  }
  if (caller.depth >= max_call_depth) {
    block.fault(first, FaultKind::stack_overflow,
                fmt::format("calls are nested {} deep, which is the limit", max_call_depth));
  }
  std::uint32_t end = caller.stack_end(first);
  if (!caller.stack_ends.empty()) threads.for_each([&](int thread) { end = std::max(end, caller.stack_end(thread)); });
  const std::uint64_t base = round_up(end, callee.local_alignment);
  grow_stack(block, first, base + callee.local_bytes);
  const std::size_t recursive_bytes = caller.recursive_bytes + bytes_of_recursion(caller, callee);
  if (recursive_bytes > block.grid.launch.stack_bytes) {
    block.fault(first, FaultKind::illegal_address,
                fmt::format("recursion takes more than a thread's stack of {} bytes: raise cudaLimitStackSize",
                            block.grid.launch.stack_bytes));
  }
  Frame& frame = block.scheduler.call(threads, callee, site, static_cast<std::uint32_t>(base));
  frame.recursive_bytes = recursive_bytes;
  pass_values(block, threads, caller, site.parameters, frame, callee.signature.parameters);
}

void call_pointers(Block& block, const Step& step, const Signature& site) {
  const KernelCode& code = block.grid.code;
  for (const auto& [address, threads] : by_value(block, step.reads[0])) {
    const auto found = code.routine_at.find(address);
    if (found == code.routine_at.end()) {
      block.fault(threads.set.lowest(), FaultKind::invalid_jump,
                  fmt::format("{:#x} is not the address of a device function", address));
    }
    call(block, threads.set, code.routines[found->second], site);
  }
}

void call_system(Block& block, SystemCall function, const Signature& site) {
  const Frame& frame = block.scheduler.frame();
  std::string failures;
  block.active().for_each([&](int thread) {
    const auto bytes_of = [&](LocalBytes bytes) {
      return local_pointer(block, frame, bytes) + thread * block.spaces.local_stride();
    };
    std::vector<std::uint64_t> arguments;
    for (const LocalBytes parameter : site.parameters) {
      std::memcpy(&arguments.emplace_back(), bytes_of(parameter), std::min(parameter.size, 8U));
    }
    const std::uint64_t value = function(block, thread, arguments, failures);
    for (const LocalBytes result : site.results) {
      const std::size_t size = std::min(result.size, 8U);
      std::memcpy(block.access(thread, Space::local, frame.local_base + result.offset, size, 1, Access::write).host,
                  &value, size);
    }
  });
  if (!failures.empty()) block.fault(block.active().first, FaultKind::assertion, failures.substr(1));
}

/// Watchers find threads among the scheduler's groups once they have called or returned, so they get the way of a copy.
template <class Move>
void with_moving_threads(Block& block, const Move& move) {
  block.watchers.empty() ? move(block.active().set) : move(ThreadSet(block.active().set));
}

void run_return(Block& block, const Step&) {
  const Frame& frame = block.scheduler.frame();
  with_moving_threads(block, [&](const ThreadSet& threads) {
    pass_values(block, threads, frame, frame.routine->signature.results, *frame.caller, frame.site->results);
    block.scheduler.return_to_caller(threads);
  });
}

/// Moves registers to or from consecutive local bytes.
void spill(Builder& builder, std::span<const Slot> registers, LocalBytes bytes, Access access) {
  for (const Slot slot : registers) {
    const Pointer at = builder.pointer_to(bytes);
    access == Access::write ? add_store(builder, at, {slot}) : add_load(builder, at, {slot});
    bytes.offset += builder.bits_of(slot) / 8;
  }
}

[[gnu::noinline]] void make_room_for_passing(Block& block, std::size_t index) {
  if (index >= block.passed.size()) block.passed.resize(index + 1);
  const std::size_t size = sizeof(std::uint64_t) * round_up_to_warp(block.grid.threads);
  block.passed[index].column = AlignedBytes(size);
  std::memset(block.passed[index].column.data(), 0, size);
}

/// A thread has its own part of it, and does nothing else between sending a value and receiving it.
inline Passed& passed_at(Block& block, std::size_t place, std::size_t width) {
  const std::size_t index = 4 * place + std::countr_zero(width);
  if (index >= block.passed.size() || block.passed[index].column.data() == nullptr) make_room_for_passing(block, index);
  return block.passed[index];
}

void run_send(Block& block, Slot slot, std::size_t place) {
  const BlockRegister& value = block.registers[slot];
  Passed& passed = passed_at(block, place, value.column.width);
  const Column to{passed.column.data(), value.column.width};
  // Threads that are elsewhere may not have received theirs yet.
  const bool replaces_all = block.is_converged();
  if (replaces_all && value.linear) {
    passed.formula = value.formula;
    return;
  }
  const LaneLoops& loops = block.registers.loops();
  if (const std::optional<Linear>& old = passed.formula; old && !replaces_all)
    loops.fill(to, old->base, old->stride, first_warps(block.grid.threads), nullptr);
  passed.formula.reset();
  const Active& active = block.active();
  const std::uint32_t* const lanes = active.full ? nullptr : active.set.warps.data();
  if (value.linear) return loops.fill(to, value.formula.base, value.formula.stride, active.used, lanes);
  loops.copy(to, value.column.data, active.used, lanes);
}

void run_receive(Block& block, Slot slot, std::size_t place) {
  const Passed& passed = passed_at(block, place, block.registers[slot].column.width);
  if (passed.formula) return block.registers.write(slot, *passed.formula);
  block.registers.write(slot, passed.column.data());
}

/// For a value that the callee holds in a register. `place` counts its results and then its parameters.
void send(Builder& builder, Slot value, std::size_t place) {
  builder.add({.run = [place](Block& block, const Step& step) { run_send(block, step.read(0), place); },
               .reads = {value},
               .passed = place});
}

Slot receive(Builder& builder, Slot value, std::size_t place) {
  builder.add({.run = [place](Block& block, const Step& step) { run_receive(block, step.first_write, place); },
               .writes = {value},
               .passed = place});
  return value;
}

Slot held_variable_at(const Builder& builder, std::size_t place) {
  return builder.held_variable({.kind = Kind::function_variable, .index = static_cast<std::uint32_t>(place)});
}

/// The slots of an argument or a result that is not in local memory.
std::vector<Slot> slots_of(Builder& builder, const Operand& operand, Access access, DataType constant_type) {
  if (const Slot held = builder.held_variable(operand); held != no_slot) return {held};
  std::vector<Slot> slots;
  for (const Operand* element : builder.elements(operand, operand.is(Kind::vector) ? operand.elements.size() : 1)) {
    const DataType type = element->is(Kind::reg) ? builder.function().registers[element->index].type : constant_type;
    slots.push_back(access == Access::read ? builder.read(*element, type) : builder.target(*element, type));
  }
  return slots;
}

LocalBytes room_for(Builder& builder, const Operand& operand) {
  if (const std::optional<LocalBytes> variable = builder.local_variable(operand)) return *variable;
  const Slot whole = operand.is(Kind::reg) ? operand.index : builder.held_variable(operand);
  if (whole != no_slot) return builder.reserve_local(builder.bits_of(whole) / 8, 8);
  return builder.reserve_local(8 * std::max<std::size_t>(operand.elements.size(), 1), 8);
}

/// How to read a constant that is passed as the call's `index`th argument.
DataType parameter_type(const Builder& builder, const Operand& callee, std::size_t index) {
  const Operand& last = builder.operand(builder.operand_count() - 1);
  std::span<const Variable> parameters;
  if (callee.is(Kind::function)) {
    const Function& function = builder.module().functions[callee.index];
    parameters = std::span(function.variables).subspan(function.result_count, function.parameter_count);
  } else if (last.is(Kind::prototype)) {
    parameters = builder.function().prototypes[last.index].parameters;
  }
  return index < parameters.size() ? parameters[index].type : bits_type(64);
}

/// Null for a pointer, or a function of the system.
const Routine* routine_named(const Builder& builder, const Operand& callee) {
  if (!callee.is(Kind::function)) return nullptr;
  const KernelCode& code = builder.context().code;
  const auto found =
      code.routine_at.find(builder.context().image.resolve(builder.module().functions[callee.index]).address);
  return found == code.routine_at.end() ? nullptr : &code.routines[found->second];
}

/// Where a call's value goes in the callee: its place, and its bits if a register holds it there.
struct Passage {
  std::size_t place = 0;
  int held_bits = 0;
};

Passage passage_to(const Routine* callee, bool is_result, std::size_t index) {
  if (callee == nullptr) return {};
  const Function& function = *callee->function;
  if (index >= (is_result ? function.result_count : function.parameter_count)) return {};
  const std::size_t place = is_result ? index : function.result_count + index;
  return {place, 8 * callee->held_sizes[place]};
}

/// Whether the caller holds it in a register of the same size, so that it never touches local memory.
bool stays_in_registers(const Builder& builder, const Operand& operand, Passage passage) {
  const Slot held = builder.held_variable(operand);
  return held != no_slot && builder.bits_of(held) == passage.held_bits;
}

/// As much of a held value as the caller's bytes have room for.
int common_bits(LocalBytes room, Passage passage) {
  return std::clamp(8 * static_cast<int>(std::bit_floor(std::min(room.size, 8U))), 8, passage.held_bits);
}

/// Gives the caller's bytes that hold it.
LocalBytes pass_argument(Builder& builder, const Operand& argument, DataType type, Passage passage) {
  if (stays_in_registers(builder, argument, passage)) {
    send(builder, builder.held_variable(argument), passage.place);
    return {};
  }
  const LocalBytes room = room_for(builder, argument);
  if (!builder.local_variable(argument))
    spill(builder, slots_of(builder, argument, Access::read, type), room, Access::write);
  if (passage.held_bits != 0) {
    const Slot value = builder.temporary(common_bits(room, passage));
    spill(builder, {&value, 1}, room, Access::read);
    send(builder, builder.resize(value, passage.held_bits), passage.place);
  }
  return room;
}

void take_result(Builder& builder, const Operand& result, LocalBytes room, Passage passage) {
  if (stays_in_registers(builder, result, passage))
    return static_cast<void>(receive(builder, builder.held_variable(result), passage.place));
  if (passage.held_bits != 0) {
    const Slot whole = receive(builder, builder.temporary(passage.held_bits), passage.place);
    const Slot value = builder.resize(whole, common_bits(room, passage));
    spill(builder, {&value, 1}, room, Access::write);
  }
  if (!builder.local_variable(result))
    spill(builder, slots_of(builder, result, Access::write, bits_type(64)), room, Access::read);
}

Step call_step(Builder& builder, const Operand& callee, const Signature& site) {
  if (!callee.is(Kind::function)) {
    return {.run = [site](Block& block, const Step& step) { call_pointers(block, step, site); },
            .reads = {builder.read(callee, 64)}};
  }
  const Definition& definition = builder.context().image.resolve(builder.module().functions[callee.index]);
  const Routine* const routine = routine_named(builder, callee);
  if (routine == nullptr) {
    const SystemCall function = system_call_named(builder, definition.function->name, site.parameters.size());
    return {.run = [function, site](Block& block, const Step&) { call_system(block, function, site); }};
  }
  return {.run = [index = routine->index, site](Block& block, const Step&) {
    with_moving_threads(block,
                        [&](const ThreadSet& threads) { call(block, threads, block.grid.code.routines[index], site); });
  }};
}

}  // namespace

void lower_call(Builder& builder) {
  builder.take("uni");
  const std::size_t at = builder.operand(0).is(Kind::list) ? 1 : 0;
  const auto list_at = [&](std::size_t index) {
    const bool exists = index < builder.operand_count() && builder.operand(index).is(Kind::list);
    return exists ? std::span(builder.operand(index).elements) : std::span<const Operand>();
  };
  const Operand& callee = builder.operand(at);
  Signature site;
  const Routine* const routine = routine_named(builder, callee);
  for (const Operand& result : list_at(0)) {
    const Passage passage = passage_to(routine, true, site.results.size());
    site.results.push_back(stays_in_registers(builder, result, passage) ? LocalBytes{} : room_for(builder, result));
  }
  for (const Operand& argument : list_at(at + 1)) {
    const std::size_t index = site.parameters.size();
    site.parameters.push_back(
        pass_argument(builder, argument, parameter_type(builder, callee, index), passage_to(routine, false, index)));
  }
  Step step = call_step(builder, callee, site);
  // The callee may poll. If it does, it has said so for the kernel.
  const bool kernel_polls = builder.context().code.polls;
  step.polls = true;
  builder.add(std::move(step));
  builder.context().code.polls = kernel_polls;
  for (std::size_t i = 0; i < site.results.size(); ++i)
    take_result(builder, list_at(0)[i], site.results[i], passage_to(routine, true, i));
}

void receive_arguments(Builder& builder, const Signature& signature) {
  const Function& function = builder.function();
  for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
    const std::size_t place = function.result_count + i;
    if (const Slot held = held_variable_at(builder, place); held != no_slot) receive(builder, held, place);
    spill(builder, function.variables[place].registers, signature.parameters[i], Access::read);
  }
}

void lower_function_end(Builder& builder, const Signature& signature) {
  if (builder.function().is_kernel) return lower_exit(builder);
  for (std::size_t i = 0; i < signature.results.size(); ++i) {
    if (const Slot held = held_variable_at(builder, i); held != no_slot) send(builder, held, i);
    spill(builder, builder.function().variables[i].registers, signature.results[i], Access::write);
  }
  builder.add({.control = Control::leave, .run = run_return});
}

void lower_stack(Builder& builder) {
  const int bits = builder.need_one({"u32", "u64"}) == "u32" ? 32 : 64;
  const bool allocates = builder.is(Mnemonic::stack_alloca);
  const bool restores = builder.is(Mnemonic::stackrestore);
  const std::uint64_t alignment = builder.operand_count() > 2 ? builder.operand(2).value : 8;
  if (!std::has_single_bit(alignment) || alignment > max_local_bytes)
    builder.refuse("an alignment must be a power of two");
  const Source given = allocates || restores ? builder.source(builder.operand(allocates ? 1 : 0), bits)
                                             : builder.source(builder.constant(0, bits));
  const Destination result = builder.destination(restores ? Operand{} : builder.operand(0), bits);
  builder.emit(Convergence::any_lanes, [=](Warp& warp) {
    Frame& frame = warp.block().scheduler.frame();
    frame.stack_ends.resize(max_block_threads, frame.local_base + frame.routine->local_bytes);
    for (const int lane : warp.active()) {
      std::uint32_t& end = frame.stack_ends[warp.thread(lane)];
      const std::uint64_t start = restores ? 0 : round_up(end, allocates ? alignment : 1);
      const std::uint64_t new_end = start + std::min<std::uint64_t>(warp.read(given, lane), max_local_bytes + 1);
      grow_stack(warp.block(), warp.thread(lane), new_end);
      end = std::max(static_cast<std::uint32_t>(new_end), frame.local_base + frame.routine->local_bytes);
      warp.write(result, lane, start);
    }
  });
}

}  // namespace ptxact::executor
