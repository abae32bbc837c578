#include "race_facts.hpp"

namespace ptxact::executor {
namespace {

bool is(const Opcode& opcode, auto... mnemonics) { return ((opcode.mnemonic == mnemonics) || ...); }

bool is_fence(const Opcode& opcode) {
  return is(opcode, Mnemonic::fence, Mnemonic::membar, Mnemonic::fence_mbarrier_init);
}

bool swaps(const Opcode& opcode) { return opcode.combining == Combining::cas || opcode.combining == Combining::exch; }

bool is_bulk(const Opcode& opcode) {
  return is(opcode, Mnemonic::bulk_copy, Mnemonic::bulk_reduce, Mnemonic::tensor_copy, Mnemonic::tensor_reduce);
}

bool reads_shared_through_proxy(const Opcode& opcode) {
  return is(opcode, Mnemonic::wgmma, Mnemonic::tcgen05_mma, Mnemonic::tcgen05_cp) ||
         (is_bulk(opcode) && opcode.source_space != Space::global);
}

/// Code from before the memory model synchronises with `.cg`, `.cv` and `.wt`, so they count as relaxed.
Scope scope_of(const Opcode& opcode) {
  const bool is_strong = opcode.is_strong() || is_fence(opcode) || (opcode.skips_first_cache && !opcode.is_read_only) ||
                         (is_bulk(opcode) && opcode.combining != Combining::none);
  return !is_strong ? Scope::none : opcode.scope == Scope::none ? Scope::gpu : std::min(opcode.scope, Scope::gpu);
}

bool exchanges_in_warp(const Opcode& opcode) {
  return is(opcode, Mnemonic::shfl_up, Mnemonic::shfl_down, Mnemonic::shfl_bfly, Mnemonic::shfl_idx, Mnemonic::vote,
            Mnemonic::match, Mnemonic::redux);
}

bool has_order(const Opcode& opcode, MemoryOrder order) {
  return opcode.order == order || opcode.order >= MemoryOrder::acq_rel ||
         (is_fence(opcode) && opcode.order == MemoryOrder::weak);
}

void list_registers(const Operand& operand, std::vector<std::uint32_t>& registers) {
  if (operand.is(Operand::Kind::reg)) registers.push_back(operand.index);
  for (const Operand& part : operand.elements) list_registers(part, registers);
}

/// The registers that `list_wanted` gives, and those whose values reach them through instructions that `pass`.
template <class ListWanted, class Passes>
std::vector<bool> trace_back(const Function& function, const ListWanted& list_wanted, const Passes& pass) {
  std::vector<std::vector<const Instruction*>> makers(function.registers.size());
  std::vector<std::uint32_t> wanted;
  std::vector<std::uint32_t> results;
  for (const Instruction& instruction : function.body) {
    list_wanted(instruction, wanted);
    if (!pass(*instruction.decoded) || instruction.operands.empty()) continue;
    results.clear();
    list_registers(instruction.operands[0], results);
    for (const std::uint32_t result : results) makers[result].push_back(&instruction);
  }
  std::vector<bool> found(function.registers.size());
  while (!wanted.empty()) {
    const std::uint32_t next = wanted.back();
    wanted.pop_back();
    if (found[next]) continue;
    found[next] = true;
    for (const Instruction* maker : makers[next]) {
      for (const Operand& source : std::span(maker->operands).subspan(1)) list_registers(source, wanted);
    }
  }
  return found;
}

bool has_result_among(const std::vector<bool>& registers, const Instruction& instruction) {
  std::vector<std::uint32_t> results;
  if (!registers.empty()) list_registers(instruction.operands[0], results);
  return std::ranges::any_of(results, [&](std::uint32_t result) { return registers[result]; });
}

/// A value that is only written to global memory steers nothing. Any other use may.
std::vector<bool> steering_registers(const Function& function) {
  const auto list_used = [](const Instruction& instruction, std::vector<std::uint32_t>& used) {
    const Opcode& opcode = *instruction.decoded;
    if (instruction.guard) used.push_back(instruction.guard->reg);
    const bool is_output = is(opcode, Mnemonic::st) && opcode.space == Space::global && !opcode.is_strong();
    for (std::size_t i = 0; !opcode.is_pure && i < (is_output ? 1 : instruction.operands.size()); ++i) {
      if (role_of(instruction, i) != OperandRole::result) list_registers(instruction.operands[i], used);
    }
  };
  std::vector<bool> found = trace_back(function, list_used, [](const Opcode& opcode) { return opcode.is_pure; });
  const bool returns_in_registers =
      std::ranges::any_of(std::span(function.variables).first(function.result_count),
                          [](const Variable& result) { return !result.registers.empty(); });
  if (returns_in_registers) found.assign(found.size(), true);
  return found;
}

/// With `nvcc -G`, `atomicCAS` and its kin are functions.
bool calls_exchange(const Instruction& instruction, const Module& module) {
  return module.debug && is(*instruction.decoded, Mnemonic::call) &&
         std::ranges::any_of(instruction.operands, [&](const Operand& operand) {
           return operand.is(Operand::Kind::function) &&
                  module.functions[operand.index].name.find("atomicCAS") != std::string::npos;
         });
}

std::vector<bool> expected_registers(const Function& function, const Module& module) {
  const auto list_compared = [&](const Instruction& instruction, std::vector<std::uint32_t>& compared) {
    if (instruction.decoded->combining == Combining::cas) list_registers(instruction.operands[2], compared);
    // The stores of its three arguments come just before the call.
    if (calls_exchange(instruction, module) && &instruction - function.body.data() >= 2) {
      const Instruction& second = *(&instruction - 2);
      if (is(*second.decoded, Mnemonic::st)) list_registers(second.operands[1], compared);
    }
  };
  return trace_back(function, list_compared, [](const Opcode& opcode) { return is(opcode, Mnemonic::mov); });
}

}  // namespace

KernelFacts::KernelFacts(const KernelCode& code) : code_(code), flows_(code.routines.size()) {
  bool acquires = false;
  bool releases = false;
  std::vector<std::pair<const Routine*, const Step*>> observers;
  bool observes_global = false;
  bool writes_global = false;
  std::size_t steps = 0;
  for (const Routine& routine : code.routines) {
    first_steps_.push_back(static_cast<std::uint32_t>(std::exchange(steps, steps + routine.steps.size())));
    Flows& flows = flows_[routine.index];
    for (const Step& step : routine.steps) {
      if (step.role == Role::compute || step.instruction == nullptr) continue;
      const Opcode& opcode = *step.instruction->decoded;
      note_kind(routine, *step.instruction);
      const bool reads = is(opcode, Mnemonic::ld, Mnemonic::atom);
      const bool writes = step.role == Role::store || step.role == Role::atomic;
      const Scope scope = scope_of(opcode);
      if (scope == Scope::none || !(reads || writes || is_fence(opcode))) continue;
      acquires |= has_order(opcode, MemoryOrder::acquire);
      releases |= has_order(opcode, MemoryOrder::release);
      if (reads && flows.steering.empty()) flows.steering = steering_registers(*routine.function);
      const bool steers_thread = reads && steers({&routine, step.instruction});
      if (steers_thread) observers.emplace_back(&routine, &step);
      if (is_fence(opcode) || (opcode.space != Space::global && opcode.space != Space::generic)) continue;
      observes_global |= steers_thread;
      writes_global |= writes;
      has_narrow_scopes |= scope != Scope::gpu;
    }
  }
  has_patterns |= acquires && releases && !observers.empty();
  has_global_flags = observes_global && writes_global;
  if (!has_patterns) return;
  for (const auto& [routine, step] : observers) {
    may_take_locks |= swaps(*step->instruction->decoded);
    if (const auto branch = FlagBranch::after(*routine, *step)) branches_.emplace(number_of(*routine, *step), *branch);
  }
  for (const Routine& routine : code.routines) {
    std::vector<bool>& steering = flows_[routine.index].steering;
    if (may_take_locks && steering.empty()) steering = steering_registers(*routine.function);
  }
}

void KernelFacts::note_kind(const Routine& routine, const Instruction& instruction) {
  const Opcode& opcode = *instruction.decoded;
  reads_shared_through_proxy |= executor::reads_shared_through_proxy(opcode);
  reads_through_proxy |= reads_shared_through_proxy || is_bulk(opcode);
  has_products |= is(opcode, Mnemonic::wgmma);
  waits_for_grid |= is(opcode, Mnemonic::griddepcontrol) && opcode.has_option("wait");
  has_patterns |= is(opcode, Mnemonic::cluster_arrive) && opcode.order == MemoryOrder::relaxed;
  std::vector<bool>& expected = flows_[routine.index].expected;
  if (expected.empty() && (opcode.combining == Combining::cas || calls_exchange(instruction, *routine.module)))
    expected = expected_registers(*routine.function, *routine.module);
}

bool KernelFacts::steers(Site site) const {
  return has_result_among(flows_[site.routine->index].steering, *site.instruction);
}

bool KernelFacts::seeds_exchange(Site site) const {
  return has_result_among(flows_[site.routine->index].expected, *site.instruction);
}

Site KernelFacts::site_of(std::uint32_t number) const {
  const std::size_t index = std::ranges::upper_bound(first_steps_, number) - first_steps_.begin() - 1;
  const Routine& routine = code_.routines[index];
  return {&routine, routine.steps[number - first_steps_[index]].instruction};
}

RaceFacts::RaceFacts(Site where, const KernelFacts& kernel, std::uint32_t number_in_kernel)
    : site(where), number(number_in_kernel), branch(kernel.branch_after(number)) {
  if (site.instruction == nullptr) return;
  const Opcode& opcode = *site.instruction->decoded;
  mnemonic = opcode.mnemonic;
  is_tensor_work = is(opcode, Mnemonic::tcgen05_mma, Mnemonic::tcgen05_cp, Mnemonic::tcgen05_shift);
  queue = is_tensor_work ? Queue::none : opcode.queue;
  scope = scope_of(opcode);
  if (is(opcode, Mnemonic::ld, Mnemonic::atom, Mnemonic::red))
    steers = !is(opcode, Mnemonic::red) && kernel.steers(site);
  observes = is_strong() && is(opcode, Mnemonic::ld, Mnemonic::atom) && steers;
  swaps = executor::swaps(opcode);
  // The exchange checks the guess, so a stale one does no harm.
  if (!is_strong() && is(opcode, Mnemonic::ld) && kernel.seeds_exchange(site)) scope = Scope::gpu;
  if (has_order(opcode, MemoryOrder::acquire)) acquires = scope;
  if (has_order(opcode, MemoryOrder::release)) releases = scope;
  if (is(opcode, Mnemonic::mbarrier_init)) update = Use::write;
  if (opcode.combining != Combining::none && !observes) update = Use::reduction;
  is_fence = executor::is_fence(opcode);
  is_async = is_bulk(opcode) || reads_shared_through_proxy(opcode);
  uses_global = opcode.space == Space::global || opcode.source_space == Space::global;
}

void RaceSites::move_to(const Block& block) {
  last_step_ = &block.step();
  last_ = sites_.current(block);
  if (last_ > facts_.size())
    facts_.emplace_back(sites_[last_], kernel_, kernel_.number_of(*sites_[last_].routine, block.step()));
}

bool SearchContext::exchange_leads(Site load, Site store) {
  const auto [known, is_new] = exchanges.try_emplace({load.instruction, store.instruction}, false);
  if (!is_new || load.routine != store.routine || load.instruction == nullptr || store.instruction == nullptr ||
      !is(*load.instruction->decoded, Mnemonic::ld) || !is(*store.instruction->decoded, Mnemonic::st))
    return known->second;
  const Function& function = *load.routine->function;
  const auto passes = [](const Opcode& opcode) { return opcode.is_pure || exchanges_in_warp(opcode); };
  const auto list_stored = [&](const Instruction& instruction, std::vector<std::uint32_t>& stored) {
    if (&instruction == store.instruction) list_registers(instruction.operands[1], stored);
  };
  const std::vector<bool> stored = trace_back(function, list_stored, passes);
  const auto list_exchanged = [&](const Instruction& instruction, std::vector<std::uint32_t>& exchanged) {
    if (exchanges_in_warp(*instruction.decoded) && has_result_among(stored, instruction))
      list_registers(instruction.operands[1], exchanged);
  };
  return known->second = has_result_among(trace_back(function, list_exchanged, passes), *load.instruction);
}

void SearchContext::report_pair(std::string_view problem, const Event& earlier, const Event& later) {
  if (!reported.is_new(sites[earlier.site].site, sites[later.site].site)) return;
  const auto deed = [&](const Event& event) {
    const char* const verb = sites[event.site].mnemonic == Mnemonic::tcgen05_dealloc ? "freed"
                             : event.is_write()                                      ? "written"
                                                                                     : "read";
    return deed_of(verb, cluster, event.thread, sites[event.site].site);
  };
  report(problem, {deed(earlier), deed(later)});
}

}  // namespace ptxact::executor
