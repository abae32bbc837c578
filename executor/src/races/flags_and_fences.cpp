#include "flags_and_fences.hpp"

namespace ptxact::executor {
namespace {

/// Whether the thread's atomic is of a kind that is used to poll.
bool leaves_as_it_is(const Block& block, int thread, std::uint64_t old) {
  const Step& step = block.step();
  const Opcode& opcode = *step.instruction->decoded;
  if (opcode.vector_size != 1) return false;
  const std::uint64_t operand = block.registers[step.reads[1]].at(thread);
  if (opcode.combining == Combining::cas) return old != operand || old == block.registers[step.reads[2]].at(thread);
  return operand == 0 && (opcode.combining == Combining::add || opcode.combining == Combining::bit_or) &&
         opcode.order != MemoryOrder::release && opcode.order != MemoryOrder::acq_rel;
}

}  // namespace

bool is_fence_that_matters(const RaceFacts& facts, const KernelFacts& kernel) {
  if (facts.mnemonic != Mnemonic::fence_proxy) return facts.is_fence && kernel.has_patterns;
  return facts.site.instruction->decoded->proxy == Proxy::async && kernel.reads_through_proxy;
}

void follow_fence(HappensBefore& ordering, const Block& block, const RaceFacts& facts) {
  std::array<Agent, max_block_threads> room;
  std::size_t count = 0;
  block.active().for_each([&](int thread) { room[count++] = static_cast<Agent>(cluster_thread(block, thread)); });
  const std::span threads(room.data(), count);
  if (facts.is_fence) return ordering.fence(threads, block.is_converged(), facts.acquires, facts.releases);
  ordering.fence_proxy(threads, facts.site.instruction->decoded->space);
}

void follow_strong_access(HappensBefore& ordering, Flags& flags, const Block& block, int thread, const RaceFacts& facts,
                          std::span<std::byte> bytes, Access access) {
  const bool is_word = bytes.size() <= sizeof(std::uint64_t);
  const std::uint64_t value = is_word ? Column{bytes.data(), bytes.size()}.get(0) : 0;
  Patterns::Operation operation{.thread = static_cast<Agent>(cluster_thread(block, thread)),
                                .address = device_address(bytes.data()),
                                .size = bytes.size(),
                                .scope = facts.scope,
                                .acquires = facts.acquires,
                                .releases = facts.releases,
                                .value = value};
  const bool only_reads =
      access == Access::read || (access == Access::update && is_word && leaves_as_it_is(block, thread, value));
  const auto outcome = [&](std::uint64_t read) { return facts.branch->outcome(block, thread, read); };
  const bool only_branches = only_reads && is_word && facts.branch != nullptr;
  const bool taken = only_branches && outcome(value);
  if (only_branches && facts.branch->repeats(taken)) return;
  if (only_branches) operation.is_as_good = [&outcome, taken](std::uint64_t other) { return outcome(other) == taken; };
  if (facts.observes) ordering.read_strongly(flags, operation);
  if (!only_reads) ordering.write_strongly(flags, operation, access == Access::update);
}

}  // namespace ptxact::executor
