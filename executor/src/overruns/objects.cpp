#include "objects.hpp"

#include <bit>
#include <cstring>
#include <ptxact/executor/unwritten.hpp>

namespace ptxact::executor {
namespace {

/// Null for an instruction whose addresses are not followed.
const Operand* address_operand(const Instruction& instruction, bool reads) {
  const std::vector<Operand>& operands = instruction.operands;
  switch (instruction.decoded->mnemonic) {
    using enum Mnemonic;
    case ld:
    case st:
    case atom:
    case red:
    case ldmatrix:
    case stmatrix:
    case wmma_load:
    case wmma_store: return &*std::ranges::find(operands, Operand::Kind::address, &Operand::kind);
    case cp_async:
    case bulk_copy: return &operands[reads ? 1 : 0];
    default: return nullptr;
  }
}

/// It has no root if it is a number.
Object resolve(const Grid& grid, const Provenance::Root& root) {
  const auto [offset, size] = root.bytes;
  if (root.space == Space::local) return {root.space, {offset, size}, &root};
  if (root.space == Space::shared) return {root.space, {offset, size != 0 ? size : grid.shared_end - offset}, &root};
  std::uint64_t pointer = 0;
  if (offset - grid.code.parameter_start + sizeof pointer > grid.kernel.parameter_bytes) return {};
  std::memcpy(&pointer, grid.parameters.data() + (offset - grid.code.parameter_start), sizeof pointer);
  Range widest;
  for (const Range& view : grid.launch.views) {
    if (view.address == pointer && view.size > widest.size) widest = view;
  }
  if (widest.size != 0) return {Space::global, widest, &root};
  const std::optional<Range> range = grid.memory.find(pointer);
  if (!range) return {};
  // Ranges that touch are pieces of one buffer, which was mapped or registered bit by bit.
  const bool is_piece = grid.memory.find(range->address - 1) || grid.memory.find(range->address + range->size);
  return {is_piece ? Space::generic : Space::global, without_slack(*range), &root};
}

bool may_write_global(const Instruction& instruction) {
  const Opcode& opcode = *instruction.decoded;
  if (opcode.is_pure) return false;
  const bool only_reads = opcode.mnemonic == Mnemonic::ld || opcode.mnemonic == Mnemonic::ldmatrix ||
                          opcode.mnemonic == Mnemonic::wmma_load || opcode.name.starts_with("prefetch") ||
                          opcode.mnemonic == Mnemonic::bulk_prefetch;
  const bool stays_in_cluster = opcode.name == "mbarrier" || opcode.name == "tcgen05" || opcode.name == "fence";
  return (opcode.space == Space::global || opcode.space == Space::generic) && !only_reads && !stays_in_cluster &&
         std::ranges::count(instruction.operands, Operand::Kind::address, &Operand::kind) != 0;
}

}  // namespace

/// The address must be the sum of just one pointer, and numbers.
Object object_of(const Grid& grid, Site site, bool reads) {
  const Operand* const address = site.instruction != nullptr ? address_operand(*site.instruction, reads) : nullptr;
  if (address == nullptr) return {};
  const Provenance& provenance = Provenance::of(*site.routine);
  const Provenance::Terms terms = provenance.terms_of(*address);
  if ((terms.all & Provenance::others) != 0) return {};
  Object found;
  for (std::uint64_t rest = terms.all; rest != 0; rest &= rest - 1) {
    const Object object = resolve(grid, provenance.roots[std::countr_zero(rest)]);
    if (object.root == nullptr) continue;
    if (found.root != nullptr || (terms.doubtful >> std::countr_zero(rest) & 1) != 0) return {};
    found = object;
  }
  return found;
}

WritableMemory::WritableMemory(const Grid& grid) {
  for (const Routine& routine : grid.code.routines) {
    for (const Instruction& instruction : routine.function->body) {
      if (!is_all_ && may_write_global(instruction)) add(grid, {&routine, &instruction});
    }
  }
}

void WritableMemory::add(const Grid& grid, Site site) {
  const Object object = object_of(grid, site, false);
  is_all_ = object.space == Space::generic;
  const std::size_t overhang = site.instruction->decoded->combining != Combining::none ? widest_overhang : 0;
  const Range range{object.range.address - overhang, object.range.size + 2 * overhang};
  const auto holds_it = [&](const Range& known) { return known.holds(range.address, range.size); };
  if (object.space == Space::global && std::ranges::none_of(ranges_, holds_it)) ranges_.push_back(range);
}

}  // namespace ptxact::executor
