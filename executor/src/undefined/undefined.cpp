// Follows values that come from unwritten memory, or from a lane that takes no part in a shuffle. Making one is not a
// bug, and correct code does it. It is a finding when one reaches global memory, `printf`, an address or a branch.
#include <algorithm>

#include "choices.hpp"
#include "matrix_taints.hpp"

namespace ptxact::executor {
namespace {

class UndefinedFinder final : public Watcher {
 public:
  explicit UndefinedFinder(Cluster& cluster) : origins_(cluster), registers_(cluster.grid), memory_(cluster) {}

  void start() override {
    registers_.clear();
    choices_.clear();
    memory_.start();
    matrices_.start();
    wants_every_step = false;
  }

  void before(Block& block, const Step& step) override {
    if (step.instruction == nullptr) forget_stack(block, step);
    if (choices_.any()) choices_.join(block, step, registers_);
    registers_.begin(block, step);
    if (registers_.any()) check_uses(block, step);
    if (step.role == Role::compute && registers_.has_sources()) registers_.compute(block, step);
    if (step.passed && registers_.any()) registers_.pass(block, step, *step.passed);
    if (step.instruction == nullptr || block.active().empty()) return;
    if (step.role == Role::other) matrices_.begin(block, step);
    if (step.role != Role::collective || step.writes.empty()) return;
    const std::optional<Shuffle> shuffle = shuffle_of(*step.instruction->decoded);
    if (shuffle || step.instruction->decoded->mnemonic == Mnemonic::redux)
      registers_.exchange(block, step, shuffle, origins_.born(block, 0));
  }

  void accessed(Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access) override {
    const Step& step = block.step();
    if (step.role == Role::load) return load(block, thread, place, size);
    if (step.role == Role::store) return store(block, thread, place, size);
    if (step.role == Role::atomic) return update(block, thread, place, size);
    if (size == 0) return;
    if (matrices_.is_following()) matrices_.accessed(block, thread, place, size, access);
    if (access != Access::read) {
      if (place.space == Space::shared && !matrices_.is_following()) memory_.note_copy();
      return memory_.store(block, thread, place, size);
    }
    if (place.space == Space::global || matrices_.is_following()) return;
    const std::string_view use = origins_.facts(block).use_of_reads;
    if (!use.empty()) require_defined(block, thread, place, size, use);
  }

  void accessed_together(Block& block, const Accesses& accesses) override {
    const bool is_copy = block.step().role == Role::other;
    if (accesses.access == Access::read) return is_copy ? void() : load_together(block, accesses);
    if (is_copy) memory_.note_copy();
    if (registers_.has_sources()) return each_alone(block, accesses);
    if (accesses.access == Access::update) return update_together(block, accesses);
    if (accesses.lowest.space == Space::global) return store_to_global(block, accesses);
    const Active& active = block.active();
    const auto [shadow, address] = memory_.shadow_of(block, accesses.lowest, accesses.extent);
    if (shadow == nullptr || shadow->is_surely_defined(address, accesses.extent, active.end - active.first)) return;
    fills_range(block, accesses) ? shadow->define(address, accesses.extent) : shadow->define(block, accesses, address);
  }

  void multiplying(const Warp& warp, int /*lane*/, const TensorForm& form, const TensorUnit& /*unit*/,
                   const Matrices& matrices) override {
    matrices_.multiplying(warp, form, matrices);
  }

  void copied_local(Block& block, const ThreadSet& threads, std::uint32_t from, std::uint32_t to,
                    std::size_t size) override {
    Shadow& local = memory_.local(block);
    local.reach(std::max(from, to) + size);
    if (!local.has_taints() && threads == block.scheduler.live()) return local.define(to, size);
    threads.for_each([&](int thread) {
      for (std::size_t i = 0; i < size; ++i) {
        // What the sender has not written is a structure's padding.
        const Undefined value = local.load(thread, from + i, 1);
        local.store(thread, to + i, 1, value.taint == unwritten ? Undefined{} : value);
      }
    });
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    if (marked_load_) {
      const auto may_be_marked = [&](Slot slot) { return may_hold_mark(block.registers[slot], block.active()); };
      if (std::ranges::any_of(step.writes, may_be_marked)) each_alone(block, *marked_load_);
      marked_load_.reset();
    }
    if (matrices_.is_following()) matrices_.end(block, step);
    registers_.end(block, step, done);
    wants_every_step = registers_.any() || choices_.any();
  }

