// `atom`, `red` and fences. Every strong access is sequentially consistent, which is more than any scope asks.
#include <fmt/core.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <ptxact/lookup.hpp>

#include "atomics_together.hpp"
#include "instructions.hpp"
#include "machine/sole_worker.hpp"

namespace ptxact::executor {
namespace {

/// Calls `visit` with an atomic view of 1, 2, 4 or 8 aligned bytes.
template <class Visit>
std::uint64_t atomically(std::byte* bytes, std::size_t size, const Visit& visit) {
  const auto as = [&]<class T>(T) -> std::uint64_t { return visit(std::atomic_ref(*reinterpret_cast<T*>(bytes))); };
  if (size == 4) return as(std::uint32_t{});
  if (size == 8) return as(std::uint64_t{});
  return size == 2 ? as(std::uint16_t{}) : as(std::uint8_t{});
}

/// Wider accesses exclude each other with a lock, which also covers a status word that travels with its value.
std::unique_lock<std::mutex> lock_if_wide(const std::byte* bytes, std::size_t size) {
  static std::array<std::mutex, 64> locks;
  return size > 8 ? std::unique_lock(locks[device_address(bytes) / 32 % locks.size()]) : std::unique_lock<std::mutex>();
}

void load_words(std::byte* to, std::byte* from, std::size_t size) {
  const std::size_t word = std::min<std::size_t>(size, 8);
  for (std::size_t i = 0; i < size; i += word) {
    const std::uint64_t value = atomically(from + i, word, [](auto memory) { return memory.load(); });
    std::memcpy(to + i, &value, word);
  }
}

void store_words(std::byte* to, const std::byte* from, std::size_t size) {
  const std::size_t word = std::min<std::size_t>(size, 8);
  for (std::size_t i = 0; i < size; i += word) {
    atomically(to + i, word, [&](auto memory) {
      typename decltype(memory)::value_type value;
      std::memcpy(&value, from + i, sizeof(value));
      return memory = value;
    });
  }
}

/// An H100 adds in shared memory with an ordinary instruction in a loop, and elsewhere with an adder of its own.
enum class Adder : std::uint8_t { instruction, in_memory, in_memory_with_flush };

/// The form whose sources are the operand and the old value. Nothing for `exch`, `cas`, `inc` and `dec`.
std::optional<Form> form_of(Combining combining, std::string_view type, Adder adder) {
  const std::string_view operation = name_of(combining);
  if (combining == Combining::bit_and || combining == Combining::bit_or || combining == Combining::bit_xor)
    return find_form(fmt::format("{}.b{}", operation, type.substr(1)));
  const bool flushes = adder == Adder::in_memory_with_flush && type == "f32";
  return find_form(fmt::format("{}{}.{}", operation, flushes ? ".ftz" : "", type));
}

Update update_of(const Builder& builder, Combining combining, std::string_view type, Adder adder) {
  using Word = std::uint64_t;
  const std::string_view operation = name_of(combining);
  if (combining == Combining::none) builder.refuse(fmt::format("{} names no operation", builder.opcode().text));
  if (combining == Combining::exch) return [](Word, Word b, Word) { return b; };
  if (combining == Combining::cas) return [](Word old, Word b, Word c) { return old == b ? c : old; };
  if (combining == Combining::inc) return [](Word old, Word b, Word) { return old >= b ? 0 : old + 1; };
  if (combining == Combining::dec) return [](Word old, Word b, Word) { return old == 0 || old > b ? b : old - 1; };
  const std::optional<Form> form = form_of(combining, type, adder);
  if (!form || form->source_count != 2) builder.refuse(fmt::format("an atomic {}.{} is not emulated", operation, type));
  if (type != "f64" || adder == Adder::instruction) {
    return [form = *form](Word old, Word b, Word) { return evaluate_scalar(form, b, old); };
  }
  // The memory's adder passes a NaN on as it is, and prefers the operand's.
  return [form = *form](Word old, Word b, Word) {
    constexpr Format f64 = format_of(Type::f64);
    return f64.is_nan(b) ? b : f64.is_nan(old) ? old : evaluate_scalar(form, old, b);
  };
}

/// Gives the old value, and sets `changed` if the new one differs.
std::uint64_t apply(std::byte* bytes, std::size_t size, const Update& update, std::uint64_t b, std::uint64_t c,
                    bool& changed) {
  return atomically(bytes, size, [&](auto memory) {
    auto old = memory.load();
    auto fresh = old;
    do {
      fresh = static_cast<decltype(old)>(update(old, b, c));
    } while (fresh != old && !memory.compare_exchange_weak(old, fresh));
    changed |= fresh != old;
    return old;
  });
}

[[noreturn]] void refuse_outside(const Warp& warp, int lane, const MemoryPlace& word) {
  const Fault problem = warp.block().spaces.explain(word, 4, Access::update);
  warp.fault(lane, problem.kind(), problem.what());
}

/// Faults instead of changing the part of a word that is outside its allocation.
Update kept_inside(const Update& update, const Warp& warp, int lane, const MemoryPlace& word) {
  return [&, lane](std::uint64_t old, std::uint64_t b, std::uint64_t c) {
    const std::uint64_t fresh = update(old, b, c);
    if (((fresh ^ old) & word.outside) != 0) refuse_outside(warp, lane, word);
    return fresh;
  };
}

/// The step reads the address, each element's `b` and, for `cas`, each one's `c`. It writes the old elements, if any.
struct Atomic {
  Address address;
  std::uint32_t elements = 1;
  std::size_t element_size = 0;
  bool compares = false;
  bool returns = false;
  /// The two elements are the halves of one 128-bit value.
  bool is_wide = false;
  Update in_global;
  Update in_shared;
  /// For one element of at most 64 bits.
  UpdateTogether together = nullptr;
  /// What `in_global` is, if it is just a form.
  std::optional<Form> form_in_global;
  /// The host's own atomics may meet it.
  bool has_system_scope = false;

