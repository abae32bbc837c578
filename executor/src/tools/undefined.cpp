// Follows values that come from unwritten memory, or from a lane that takes no part in a shuffle. Making one is not a
// bug, and correct code does it. It is a finding when one reaches global memory, `printf`, an address or a branch.
#include <algorithm>

#include "instructions/instructions.hpp"
#include "register_taints.hpp"

namespace ptxact::executor {
namespace {

constexpr std::string_view is_output = "is written to global memory";

struct ValueFacts {
  explicit ValueFacts(Site where) : site(where) {
    if (site.instruction == nullptr) return;
    const Opcode& opcode = *site.instruction->decoded;
    shuffle = shuffle_of(opcode);
    reduces_warp = opcode.mnemonic == Mnemonic::redux;
    exchanges = opcode.combining == Combining::exch;
    if (opcode.mnemonic == Mnemonic::call) use_of_reads = "is printed";
    // Not so for a tensor's copy, which leaves out what lies beyond the tensor.
    const bool is_bulk = opcode.mnemonic == Mnemonic::bulk_copy || opcode.mnemonic == Mnemonic::bulk_reduce;
    if (is_bulk && opcode.space == Space::global) use_of_reads = is_output;
  }

  Site site;
  std::optional<Shuffle> shuffle;
  bool reduces_warp = false;
  bool exchanges = false;
  /// What becomes of the memory that a call of the system, or a copy, reads.
  std::string_view use_of_reads;
};

class UndefinedFinder final : public Watcher {
 public:
  explicit UndefinedFinder(Cluster& cluster)
      : cluster_(cluster),
        registers_(cluster.grid),
        local_(cluster.grid.cluster_blocks, MemoryTaints(lanes_of(cluster.grid))) {}

  void start() override {
    registers_.clear();
    wants_every_step = false;
    shared_.clear();
    define_reserved_bytes();
    for (MemoryTaints& local : local_) local.clear();
    has_copies_ = false;
  }

  void before(Block& block, const Step& step) override {
    if (step.instruction == nullptr) forget_stack(block, step);
    registers_.begin(block, step);
    if (registers_.any()) check_uses(block, step);
    if (step.role == Role::compute && registers_.has_sources()) registers_.compute(block, step);
    if (step.role != Role::collective || step.writes.empty() || block.active().empty()) return;
    const ValueFacts facts = sites_.of(block);
    if (facts.shuffle || facts.reduces_warp) registers_.exchange(block, step, facts.shuffle, born(block, 0));
  }

  void accessed(Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access) override {
    const Step& step = block.step();
    if (step.role == Role::load) return load(block, thread, place, size);
    if (step.role == Role::store) return store(block, thread, place, size);
    if (step.role == Role::atomic) return update(block, thread, place, size);
    if (place.space == Space::global || size == 0) return;
    const std::string_view use = access == Access::read ? sites_.of(block).use_of_reads : "";
    if (access == Access::read && use.empty()) return;
    const auto [memory, address] = shadow_of(block, place, size);
    if (memory == nullptr) return;
    if (access != Access::read) {
      has_copies_ |= place.space == Space::shared;
      return memory->store(thread, address, size, 0);
    }
    for (std::size_t done = 0, unit = std::min<std::size_t>(size, 16); done < size; done += unit)
      require_output(block, thread, born(block, thread, memory->load(thread, address + done, unit)), use);
  }

  void accessed_together(Block& block, const Accesses& accesses) override {
    const Space space = accesses.lowest.space;
    const Active& active = block.active();
    const bool reads = accesses.access == Access::read;
    if (reads && (space == Space::global || (space == Space::shared && has_copies_))) marked_load_ = accesses;
    if (!reads && registers_.has_sources()) return each_alone(block, accesses);
    const auto [memory, address] = shadow_of(block, accesses.lowest, accesses.extent);
    if (memory == nullptr || memory->is_surely_defined(address, accesses.extent, active.end - active.first)) return;
    const BlockRegister& addresses = block.registers[block.step().reads[0]];
    if (reads) {
      const std::size_t each = accesses.size / block.step().writes.size();
      bool is_defined = true;
      for (std::size_t part = address; part < address + accesses.size; part += each) {
        for_each_offset(addresses, accesses.least, active, [&, shadow = memory](int thread, std::size_t offset) {
          is_defined &= shadow->starts_defined(thread, part + offset);
        });
      }
      if (!is_defined) each_alone(block, accesses);
    } else if (fills_range(block, accesses)) {
      memory->define(address, accesses.extent);
    } else {
      for_each_offset(addresses, accesses.least, active,
                      [&, shadow = memory, first = address](int thread, std::size_t offset) {
                        shadow->store(thread, first + offset, accesses.size, 0);
                      });
    }
  }