 private:
  /// A function's local memory starts unwritten, whatever an earlier call has left there.
  void forget_stack(const Block& block, const Step& step) {
    const Frame& frame = block.scheduler.frame();
    if (frame.caller == nullptr || &step != frame.routine->steps.data()) return;
    // Arguments have been passed already. They lie before the function's variables.
    std::uint32_t first = 0;
    for (const LocalBytes bytes : frame.routine->signature.parameters)
      first = std::max(first, bytes.offset + bytes.size);
    memory_.local(block).forget(block.active(), frame.local_base + first,
                                frame.local_base + frame.routine->local_bytes);
  }

  void check_uses(const Block& block, const Step& step) {
    const bool changes_memory = step.role == Role::store || step.role == Role::atomic;
    const Taint* const guard = registers_.of(step.guard);
    if (guard != nullptr && !choices_.open(block, step, guard) && (step.control != Control::next || changes_memory))
      require_defined(block, guard, block.scheduler.running(), "decides a branch");
    if (!registers_.has_sources()) return;
    const Taint* first = registers_.of(step.reads[0]);
    if (changes_memory || step.role == Role::load) require_defined(block, first, block.active(), "is an address");
    if (step.control == Control::jump) require_defined(block, first, block.active(), "decides a branch");
  }

  /// Whether a store leaves no byte of its extent unwritten.
  static bool fills_range(const Block& block, const Accesses& accesses) {
    const Active& active = block.active();
    if (accesses.lowest.space == Space::local)
      return accesses.extent == accesses.size && active.dense && active.end - active.first == block.grid.threads;
    const BlockRegister& addresses = block.registers[accesses.addresses];
    return addresses.linear && addresses.formula.stride == accesses.size && active.dense;
  }

  void each_alone(Block& block, const Accesses& accesses) {
    for_each_place(block, accesses, [&](int thread, const MemoryPlace& place) {
      accessed(block, thread, place, accesses.size, accesses.access);
    });
  }

  void load_together(Block& block, const Accesses& accesses) {
    constexpr std::size_t bytes_of_a_word_of_bits = 64;
    const MemoryPlace& lowest = accesses.lowest;
    const Active& active = block.active();
    const std::size_t threads = active.end - active.first;
    if (lowest.space == Space::global) {
      const Range& range = memory_.range_of(lowest);
      if (range.origin == Origin::variable || is_known_written(range, lowest.address, accesses.extent, threads)) return;
      const bool has_looked = accesses.extent <= threads * bytes_of_a_word_of_bits;
      if (has_looked && range.writes != nullptr && !range.writes->is_incomplete) return each_alone(block, accesses);
    }
    const auto [shadow, address] = memory_.shadow_of(block, lowest, accesses.extent);
    bool is_defined = shadow == nullptr || shadow->is_surely_defined(address, accesses.extent, threads) ||
                      shadow->are_defined(block, accesses, address);
    if (is_defined && memory_.may_hold_marks(lowest)) {
      // Whole words are sooner searched for marks once they are in registers.
      if (accesses.size >= 4 * block.step().writes.size()) return void(marked_load_ = accesses);
      is_defined = !touches_mark(block, accesses);
    }
    if (is_defined) return;
    const bool is_of_shared_words = lowest.space == Space::shared && block.step().writes.size() == 1;
    is_of_shared_words ? load_shared_words(block, accesses) : each_alone(block, accesses);
  }

