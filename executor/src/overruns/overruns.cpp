// Finds accesses that leave the array, or the argument's tensor, from which their address is computed, and land in
// other memory that the kernel may use. Those that land nowhere are faults.
#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <ptxact/executor/unwritten.hpp>

#include "provenance.hpp"
#include "tools/tools.hpp"

namespace ptxact::executor {
namespace {

struct Object {
  Space space = Space::generic;
  /// For local memory, within the frame.
  Range range;
  const Provenance::Root* root = nullptr;
};

struct BoundsFacts {
  explicit BoundsFacts(Site where) : site(where) {}

  Site site;
  /// For reads, and for the rest. The space is generic where none is known.
  mutable std::optional<std::array<Object, 2>> objects;
  /// The range of its last global access.
  mutable Range around;
};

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

class OverrunFinder final : public Watcher {
 public:
  explicit OverrunFinder(const Grid& grid) : grid_(grid) {}

  void accessed(Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access) override {
    const Object& object = object_for(block, place, access);
    if (object.space != place.space) return;
    const Range range = range_of(block, object);
    if (range.holds(place.address, size)) return;
    // A compiler may widen a load over the padding after an array, and an atomic on a byte takes the whole word.
    constexpr std::size_t widest_load = 32;
    const bool overlaps = place.address < range.address + range.size && range.address < place.address + size;
    if (overlaps && access != Access::write && size <= widest_load) return;
    // A bulk copy also counts its bytes in an mbarrier, and a tensor's store fills up its rows' last 16 bytes.
    const Site site = Site::of(block);
    const bool is_bulk = site.instruction != nullptr && site.instruction->decoded->proxy == Proxy::async;
    if (is_bulk && size < 16) return;
    if (!reported_.is_new(site, site)) return;
    const bool is_before = place.address < range.address;
    report(fmt::format("an overrun: a {} of {} bytes {} {} bytes {} {} of {} bytes",
                       access == Access::read ? "read" : "write", size, is_before ? "starts" : "ends",
                       is_before ? range.address - place.address : place.address + size - range.address - range.size,
                       is_before ? "before" : "past", name_of(object), range.size),
           {{access == Access::read ? "read" : "written", block, thread, site}});
  }

  void accessed_together(Block& block, const Accesses& accesses) override {
    const Object& object = object_for(block, accesses.lowest, accesses.access);
    if (object.space != accesses.lowest.space ||
        range_of(block, object).holds(accesses.lowest.address, accesses.extent))
      return;
    for_each_offset(block.registers[block.step().reads[0]], accesses.least, block.active(),
                    [&](int thread, std::size_t offset) {
                      MemoryPlace place = accesses.lowest;
                      place.address += offset;
                      accessed(block, thread, place, accesses.size, accesses.access);
                    });
  }

 private:
  static Range range_of(const Block& block, const Object& object) {
    return {object.range.address + (object.space == Space::local ? block.scheduler.frame().local_base : 0),
            object.range.size};
  }

  std::string name_of(const Object& object) const {
    if (object.root == nullptr) return "an allocation";
    if (object.space == Space::local) return "a local array";
    if (object.space == Space::shared) return "the shared array " + object.root->name;
    const std::size_t offset = object.root->bytes.offset - grid_.code.parameter_start;
    const auto after = std::ranges::upper_bound(grid_.kernel.parameters, offset, {}, &KernelParameter::offset);
    return fmt::format("argument {}'s array", after - grid_.kernel.parameters.begin());
  }

  const Object& object_for(const Block& block, const MemoryPlace& place, Access access) {
    const BoundsFacts& facts = sites_.of(block);
    if (!facts.objects) facts.objects = {find_object(facts.site, true), find_object(facts.site, false)};
    const Object& object = (*facts.objects)[access == Access::read ? 0 : 1];
    if (object.space == place.space || place.space != Space::global) return object;
    // However the address came about, it must not lie in an allocation's slack.
    if (!facts.around.holds(place.address, 1)) facts.around = grid_.memory.find(place.address).value_or(Range{});
    return unnamed_ = {facts.around.writes != nullptr ? Space::global : Space::generic, without_slack(facts.around)};
  }

  /// The address must be the sum of just one pointer, and numbers.
  Object find_object(Site site, bool reads) {
    const Operand* const address = site.instruction != nullptr ? address_operand(*site.instruction, reads) : nullptr;
    if (address == nullptr) return {};
    const Provenance& provenance = Provenance::of(*site.routine);
    const Provenance::Terms terms = provenance.terms_of(*address);
    if ((terms.all & Provenance::others) != 0) return {};
    Object found;
    for (std::uint64_t rest = terms.all; rest != 0; rest &= rest - 1) {
      const Object object = resolve(provenance.roots[std::countr_zero(rest)]);
      if (object.root == nullptr) continue;
      if (found.root != nullptr || (terms.doubtful >> std::countr_zero(rest) & 1) != 0) return {};
      found = object;
    }
    return found;
  }

  /// It has no root if it is a number.
  Object resolve(const Provenance::Root& root) const {
    const auto [offset, size] = root.bytes;
    if (root.space == Space::local) return {root.space, {offset, size}, &root};
    if (root.space == Space::shared) return {root.space, {offset, size != 0 ? size : grid_.shared_end - offset}, &root};
    std::uint64_t pointer = 0;
    if (offset - grid_.code.parameter_start + sizeof pointer > grid_.kernel.parameter_bytes) return {};
    std::memcpy(&pointer, grid_.parameters.data() + (offset - grid_.code.parameter_start), sizeof pointer);
    Range widest;
    for (const Range& view : grid_.launch.views) {
      if (view.address == pointer && view.size > widest.size) widest = view;
    }
    if (widest.size != 0) return {Space::global, widest, &root};
    const std::optional<Range> range = grid_.memory.find(pointer);
    if (!range) return {};
    // Ranges that touch are pieces of one buffer, which was mapped or registered bit by bit.
    const bool is_piece = grid_.memory.find(range->address - 1) || grid_.memory.find(range->address + range->size);
    return {is_piece ? Space::generic : Space::global, without_slack(*range), &root};
  }

  const Grid& grid_;
  Sites<BoundsFacts> sites_;
  Object unnamed_;
  Reported reported_;
};

}  // namespace

std::unique_ptr<Watcher> watch_for_overruns(const Grid& grid) { return std::make_unique<OverrunFinder>(grid); }

}  // namespace ptxact::executor