  void copied_local(Block& block, const ThreadSet& threads, std::uint32_t from, std::uint32_t to,
                    std::size_t size) override {
    MemoryTaints& local = local_[block.rank];
    local.reach(std::max(from, to) + size);
    if (!local.has_taints() && threads == block.scheduler.live()) return local.define(to, size);
    threads.for_each([&](int thread) {
      for (std::size_t i = 0; i < size; ++i) {
        // What the sender has not written is a structure's padding.
        const Taint taint = local.load(thread, from + i, 1);
        local.store(thread, to + i, 1, taint == unwritten ? 0 : taint);
      }
    });
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    if (marked_load_) {
      const auto may_be_marked = [&](Slot slot) { return may_hold_mark(block.registers[slot], block.active()); };
      if (std::ranges::any_of(step.writes, may_be_marked)) each_alone(block, *marked_load_);
      marked_load_.reset();
    }
    registers_.end(block, step, done);
    wants_every_step = registers_.any();
  }

 private:
  struct Shadow {
    MemoryTaints* memory = nullptr;
    std::size_t address = 0;
  };

  /// A read of unwritten memory makes an undefined value.
  Taint born(const Block& block, int thread, Taint taint = unwritten) {
    return taint != unwritten ? taint : Taint{sites_.current(block)} << 16 | cluster_thread(block, thread);
  }

  /// Cooperative groups clear and set single bits of them, and never write them whole.
  void define_reserved_bytes() {
    const Grid& grid = cluster_.grid;
    for (std::size_t rank = 0; grid.code.lowest_shared != grid.code.shared_start && rank < grid.cluster_blocks;
         ++rank) {
      shared_.reach(rank * grid.shared_stride + grid.code.shared_start);
      shared_.define(rank * grid.shared_stride, grid.code.shared_start);
    }
  }

  /// A function's local memory starts unwritten, whatever an earlier call has left there.
  void forget_stack(const Block& block, const Step& step) {
    const Frame& frame = block.scheduler.frame();
    if (frame.caller == nullptr || &step != frame.routine->steps.data()) return;
    // Arguments have been passed already. They lie before the function's variables.
    std::uint32_t first = 0;
    for (const LocalBytes bytes : frame.routine->signature.parameters)
      first = std::max(first, bytes.offset + bytes.size);
    local_[block.rank].forget(block.active(), frame.local_base + first, frame.local_base + frame.routine->local_bytes);
  }

  void check_uses(const Block& block, const Step& step) {
    const bool changes_memory = step.role == Role::store || step.role == Role::atomic;
    if (step.control != Control::next || changes_memory)
      require_defined(block, registers_.of(step.guard), block.scheduler.running(), "decides a branch");
    if (!registers_.has_sources()) return;
    const Taint* first = registers_.of(step.reads[0]);
    if (changes_memory || step.role == Role::load) require_defined(block, first, block.active(), "is an address");
    if (step.control == Control::jump) require_defined(block, first, block.active(), "decides a branch");
  }

  Shadow shadow_of(const Block& block, const MemoryPlace& place, std::size_t size) {
    Shadow shadow;
    if (place.space == Space::shared)
      shadow = {&shared_, static_cast<std::size_t>(place.host - cluster_.shared.data())};
    if (place.space == Space::local) shadow = {&local_[block.rank], place.address};
    if (shadow.memory != nullptr) shadow.memory->reach(shadow.address + size);
    return shadow;
  }

  /// Whether a store leaves no byte of its extent unwritten.
  static bool fills_range(const Block& block, const Accesses& accesses) {
    const Active& active = block.active();
    if (accesses.lowest.space == Space::local)
      return accesses.extent == accesses.size && active.dense && active.end - active.first == block.grid.threads;
    const BlockRegister& addresses = block.registers[block.step().reads[0]];
    return addresses.linear && addresses.formula.stride == accesses.size && active.dense;
  }