  /// False if the threads must take turns.
  bool run_together(Block& block, const Step& step) const {
    const auto size = static_cast<std::uint8_t>(element_size);
    Transfer transfer;
    const auto allows = [&](const auto& watcher) { return watcher->allows_atomics_together(block); };
    if (together == nullptr || (block.stepwise && std::ranges::none_of(block.watchers, allows))) return false;
    const Perhaps<Space> space = plan_transfer(
        block, step.reads[0], {address.offset, address.space, Access::update, false, size, size}, transfer);
    if (!space) return false;
    Registers& registers = block.registers;
    const Active& active = block.active();
    const bool is_global = *space == Space::global;
    const MemoryPlace place =
        !returns
            ? MemoryPlace()
            : block.spaces.find_for(step, address.space, registers[step.reads[0]].at(active.first) + address.offset,
                                    size, Access::update);
    const bool has_many_words = transfer.addresses.width != 0 || transfer.stride != 0;
    const SoleWorker is_alone(is_global && has_many_words && !has_system_scope);
    // The result may replace an operand, which a failed exchange must read again.
    std::array<std::uint64_t, max_block_threads> olds;
    auto* const old = reinterpret_cast<std::byte*>(olds.data());
    const AtomicBatch batch{active,
                            transfer,
                            is_global && !is_alone,
                            is_global ? in_global : in_shared,
                            is_global && form_in_global ? &*form_in_global : nullptr,
                            block.grid.kernels,
                            registers.column(step.reads[1]).data,
                            registers.column(step.reads.back()).data,
                            old};
    if (together(batch)) block.scheduler.note_write();
    for (const auto& watcher : block.watchers) watcher->updated_together(block, transfer, {old, element_size});
    if (!returns) return true;
    registers.write(step.writes[0], old);
    block.note_poll(place, Poll::perhaps);
    if (is_global && has_many_words) block.cluster.awaited.note_several();
    return true;
  }

