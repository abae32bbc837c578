// Finds accesses that leave the array, or the argument's tensor, from which their address is computed, and land in
// other memory that the kernel may use. Those that land nowhere are faults.
#include <fmt/core.h>

#include <ptxact/executor/unwritten.hpp>

#include "objects.hpp"

namespace ptxact::executor {
namespace {

struct BoundsFacts {
  explicit BoundsFacts(Site where) : site(where) {}

  Site site;
  /// For reads, and for the rest.
  mutable std::optional<std::array<Object, 2>> objects;
  /// The range of its last global access.
  mutable Range around;
};

class OverrunFinder final : public Watcher {
 public:
  explicit OverrunFinder(const Grid& grid) : grid_(grid) { wants_memory_steps = false; }

  void accessed(Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access) override {
    const Object& object = object_for(block, place, access);
    if (object.space != place.space) return;
    const Range range = range_of(block, object);
    if (range.holds(place.address, size)) return;
    const bool overlaps = place.address < range.address + range.size && range.address < place.address + size;
    if (overlaps && access != Access::write && size <= widest_overhang) return;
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
    for_each_place(block, accesses, [&](int thread, const MemoryPlace& place) {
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
    if (!facts.objects) facts.objects = {object_of(grid_, facts.site, true), object_of(grid_, facts.site, false)};
    const Object& object = (*facts.objects)[access == Access::read ? 0 : 1];
    if (object.space == place.space || place.space != Space::global) return object;
    // However the address came about, it must not lie in an allocation's slack.
    if (!facts.around.holds(place.address, 1)) facts.around = grid_.memory.find(place.address).value_or(Range{});
    return unnamed_ = {facts.around.writes != nullptr ? Space::global : Space::generic, without_slack(facts.around)};
  }

  const Grid& grid_;
  Sites<BoundsFacts> sites_;
  Object unnamed_;
  Reported reported_;
};

}  // namespace

std::unique_ptr<Watcher> watch_for_overruns(const Grid& grid) { return std::make_unique<OverrunFinder>(grid); }

}  // namespace ptxact::executor
