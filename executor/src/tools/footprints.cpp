// Notes the global memory that a launch touches: for `Launch::footprint`, by which the driver compares launches.
#include <ptxact/executor/footprint.hpp>

#include "tools.hpp"

namespace ptxact::executor {
namespace {

struct TouchFacts {
  explicit TouchFacts(Site where) : site(where) {
    if (site.instruction == nullptr) return;
    const Opcode& opcode = *site.instruction->decoded;
    const bool is_fence = opcode.mnemonic == Mnemonic::fence || opcode.mnemonic == Mnemonic::membar;
    const bool is_volatile = opcode.text.find(".volatile") != std::string::npos;
    is_strong = opcode.is_strong();
    releases = is_fence || opcode.order >= MemoryOrder::release;
    is_for_system = opcode.scope == Scope::sys || is_volatile;
    fences_system = is_fence && is_for_system;
  }

  Site site;
  bool is_strong = false;
  bool releases = false;
  bool is_for_system = false;
  bool fences_system = false;
  /// 0 until it has touched global memory.
  mutable std::uint16_t place = 0;
  /// Bytes that the footprint has already.
  mutable Range covered;
};

class FootprintTaker final : public Watcher {
 public:
  explicit FootprintTaker(Footprint& footprint) : footprint_(footprint) { wants_memory_steps = false; }

  void before(Block& block, const Step& step) override {
    if (step.role != Role::other || step.instruction == nullptr || block.active().empty()) return;
    const TouchFacts& facts = sites_.of(block);
    set_if(footprint_.releases, facts.releases);
    set_if(footprint_.talks_to_host, facts.fences_system);
  }

  void accessed(Block& block, int /*thread*/, const MemoryPlace& place, std::size_t size, Access access) override {
    if (place.space != Space::global) return;
    const TouchFacts& facts = facts_for(block, place);
    // A reduction reads nothing that its thread can see.
    if (access == Access::update && !block.step().writes.empty())
      footprint_.add(Touch::strong_read, place.address, size, facts.place);
    footprint_.add(touch_of(facts, access), place.address, size, facts.place);
  }

  void accessed_together(Block& block, const Accesses& accesses) override {
    if (accesses.lowest.space != Space::global) return;
    const TouchFacts& facts = facts_for(block, accesses.lowest);
    const Touch touch = touch_of(facts, accesses.access);
    const bool also_reads = accesses.access == Access::update && !block.step().writes.empty();
    if (accesses.access != Access::write && accesses.extent != accesses.size &&
        is_covered(facts, touch, also_reads, accesses, block.active().end - block.active().first))
      return;
    if (const std::optional<StridedBytes> strided = as_strided(block, accesses)) {
      if (also_reads) footprint_.add(Touch::strong_read, *strided, facts.place);
      return footprint_.add(touch, *strided, facts.place);
    }
    if (is_scattered(block, accesses)) {
      std::array<std::uint64_t, max_block_threads> room;
      std::size_t count = 0;
      for_each_offset(block, accesses,
                      [&](int /*thread*/, std::size_t offset) { room[count++] = accesses.lowest.address + offset; });
      const std::span addresses(room.data(), count);
      if (also_reads) footprint_.add_each(Touch::strong_read, addresses, accesses.size, facts.place);
      return footprint_.add_each(touch, addresses, accesses.size, facts.place);
    }
    for_each_run(block, accesses, [&](std::size_t offset, std::size_t size) {
      if (also_reads) footprint_.add(Touch::strong_read, accesses.lowest.address + offset, size, facts.place);
      footprint_.add(touch, accesses.lowest.address + offset, size, facts.place);
    });
  }

 private:
  static void set_if(std::atomic<bool>& flag, bool holds) {
    if (holds && !flag.load(std::memory_order_relaxed)) flag = true;
  }

  static Touch touch_of(const TouchFacts& facts, Access access) {
    if (access == Access::read) return facts.is_strong ? Touch::strong_read : Touch::read;
    return facts.is_strong || access == Access::update ? Touch::strong_write : Touch::write;
  }

  /// Many blocks read the same bytes, and a loop reads on from where it was.
  bool is_covered(const TouchFacts& facts, Touch touch, bool also_reads, const Accesses& accesses,
                  std::size_t threads) {
    constexpr std::size_t bytes_compared_in_an_access = 64;
    const std::uint64_t first = accesses.lowest.address, end = first + accesses.extent;
    Range& covered = facts.covered;
    if (!covered.holds(first, 0)) covered = {first, 0};
    const std::uint64_t next = covered.address + covered.size;
    if (end <= next) return true;
    if (end - next > threads * bytes_compared_in_an_access || !footprint_.covers(touch, next, end - next)) return false;
    if (also_reads && !footprint_.covers(Touch::strong_read, next, end - next)) return false;
    covered.size = end - covered.address;
    return true;
  }

  const TouchFacts& facts_for(const Block& block, const MemoryPlace& place) {
    const TouchFacts& facts = sites_.of(block);
    set_if(footprint_.talks_to_host, facts.is_for_system && !is_hidden(place.address));
    if (facts.place != 0) return facts;
    set_if(footprint_.releases, facts.releases);
    const Instruction* const instruction = facts.site.instruction;
    // The copies of a line that unrolling has made are one place.
    std::uint64_t key = device_address(instruction);
    if (instruction != nullptr && instruction->source.line != 0) {
      const SourceLocation source = instruction->source;
      key = device_address(instruction->decoded.get());
      for (const std::uint32_t part : {source.file, source.line, source.calling_file, source.calling_line})
        key = key * 0x9e3779b97f4a7c15 + part;
    }
    facts.place = footprint_.number_of_place(key, [&] { return block.describe_step(); });
    return facts;
  }

  Footprint& footprint_;
  Sites<TouchFacts> sites_;
};

}  // namespace

std::unique_ptr<Watcher> take_footprint(const Grid& grid) {
  grid.launch.footprint->is_shared = grid.may_take_several_threads();
  return std::make_unique<FootprintTaker>(*grid.launch.footprint);
}

}  // namespace ptxact::executor
