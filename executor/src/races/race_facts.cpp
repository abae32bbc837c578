#include "race_facts.hpp"

namespace ptxact::executor {
namespace {

bool names_register(const Operand& operand, std::uint32_t index) {
  return (operand.is(Operand::Kind::reg) && operand.index == index) ||
         std::ranges::any_of(operand.elements, [=](const Operand& part) { return names_register(part, index); });
}

/// Compilers write `atom` even where nothing reads its result.
bool has_unread_result(Site site) {
  const Operand& result = site.instruction->operands[0];
  if (!result.is(Operand::Kind::reg)) return result.is(Operand::Kind::sink);
  return std::ranges::none_of(site.routine->steps, [&](const Step& step) {
    return step.instruction != nullptr && step.instruction != site.instruction &&
           std::ranges::any_of(step.instruction->operands,
                               [&](const Operand& operand) { return names_register(operand, result.index); });
  });
}

}  // namespace

RaceFacts::RaceFacts(Site where) : site(where) {
  if (site.instruction == nullptr) return;
  const Opcode& opcode = *site.instruction->decoded;
  const auto is = [&](auto... mnemonics) { return ((opcode.mnemonic == mnemonics) || ...); };
  queue = opcode.queue;
  is_strong = opcode.is_strong();
  if (is(Mnemonic::mbarrier_init)) update = Use::write;
  if (is(Mnemonic::red, Mnemonic::red_async) || (is(Mnemonic::atom) && has_unread_result(site)))
    update = Use::reduction;
  // A counter orders nothing by itself. A lock without a fence is taken to, since it works on the hardware.
  releases = opcode.order == MemoryOrder::release || opcode.order == MemoryOrder::acq_rel ||
             opcode.combining == Combining::exch || opcode.combining == Combining::cas;
  is_store = is(Mnemonic::st, Mnemonic::st_async, Mnemonic::st_bulk);
  is_fence = is(Mnemonic::fence, Mnemonic::membar);
  is_warp_barrier = is(Mnemonic::bar_warp);
  tracks_small_copies = is(Mnemonic::cp_arrive);
  uses_global = opcode.space == Space::global || opcode.source_space == Space::global;
}

}  // namespace ptxact::executor
