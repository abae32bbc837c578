#include "block_view.hpp"

#include <algorithm>
#include <cstring>

#include "machine/block.hpp"

namespace ptxact::executor {
namespace {

const Frame& frame_of(const Call& call) { return *static_cast<const Frame*>(call.frame); }

/// For a step that lowering added on its own, the instruction that it leads to, or at a function's end the last.
std::uint32_t instruction_at(const Routine& routine, std::uint32_t index) {
  const std::vector<Instruction>& body = routine.function->body;
  for (std::size_t tried = 0; tried < routine.steps.size(); ++tried) {
    const Step& step = routine.steps[index];
    if (step.instruction != nullptr) return static_cast<std::uint32_t>(step.instruction - body.data());
    if (step.control == Control::leave) break;
    index = step.control == Control::jump ? step.targets[0] : index + 1;
  }
  return static_cast<std::uint32_t>(std::max<std::size_t>(body.size(), 1) - 1);
}

Call call_at(const Frame& frame, std::uint32_t step) {
  return {frame.routine->index, instruction_at(*frame.routine, step), &frame, step};
}

std::vector<Call> calls_from(const Frame* frame, std::uint32_t step) {
  std::vector<Call> calls;
  for (; frame != nullptr; step = frame->resume - 1, frame = frame->caller) calls.push_back(call_at(*frame, step));
  return calls;
}

/// Whether a thread at the step will read the value before it replaces it. If not, its slot may hold anything.
bool is_needed(const Routine& routine, const Tenancy& tenancy, std::uint32_t from) {
  std::vector<bool> seen(routine.steps.size());
  const auto has = [&](const std::vector<Slot>& slots) { return std::ranges::count(slots, tenancy.slot) != 0; };
  for (std::vector work{from}; !work.empty();) {
    const std::uint32_t index = work.back();
    work.pop_back();
    if (index < tenancy.first || index > tenancy.last || seen[index]) continue;
    seen[index] = true;
    const Step& step = routine.steps[index];
    if (step.guard == tenancy.slot || has(step.reads)) return true;
    if (step.guard == no_slot && has(step.writes)) continue;
    work.insert(work.end(), step.targets.begin(), step.targets.end());
    if (step.control == Control::next || step.guard != no_slot) work.push_back(index + 1);
  }
  return false;
}

std::optional<std::uint64_t> value_of(int thread, const Call& call, Slot value) {
  const Frame& frame = frame_of(call);
  const Routine& routine = *frame.routine;
  if (routine.tenancies.empty()) return frame.values[value].at(thread);
  const Tenancy& tenancy = routine.tenancies[value];
  if (tenancy.slot == no_slot || !(routine.slots[tenancy.slot].is_kept || is_needed(routine, tenancy, call.step)))
    return std::nullopt;
  return frame.values[tenancy.slot].at(thread);
}

const VariablePlace* place_of(const Call& call, std::string_view name) {
  const Routine& routine = *frame_of(call).routine;
  const std::vector<Variable>& variables = routine.function->variables;
  const auto found = std::ranges::find(variables, name, &Variable::name);
  return found == variables.end() ? nullptr : &routine.variable_places[found - variables.begin()];
}

}  // namespace

Threads threads_of(const ThreadSet& set) {
  Threads threads;
  set.for_each([&](int thread) { threads[thread] = true; });
  return threads;
}

Dim3 BlockView::index() const { return block_.index; }

std::vector<std::unique_ptr<DebuggedBlock>> BlockView::cluster() const {
  std::vector<std::unique_ptr<DebuggedBlock>> views;
  views.reserve(block_.cluster.blocks.size());
  for (const auto& block : block_.cluster.blocks) views.push_back(std::make_unique<BlockView>(*block, find_symbol_));
  return views;
}

std::vector<ThreadGroup> BlockView::groups() const {
  using enum ThreadGroup::State;
  const Scheduler& scheduler = block_.scheduler;
  std::vector<ThreadGroup> all;
  const auto add = [&](ThreadGroup::State state, const ThreadSet& threads, const Frame* frame, std::uint32_t step) {
    if (threads.any()) all.push_back({state, threads_of(threads), calls_from(frame, step)});
  };
  ThreadSet others = scheduler.live();
  for (const Scheduler::Group& group : scheduler.groups()) {
    add(ready, group.threads - scheduler.blocked(), group.frame, group.step);
    add(waiting, group.threads & scheduler.blocked(), group.frame, group.step);
    others -= group.threads;
  }
  if (others.any()) add(running, others, &scheduler.frame(), running_call().step);
  return all;
}

Call BlockView::running_call() const {
  const Frame& frame = block_.scheduler.frame();
  return call_at(frame, static_cast<std::uint32_t>(&block_.step() - frame.routine->steps.data()));
}

std::optional<std::uint64_t> BlockView::read_register(int thread, const Call& call, std::uint32_t index) const {
  return value_of(thread, call, index);
}

std::optional<std::uint64_t> BlockView::address_of(const Call& call, std::string_view name) const {
  if (const VariablePlace* const place = place_of(call, name); place != nullptr && place->local_offset)
    return window::local + frame_of(call).local_base + *place->local_offset;
  const std::optional<std::uint64_t> address = find_symbol_(call.function, name);
  if (address && window::holds(window::shared, *address)) return *address + (std::uint64_t{block_.rank} << rank_shift);
  return address;
}

std::optional<std::uint64_t> BlockView::held_value(int thread, const Call& call, std::string_view name) const {
  const VariablePlace* const place = place_of(call, name);
  return place == nullptr || place->held == no_slot ? std::nullopt : value_of(thread, call, place->held);
}

bool BlockView::read(int thread, std::uint64_t address, std::span<std::byte> bytes) const {
  const MemoryPlace place = block_.spaces.find(Space::generic, address, bytes.size(), Access::read);
  if (place.host == nullptr) return false;
  const std::size_t offset = place.space == Space::local ? thread * block_.spaces.local_stride() : 0;
  std::memcpy(bytes.data(), place.host + offset, bytes.size());
  return true;
}

}  // namespace ptxact::executor