  void run(Warp& warp, int lane) const {
    Block& block = warp.block();
    const std::size_t size = elements * element_size;
    const MemoryPlace place =
        block.access(warp.thread(lane), address.space, warp.address(address, lane), size, size, Access::update);
    if (place.outside != 0 && elements != 1) refuse_outside(warp, lane, place);
    std::array<std::uint64_t, 8> b{};
    std::array<std::uint64_t, 8> c{};
    std::array<std::uint64_t, 8> old{};
    for (std::uint32_t i = 0; i < elements; ++i) {
      b[i] = warp.read({1 + i}, lane);
      if (compares) c[i] = warp.read({1 + elements + i}, lane);
    }
    bool changed = false;
    if (is_wide) {
      const auto lock = lock_if_wide(place.host, size);
      load_words(reinterpret_cast<std::byte*>(old.data()), place.host, size);
      const auto& fresh = !compares ? b : old == b ? c : old;
      changed = fresh != old;
      if (changed) store_words(place.host, reinterpret_cast<const std::byte*>(fresh.data()), size);
    } else {
      const Update& update = place.space == Space::global ? in_global : in_shared;
      for (std::uint32_t i = 0; i < elements; ++i) {
        std::byte* const element = place.host + i * element_size;
        old[i] = place.outside == 0
                     ? apply(element, element_size, update, b[i], c[i], changed)
                     : apply(element, element_size, kept_inside(update, warp, lane, place), b[i], c[i], changed);
      }
    }
    for (std::uint32_t i = 0; returns && i < elements; ++i) warp.write({i}, lane, old[i]);
    if (changed) block.scheduler.note_write();
    if (returns) block.note_poll(place, Poll::perhaps);
  }
};

/// A loop with a fence or a sleep in it may be waiting for any block, even with plain loads.
void note_waiting(Block& block) { block.note_poll({.space = Space::global}, Poll::perhaps); }

}  // namespace

void load_strongly(std::byte* to, std::byte* from, std::size_t size) {
  const auto lock = lock_if_wide(from, size);
  load_words(to, from, size);
}

void store_strongly(std::byte* to, const std::byte* from, std::size_t size) {
  const auto lock = lock_if_wide(to, size);
  store_words(to, from, size);
}

Reduction reduction_of(const Builder& builder, Combining combining, std::string_view type, bool flushes) {
  const std::size_t size = type_named(type).value_or(DataType{}).bits / 8;
  if (size < 2 || size > 8 || combining == Combining::cas)
    builder.refuse(fmt::format("an atomic {}.{} is not emulated", name_of(combining), type));
  const Adder adder = flushes ? Adder::in_memory_with_flush : Adder::in_memory;
  return {size, [size, update = update_of(builder, combining, type, adder)](std::byte* element, std::uint64_t operand) {
            bool changed = false;
            apply(element, size, update, operand, 0, changed);
          }};
}

void lower_atomic(Builder& builder) {
  const Opcode& opcode = builder.opcode();
  const bool keeps_subnormals = builder.take("noftz");
  const Combining combining = opcode.combining;
  const std::string_view type_name = opcode.type_name;
  const DataType type = builder.need_type();
  const std::size_t count = opcode.vector_size;
  Atomic atomic{
      .compares = combining == Combining::cas, .returns = builder.is(Mnemonic::atom), .is_wide = type.bits == 128};
  if (type.bits < 16 || count * type.bits > 128 ||
      (atomic.is_wide && !atomic.compares && combining != Combining::exch)) {
    builder.refuse(fmt::format("an atomic {}.{} is not emulated", name_of(combining), type_name));
  }
  atomic.elements = static_cast<std::uint32_t>(atomic.is_wide ? 2 : count);
  atomic.element_size = std::min(type.bits / 8, 8);
  builder.context().code.has_word_atomics |= count == 1 && type.bits == 32 && type.kind != DataType::Kind::floating;
  const Adder adder = keeps_subnormals ? Adder::in_memory : Adder::in_memory_with_flush;
  atomic.in_global = update_of(builder, combining, type_name, adder);
  if (type_name != "f64") atomic.form_in_global = form_of(combining, type_name, adder);
  atomic.in_shared = update_of(builder, combining, type_name, Adder::instruction);

  const std::size_t first = atomic.returns ? 1 : 0;
  const Pointer at = builder.pointer(builder.operand(first), opcode.space);
  atomic.address = {{0}, at.offset, at.space};
  Step step{.role = Role::atomic, .polls = atomic.returns, .reads = {at.base}};
  const auto append = [](std::vector<Slot>& list, const std::vector<Slot>& parts) {
    list.insert(list.end(), parts.begin(), parts.end());
  };
  for (std::size_t i = 1; i <= (atomic.compares ? 2 : 1); ++i) {
    for (const Operand* element : builder.elements(builder.operand(first + i), count))
      append(step.reads, builder.read_parts(*element, type));
  }
  if (atomic.returns) {
    const bool is_dropped = builder.operand(0).is(Operand::Kind::sink);
    for (std::size_t i = 0; i < count; ++i) {
      append(step.writes, builder.target_parts(
                              is_dropped ? builder.operand(0) : *builder.elements(builder.operand(0), count)[i], type));
    }
  }
  if (atomic.elements == 1) atomic.together = update_together_for(combining, type);
  atomic.has_system_scope = opcode.scope == Scope::sys;
  step.run = [atomic](Block& block, const Step& self) {
    if (atomic.run_together(block, self)) return;
    block.for_each_warp(self, [&](Warp& warp) {
      for (const int lane : warp.active()) atomic.run(warp, lane);
    });
  };
  builder.add(std::move(step));
}

void lower_fence(Builder& builder) {
  builder.take_rest();
  builder.add({.polls = true, .run = [](Block& block, const Step&) {
                 std::atomic_thread_fence(std::memory_order_seq_cst);
                 note_waiting(block);
               }});
}

void lower_nanosleep(Builder& builder) {
  builder.need_one({"u32"});
  builder.add({.polls = true,
               .run =
                   [](Block& block, const Step& step) {
                     block.clock += block.registers[step.reads[0]].at(block.active().first);
                     note_waiting(block);
                   },
               .reads = {builder.read(builder.operand(0), 32)}});
}

}  // namespace ptxact::executor