  /// Threads that read the same bytes of shared memory get the same, and warps often read what the last one did.
  void load_shared_words(const Block& block, const Accesses& accesses) {
    struct Read {
      std::size_t offset = SIZE_MAX;
      Undefined value;
      bool is_padding = false;
    };
    std::array<Read, warp_size> by_lane;
    const std::uint64_t all = ones(accesses.size);
    for_each_offset(block, accesses, [&](int thread, std::size_t offset) {
      Read& read = by_lane[thread % warp_size];
      if (std::exchange(read.offset, offset) != offset) {
        const MemoryPlace place = accesses.lowest + static_cast<std::int64_t>(offset);
        read.value = memory_.load(block, thread, place, accesses.size);
        read.is_padding =
            read.value.taint != 0 && (read.value.bits != all || is_copied_with_defined(block, thread, place));
      }
      if (read.value.taint != 0) set_loaded(block, 0, thread, read.value, read.is_padding, all);
    });
  }

  /// A defined operand leaves defined bytes as they are.
  void update_together(Block& block, const Accesses& accesses) {
    const MemoryPlace& lowest = accesses.lowest;
    const std::size_t threads = block.active().end - block.active().first;
    const auto [shadow, address] = memory_.shadow_of(block, lowest, accesses.extent);
    const bool is_defined = shadow != nullptr ? !memory_.may_hold_marks(lowest) &&
                                                    shadow->is_surely_defined(address, accesses.extent, threads)
                                              : is_written_or_unmarked(block, accesses);
    if (!is_defined) each_alone(block, accesses);
  }

  bool is_written_or_unmarked(const Block& block, const Accesses& accesses) {
    const Range& range = memory_.range_of(accesses.lowest);
    if (range.writes == nullptr) return range.origin == Origin::variable || !touches_mark(block, accesses);
    return is_known_written(range, accesses.lowest.address, accesses.extent, block.active().end - block.active().first);
  }

  void store_to_global(const Block& block, const Accesses& accesses) {
    const Range& range = memory_.range_of(accesses.lowest);
    if (range.writes == nullptr) return;
    note_element(block, range, accesses.size);
    if (const std::optional<StridedBytes> strided = as_strided(block, accesses)) return note_written(range, *strided);
    for_each_run(block, accesses, [&](std::size_t offset, std::size_t size) {
      note_written(range, accesses.lowest.address + offset, size);
    });
  }

  static void note_element(const Block& block, const Range& range, std::size_t size) {
    const auto element = static_cast<std::uint8_t>(size / (block.step().reads.size() - 1));
    if (range.writes != nullptr && range.writes->widest.load(std::memory_order_relaxed) < element)
      range.writes->widest = element;
  }

  void load(const Block& block, int thread, const MemoryPlace& place, std::size_t size) {
    const std::size_t count = block.step().writes.size();
    if (count == 0) return;
    const std::size_t each = count == 1 ? size : size / count;
    const auto part = [&](std::size_t i) {
      return memory_.load(block, thread, place + static_cast<std::int64_t>(i * each), each);
    };
    std::optional<bool> is_padding;
    for (std::size_t i = 0; i < count; ++i) {
      const Undefined value = part(i);
      if (value.taint == 0) continue;
      if (!is_padding) {
        bool is_all = value.bits == ones(each) && i == 0;
        for (std::size_t other = 1; is_all && other < count; ++other) is_all = part(other).bits == ones(each);
        is_padding = !is_all || is_copied_with_defined(block, thread, place);
      }
      set_loaded(block, i, thread, value, *is_padding, ones(each));
    }
  }

  void set_loaded(const Block& block, std::size_t index, int thread, Undefined value, bool is_padding,
                  std::uint64_t all) {
    Taint taint = origins_.born(block, thread, value.taint);
    if (is_padding && (taint & is_computed) == 0) taint |= may_be_padding;
    registers_.set_result(index, thread, {taint, value.bits}, all);
  }

