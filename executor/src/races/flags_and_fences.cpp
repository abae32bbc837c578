#include "flags_and_fences.hpp"

namespace ptxact::executor {

bool leaves_as_it_is(const Block& block, int thread, std::uint64_t old) {
  const Step& step = block.step();
  const Opcode& opcode = *step.instruction->decoded;
  if (opcode.vector_size != 1) return false;
  const std::uint64_t operand = block.registers[step.reads[1]].at(thread);
  if (opcode.combining == Combining::cas) return old != operand || old == block.registers[step.reads[2]].at(thread);
  if (opcode.combining == Combining::exch) return old == operand;
  return operand == 0 && (opcode.combining == Combining::add || opcode.combining == Combining::bit_or);
}

bool is_fence_that_matters(const RaceFacts& facts, const KernelFacts& kernel) {
  if (facts.mnemonic != Mnemonic::fence_proxy) return facts.is_fence && kernel.has_patterns;
  return facts.site.instruction->decoded->proxy == Proxy::async && kernel.reads_through_proxy;
}

void follow_fence(HappensBefore& ordering, const Block& block, const RaceFacts& facts) {
  std::array<Lanes, max_warps> room;
  std::size_t count = 0;
  for (const int warp : block.active().used_warps())
    room[count++] = {cluster_thread(block, 0) / warp_size + warp, block.active().set.warps[warp]};
  const std::span threads(room.data(), count);
  if (facts.is_fence) return ordering.fence(threads, block.is_converged(), facts.acquires, facts.releases);
  ordering.fence_proxy(threads, facts.site.instruction->decoded->space);
}

bool follow_strong_access(HappensBefore& ordering, Flags& flags, const Block& block, int thread, const RaceFacts& facts,
                          const StrongAccess& strong) {
  const auto [address, size, value, access] = strong;
  const bool is_word = size <= sizeof(std::uint64_t);
  Patterns::Operation operation{.thread = static_cast<Agent>(cluster_thread(block, thread)),
                                .address = address,
                                .size = size,
                                .scope = facts.scope,
                                .acquires = facts.acquires,
                                .releases = facts.releases,
                                .value = value};
  // A failed `cas` writes nothing. Other atomics that change nothing may still be meant to release.
  const Combining combining = facts.site.instruction->decoded->combining;
  const bool may_poll = combining == Combining::cas || (combining != Combining::exch && facts.releases == Scope::none);
  const bool only_reads = access == Access::read ||
                          (access == Access::update && is_word && may_poll && leaves_as_it_is(block, thread, value));
  const auto outcome = [&](std::uint64_t read) { return facts.branch->outcome(block, thread, read); };
  const bool only_branches = only_reads && is_word && facts.branch != nullptr;
  const bool taken = only_branches && outcome(value);
  if (only_branches && facts.branch->repeats(taken)) return false;
  if (only_branches) operation.is_as_good = [&outcome, taken](std::uint64_t other) { return outcome(other) == taken; };
  if (facts.observes) ordering.read_strongly(flags, operation);
  if (!only_reads) ordering.write_strongly(flags, operation, access == Access::update);
  return true;
}

}  // namespace ptxact::executor