  void each_alone(Block& block, const Accesses& accesses) {
    const BlockRegister& addresses = block.registers[block.step().reads[0]];
    for_each_offset(addresses, accesses.least, block.active(), [&](int thread, std::size_t offset) {
      MemoryPlace place = accesses.lowest;
      place.host += offset;
      place.address += offset;
      accessed(block, thread, place, accesses.size, accesses.access);
    });
  }

  /// Of `size` bytes, `offset` into an access.
  Taint loaded(const Block& block, int thread, const MemoryPlace& place, std::size_t offset, std::size_t size,
               Taint flags = 0) {
    const auto [memory, address] = shadow_of(block, place, offset + size);
    const Taint taint = memory != nullptr ? memory->load(thread, address + offset, size) : 0;
    const bool has_marks = place.space == Space::global || (place.space == Space::shared && has_copies_);
    const bool is_unwritten = taint == unwritten || (taint == 0 && has_marks && is_marked(place.host + offset, size));
    return is_unwritten ? born(block, thread) | flags : taint;
  }

  void load(const Block& block, int thread, const MemoryPlace& place, std::size_t size) {
    const std::size_t count = block.step().writes.size();
    const bool is_partly_defined = count > 1 && loaded(block, thread, place, 0, size) == 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Taint taint =
          loaded(block, thread, place, i * size / count, size / count, is_partly_defined ? may_be_padding : 0);
      if (taint != 0) registers_.result(i)[thread] = taint;
    }
  }

  void store(const Block& block, int thread, const MemoryPlace& place, std::size_t size) {
    const auto [memory, address] = shadow_of(block, place, size);
    const std::size_t count = block.step().reads.size() - 1;
    for (std::size_t i = 0; i < count; ++i) {
      if (memory != nullptr)
        memory->store(thread, address + i * size / count, size / count, registers_.source(i + 1, thread));
      if (place.space == Space::global) require_output(block, thread, registers_.source(i + 1, thread), is_output);
    }
  }

  /// An atomic leaves undefined bytes undefined, unless it replaces them.
  void update(const Block& block, int thread, const MemoryPlace& place, std::size_t size) {
    const Step& step = block.step();
    load(block, thread, place, size);
    Taint taint = sites_.of(block).exchanges ? 0 : loaded(block, thread, place, 0, size);
    for (std::size_t i = 1; registers_.has_sources() && i < step.reads.size(); ++i)
      taint = std::max(taint, registers_.source(i, thread));
    if (place.space == Space::global) return require_defined(block, thread, taint, is_output);
    const auto [memory, address] = shadow_of(block, place, size);
    if (memory != nullptr) memory->store(thread, address, size, taint);
  }

  void require_defined(const Block& block, const Taint* taints, const Active& threads, std::string_view use) {
    if (taints != nullptr) threads.for_each([&](int thread) { require_defined(block, thread, taints[thread], use); });
  }

  void require_output(const Block& block, int thread, Taint taint, std::string_view use) {
    if ((taint & may_be_padding) == 0) require_defined(block, thread, taint, use);
  }

  void require_defined(const Block& block, int thread, Taint taint, std::string_view use) {
    if (taint == 0) return;
    const ValueFacts& birth = sites_[static_cast<std::uint16_t>(taint >> 16)];
    if (!reported_.is_new(birth.site, Site::of(block))) return;
    report("an undefined value " + std::string(use),
           {deed_of(birth.shuffle ? "a lane that takes no part is read" : "unwritten memory is read", cluster_,
                    taint & (is_masked - 1), birth.site),
            {"it is used", block, thread, Site::of(block)}});
  }

  Cluster& cluster_;
  Sites<ValueFacts> sites_;
  Reported reported_;
  RegisterTaints registers_;
  MemoryTaints shared_{1};
  /// By block.
  std::vector<MemoryTaints> local_;
  /// Shared memory may hold the marks of unwritten global memory.
  bool has_copies_ = false;

  /// A load whose results must be searched for marks.
  std::optional<Accesses> marked_load_;
};

}  // namespace

std::unique_ptr<Watcher> watch_undefined_values(Cluster& cluster) { return std::make_unique<UndefinedFinder>(cluster); }

}  // namespace ptxact::executor