  bool is_copied_with_defined(const Block& block, int thread, const MemoryPlace& place) {
    const ValueFacts& facts = origins_.facts(block);
    if (!facts.copied) facts.copied = object_copied_by(facts.site);
    const std::optional<CopiedObject>& object = *facts.copied;
    return object && memory_.is_among_defined(block, thread, place, *object);
  }

  void store(const Block& block, int thread, const MemoryPlace& place, std::size_t size) {
    if (place.space == Space::global) note_element(block, memory_.range_of(place), size);
    if (!registers_.has_sources()) return memory_.store(block, thread, place, size);
    const std::size_t count = block.step().reads.size() - 1, each = size / count;
    for (std::size_t i = 0; i < count; ++i) {
      const Undefined value = registers_.source(i + 1, thread);
      memory_.store(block, thread, place + static_cast<std::int64_t>(i * each), each, value);
      if (place.space != Space::global || value.taint == 0) continue;
      const bool clears_field = value.bits != ones(each) && (value.taint & is_computed) == 0 &&
                                have_same_address(origins_.birth_of(value.taint).site, Site::of(block));
      if (!clears_field) origins_.require_output(block, thread, value.taint);
    }
  }

  /// An atomic leaves undefined bytes undefined, unless it replaces them.
  void update(const Block& block, int thread, const MemoryPlace& place, std::size_t size) {
    const Step& step = block.step();
    const Combining combining = step.instruction->decoded->combining;
    const std::size_t each = std::min<std::size_t>(size, 8);
    if (size <= 8 && !registers_.has_sources() && memory_.load(block, thread, place, size).taint == 0) return;
    if (size <= 8 * step.writes.size()) load(block, thread, place, size);
    Undefined value = combining == Combining::exch ? Undefined{} : memory_.load(block, thread, place, each);
    for (std::size_t i = 1; registers_.has_sources() && i < step.reads.size(); ++i) {
      const Undefined given = registers_.source(i, thread);
      value = {std::max(value.taint, given.taint), value.bits | given.bits};
    }
    if (value.taint != 0) value.taint = origins_.born(block, thread, value.taint);
    // One on a byte or a half takes the whole word, and leaves the rest as it was.
    const bool is_beside = value.bits != ones(each) && (value.taint & is_computed) == 0;
    if (place.space == Space::global && !is_beside) origins_.require_defined(block, thread, value.taint, is_output);
    memory_.store(block, thread, place, value.taint != 0 ? each : size, value);
  }

  void require_defined(const Block& block, const Taint* taints, const Active& threads, std::string_view use) {
    if (taints != nullptr)
      threads.for_each([&](int thread) { origins_.require_defined(block, thread, taints[thread], use); });
  }

  /// For memory that is read as a whole, where 16 bytes that are in part defined may be a structure.
  void require_defined(const Block& block, int thread, const MemoryPlace& place, std::size_t size,
                       std::string_view use) {
    if (memory_.is_defined(block, thread, place, size)) return;
    for (std::size_t first = 0; first < size; first += 16) {
      Taint taint = 0;
      bool is_all = true;
      for (std::size_t at = first; at < std::min(first + 16, size); ++at) {
        const Undefined value = memory_.load(block, thread, place + static_cast<std::int64_t>(at), 1);
        if (value.taint != 0) taint = std::max(taint, origins_.born(block, thread, value.taint));
        is_all &= value.taint != 0;
      }
      if (is_all || (taint & is_computed) != 0) origins_.require_output(block, thread, taint, use);
    }
  }

  Origins origins_;
  RegisterTaints registers_;
  Choices choices_;
  MemoryTaints memory_;
  MatrixTaints matrices_{origins_, registers_, memory_};

  /// A load whose results must be searched for marks.
  std::optional<Accesses> marked_load_;
};

}  // namespace

std::unique_ptr<Watcher> watch_undefined_values(Cluster& cluster) { return std::make_unique<UndefinedFinder>(cluster); }

}  // namespace ptxact::executor
